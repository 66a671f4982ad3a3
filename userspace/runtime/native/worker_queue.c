#include "runtime/native/worker_queue.h"

#include "base/clock.h"

#define USUAL_WORKERS 2
#define MAX_WORKERS 4 /* some are kept for shares that have none yet */

/* A stuck worker is charged no more than this, or it would block its container for long. */
#define MAX_CHARGE_NS (30 * SECOND_NS)

#define MIN_WORKER_HEAP (8UL << 20)

#define FIRST_PAUSE_NS (2 * SECOND_NS)
#define LONGEST_PAUSE_NS (64 * SECOND_NS)

bool worker_queue_has_room(const Share *share)
{
    return share->waiting_files.length < MAX_WAITING_FILES;
}

bool worker_queue_add(WorkerQueue *queue, FileJob *job, Share *share)
{
    if (g_queue_find(&share->waiting_files, job))
        return true;
    if (!worker_queue_has_room(share))
        return false;
    if (g_queue_is_empty(&share->waiting_files))
        queue->shares = g_list_append(queue->shares, share);
    g_queue_push_tail(&share->waiting_files, job);
    share->was_exceeded |= !worker_queue_has_room(share);
    return true;
}

/*
 * A worker's result takes up to half as much again as its heap, and an eighth is left for the
 * collector to grow.
 */
static uint64_t all_heaps(uint64_t spare_bytes)
{
    return spare_bytes / 8 * 7 / 3 * 2;
}

size_t worker_largest_heap(uint64_t spare_bytes)
{
    return MIN(all_heaps(spare_bytes) / 8 * 7, MAX_WORKER_HEAP);
}

/*
 * A job gets half of what no other has. If that was too little, it waits until it can have nearly
 * all. Returns 0 if it has to wait.
 */
static size_t heap_for(const WorkerQueue *queue, const FileJob *job, uint64_t spare_bytes)
{
    uint64_t all = all_heaps(spare_bytes);
    uint64_t left = all - MIN(all, queue->heaps);
    uint64_t heap =
        job->needs_most ? worker_largest_heap(spare_bytes) : MIN(left / 2, MAX_WORKER_HEAP);
    if (queue->workers == 0)
        return MAX(heap, MIN_WORKER_HEAP);
    return heap >= MIN_WORKER_HEAP && heap <= left ? heap : 0;
}

/* Jobs stay in the queues while they run, as the result may fit one share and not another. */
static FileJob *next_job(const WorkerQueue *queue, const Share *share, uint64_t spare_bytes,
                         uint64_t now_ns)
{
    if (queue->workers >= (share->workers ? USUAL_WORKERS : MAX_WORKERS) || share->is_full ||
        token_bucket_is_empty(&share->worker_time, now_ns))
        return NULL;
    for (GList *link = share->waiting_files.head; link; link = link->next) {
        FileJob *job = link->data;
        if (!job->payer && heap_for(queue, job, spare_bytes))
            return job;
    }
    return NULL;
}

static bool has_had_less(const Share *share, const Share *other)
{
    if (share->workers != other->workers)
        return share->workers < other->workers;
    return share->worker_time.repaid_ns < other->worker_time.repaid_ns;
}

FileJob *worker_queue_take(WorkerQueue *queue, uint64_t spare_bytes, uint64_t now_ns)
{
    Share *chosen = NULL;
    for (GList *link = queue->shares; link; link = link->next) {
        if (next_job(queue, link->data, spare_bytes, now_ns) &&
            (!chosen || has_had_less(link->data, chosen)))
            chosen = link->data;
    }
    if (!chosen)
        return NULL;
    FileJob *job = next_job(queue, chosen, spare_bytes, now_ns);
    *job = (FileJob){.payer = chosen,
                     .started_ns = now_ns,
                     .heap = heap_for(queue, job, spare_bytes),
                     .needs_most = job->needs_most};
    queue->heaps += job->heap;
    chosen->workers++;
    queue->workers++;
    return job;
}

static void remove_from_all(WorkerQueue *queue, const FileJob *job)
{
    for (GList *link = queue->shares, *next = NULL; link; link = next) {
        Share *share = link->data;
        next = link->next;
        g_queue_remove(&share->waiting_files, job);
        if (g_queue_is_empty(&share->waiting_files))
            queue->shares = g_list_delete_link(queue->shares, link);
    }
}

static void release_worker(WorkerQueue *queue, FileJob *job)
{
    job->payer->workers--;
    queue->workers--;
    queue->heaps -= job->heap;
    job->started_ns = 0;
}

void worker_queue_retry(WorkerQueue *queue, FileJob *job, uint64_t now_ns)
{
    Share *share = job->payer;
    uint64_t spent_ns = now_ns - job->started_ns;
    token_bucket_spend(&share->worker_time, MIN(spent_ns, MAX_CHARGE_NS), now_ns);
    share->was_exceeded |= token_bucket_is_empty(&share->worker_time, now_ns);
    release_worker(queue, job);
    job->payer = NULL;
}

bool worker_queue_retry_with_more(WorkerQueue *queue, FileJob *job, uint64_t now_ns)
{
    if (job->needs_most || job->heap == MAX_WORKER_HEAP)
        return false;
    job->needs_most = true;
    worker_queue_retry(queue, job, now_ns);
    return true;
}

uint64_t worker_queue_back_off(Share *share, uint64_t now_ns)
{
    if (now_ns < share->pause_end_ns)
        return share->pause_end_ns;
    bool failed_lately = now_ns < share->pause_end_ns + LONGEST_PAUSE_NS;
    share->pause_ns =
        CLAMP(failed_lately ? 2 * share->pause_ns : 0, FIRST_PAUSE_NS, LONGEST_PAUSE_NS);
    return share->pause_end_ns = now_ns + share->pause_ns;
}

bool worker_queue_finish(WorkerQueue *queue, FileJob *job, size_t bytes, size_t rows,
                         uint64_t now_ns)
{
    Share *share = job->payer;
    worker_queue_retry(queue, job, now_ns);
    if (share->digest_bytes + bytes > MAX_SHARE_BYTES ||
        share->unwind_rows + rows > MAX_SHARE_ROWS) {
        share->is_full = share->was_exceeded = true;
        return false;
    }
    job->payer = share;
    share->digest_bytes += job->bytes = bytes;
    share->unwind_rows += job->rows = rows;
    remove_from_all(queue, job);
    return true;
}

void worker_queue_drop(WorkerQueue *queue, FileJob *job)
{
    remove_from_all(queue, job);
    if (job->started_ns)
        release_worker(queue, job);
    if (job->bytes) {
        job->payer->digest_bytes -= job->bytes;
        job->payer->unwind_rows -= job->rows;
        job->payer->is_full = false;
    }
}
