/* Has a thread in each of several states, and prints "FUNCTION MICROSECONDS" of its main thread. */
#include "work.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define ROUNDS 100

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

static void *take_mutex(void *unused)
{
    pthread_mutex_lock(&held);
    return NULL;
}

static void *await_condition(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&condition, &mutex);
    return NULL;
}

static void *read_socket(void *unused)
{
    int sockets[2];
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    return read(sockets[0], &byte, 1) ? NULL : unused;
}

static void *await_events(void *unused)
{
    struct epoll_event event;
    epoll_wait(epoll_create1(0), &event, 1, -1);
    return NULL;
}

static void short_sleeps(void)
{
    for (int i = 0; i < 100; i++)
        usleep(100);
}

static void long_sleep(void)
{
    usleep(10000);
}

int main(void)
{
    void *(*const waits[])(void *) = {take_mutex, await_condition, read_socket, await_events};
    pthread_mutex_lock(&held);
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        pthread_create(&(pthread_t){0}, NULL, waits[i], NULL);
    await_release();

    long long in_short = 0, in_long = 0;
    for (int i = 0; i < ROUNDS; i++) {
        in_short += microseconds_in(short_sleeps);
        in_long += microseconds_in(long_sleep);
    }
    printf("short_sleeps %lld\nlong_sleep %lld\ndone\n", in_short, in_long);
    fflush(stdout);
    pause();
}
