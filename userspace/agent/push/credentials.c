#include "agent/push/credentials.h"

#include "agent/push/secret.h"
#include "base/fd.h"
#include "base/packet.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES ((size_t)4 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    const char *source; /* for messages, which omit the path: it may be a misplaced secret */
    bool (*check)(const char *text, const char *source, GError **error);
    char *path; /* NULL if there is no file to read again */
    char *text;
    bool is_failing;
} Kept;

typedef struct {
    int socket;
    Kept items[KEPT_COUNT];
} Keeper;

static void keeper_free(Keeper *keeper)
{
    for (KeptItem item = 0; item < KEPT_COUNT; item++) {
        g_free(keeper->items[item].path);
        g_free(keeper->items[item].text);
    }
    fd_clear(&keeper->socket);
    g_free(keeper);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keeper, keeper_free)

static GString *read_all(int fd)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char buffer[4096];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0) {
        if (g_string_append_len(text, buffer, count)->len > MAX_FILE_BYTES) {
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

static bool keep(Kept *kept, const char *given, GError **error)
{
    size_t mark = g_str_has_prefix(given, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autofree char *text = g_strstrip(g_strdup(given + mark));
    if (!kept->check(text, kept->source, error))
        return false;
    g_free(kept->text);
    kept->text = g_steal_pointer(&text);
    return true;
}

/* Windows PowerShell writes it. g_convert() would need glibc's modules, which the image lacks. */
static char *from_utf16(const GString *bytes)
{
    bool is_big_endian = g_str_has_prefix(bytes->str, "\xfe\xff");
    if ((!is_big_endian && !g_str_has_prefix(bytes->str, "\xff\xfe")) || bytes->len % 2)
        return NULL;
    size_t count = bytes->len / 2;
    g_autofree gunichar2 *units = g_memdup2(bytes->str, bytes->len);
    for (size_t i = 0; i < count; i++)
        units[i] = is_big_endian ? GUINT16_FROM_BE(units[i]) : GUINT16_FROM_LE(units[i]);
    return g_utf16_to_utf8(units, (glong)count, NULL, NULL, NULL);
}

static bool read_file(Kept *kept, GError **error)
{
    scoped_fd int fd = open(kept->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    g_autoptr(GString) bytes = fd >= 0 && fstat(fd, &status) == 0 ? read_all(fd) : NULL;
    if (!bytes)
        return fail_errno(error, "cannot read %s", kept->source);
    if (!S_ISREG(status.st_mode)) /* A pipe can be read only once. */
        g_clear_pointer(&kept->path, g_free);
    g_autofree char *converted = from_utf16(bytes);
    return keep(kept, converted ?: strlen(bytes->str) == bytes->len ? bytes->str : "", error);
}

static const char *current_text(Kept *kept)
{
    g_autoptr(GError) error = NULL;
    if (kept->path && !read_file(kept, &error) && !kept->is_failing)
        g_warning("going on with what a file held before: %s", error->message);
    kept->is_failing = error != NULL;
    return kept->text ?: "";
}

/* Each question brings its own socket, so no answer is left over for a later push process. */
static bool answer_question(Keeper *keeper)
{
    uint8_t item;
    scoped_fd int reply = -1;
    size_t fd_count = 1;
    if (TEMP_FAILURE_RETRY(packet_receive(keeper->socket, &item, 1, 0, &reply, &fd_count)) <= 0)
        return false;
    if (item < KEPT_COUNT) {
        const char *text = current_text(&keeper->items[item]);
        send(reply, text, strlen(text) + 1, MSG_NOSIGNAL);
    }
    return true;
}

static void *serve(void *data)
{
    g_autoptr(Keeper) keeper = data;
    while (answer_question(keeper))
        continue;
    return NULL;
}

static bool read_sources(Keeper *keeper, const KeeperSources *sources, GError **error)
{
    Kept *secret = &keeper->items[KEPT_SECRET];
    Kept *ca = &keeper->items[KEPT_CA];
    *secret = (Kept){.source = sources->secret_file ? "the file of --push-secret" : SECRET_VARIABLE,
                     .check = secret_check,
                     .path = g_strdup(sources->secret_file)};
    *ca = (Kept){.source = "the file of --push-ca",
                 .check = check_certificates,
                 .path = g_strdup(sources->ca_file)};
    if (ca->path && !read_file(ca, error))
        return false;
    if (secret->path)
        return read_file(secret, error);
    return !sources->secret || keep(secret, sources->secret, error);
}

int keeper_start(const KeeperSources *sources, GError **error)
{
    g_autoptr(Keeper) keeper = g_new0(Keeper, 1);
    keeper->socket = -1;
    if (!read_sources(keeper, sources, error))
        return -1;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "cannot pass credentials to the push process");
        return -1;
    }
    keeper->socket = ends[0];
    g_thread_unref(g_thread_new("push-keeper", serve, g_steal_pointer(&keeper)));
    return ends[1];
}

char *keeper_ask(int socket, KeptItem item, GError **error)
{
    int ends[2] = {-1, -1};
    bool was_asked = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
                     packet_send(socket, &(uint8_t){item}, 1, &ends[1], 1);
    scoped_fd int reply = ends[0];
    fd_clear(&ends[1]);
    g_autoptr(GString) answer = was_asked ? read_all(reply) : NULL;
    if (answer && strlen(answer->str) + 1 == answer->len)
        return g_strdup(answer->str);
    fail(error, "cannot pass credentials to the push process");
    return NULL;
}
