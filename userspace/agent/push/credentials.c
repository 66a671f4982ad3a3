#include "agent/push/credentials.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define MAX_SECRET_BYTES 16384
#define MAX_SHOWN_BYTES 300
#define TELLING_BYTES 4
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

char *secret_take_from_environment(void)
{
    const char *value = getenv(SECRET_VARIABLE);
    char *secret = value && *value ? g_strdup(value) : NULL;
    for (char **entry = environ; value && *entry; entry++)
        if (g_str_has_prefix(*entry, SECRET_VARIABLE "=")) {
            char *text = *entry + sizeof SECRET_VARIABLE;
            explicit_bzero(text, strlen(text));
        }
    unsetenv(SECRET_VARIABLE);
    return secret;
}

static bool is_password(const char *secret)
{
    return strchr(secret, ':') != NULL;
}

bool secret_check(const char *text, const char *source, GError **error)
{
    bool is_valid = *text && strlen(text) <= MAX_SECRET_BYTES;
    bool is_encoded = is_password(text);
    for (const char *at = text; is_valid && *at; at++)
        is_valid = is_encoded ? !g_ascii_iscntrl(*at) : g_ascii_isgraph(*at);
    return is_valid ||
           fail(error, "%s must hold one line of up to 16 KiB: USER:PASSWORD, or a token alone",
                source);
}

static char *base64_of(const char *text)
{
    return g_base64_encode((const guchar *)text, strlen(text));
}

char *secret_header(const char *secret)
{
    bool is_basic = is_password(secret);
    g_autofree char *value = is_basic ? base64_of(secret) : g_strdup(secret);
    return g_strdup_printf("Authorization: %s %s", is_basic ? "Basic" : "Bearer", value);
}

void secret_add_forms(const char *secret, GPtrArray *forms)
{
    g_ptr_array_add(forms, g_strdup(secret));
    g_ptr_array_add(forms, base64_of(secret));
    g_ptr_array_add(forms, g_uri_escape_string(secret, NULL, false));
    g_ptr_array_add(forms, g_uri_unescape_string(secret, NULL) ?: g_strdup(""));
    if (is_password(secret))
        g_ptr_array_add(forms, g_strdup(strchr(secret, ':') + 1));
}

char *secret_mask(const char *text, const GPtrArray *forms)
{
    size_t length = strnlen(text, MAX_SHOWN_BYTES + TELLING_BYTES);
    char *masked = g_strndup(text, length);
    for (guint i = 0; i < forms->len; i++) {
        const char *form = forms->pdata[i];
        size_t form_length = strlen(form);
        size_t piece = MIN(form_length, TELLING_BYTES);
        for (size_t at = 0; piece && at + piece <= length; at++)
            if (memmem(form, form_length, text + at, piece))
                memset(masked + at, '*', piece);
    }
    masked[MIN(length, MAX_SHOWN_BYTES)] = '\0';
    return g_strstrip(masked);
}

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
