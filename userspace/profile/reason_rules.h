/*
 * What frames say about a wait. A stack is read from its leaf outwards, and each frame may refine
 * the reason found so far: a futex turns out to be a park, the park to be a queue's, and the queue
 * to be a pool's.
 */
#pragma once

#include "profile/frame.h"

#include <stddef.h>

typedef enum {
    REASON_UNKNOWN,
    REASON_FUTEX,
    REASON_IN_JVM, /* in code of HotSpot that has no symbols */
    REASON_NATIVE_LOCK,
    REASON_NATIVE_WAIT,
    REASON_LIBUV_WAIT,
    REASON_WAIT,    /* Object.wait, or parked */
    REASON_TAKE,    /* from an empty BlockingQueue */
    REASON_ACQUIRE, /* queued in a synchronizer, which may yet turn out to be a latch */
    REASON_LOCK,
    REASON_SLEEP,
    REASON_POLL, /* or select, on any kind of descriptor */
    REASON_EPOLL,
    REASON_SOCKET,
    REASON_CHILD, /* for a process to end */
    REASON_INPUT, /* from a pipe or a terminal */
    REASON_DISK,
    REASON_SAFEPOINT,
    REASON_IDLE,
    REASON_OTHER, /* known to be none of these */
    REASON_COUNT,
} Reason;

#define REASON_BIT(name) (1u << REASON_##name)
/* No caller changes these. */
#define FINAL_REASONS                                                                              \
    (REASON_BIT(DISK) | REASON_BIT(SAFEPOINT) | REASON_BIT(IDLE) | REASON_BIT(OTHER))

/* Globs, parted by spaces. Native names are matched without leading underscores and suffixes. */
typedef struct {
    Language language;
    const char *globs;
} FrameNames;

/*
 * A frame of these names turns any reason in `from` into `to`. The first managed frame that no
 * rule names is the caller: beyond it, only rules with `never_works` hold.
 */
typedef struct {
    unsigned from;
    Reason to;
    FrameNames names;
    bool never_works; /* these functions wait for work, and leave it to their callers to do it */
} WaitRule;

/* What a frame of a thread that wakes another says about a lock. */
typedef enum {
    WAKE_OTHER,
    WAKE_PASSES, /* on the way from a release to the kernel */
    WAKE_EXITS_MONITOR,
    WAKE_RELEASES_SYNCHRONIZER,
    WAKE_RELEASES_STAMPED_LOCK,
    WAKE_RELEASES_NOTHING,
} Wake;

typedef struct {
    Wake wake;
    FrameNames names;
} WakeRule;

/* In each, the first rule that names a frame is that frame's. */
extern const WaitRule WAIT_RULES[];
extern const size_t WAIT_RULE_COUNT;
extern const WakeRule WAKE_RULES[];
extern const size_t WAKE_RULE_COUNT;

/* Processes that have nothing to do while their children run or no input comes. Ends in NULL. */
extern const char *const SUPERVISORS[];
/* Threads that serve no request, of libraries that often have no symbols. Ends in NULL. */
extern const char *const BACKGROUND_THREADS[];
