#include "agent/push/credentials.h"

#include "agent/push/secret.h"
#include "base/fd.h"
#include "base/packet.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES ((size_t)4 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    const char *source; /* for messages, which omit the path: it may be a misplaced secret */
    bool (*check)(const char *text, const char *source, GError **error);
    const char *path; /* NULL if there is no file to read again */
    char *text;       /* the last that passed the check */
    bool is_failing;
} Credential;

/* A process has one thread that serves them. */
static Credential secret_text, ca_text;

static GString *read_all(int fd, size_t most_bytes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char buffer[4096];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0) {
        if (g_string_append_len(text, buffer, count)->len > most_bytes) {
            errno = EFBIG;
            return NULL;
        }
    }
    return count == 0 ? g_steal_pointer(&text) : NULL;
}

static bool check_certificates(const char *text, const char *source, GError **error)
{
    return (strstr(text, "-----BEGIN") && strstr(text, "CERTIFICATE-----")) ||
           fail(error, "%s holds no certificate in PEM form", source);
}

static bool set_text(Credential *credential, const char *given, GError **error)
{
    size_t mark = g_str_has_prefix(given, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autofree char *text = g_strstrip(g_strdup(given + mark));
    if (!credential->check(text, credential->source, error))
        return false;
    g_free(credential->text);
    credential->text = g_steal_pointer(&text);
    return true;
}

static bool read_file(Credential *credential, GError **error)
{
    scoped_fd int fd = open(credential->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    g_autoptr(GString) bytes =
        fd >= 0 && fstat(fd, &status) == 0 ? read_all(fd, MAX_FILE_BYTES) : NULL;
    if (!bytes)
        return fail_errno(error, "cannot read %s", credential->source);
    if (!S_ISREG(status.st_mode)) /* A pipe can be read only once. */
        credential->path = NULL;
    if (strlen(bytes->str) != bytes->len)
        return fail(error, "%s holds NUL bytes, as UTF-16 does: save it as UTF-8",
                    credential->source);
    return set_text(credential, bytes->str, error);
}

static const char *current_text(Credential *credential)
{
    g_autoptr(GError) error = NULL;
    if (credential->path && !read_file(credential, &error) && !credential->is_failing)
        g_warning("going on with what a file held before: %s", error->message);
    credential->is_failing = error != NULL;
    return credential->text ?: "";
}

/* Each question brings a socket for its answer, so none is left over for a later push process. */
static void *serve(void *data)
{
    scoped_fd int socket = GPOINTER_TO_INT(data);
    for (;;) {
        scoped_fd int reply = -1;
        size_t fd_count = 1;
        if (TEMP_FAILURE_RETRY(packet_receive(socket, &(char){0}, 1, 0, &reply, &fd_count)) <= 0)
            return NULL;
        const char *texts[] = {current_text(&secret_text), current_text(&ca_text)};
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            send(reply, texts[i], strlen(texts[i]) + 1, MSG_NOSIGNAL);
    }
}

int credentials_serve(const char *secret, const char *secret_file, const char *ca_file,
                      GError **error)
{
    secret_text = (Credential){secret_file ? "the file of --push-secret" : SECRET_VARIABLE,
                               secret_check, .path = secret_file};
    ca_text = (Credential){"the file of --push-ca", check_certificates, .path = ca_file};
    if ((ca_file && !read_file(&ca_text, error)) ||
        (secret_file ? !read_file(&secret_text, error)
                     : secret && !set_text(&secret_text, secret, error)))
        return -1;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "cannot pass credentials to the push process");
        return -1;
    }
    g_thread_unref(g_thread_new("credentials", serve, GINT_TO_POINTER(ends[0])));
    return ends[1];
}

char *credentials_fetch(int socket, const char **certificates, GError **error)
{
    int ends[2] = {-1, -1};
    bool was_asked = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
                     packet_send(socket, "?", 1, &ends[1], 1);
    scoped_fd int reply = ends[0];
    fd_clear(&ends[1]);
    g_autoptr(GString) answer = was_asked ? read_all(reply, 2 * (MAX_FILE_BYTES + 1)) : NULL;
    size_t second = answer ? strlen(answer->str) + 1 : 0;
    if (!answer || second >= answer->len ||
        second + strlen(answer->str + second) + 1 != answer->len) {
        fail(error, "cannot pass credentials to the push process");
        return NULL;
    }
    *certificates = answer->str + second;
    return g_string_free(g_steal_pointer(&answer), false);
}
