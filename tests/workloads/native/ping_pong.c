/*
 * Two threads hand a futex to each other. For each line of input it prints "switch NANOSECONDS",
 * the time that one switch took in the fastest of some batches. Run it on one CPU.
 */
#include "work.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BATCHES 200
#define ROUND_TRIPS 100

enum {
    MAIN,
    PARTNER
};
static atomic_int turn = MAIN;

static void give_turn(int other)
{
    turn = other;
    syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
}

static void await_turn(int own)
{
    while (turn != own)
        syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !own, NULL);
}

static void *answer(void *unused)
{
    for (;;) {
        await_turn(PARTNER);
        give_turn(MAIN);
    }
    return NULL;
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_batch(void)
{
    double start = now_ns();
    for (int i = 0; i < ROUND_TRIPS; i++) {
        give_turn(PARTNER);
        await_turn(MAIN);
    }
    return (now_ns() - start) / (2 * ROUND_TRIPS);
}

int main(void)
{
    pthread_create(&(pthread_t){0}, NULL, answer, NULL);
    setlinebuf(stdout);
    puts("ready");
    while (getchar() != EOF) {
        double fastest = time_batch();
        for (int i = 1; i < BATCHES; i++) {
            double time = time_batch();
            fastest = time < fastest ? time : fastest;
        }
        printf("switch %.1f\n", fastest);
    }
}
