/* What the threads of some JVMs were doing. Each thread was read at a moment of its own. */
#pragma once

#include "profile/state.h"

typedef struct {
    uint64_t address;       /* 0 if it is not certain */
    const char *class_name; /* NULL if it is not certain */
    uint64_t monitor;       /* the address of the JVM's record of it, or 0 */
    bool is_synchronizer;   /* it is of java.util.concurrent, and no monitor */
} DumpedObject;

typedef enum {
    DUMPED_WAIT_NONE,
    DUMPED_WAIT_ENTER,  /* for a monitor */
    DUMPED_WAIT_NOTIFY, /* in Object.wait() */
    DUMPED_WAIT_RELOCK, /* for the monitor, on its way out of Object.wait() */
    DUMPED_WAIT_PARK,
} DumpedWait;

typedef struct DumpedThread {
    uint32_t tid;     /* as the collector sees it */
    uint32_t own_tid; /* as the JVM does */
    uint64_t address; /* of the JVM's record of it */
    uint64_t stack_pointer;
    int nice;
    const char *name;
    State state;

    /* If its java.lang.Thread could not be read, all of these are 0, and `name` is the kernel's. */
    const char *java_state;  /* such as "WAITING" */
    const char *java_detail; /* such as "parking", or NULL */
    uint64_t id;
    int priority;
    bool is_daemon;
    uint64_t mounted_id; /* of the virtual thread that it carries, or 0 */

    DumpedWait wait;
    DumpedObject awaited;
    const struct DumpedThread *owner; /* of what it waits to lock; NULL if none is certain */
    GArray *held;                     /* of DumpedObject: its locks that others wait for */

    GArray *frames;         /* of FrameId: its Java methods, root first */
    const char *truncation; /* why some are missing, or NULL */
} DumpedThread;

typedef struct {
    int pid;
    const char *profile; /* its container's name */
    const char *version;
    const char *title; /* such as "OpenJDK 64-Bit Server VM (17.0.19+10)" */
    bool has_virtual_threads;
    GPtrArray *threads; /* of DumpedThread, oldest first */
    GPtrArray
        *deadlocks; /* of GPtrArrays of those: each waits for the next, the last for the first */
} DumpedJvm;

/* Its texts are valid UTF-8, and may hold any character. */
typedef struct {
    const Recording *recording; /* has the frames; not owned */
    int64_t unix_seconds;
    GPtrArray *jvms; /* of DumpedJvm */
    GStringChunk *texts;
} ThreadDump;

ThreadDump *thread_dump_new(const Recording *recording);
void thread_dump_free(ThreadDump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadDump, thread_dump_free)

/* The dump owns what these return. */
DumpedJvm *thread_dump_add_jvm(ThreadDump *dump);
DumpedThread *dumped_jvm_add_thread(DumpedJvm *jvm);

/* A copy of any bytes, as valid UTF-8. NULL for NULL. */
const char *thread_dump_text(ThreadDump *dump, const char *bytes);

/*
 * A new array, like `deadlocks`, of the cycles among the threads' owners. Like jstack, it leaves
 * out a thread that waits for itself.
 */
GPtrArray *dumped_jvm_find_cycles(const DumpedJvm *jvm);

static inline const Frame *dumped_frame(const ThreadDump *dump, const DumpedThread *thread,
                                        guint index)
{
    return recording_frame(dump->recording, g_array_index(thread->frames, FrameId, index));
}
