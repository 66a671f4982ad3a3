/* What one container may take of the collector, so that it cannot take what others need. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A token bucket of time. It holds `burst_ns`, and refills by 1 ns in each `one_part_in`. */
typedef struct {
    uint64_t burst_ns;
    unsigned one_part_in;
    uint64_t repaid_ns; /* when it will be full again */
} TokenBucket;

void token_bucket_spend(TokenBucket *bucket, uint64_t spent_ns, uint64_t now_ns);
bool token_bucket_is_empty(const TokenBucket *bucket, uint64_t now_ns);

/* The samples in BPF's ring buffer, which the collector has yet to take. */
typedef struct {
    const volatile uint64_t *taken_bytes; /* both count up for ever */
    const volatile uint64_t *sent_bytes;
    uint64_t crowded_bytes;  /* with more than this waiting, the collector is behind */
    uint64_t taken_until_ns; /* no waiting sample is older */
} RingBacklog;

typedef struct Share Share;

struct Share {
    /*
     * The container's second, smaller share, for its samples of other events than the CPU's. The
     * container sets their rate, so they must not use up what its CPU samples need. NULL in that.
     */
    Share *secondary;
    const RingBacklog *backlog;
    TokenBucket collector_time;
    TokenBucket contested_time; /* a tighter limit, which applies while the collector is behind */
    uint64_t work_began_ns;     /* 0 unless the collector works for it now */
    size_t held_bytes;          /* of samples that wait for a table */
    bool was_exceeded;          /* so that some work for it was refused or put off */

    /* These are runtime/native/worker_queue.c's. */
    TokenBucket worker_time;
    GQueue waiting_files;
    unsigned workers;
    size_t digest_bytes;
    size_t unwind_rows;
    bool is_full;      /* its last file did not fit */
    uint64_t pause_ns; /* before files that found no memory are tried again */
    uint64_t pause_end_ns;
};

/* `backlog` is NULL where nothing is sampled. */
Share *share_new(const RingBacklog *backlog);
void share_free(Share *share);

/* False while samples or files are booked to it. It must not be freed before them. */
bool share_is_idle(const Share *share);

/* The collector's own thread works for it between these two. */
void share_begin_work(Share *share);
void share_end_work(Share *share);

/* As share_end_work(), for a new sample. A quick one is free, but not in a secondary share. */
void share_end_sample(Share *share);

/* Whether more may be done for it, counting the work that is under way. */
bool share_has_time(Share *share);

/* Memory for samples that wait for a table. */
bool share_may_hold(const Share *share, size_t bytes);
void share_hold(Share *share, size_t bytes);
void share_release(Share *share, size_t bytes);
