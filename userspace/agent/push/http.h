/* POST requests to one endpoint, over connections that are kept. */
#pragma once

#include "agent/push/endpoint.h"

#define HTTP_MAX_REPLY_BYTES 65536
#define HTTP_MAX_REQUESTS 32 /* at a time */

typedef struct Http Http;

typedef struct {
    GBytes *request;          /* the body that was posted */
    unsigned status;          /* 0 if there was no whole answer */
    const char *failure;      /* why not */
    const char *content_type; /* or NULL */
    GBytes *body;             /* cut at HTTP_MAX_REPLY_BYTES */
    uint64_t retry_after_seconds;
} HttpReply;

/* A request fails once nothing has moved for `patience_seconds`, or after six times that. */
Http *http_new(const Endpoint *endpoint, long patience_seconds, GError **error);
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

/* PEM certificates, in place of the system's. */
bool http_trust(Http *http, const char *certificates, GError **error);

/* `headers` are whole lines, NULL last. Keep the body until there is a reply. */
void http_post(Http *http, const char *const *headers, GBytes *body);

/*
 * Moves the requests on, if there are any. Waits no longer than until one of two descriptors can be
 * read (-1 for none). Returns NULL, or a reply, which lasts until the next call.
 */
const HttpReply *http_wait(Http *http, const int fds[2], int timeout_ms);
