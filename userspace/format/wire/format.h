/* A window as the requests that a backend takes, and what its answers mean. No I/O is done here. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

/* The same origin and window always give the same requests, ids included. */
typedef struct {
    const char *store_id;
    uint64_t sequence;
    const char *node;          /* unless `labels` has one of that name */
    const char *const *labels; /* each KEY=VALUE, NULL last; or NULL */
} WindowOrigin;

/* Tells the series of a window apart. It does not depend on the format or on --label. */
typedef uint64_t SeriesKey;

/*
 * It holds one series at most. Pyroscope takes or refuses each series of a request by itself, and
 * does not say which, so a request with several could be neither repeated nor given up.
 */
typedef struct {
    GBytes *body;
    SeriesKey series; /* the requests of one follow each other */
    Event event;
    uint64_t samples; /* their count, not their weight */
} WireRequest;

typedef struct {
    unsigned status;
    const char *content_type; /* or NULL */
    GBytes *body;
} WireReply;

typedef enum {
    ANSWER_ACCEPTED,
    ANSWER_RETRY,         /* the backend is busy or down */
    ANSWER_MISCONFIGURED, /* a wrong URL, tenant or credentials: no window would fare better */
    ANSWER_SERIES_LIMIT,  /* this series is refused for now, and others need not be */
    ANSWER_SOME_LIMIT,    /* on this request or on all: only other series can tell */
    ANSWER_TOO_OLD,
    ANSWER_REJECTED, /* in whole or in part, and sending it again would not help */
} Answer;

typedef struct {
    const char *name;           /* as --push-format takes it */
    const char *path;           /* of its endpoint, from the backend's root */
    const char *const *headers; /* whole lines, NULL last */

    /* A new array of WireRequest pointers, which frees them. Empty if there are no samples. */
    GPtrArray *(*encode)(Recording *window, const WindowOrigin *origin);

    /* Unless accepted, sets `why` to new UTF-8. It is the backend's: empty, or any characters. */
    Answer (*judge)(const WireReply *reply, char **why);
} WireFormat;

extern const WireFormat PYROSCOPE_FORMAT, OTLP_FORMAT;

/* NULL if there is none of that name. */
const WireFormat *wire_format_find(const char *name);

/* Whether the values of --label (NULL last) are ones that backends take. */
bool wire_check_labels(const char *const *labels, GError **error);

/* New, valid UTF-8 of at most `max_bytes`. It ends in an ellipsis if it had to be cut. */
char *wire_text(const char *text, size_t max_bytes);
