/* What one container may take of the collector, so that it cannot take what others need. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Time that can be spent at once up to `burst_ns`, and then for a part of the time that passes. */
typedef struct {
    uint64_t burst_ns;
    unsigned one_part_in;
    uint64_t repaid_ns; /* when all that was spent will have come back */
} TokenBucket;

void token_bucket_spend(TokenBucket *bucket, uint64_t spent_ns, uint64_t now_ns);
bool token_bucket_is_empty(const TokenBucket *bucket, uint64_t now_ns);

/* The samples that the collector has yet to take. */
typedef struct {
    const volatile uint64_t *taken_bytes; /* both count up for ever */
    const volatile uint64_t *sent_bytes;
    uint64_t room_bytes;
    uint64_t taken_until_ns; /* none is older */
} RingBacklog;

typedef struct {
    const RingBacklog *backlog;
    TokenBucket collector_time;
    TokenBucket contested_time; /* the smaller one that holds while the collector is behind */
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
} Share;

Share *share_new(const RingBacklog *backlog);
void share_free(Share *share);

/* False while samples or files are booked to it. It must not be freed before them. */
bool share_is_idle(const Share *share);

/* The collector's own thread works for it between these two. */
void share_begin_work(Share *share);
void share_end_work(Share *share);

/* As share_end_work(), for a new sample, which is free if it was quick. */
void share_end_sample(Share *share);

/* Whether more may be done for it, counting the work that is under way. */
bool share_has_time(Share *share);

/* The former names, until their users have moved. */
typedef TokenBucket Allowance;
#define allowance_spend token_bucket_spend
#define allowance_is_spent token_bucket_is_empty
typedef RingBacklog Backlog;
