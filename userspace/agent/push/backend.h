/* Posts requests with the current credentials, and gives responses that are safe to print. */
#pragma once

#include "agent/push/endpoint.h"

#define BACKEND_MAX_REQUESTS 32 /* at a time */

/* It keeps its connections. */
typedef struct Backend Backend;

typedef struct {
    Endpoint endpoint;
    const WireFormat *format;
    const char *tenant;    /* may be empty */
    int credentials;       /* the socket of credentials_serve() */
    long patience_seconds; /* a request fails if nothing moves that long, or after six times that */
} BackendOptions;

typedef struct {
    GBytes *request; /* the body that was posted */
    Answer answer;
    char *why; /* the caller frees it; it holds no secret, and is NULL if accepted */
    uint64_t retry_after_seconds;
} Response;

/* `options` must outlive it. */
Backend *backend_new(const BackendOptions *options, GError **error);
void backend_free(Backend *backend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backend, backend_free)

/* Keep the body until there is a response. */
bool backend_post(Backend *backend, GBytes *body, GError **error);

/*
 * Moves the requests on, if there are any. Waits no longer than until one of two descriptors can be
 * read (-1 for none). True if it has set the response.
 */
bool backend_wait(Backend *backend, const int fds[2], int timeout_ms, Response *response);
