/*
 * Makes the event of tests/events/ in the way that its argument names, says "done" with the weight
 * that each function has made, and waits.
 */
#include "work.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned long often_weight, seldom_weight;

INLINE void make_event(uint64_t weight, uint64_t busy_workspaces)
{
    syscall(SYS_getsid, weight | busy_workspaces << 32);
}

static void often(unsigned weight)
{
    make_event(weight, 0);
    often_weight += weight;
}

static void seldom(unsigned weight, unsigned busy_workspaces)
{
    make_event(weight, busy_workspaces);
    seldom_weight += weight;
}

/* After a first event. Until the collector has seen one, it has no tables for this process. */
static void await_tables(void)
{
    puts("sampled");
    await_release();
}

/* Sampling by count, not by weight, would miss most of what seldom() makes. */
static void flood(void)
{
    often(100);
    await_tables();
    for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;) {
        for (int i = 0; i < 30000; i++)
            often(100);
        seldom(1 << 26, 0);
    }
}

static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        descend(depth - 1);
    else
        often(100);
}

/* Its samples take 16 KB each. */
static void flood_with_deep_stacks(void)
{
    descend(0);
    await_tables();
    for (int i = 0; i < 8000; i++) {
        descend(1000);
        usleep(50);
    }
}

static void make_up_huge_weights(void)
{
    for (int i = 0; i < 20000; i++)
        often(UINT32_MAX);
}

static void stay_quiet(bool awaits_tables, unsigned busy_workspaces)
{
    seldom(1, busy_workspaces);
    if (awaits_tables)
        await_tables();
    for (int i = 2; i <= 100; i++) {
        spin_for(0.003);
        seldom(i, busy_workspaces);
    }
}

int main(int argc, char **argv)
{
    await_release();
    if (strcmp(argv[1], "flood") == 0)
        flood();
    else if (strcmp(argv[1], "deep") == 0)
        flood_with_deep_stacks();
    else if (strcmp(argv[1], "huge") == 0)
        make_up_huge_weights();
    else
        stay_quiet(strcmp(argv[1], "neighbour") == 0, argc > 2 ? argv[2][0] - '0' : 0);
    printf("done %lu %lu\n", often_weight, seldom_weight);
    fflush(stdout);
    pause();
}
