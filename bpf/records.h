/* What the sampler sends to the collector. */
#pragma once

#include "arch/registers.h"
#include "bpf/walk/hotspot/epoch.h"

#include <linux/types.h>

#define MAX_USER_FRAMES 2048
#define MAX_KERNEL_FRAMES 127
#define MAX_STACK_COPY 65536
#define TASK_NAME_SIZE 16
#define MAX_CGROUP_DEPTH 64
#define CGROUP_NAME_SIZE 256
#define MAX_WAITING_THREADS 65536

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL /* for hashes, of which the upper bits count */

/* How a walk ended. capture/unwind/walk_end.c has the words that users see. */
enum walk_end {
    WALK_WHOLE,
    WALK_PENDING, /* a table is missing; the collector goes on from the copied stack */
    WALK_TOO_DEEP,
    WALK_NO_USER_MEMORY,
    WALK_32_BIT,
    WALK_STACK_UNREADABLE,
    WALK_NO_MAPPING,
    WALK_NO_UNWIND_RULE,
    WALK_STACK_NOT_GROWING,
    WALK_NO_CODE_BLOB,
    WALK_BAD_JAVA_CALLER,
    WALK_LOST_IN_COMPILED,
    WALK_LOST_IN_INTERPRETER,
    WALK_LOST_IN_STUB,
    /* Only the collector sets these. */
    WALK_CODE_REPLACED, /* the walk used tables that no longer applied */
    WALK_BEYOND_COPY,   /* the host needed more than was kept of the sample */
    WALK_FILE_UNREADABLE,
    WALK_WORKER_OUT_OF_MEMORY,
    WALK_WORKER_KILLED,
    WALK_TABLES_FULL,
    WALK_OVER_SHARE,
    WALK_CPUS_CHANGED, /* a CPU's process events may be missing */
    WALK_END_COUNT,
};

enum raw_frame_kind {
    RAW_NATIVE,        /* address: within the current instruction, so before a return address */
    RAW_INTERPRETED,   /* address: Method*; detail: low half of the bytecode pointer, or 0 */
    RAW_COMPILED_CALL, /* address: a return address; detail: the compile id */
    RAW_COMPILED_TOP,  /* address: the interrupted pc; detail: the compile id */
    RAW_COMPILED_EDGE, /* the same in a prologue or epilogue, which belongs to no inlined callee */
    RAW_STUB,          /* address: its blob's name, a C string; detail: pc - code cache */
    RAW_CALL_STUB,     /* where the JVM calls into Java */
    RAW_NATIVE_GAP,    /* native frames, perhaps none, that could not be walked */
    RAW_V8_MAYBE,      /* address: as RAW_NATIVE; the top frame's caller, unless it is stale */
    RAW_COMPILED_TRAP, /* the collector's word for a RAW_COMPILED_TOP that has frames above it */
    RAW_FROZEN,        /* a virtual thread's frames in the heap, and the method that mounted it */
    RAW_COMPILED_EXIT, /* the collector's word for a RAW_COMPILED_CALL that releases a monitor */
};

#define RAW_KIND_BITS 4

struct raw_frame {
    __u64 address;
    __u32 detail;
    __u32 kind : RAW_KIND_BITS;
    __u32 blob_offset : 32 - RAW_KIND_BITS; /* address minus its nmethod; a stamp; a blob_kind */
};

/* A copy of a JavaFrameAnchor: the last Java frame before native code. */
struct java_anchor {
    __u64 sp; /* 0 if there is none */
    __u64 fp;
    __u64 pc;
};

/* Where the anchor for a cursor's frame is. Any other value is the fp of the last call stub. */
#define ANCHOR_IN_THREAD 0
#define ANCHOR_IN_CURSOR 1

/* A place in a stack, from which a walk can go on. */
struct walk_cursor {
    struct registers registers; /* all are known if `interrupted`; else only pc, sp and fp */
    __u32 interrupted;          /* pc is the next instruction to run, not a return address */
    __u32 called_java;          /* the frame before this one was a Java method's */
    __u64 anchor_source;
    struct java_anchor anchor;
};

/*
 * A task has a place in the hierarchy of the service manager: cgroup v2, or v1's name=systemd. On a
 * v1 or hybrid host it has one in cpuacct's too. Runtimes and batch systems put their containers
 * there, so that one counts, unless it is the root or a slice, where systemd leaves its units.
 */
enum hierarchy {
    HIERARCHY_MANAGER,
    HIERARCHY_CPUACCT,
    HIERARCHY_COUNT,
};

/* Each hierarchy numbers its cgroups for itself. */
#define CGROUP_ID(hierarchy, inode) ((inode) | ((hierarchy) == HIERARCHY_CPUACCT ? 1ULL << 63 : 0))
#define HIERARCHY_OF(cgroup_id) ((cgroup_id) >> 63)

/* One number for a cgroup and an event. No cgroup's id uses these bits. */
#define EVENT_KEY(cgroup_id, event) ((cgroup_id) | (__u64)(event) << 56)
#define EVENT_OF_KEY(key) ((key) >> 56 & 0x7f)

/* For each event but the CPU's. The second serves while a walk in the first is preempted. */
#define WORKSPACES_PER_CPU 2

/* The first byte of each record. */
enum record_type {
    RECORD_SAMPLE,
    RECORD_CGROUP,
};

