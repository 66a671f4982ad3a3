/* What the native workloads share. They are built without frame pointers, inlining or tail calls,
 * so every function in the source is one frame that only .eh_frame can walk. */
#pragma once

#include <stdio.h>
#include <time.h>

#define INLINE static inline __attribute__((always_inline))

/* Prints "ready", then waits for a line of input or the end of it. */
INLINE void await_release(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

/* Some tens of microseconds of work, with rubbish in the frame pointer's register. */
INLINE void spin(void)
{
    for (volatile int i = 0; i < 20000; i++) {
#ifdef __x86_64__
        __asm__ volatile("mov $1, %%ebp" ::: "rbp");
#endif
    }
}

/* Spins for CPU time, not wall time, to get as many samples on any machine. */
INLINE void spin_for(double cpu_seconds)
{
    clock_t end = clock() + (clock_t)(cpu_seconds * CLOCKS_PER_SEC);

    while (clock() < end)
        spin();
}

INLINE long long microseconds_in(void (*function)(void))
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    function();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1000000LL + (end.tv_nsec - start.tv_nsec) / 1000;
}
