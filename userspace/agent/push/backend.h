/* Posts requests with the current credentials, and gives responses that are safe to print. */
#pragma once

#include "agent/push/endpoint.h"

typedef struct Backend Backend;

typedef struct {
    GBytes *request; /* the body that was posted */
    Answer answer;
    char *why; /* the caller frees it; it holds no secret, and is NULL if accepted */
    uint64_t retry_after_seconds;
} Response;

/* `tenant` may be empty. `credentials` is the socket of credentials_serve(). */
Backend *backend_new(const char *url, const WireFormat *format, const char *tenant, int credentials,
                     GError **error);

/* Its scheme, host and port. */
const char *backend_name(const Backend *backend);

/* Keep the body until there is a response. */
bool backend_post(Backend *backend, GBytes *body, GError **error);

/* As http_wait(). True if it has set the response. */
bool backend_wait(Backend *backend, const int fds[2], int timeout_ms, Response *response);