/* A cgroup is announced anew in each round of 17 s, so the collector may forget a quiet one. */
#define ANNOUNCEMENT_ROUND_BITS 34

/* Precedes a cgroup's first sample: by the time that the collector looks, it may be gone. */
struct cgroup_record {
    __u8 type;
    __u8 event; /* of that sample */
    __u32 size; /* of the names that are sent */
    __u64 id;
    char names[MAX_CGROUP_DEPTH * CGROUP_NAME_SIZE]; /* leaf first, each ending in a NUL */
};

/* See bpf/time_grid.h. */
struct time_grid {
    __u32 seed;
    __u8 finest_bits; /* of the shortest period, in ns */
    __u8 doublings;   /* of that, for the container */
};

/*
 * One stay off the CPU, which ends at its sample's time. The thread was blocked, then throttled,
 * and then runnable; any of these may take no time.
 */
struct wait {
    __u64 since_ns; /* 0 in a sample that is no wait */
    __u64 woken_ns;
    __u64 unthrottled_ns;
    struct time_grid grid;
    __u8 is_for_io; /* the kernel counts it as iowait */
};

enum awaited_kind {
    AWAITS_UNKNOWN,      /* no Java thread, or nothing that could be confirmed */
    AWAITS_MONITOR,      /* to enter a synchronized block or method */
    AWAITS_SYNCHRONIZER, /* parked on an AbstractOwnableSynchronizer, which most locks are */
    AWAITS_OTHER,        /* parked on any other object, such as a condition */
};

/* The object that a Java thread waits for. */
struct awaited {
    __u64 monitor; /* its ObjectMonitor, for AWAITS_MONITOR */
    __u64 blocker; /* or where the object that it parks on lies, until a collection moves that */
    __u64 klass;   /* 0 if it could not be confirmed */
    __u32 kind;    /* enum awaited_kind */
};

/*
 * Before JDK 24, one waiter of each monitor wakes by a timer to look at it, and then waits on.
 * No holder ends those waits, so their weight is kept until one is found.
 */
struct rechecks {
    __u64 monitor;
    __u64 klass; /* of its object, if one of those waits confirmed it */
    __u64 weight_ns;
};

static inline __attribute__((always_inline)) __u64 rechecked_ns(const struct rechecks *rechecks,
                                                                const struct awaited *awaited)
{
    return rechecks->monitor == awaited->monitor ? rechecks->weight_ns : 0;
}

/* Followed by the user frames, the kernel's addresses (both leaf first) and the stack copy. */
struct sample_record {
    __u8 type;
    __u8 event;          /* an Event of profile/measure.h */
    __u16 end;           /* enum walk_end */
    __u32 epoch;         /* of its JVM: see bpf/walk/hotspot/epoch.h */
    __u64 weight;        /* in the event's unit, with that of the skipped events it stands for */
    __u64 time_ns;       /* CLOCK_MONOTONIC */
    __u64 cgroup_id;     /* a CGROUP_ID */
    __u64 stack_address; /* of the copy's first byte */
    __u64 kernel_link;   /* arm64: the top kernel frame's return address, unless it is stale */
    __u64 thread_pointer;
    __u32 pid, tid;   /* in the collector's PID namespace */
    __u32 own_tid;    /* in the thread's own */
    __u32 generation; /* of the process entry that the walk used; 0 if there was none */
    __u32 stack_size; /* 0 unless the walk ended in WALK_PENDING */
    __u32 user_frame_count;
    __u32 kernel_frame_count;
    _Alignas(WORD) char process_name[TASK_NAME_SIZE];
    char thread_name[TASK_NAME_SIZE];
    struct wait wait;          /* in a sample of EVENT_HOLDER, that of the thread which it woke */
    struct awaited awaited;    /* likewise */
    struct walk_cursor cursor; /* where the walk stopped */
};

enum thread_run {
    THREAD_GONE,
    THREAD_ON_CPU,
    THREAD_RUNNABLE,
    THREAD_BLOCKED, /* or stopped, or frozen */
};

/* A thread, as bpf/threads.bpf.h lists it. */
struct thread_record {
    __u64 task;     /* the kernel's address of it */
    __u64 switches; /* while this stays the same and it is on no CPU, it has not run */
    __u64 cgroup_id;
    struct wait wait;         /* so far, if waits are stamped */
    struct rechecks rechecks; /* before that wait */
    __u32 pid, tid;
    __u32 run; /* enum thread_run */
    __u32 has_sample;
};

/* It ends after `thread`, or if that `has_sample`, after the last of the kernel's frames. */
struct listed_thread {
    struct thread_record thread;
    struct sample_record sample; /* with the registers in its cursor, and no user frames */
    __u64 kernel_frames[MAX_KERNEL_FRAMES];
};

/* What the sampler learns by running once in the collector's own task. */
struct calibration {
    __u64 pid_namespace;                 /* the kernel's address of it */
    __u64 root_cgroups[HIERARCHY_COUNT]; /* likewise, of the roots of its cgroup namespace */
    __u32 pid_level;
    __u32 user_registers_offset; /* from task->stack */
    /* These tell whether BTF from a file is this kernel's. */
    __u64 thread_pointer;
    __u32 visible_pid;
    __u32 btf_fits; /* as far as BPF can tell by itself */
};
