/*
 * A JVM's Java threads and their locks, as a thread dump shows them. The JVM is only read, so it
 * may be running, stopped or hung. What cannot be confirmed is left out.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

typedef struct {
    uint64_t address;     /* 0 if it is not certain. A collection may change it between two reads */
    char *class_name;     /* as in frames; NULL if it is not certain */
    uint64_t monitor;     /* its ObjectMonitor, or 0 */
    bool is_synchronizer; /* it is a lock of java.util.concurrent, and no monitor */
} JavaObject;

typedef enum {
    JAVA_WAIT_NONE,
    JAVA_WAIT_ENTER,  /* jstack's "waiting to lock" */
    JAVA_WAIT_NOTIFY, /* "waiting on", in Object.wait() */
    JAVA_WAIT_RELOCK, /* "waiting to re-lock in wait()" */
    JAVA_WAIT_PARK,   /* "parking to wait for" */
} JavaWait;

typedef struct JavaThread {
    uint64_t address; /* of HotSpot's JavaThread */
    uint32_t own_tid; /* in the JVM's PID namespace */

    /* From its java.lang.Thread. If that cannot be read, `name` is NULL and the others are 0. */
    char *name; /* UTF-8, with no control characters */
    uint64_t id;
    int priority;
    bool is_daemon;
    const char *state;   /* such as "WAITING" */
    const char *detail;  /* such as "parking", or NULL */
    uint64_t mounted_id; /* of the virtual thread that it carries, or 0 */

    JavaWait wait;
    JavaObject awaited;
    const struct JavaThread *owner; /* of what it waits to lock; NULL if none is certain */
    GArray *held;                   /* of JavaObject: the locks that others wait for. Never NULL */

    struct LockOwners *owners; /* private */
} JavaThread;

/*
 * Of JavaThread, oldest first; empty if the list cannot be read. Each thread is read at a moment of
 * its own, so in a running JVM a cycle of owners is a deadlock only if its threads stood still.
 */
GPtrArray *java_threads_read(const Jvm *jvm);

/* False if that list was cut short, or the JVM has started many more threads since. */
bool java_threads_are_all(const Jvm *jvm, const GPtrArray *threads);

/* Brings one of that list up to date. False if it has ended, or a collection is in the way. */
bool java_thread_read_again(const Jvm *jvm, const GPtrArray *threads, JavaThread *thread);

/* While a garbage collection has paused it, no thread can be read. */
bool jvm_is_in_pause(const Jvm *jvm);

/* Whether it has started any. One that is not mounted is in no thread's stack. */
bool jvm_has_virtual_threads(const Jvm *jvm);
