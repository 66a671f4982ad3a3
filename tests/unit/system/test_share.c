#include "system/container/share.h"

#include "base/clock.h"

#include <criterion/criterion.h>
#include <time.h>

#define HOUR_NS (3600 * SECOND_NS)

static uint64_t taken_bytes, sent_bytes;
static RingBacklog backlog = {&taken_bytes, &sent_bytes, .crowded_bytes = 50};
static Share *share;

static void set_up(void)
{
    share = share_new(&backlog);
    backlog.taken_until_ns = clock_now_ns() + HOUR_NS;
}

TestSuite(share, .init = set_up);

Test(share, a_costly_one_has_time_until_the_collector_is_behind)
{
    share->contested_time.repaid_ns = clock_now_ns() + HOUR_NS;
    sent_bytes = 50;
    cr_assert(share_has_time(share));
    cr_assert_not(share->was_exceeded);
    sent_bytes = 51;
    cr_assert_not(share_has_time(share));
    cr_assert(share->was_exceeded);

    taken_bytes = 50;
    backlog.taken_until_ns = clock_now_ns() - 2 * SECOND_NS;
    cr_assert_not(share_has_time(share));
    taken_bytes = sent_bytes;
    cr_assert(share_has_time(share));
}

Test(share, a_modest_one_has_time_even_then)
{
    sent_bytes = 100;
    cr_assert(share_has_time(share));
}

Test(share, none_has_more_than_its_larger_bucket)
{
    share->collector_time.repaid_ns = clock_now_ns() + HOUR_NS;
    cr_assert_not(share_has_time(share));
}

Test(share, even_a_quick_step_counts)
{
    share_begin_work(share);
    share->work_began_ns -= MILLISECOND_NS / 100;
    share_end_work(share);
    cr_assert_gt(share->collector_time.repaid_ns, 0);
}

Test(share, work_counts_while_it_is_under_way_and_waiting_does_not)
{
    share->collector_time = (TokenBucket){.burst_ns = 0, .one_part_in = 1000000};
    share_begin_work(share);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
        ;
    cr_assert_not(share_has_time(share));

    share->collector_time = (TokenBucket){.burst_ns = 50 * MILLISECOND_NS, .one_part_in = 1000000};
    g_usleep(100000);
    cr_assert(share_has_time(share));
}

static void wait_for_cpu_while_working_for(Share *other, gulong microseconds)
{
    share_begin_work(other);
    g_usleep(microseconds);
    share_end_work(other);
}

Test(share, idle_time_repays_a_debt_and_a_wait_for_a_cpu_does_not)
{
    const gulong debt_us = 200000;
    Share *other = share_new(&backlog);
    wait_for_cpu_while_working_for(other, 1000); /* this is charged with the test's start */
    sent_bytes = 100;
    share->contested_time = (TokenBucket){.burst_ns = 0, .one_part_in = 1};
    share_begin_work(share);
    share_end_work(share);
    share->contested_time.repaid_ns += debt_us * 1000;

    wait_for_cpu_while_working_for(other, 2 * debt_us);
    cr_assert_not(share_has_time(share));
    g_usleep(2 * debt_us);
    cr_assert(share_has_time(share));
    share_free(other);
}

static void take_quick_sample(Share *payer)
{
    share_begin_work(payer);
    payer->work_began_ns -= MILLISECOND_NS / 100;
    share_end_sample(payer);
}

Test(share, a_quick_sample_of_another_event_is_paid_by_the_secondary_share_alone)
{
    take_quick_sample(share->secondary);
    cr_assert_gt(share->secondary->collector_time.repaid_ns, 0);
    cr_assert_eq(share->collector_time.repaid_ns, 0);
}

Test(share, other_events_are_cut_back_before_cpu_samples_are)
{
    share->contested_time.repaid_ns = clock_now_ns() + HOUR_NS;
    share->secondary->contested_time.repaid_ns = clock_now_ns() + HOUR_NS;
    sent_bytes = 20;
    cr_assert_not(share_has_time(share->secondary));
    cr_assert(share_has_time(share));
}

Test(share, a_collector_that_only_reads_seldom_is_not_behind)
{
    share->secondary->contested_time.repaid_ns = clock_now_ns() + HOUR_NS;
    sent_bytes = 1;
    backlog.taken_until_ns = clock_now_ns() - 500 * MILLISECOND_NS;
    cr_assert(share_has_time(share->secondary));
}

static size_t hold_all(Share *holder)
{
    while (share_may_hold(holder, 1024))
        share_hold(holder, 1024);
    return holder->held_bytes;
}

Test(share, floods_of_other_events_leave_memory_for_cpu_samples_and_for_the_next_container)
{
    Share *flooders[6];
    for (size_t i = 0; i < G_N_ELEMENTS(flooders); i++) {
        flooders[i] = share_new(&backlog);
        hold_all(flooders[i]->secondary);
        cr_assert_not(share_is_idle(flooders[i]));
    }
    cr_assert_geq(hold_all(share->secondary), 256 << 10);
    for (size_t i = 0; i < 4; i++)
        cr_assert_eq(hold_all(flooders[i]), 16 << 20);
    cr_assert_eq(hold_all(share), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(flooders); i++)
        share_free(flooders[i]);
}
