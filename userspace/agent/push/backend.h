/* The backend as the sender sees it: requests with current credentials, and verdicts fit to print.
 */
#pragma once

#include "agent/push/endpoint.h"

typedef struct Backend Backend;

typedef struct {
    GBytes *request; /* the body that was posted */
    Answer answer;
    char *why; /* the caller frees it; it holds no secret, and is NULL if accepted */
    uint64_t retry_after_seconds;
} Verdict;

/* `tenant` may be empty. `keeper` is the socket of agent/push/credentials.h. */
Backend *backend_new(const char *url, const WireFormat *format, const char *tenant, int keeper,
                     GError **error);

/* Its scheme, host and port. */
const char *backend_name(const Backend *backend);

/* Keep the body until there is a verdict. */
bool backend_post(Backend *backend, GBytes *body, GError **error);

/* As http_wait(). True if it has set the verdict. */
bool backend_wait(Backend *backend, const int fds[2], int timeout_ms, Verdict *verdict);
