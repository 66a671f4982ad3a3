/* periodic JOBS PERIOD_NS: equal jobs take turns by the wall clock. Job N is N + 1 frames deep. */
#include "work.h"

#include <stdlib.h>

static long long jobs, period_ns;

INLINE long long job_that_is_due(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000000000LL + now.tv_nsec) % period_ns * jobs / period_ns;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void job(long long number, long long depth)
{
    if (depth < number)
        job(number, depth + 1);
    while (job_that_is_due() == number)
        ;
}

int main(int argc, char **argv)
{
    jobs = strtoll(argv[1], NULL, 10);
    period_ns = strtoll(argv[2], NULL, 10);
    for (;;)
        job(job_that_is_due(), 0);
}
