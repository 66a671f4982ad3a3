#include "agent/push/http.h"

#include "agent/push/push.h"
#include "base/library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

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
    GByteArray *received;
    HttpReply reply;
    char failure[CURL_ERROR_SIZE];
} Transfer;

struct Http {
    CURL *settings;        /* each transfer is a copy of it */
    CURLM *multi;          /* holds the connections */
    GHashTable *transfers; /* by their CURL */
    Transfer *answered;    /* the one whose reply the caller has */
};

bool push_check_library(GError **error)
{
    return library_check(&libcurl, error);
}

/* Taking less than is offered ends the transfer. */
static size_t receive(const char *bytes, size_t one, size_t count, void *data)
{
    GByteArray *received = data;
    size_t taken = MIN(count, HTTP_MAX_REPLY_BYTES - received->len);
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
    g_clear_pointer(&transfer->received, g_byte_array_unref);
    g_clear_pointer(&transfer->reply.body, g_bytes_unref);
    g_free(transfer);
}

Http *http_new(const Endpoint *endpoint, long patience_seconds, GError **error)
{
    if (!library_load(&libcurl, &lib, error))
        return NULL;
    g_autoptr(Http) http = g_new0(Http, 1);
    http->transfers = g_hash_table_new_full(NULL, NULL, NULL, transfer_free);
    if (lib.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK &&
        (http->settings = lib.curl_easy_init()) && (http->multi = lib.curl_multi_init()) &&
        lib.curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)HTTP_MAX_REQUESTS) ==
            CURLM_OK &&
        configure(http->settings, endpoint, patience_seconds))
        return g_steal_pointer(&http);
    fail_to_set_up(error);
    return NULL;
}

void http_free(Http *http)
{
    g_hash_table_unref(http->transfers);
    lib.curl_easy_cleanup(http->settings);
    lib.curl_multi_cleanup(http->multi);
    g_free(http);
}

bool http_trust(Http *http, const char *certificates, GError **error)
{
    CURL *easy = http->settings;
    struct curl_blob blob = {(void *)certificates, strlen(certificates), CURL_BLOB_COPY};
    /* This fails where the TLS library has no folder of certificates to forget. */
    (void)SET(CAPATH, NULL);
    return (SET(CAINFO, NULL) && SET(CAINFO_BLOB, &blob)) || fail_to_set_up(error);
}

void http_post(Http *http, const char *const *headers, GBytes *body)
{
    CURL *easy = lib.curl_easy_duphandle(http->settings);
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.easy = easy, .received = g_byte_array_new(), .reply.request = body};
    g_hash_table_insert(http->transfers, easy, transfer);
    transfer->headers = lib.curl_slist_append(NULL, "Expect:"); /* spares a round trip */
    for (; *headers; headers++)
        lib.curl_slist_append(transfer->headers, *headers);
    /* Without fields, libcurl would send our stdin. */
    if (!SET(WRITEDATA, transfer->received) || !SET(ERRORBUFFER, transfer->failure) ||
        !SET(HTTPHEADER, transfer->headers) ||
        !SET(POSTFIELDS, g_bytes_get_data(body, NULL) ?: "") ||
        !SET(POSTFIELDSIZE_LARGE, (curl_off_t)g_bytes_get_size(body)) ||
        lib.curl_multi_add_handle(http->multi, easy) != CURLM_OK)
        abort(); /* out of memory */
}

static const char *describe_failure(const Transfer *transfer, CURLcode result)
{
    /* libcurl quotes a proxy's URL that it cannot use, password and all. */
    if (g_str_has_prefix(transfer->failure, "Unsupported proxy"))
        return "the proxy's URL in the environment is malformed or not supported";
    bool has_detail = *transfer->failure && result != CURLE_COULDNT_RESOLVE_PROXY &&
                      !strchr(transfer->failure, '@');
    return has_detail ? transfer->failure : lib.curl_easy_strerror(result);
}

static void fill_reply(Transfer *transfer, CURLcode result)
{
    long status = 0;
    curl_off_t retry_after = 0;
    HttpReply *reply = &transfer->reply;
    bool was_cut = result == CURLE_WRITE_ERROR && transfer->received->len == HTTP_MAX_REPLY_BYTES;
    if (result == CURLE_OK || was_cut) {
        lib.curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
        lib.curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
        lib.curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_TYPE, &reply->content_type);
    }
    reply->status = (unsigned)status;
    reply->failure = describe_failure(transfer, result);
    reply->body = g_byte_array_free_to_bytes(g_steal_pointer(&transfer->received));
    reply->retry_after_seconds = MAX(retry_after, 0);
}

/* NULL if no transfer has ended. */
static const HttpReply *take_reply(Http *http)
{
    int count;
    CURLMsg *message = lib.curl_multi_info_read(http->multi, &count);
    if (!message)
        return NULL;
    http->answered = g_hash_table_lookup(http->transfers, message->easy_handle);
    fill_reply(http->answered, message->data.result);
    lib.curl_multi_remove_handle(http->multi, http->answered->easy);
    return &http->answered->reply;
}

const HttpReply *http_wait(Http *http, const int fds[2], int timeout_ms)
{
    if (http->answered)
        g_hash_table_remove(http->transfers, g_steal_pointer(&http->answered)->easy);
    const HttpReply *reply = take_reply(http);
    if (reply)
        return reply;
    struct curl_waitfd others[] = {{fds[0], CURL_WAIT_POLLIN, 0}, {fds[1], CURL_WAIT_POLLIN, 0}};
    int count;
    lib.curl_multi_poll(http->multi, others, G_N_ELEMENTS(others), timeout_ms, NULL);
    lib.curl_multi_perform(http->multi, &count);
    return take_reply(http);
}
