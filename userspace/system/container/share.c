#include "system/container/share.h"

#include "base/clock.h"

#include <time.h>

/* Most samples take far less. Work this short is not worth a system call to read the CPU time. */
#define QUICK_WORK_NS (MILLISECOND_NS / 2)

#define MAX_LAG_NS SECOND_NS
#define MAX_SECONDARY_LAG_NS (750 * MILLISECOND_NS) /* a calm collector reads every 500 ms */

/* Secondary shares are cut back at this part of the backlog at which the others are. */
#define SECONDARY_BACKLOG_PARTS 4

#define MAX_HELD_BYTES_PER_SHARE (16 << 20)
#define MAX_HELD_BYTES (64 << 20)
#define MAX_SECONDARY_HELD_BYTES (32 << 20)

static size_t all_held_bytes[2]; /* by is_secondary() */

void token_bucket_spend(TokenBucket *bucket, uint64_t spent_ns, uint64_t now_ns)
{
    bucket->repaid_ns = MAX(bucket->repaid_ns, now_ns - spent_ns) + spent_ns * bucket->one_part_in;
}

bool token_bucket_is_empty(const TokenBucket *bucket, uint64_t now_ns)
{
    return bucket->repaid_ns > now_ns + bucket->burst_ns * bucket->one_part_in;
}

Share *share_new(const RingBacklog *backlog)
{
    Share *shares = g_new(Share, 2);
    shares[0] = (Share){
        .secondary = &shares[1],
        .backlog = backlog,
        .collector_time = {.burst_ns = 5 * SECOND_NS, .one_part_in = 2},
        .contested_time = {.burst_ns = 250 * MILLISECOND_NS, .one_part_in = 4},
        .worker_time = {.burst_ns = 60 * SECOND_NS, .one_part_in = 10},
    };
    shares[1] = (Share){
        .backlog = backlog,
        .collector_time = {.burst_ns = 5 * SECOND_NS, .one_part_in = 8},
        .contested_time = {.burst_ns = 100 * MILLISECOND_NS, .one_part_in = 32},
    };
    return shares;
}

void share_free(Share *share)
{
    g_queue_clear(&share->waiting_files);
    g_free(share);
}

static bool is_secondary(const Share *share)
{
    return !share->secondary;
}

bool share_is_idle(const Share *share)
{
    return !share->held_bytes && !share->secondary->held_bytes && !share->waiting_files.length &&
           !share->workers && !share->digest_bytes;
}

static uint64_t cpu_time_since_last_call(void)
{
    static uint64_t last_ns;
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    uint64_t passed_ns = time.tv_sec * SECOND_NS + time.tv_nsec - last_ns;
    last_ns += passed_ns;
    return passed_ns;
}

/* Summed over all work, for any share. */
static uint64_t waited_for_cpu_ns;

/*
 * This clock stands still while the collector waits for a CPU. If contested time refilled by the
 * wall clock, one container could take all the time of a collector that is itself starved.
 */
static uint64_t contested_clock_ns(uint64_t now_ns)
{
    return now_ns - waited_for_cpu_ns;
}

static void spend(Share *share, uint64_t spent_ns, uint64_t now_ns)
{
    token_bucket_spend(&share->collector_time, spent_ns, now_ns);
    token_bucket_spend(&share->contested_time, spent_ns, contested_clock_ns(now_ns));
}

/* Charges only CPU time: on a busy host, the collector also waits for a CPU during the work. */
static void charge(Share *share, uint64_t now_ns)
{
    uint64_t passed_ns = now_ns - share->work_began_ns;
    if (!share->work_began_ns || passed_ns <= QUICK_WORK_NS)
        return;
    uint64_t cpu_ns = cpu_time_since_last_call();
    uint64_t spent_ns = MIN(passed_ns, cpu_ns);
    waited_for_cpu_ns += passed_ns - spent_ns;
    spend(share, spent_ns, now_ns);
    share->work_began_ns = now_ns;
}

void share_begin_work(Share *share)
{
    share->work_began_ns = clock_now_ns();
}

/* Only the clocks set the rate of CPU samples, so a container cannot multiply the free ones. */
void share_end_sample(Share *share)
{
    if (is_secondary(share))
        share_end_work(share);
    else
        charge(share, clock_now_ns());
    share->work_began_ns = 0;
}

void share_end_work(Share *share)
{
    uint64_t now = clock_now_ns();
    charge(share, now);
    spend(share, now - share->work_began_ns, now);
    share->work_began_ns = 0;
}

/* Whether samples are about to be lost, or to outlive the code that would name them. */
static bool is_behind(const Share *share, uint64_t now_ns)
{
    const RingBacklog *backlog = share->backlog;
    if (!backlog)
        return false;
    unsigned parts = is_secondary(share) ? SECONDARY_BACKLOG_PARTS : 1;
    uint64_t max_lag_ns = is_secondary(share) ? MAX_SECONDARY_LAG_NS : MAX_LAG_NS;
    uint64_t waiting_bytes = *backlog->sent_bytes - *backlog->taken_bytes;
    return waiting_bytes > backlog->crowded_bytes / parts ||
           (waiting_bytes && now_ns > backlog->taken_until_ns + max_lag_ns);
}

bool share_has_time(Share *share)
{
    uint64_t now = clock_now_ns();
    charge(share, now);
    bool is_spent = token_bucket_is_empty(&share->collector_time, now) ||
                    (token_bucket_is_empty(&share->contested_time, contested_clock_ns(now)) &&
                     is_behind(share, now));
    share->was_exceeded |= is_spent;
    return !is_spent;
}

/* A secondary share may hold only as much as it leaves free, so the next one always finds room. */
bool share_may_hold(const Share *share, size_t bytes)
{
    size_t own = share->held_bytes + bytes;
    size_t all = all_held_bytes[is_secondary(share)] + bytes;
    return is_secondary(share) ? own + all <= MAX_SECONDARY_HELD_BYTES
                               : own <= MAX_HELD_BYTES_PER_SHARE && all <= MAX_HELD_BYTES;
}

void share_hold(Share *share, size_t bytes)
{
    share->held_bytes += bytes;
    all_held_bytes[is_secondary(share)] += bytes;
}

void share_release(Share *share, size_t bytes)
{
    share->held_bytes -= bytes;
    all_held_bytes[is_secondary(share)] -= bytes;
}
