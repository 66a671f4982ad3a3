/* Decides what is sent when, and what each response means for the queue. It opens no connection. */
#pragma once

#include "agent/push/backend.h"
#include "agent/push/failure_log.h"
#include "agent/push/upload.h"

/* After sender_stop(), it is finished within this time. */
#define SENDER_STOP_MS 3000

typedef struct {
    /* Set these before sender_start(). */
    const StoreReader *store;
    const WireFormat *format;
    const char *const *labels;
    Counters *counters;

    Queue queue;
    ProgressFile file;
    FailureLog log;
    Upload upload;
    struct {
        char *why[ANSWER_REJECTED + 1]; /* of the last response of each kind, or NULL */
        bool has_backend_failed;
        uint64_t retry_after_seconds;
        bool is_last; /* a retry after the stop: if it fails, no other window would fare better */
    } outcome;        /* of the upload so far */
    uint64_t latency_ns;   /* of the last request, or 0 if the backend failed */
    unsigned failures;     /* of the backend, in a row */
    uint64_t resume_ns;    /* no upload begins earlier */
    bool was_told_to_wait; /* by Retry-After, which holds even for the last window */
    uint64_t stop_ns;      /* when the agent asked us to end, or 0 */
    bool has_failed_since_stop;
} Sender;

/* Queues the store's unsent windows. Clear the sender even after a failure. */
bool sender_start(Sender *sender, const char *backend_name, GError **error);
void sender_clear(Sender *sender);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sender, sender_clear)

/* The request to post now. If it is NULL, ask again after a response or at `wake_ns`. */
const WireRequest *sender_next_request(Sender *sender, uint64_t *wake_ns);
void sender_handle_response(Sender *sender, const Response *response);

/* Brings the counters up to date with the queue. */
void sender_count_queue(Sender *sender);

/* From now on it waits out no backoff, and sends what it can before it is finished. */
void sender_stop(Sender *sender);
bool sender_is_finished(const Sender *sender);
