/* The few services of the kernel that the helper uses in place of a libc. */
#pragma once

#include "jvmhelper/arch.h"

#include <asm/stat.h>
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/futex.h>
#include <linux/time.h>
#include <stdatomic.h>
#include <stdint.h>

/* SYSTEM_CALL(close, fd): up to six arguments, integers or pointers. */
#define SYSTEM_CALL(name, ...) SYSTEM_CALL_PADDED(__NR_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline uint64_t realtime_ns(void)
{
    struct timespec now = {0};
    SYSTEM_CALL(clock_gettime, CLOCK_REALTIME, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

enum {
    MUTEX_FREE,
    MUTEX_HELD,
    MUTEX_CONTENDED,
};

/* Sleeps rather than spins: a container may have less than one CPU. */
typedef _Atomic int Mutex;

static inline void mutex_lock(Mutex *mutex)
{
    int expected = MUTEX_FREE;
    if (atomic_compare_exchange_strong(mutex, &expected, MUTEX_HELD))
        return;
    while (atomic_exchange(mutex, MUTEX_CONTENDED) != MUTEX_FREE)
        SYSTEM_CALL(futex, mutex, FUTEX_WAIT_PRIVATE, MUTEX_CONTENDED);
}

static inline void mutex_unlock(Mutex *mutex)
{
    if (atomic_exchange(mutex, MUTEX_FREE) == MUTEX_CONTENDED)
        SYSTEM_CALL(futex, mutex, FUTEX_WAKE_PRIVATE, 1);
}
