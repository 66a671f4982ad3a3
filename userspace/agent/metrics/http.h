/* A small HTTP server for GET and HEAD, on libmicrohttpd, which only its own process loads. */
#pragma once

#include "base/error.h"

typedef struct {
    unsigned status;
    const char *content_type;
    char *body; /* the server frees it */
} HttpAnswer;

typedef struct {
    HttpAnswer (*answer)(const char *path, void *context); /* one call at a time */
    void *context;
} HttpSite;

HttpAnswer http_plain_answer(unsigned status, const char *text);

bool http_check_library(GError **error);
bool http_load_library(GError **error);

/* Serves from a thread, for as long as the process lasts. So must `site`. */
bool http_serve(int listening_fd, HttpSite *site, GError **error);
