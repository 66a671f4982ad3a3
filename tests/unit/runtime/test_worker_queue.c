#include "runtime/native/worker_queue.h"

#include "base/clock.h"

#include <criterion/criterion.h>

#define START_NS (1000 * SECOND_NS)

static WorkerQueue queue;
static FileJob jobs[MAX_WAITING_FILES];
static Share *greedy;
static Share *modest;

static void set_up(void)
{
    greedy = share_new(NULL);
    modest = share_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        worker_queue_add(&queue, &jobs[i], greedy);
}

TestSuite(worker_queue, .init = set_up);

static unsigned start_all(uint64_t now_ns)
{
    unsigned count = 0;
    while (worker_queue_take(&queue, UINT64_MAX, now_ns))
        count++;
    return count;
}

Test(worker_queue, a_file_does_not_wait_for_the_slow_ones_of_another_share)
{
    cr_assert_eq(start_all(START_NS), 2);
    FileJob own = {0};
    worker_queue_add(&queue, &own, modest);
    cr_assert_eq(worker_queue_take(&queue, UINT64_MAX, START_NS), &own);
}

Test(worker_queue, nor_does_one_that_both_want)
{
    start_all(START_NS);
    worker_queue_add(&queue, &jobs[100], modest);
    cr_assert_eq(worker_queue_take(&queue, UINT64_MAX, START_NS), &jobs[100]);
    cr_assert_not(worker_queue_has_room(greedy));
    cr_assert(worker_queue_finish(&queue, &jobs[100], 1, 1, START_NS));
    cr_assert(worker_queue_has_room(greedy));
}

Test(worker_queue, many_shares_get_four_workers)
{
    for (int i = 0; i < 10; i++)
        worker_queue_add(&queue, &jobs[i], share_new(NULL));
    cr_assert_eq(start_all(START_NS), 4);
}

Test(worker_queue, slow_files_get_a_tenth_of_the_time)
{
    unsigned started = 0;
    for (uint64_t now = START_NS; now < START_NS + 3000 * SECOND_NS; now += 30 * SECOND_NS) {
        for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
            if (jobs[i].started_ns)
                worker_queue_finish(&queue, &jobs[i], 0, 0, now);
        }
        started += start_all(now);
    }
    cr_assert(started >= 10 && started <= 14, "%u", started); /* 60 s and 300 s, at 30 s each */
}

Test(worker_queue, a_full_share_waits_for_room_and_keeps_no_other_from_the_file)
{
    start_all(START_NS);
    cr_assert(worker_queue_finish(&queue, &jobs[0], MAX_SHARE_BYTES, 0, START_NS));
    cr_assert_not(worker_queue_finish(&queue, &jobs[1], 1, 0, START_NS));
    cr_assert_eq(start_all(START_NS), 0);

    worker_queue_add(&queue, &jobs[1], modest);
    cr_assert_eq(worker_queue_take(&queue, UINT64_MAX, START_NS), &jobs[1]);
    cr_assert(worker_queue_finish(&queue, &jobs[1], 1, 0, START_NS));

    worker_queue_drop(&queue, &jobs[0]);
    cr_assert_eq(worker_queue_take(&queue, UINT64_MAX, START_NS), &jobs[2]);
    cr_assert_not(worker_queue_finish(&queue, &jobs[2], 1, MAX_SHARE_ROWS + 1, START_NS));
}

Test(worker_queue, all_workers_and_their_results_fit_the_spare_memory)
{
    const uint64_t spare = 900 << 20;
    for (int i = 0; i < 10; i++)
        worker_queue_add(&queue, &jobs[i], share_new(NULL));
    uint64_t heaps = 0;
    for (FileJob *job = NULL; (job = worker_queue_take(&queue, spare, START_NS));)
        heaps += job->heap;
    cr_assert_eq(queue.workers, 4);
    cr_assert_lt(heaps + heaps / 2, spare);
}

Test(worker_queue, a_job_that_ran_out_waits_for_the_others_and_gets_more_once)
{
    const uint64_t spare = 200 << 20;
    FileJob large = {0};
    FileJob *small = worker_queue_take(&queue, spare, START_NS);
    worker_queue_add(&queue, &large, modest);
    cr_assert_eq(worker_queue_take(&queue, spare, START_NS), &large);
    cr_assert(worker_queue_retry_with_more(&queue, &large, START_NS));
    FileJob *other = worker_queue_take(&queue, spare, START_NS);
    cr_assert_neq(other, &large);

    worker_queue_drop(&queue, small);
    worker_queue_drop(&queue, other);
    greedy->is_full = true;
    cr_assert_eq(worker_queue_take(&queue, spare, START_NS), &large);
    cr_assert_gt(large.heap, spare / 2);
    cr_assert_not(worker_queue_retry_with_more(&queue, &large, START_NS));
}

Test(worker_queue, the_pause_after_a_lack_of_memory_doubles_up_to_a_minute_and_is_forgotten)
{
    uint64_t now = START_NS;
    const uint64_t seconds[] = {2, 4, 8, 16, 32, 64, 64};
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        uint64_t end = now + seconds[i] * SECOND_NS;
        cr_assert_eq(worker_queue_back_off(greedy, now), end);
        cr_assert_eq(worker_queue_back_off(greedy, now + 1), end);
        now = end;
    }
    cr_assert_eq(worker_queue_back_off(modest, now), now + 2 * SECOND_NS);
    now += 100 * SECOND_NS;
    cr_assert_eq(worker_queue_back_off(greedy, now), now + 2 * SECOND_NS);
}

Test(allowance, comes_back_with_time_and_is_never_saved_up)
{
    TokenBucket allowance = {.burst_ns = 100, .one_part_in = 4};
    token_bucket_spend(&allowance, 100, START_NS);
    cr_assert_not(token_bucket_is_empty(&allowance, START_NS));
    token_bucket_spend(&allowance, 100, START_NS + 100);
    cr_assert(token_bucket_is_empty(&allowance, START_NS + 100));
    cr_assert_not(token_bucket_is_empty(&allowance, START_NS + 300));
}
