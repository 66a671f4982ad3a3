/*
 * Once released, many threads sleep for short times, and so switch some 20,000 times a second.
 * Then it prints "FUNCTION MICROSECONDS" of them all, and "done".
 */
#include "work.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define THREADS 200
#define ROUNDS 150

static atomic_llong in_short, in_long;

static void short_nap(void)
{
    usleep(5000);
}

static void long_nap(void)
{
    usleep(15000);
}

static void *nap(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        in_short += microseconds_in(short_nap);
        in_long += microseconds_in(long_nap);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    await_release();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, nap, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("short_nap %lld\nlong_nap %lld\ndone\n", in_short, in_long);
    fflush(stdout);
    pause();
}
