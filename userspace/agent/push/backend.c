#include "agent/push/backend.h"

#include "agent/push/credentials.h"
#include "agent/push/push.h"
#include "base/library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#define MAX_REPLY_BYTES 65536

#define FUNCTIONS(F)                                                                               \
    F(curl_global_init)                                                                            \
    F(curl_easy_init)                                                                              \
    F(curl_easy_duphandle)                                                                         \
    F(curl_easy_setopt)                                                                            \
    F(curl_easy_getinfo)                                                                           \
    F(curl_easy_strerror)                                                                          \
    F(curl_easy_cleanup)                                                                           \
    F(curl_slist_append)                                                                           \
    F(curl_slist_free_all)                                                                         \
    F(curl_multi_init)                                                                             \
    F(curl_multi_setopt)                                                                           \
    F(curl_multi_add_handle)                                                                       \
    F(curl_multi_remove_handle)                                                                    \
    F(curl_multi_poll) F(curl_multi_perform) F(curl_multi_info_read) F(curl_multi_cleanup)

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} lib;

static const Library libcurl = {
    .file = "libcurl.so.4",
    .option = "--push",
    .package = "libcurl4",
    .names = (const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL},
};

#define SET(option, value) (lib.curl_easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

typedef struct {
    CURL *easy;
    struct curl_slist *headers;
    GBytes *request;
    char *secret; /* that it was sent with */
    GByteArray *received;
    char failure[CURL_ERROR_SIZE];
} Transfer;

struct Backend {
    const BackendOptions *options;
    CURL *settings;        /* each transfer is a copy of it */
    CURLM *multi;          /* holds the connections */
    GHashTable *transfers; /* by their CURL */
};

bool push_check_library(GError **error)
{
    return library_check(&libcurl, error);
}

/* Taking less than is offered ends the transfer. */
static size_t receive(const char *bytes, size_t one, size_t count, void *data)
{
    GByteArray *received = data;
    size_t taken = MIN(count, MAX_REPLY_BYTES - received->len);
    g_byte_array_append(received, (const guint8 *)bytes, taken);
    return taken;
}

static bool fail_to_set_up(GError **error)
{
    return fail(error, "cannot set up libcurl; --push needs 7.77 or later, with TLS");
}

/* By its defaults, libcurl follows no redirect, and verifies certificates and host names. */
static bool configure(CURL *easy, const Endpoint *endpoint, long patience_seconds)
{
    return SET(URL, endpoint->url) && SET(USERAGENT, "jprof-bpf/" JPROF_VERSION) &&
           SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(NOSIGNAL, 1L) &&
           SET(CONNECTTIMEOUT, patience_seconds) && SET(LOW_SPEED_LIMIT, 1L) &&
           SET(LOW_SPEED_TIME, patience_seconds) && SET(TIMEOUT, 6 * patience_seconds) &&
           SET(WRITEFUNCTION, receive) &&
           /* Credentials that may travel in the clear are not to leave the machine. */
           (!endpoint->is_loopback || SET(PROXY, ""));
}

static void transfer_free(void *data)
{
    Transfer *transfer = data;
    lib.curl_easy_cleanup(transfer->easy);
    lib.curl_slist_free_all(transfer->headers);
    g_byte_array_unref(transfer->received);
    g_free(transfer->secret);
    g_free(transfer);
}

Backend *backend_new(const BackendOptions *options, GError **error)
{
    if (!library_load(&libcurl, &lib, error))
        return NULL;
    g_autoptr(Backend) backend = g_new0(Backend, 1);
    backend->options = options;
    backend->transfers = g_hash_table_new_full(NULL, NULL, NULL, transfer_free);
    if (lib.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK &&
        (backend->settings = lib.curl_easy_init()) && (backend->multi = lib.curl_multi_init()) &&
        lib.curl_multi_setopt(backend->multi, CURLMOPT_MAXCONNECTS, (long)BACKEND_MAX_REQUESTS) ==
            CURLM_OK &&
        configure(backend->settings, &options->endpoint, options->patience_seconds))
        return g_steal_pointer(&backend);
    fail_to_set_up(error);
    return NULL;
}

void backend_free(Backend *backend)
{
    g_hash_table_unref(backend->transfers);
    lib.curl_easy_cleanup(backend->settings);
    lib.curl_multi_cleanup(backend->multi);
    g_free(backend);
}

/* In place of the system's. */
static bool trust(CURL *easy, const char *certificates, GError **error)
{
    struct curl_blob blob = {(void *)certificates, strlen(certificates), CURL_BLOB_COPY};
    /* This fails where the TLS library has no folder of certificates to forget. */
    (void)SET(CAPATH, NULL);
    return (SET(CAINFO, NULL) && SET(CAINFO_BLOB, &blob)) || fail_to_set_up(error);
}

