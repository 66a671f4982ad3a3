#include "agent/metrics/http.h"

#include "base/library.h"

#include <microhttpd.h>

/* One host cannot take all connections, and so make a liveness probe from another fail. */
#define MAX_CONNECTIONS 256U
#define MAX_CONNECTIONS_PER_HOST 16U
#define IDLE_SECONDS 5U
#define CONNECTION_BYTES ((size_t)16 * 1024)

#define FUNCTIONS(X)                                                                               \
    X(MHD_start_daemon)                                                                            \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)

static const Library LIBRARY = {
    .file = "libmicrohttpd.so.12",
    .option = "--listen",
    .package = "libmicrohttpd12",
    .names = (const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL},
};

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} mhd;

HttpAnswer http_plain_answer(unsigned status, const char *text)
{
    return (HttpAnswer){status, "text/plain; charset=utf-8", g_strconcat(text, "\n", NULL)};
}

bool http_check_library(GError **error)
{
    return library_check(&LIBRARY, error);
}

bool http_load_library(GError **error)
{
    return library_load(&LIBRARY, &mhd, error);
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, HttpAnswer answer)
{
    g_autofree char *body = answer.body;
    struct MHD_Response *response =
        mhd.MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.content_type);
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET,HEAD");
    /* Scrapes are further apart than IDLE_SECONDS. */
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result result = mhd.MHD_queue_response(connection, answer.status, response);
    mhd.MHD_destroy_response(response);
    return result;
}

/* It answers once the headers are in, so no request's body is read. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **request_data)
{
    const HttpSite *site = data;
    bool is_allowed = g_str_equal(method, "GET") || g_str_equal(method, "HEAD");
    return send_answer(connection, is_allowed
                                       ? site->answer(path, site->context)
                                       : http_plain_answer(405, "only GET and HEAD are served"));
}

bool http_serve(int listening_fd, HttpSite *site, GError **error)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listening_fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_HOST, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return mhd.MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, on_request, site,
                                MHD_OPTION_ARRAY, options, MHD_OPTION_END) ||
           fail_errno(error, "cannot serve HTTP");
}