static struct curl_slist *list_headers(const BackendOptions *options, const char *secret)
{
    struct curl_slist *headers = lib.curl_slist_append(NULL, "Expect:"); /* spares a round trip */
    for (const char *const *line = options->format->headers; *line; line++)
        lib.curl_slist_append(headers, *line);
    if (*options->tenant) {
        g_autofree char *line = g_strconcat("X-Scope-OrgID: ", options->tenant, NULL);
        lib.curl_slist_append(headers, line);
    }
    if (*secret) {
        g_autofree char *line = secret_header(secret);
        lib.curl_slist_append(headers, line);
    }
    return headers;
}

bool backend_post(Backend *backend, GBytes *body, GError **error)
{
    const char *certificates;
    g_autofree char *secret =
        credentials_fetch(backend->options->credentials, &certificates, error);
    if (!secret || (*certificates && !trust(backend->settings, certificates, error)))
        return false;
    CURL *easy = lib.curl_easy_duphandle(backend->settings);
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){easy, list_headers(backend->options, secret), body, g_strdup(secret),
                           .received = g_byte_array_new()};
    g_hash_table_insert(backend->transfers, easy, transfer);
    /* Without fields, libcurl would send our stdin. */
    if (!SET(WRITEDATA, transfer->received) || !SET(ERRORBUFFER, transfer->failure) ||
        !SET(HTTPHEADER, transfer->headers) ||
        !SET(POSTFIELDS, g_bytes_get_data(body, NULL) ?: "") ||
        !SET(POSTFIELDSIZE_LARGE, (curl_off_t)g_bytes_get_size(body)) ||
        lib.curl_multi_add_handle(backend->multi, easy) != CURLM_OK)
        abort(); /* out of memory */
    return true;
}

/* libcurl's own text is not masked: stars in known words would give a secret away. */
static const char *describe_failure(const Transfer *transfer, CURLcode result)
{
    /* libcurl quotes a proxy's URL that it cannot use, password and all. */
    if (g_str_has_prefix(transfer->failure, "Unsupported proxy"))
        return "the proxy's URL in the environment is malformed or not supported";
    bool has_detail = *transfer->failure && result != CURLE_COULDNT_RESOLVE_PROXY &&
                      !strchr(transfer->failure, '@');
    return has_detail ? transfer->failure : lib.curl_easy_strerror(result);
}

static char *without_secrets(const Endpoint *endpoint, const char *secret, const char *text)
{
    g_autoptr(GPtrArray) forms = g_ptr_array_new_with_free_func(g_free);
    secret_add_forms(secret, forms);
    for (char *const *each = endpoint->private_texts; *each; each++)
        secret_add_forms(*each, forms);
    return secret_mask(text, forms);
}

static Response judge(const BackendOptions *options, const Transfer *transfer, CURLcode result)
{
    long status = 0;
    if (result == CURLE_OK ||
        (result == CURLE_WRITE_ERROR && transfer->received->len == MAX_REPLY_BYTES))
        lib.curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (!status)
        return (Response){transfer->request, ANSWER_RETRY,
                          .why = g_strdup(describe_failure(transfer, result))};

    g_autoptr(GBytes) body = g_bytes_new(transfer->received->data, transfer->received->len);
    WireReply reply = {.status = (unsigned)status, .body = body};
    curl_off_t retry_after = 0;
    lib.curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_TYPE, &reply.content_type);
    lib.curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
    g_autofree char *words = NULL;
    Response response = {transfer->request, options->format->judge(&reply, &words),
                         .retry_after_seconds = MAX(retry_after, 0)};
    if (response.answer != ANSWER_ACCEPTED) {
        g_autofree char *safe = without_secrets(&options->endpoint, transfer->secret, words ?: "");
        response.why = g_strdup_printf("HTTP %u%s%s", reply.status, *safe ? ": " : "", safe);
    }
    return response;
}

/* False if no transfer has ended. */
static bool take_response(Backend *backend, Response *response)
{
    int count;
    CURLMsg *message = lib.curl_multi_info_read(backend->multi, &count);
    if (!message)
        return false;
    const Transfer *transfer = g_hash_table_lookup(backend->transfers, message->easy_handle);
    *response = judge(backend->options, transfer, message->data.result);
    lib.curl_multi_remove_handle(backend->multi, transfer->easy);
    g_hash_table_remove(backend->transfers, transfer->easy);
    return true;
}

bool backend_wait(Backend *backend, const int fds[2], int timeout_ms, Response *response)
{
    if (take_response(backend, response))
        return true;
    struct curl_waitfd others[] = {{fds[0], CURL_WAIT_POLLIN, 0}, {fds[1], CURL_WAIT_POLLIN, 0}};
    int count;
    lib.curl_multi_poll(backend->multi, others, G_N_ELEMENTS(others), timeout_ms, NULL);
    lib.curl_multi_perform(backend->multi, &count);
    return take_response(backend, response);
}
