/* Work that can block on a container is a job, which a child does and reports over a socket. */
#pragma once

#include "runtime/hotspot/attach/gate.h"
#include "runtime/hotspot/attach/identity.h"
#include "runtime/hotspot/jvm.h"

#include <stdint.h>

typedef enum {
    JOB_LOAD, /* load and start the helper, or join one that runs */
    JOB_FIND, /* only look for a helper that -agentpath loaded */
    JOB_REMOVE_MAP,
    JOB_KEEP_MAP,
} JobKind;

typedef enum {
    FD_PROC,    /* /proc/PID */
    FD_PIDFD,   /* readable once the JVM has ended */
    FD_TMP,     /* its /tmp */
    FD_CONTROL, /* the helper's control page; flocked by the owner */
    FD_MAP,     /* the helper's map; flocked by the owner */
    FD_SOCKET,  /* O_PATH of the attach socket, once we have loaded through it */
    FD_MEMORY,  /* /proc/PID/mem, while its code is to be listed */
    FD_COUNT,
} JobFd;

/* Goes to the child as a request, and comes back with the result filled in. */
typedef struct {
    JobKind kind;
    bool is_dry_run; /* only foretell the verdict of JOB_LOAD or JOB_FIND, and change nothing */
    pid_t pid;
    bool starts_own_listener; /* as with -Xrs, so it must not be signalled */
    bool lists_memory;        /* the child reads the JVM's code from its memory, for a perf map */
    Jvm jvm;                  /* without `memory` */
    CircuitBreaker breaker;
    int fds[FD_COUNT]; /* -1 where absent */

    Verdict verdict;
    char reason[320];
    char log[1024];           /* the steps that the child took, a line each, for --verbose */
    Unchecked unchecked;      /* by a dry job */
    Identity identity;        /* valid with FD_TMP */
    JvmTraits traits;         /* the release is part of the request */
    bool was_touched;         /* it was signalled, or asked to load, in this attempt */
    bool was_cancelled;       /* profiling ended first, and nothing else was wrong */
    bool is_unanswered;       /* the JVM may still carry out our request to load */
    bool is_owner;            /* we started the helper, so we renew its lease and clean up */
    uint32_t generation;      /* of the map, as in the control page */
    uint64_t current_from_ns; /* since when the map has held all code */
} Job;

/* A job without descriptors. */
void job_init(Job *job);

/* Closes the descriptors. */
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* The child has no stderr, so its steps come back with the result. */
void job_log(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* O_RDONLY for a dry job, else O_RDWR. */
int job_access_mode(const Job *job);

bool job_jvm_ends_within(const Job *job, int timeout_ms);

/* Neither blocks. The sender keeps its descriptors, and the receiver gets copies. */
bool job_send(int channel, const Job *job, GError **error);
bool job_receive(int channel, Job *job);

/* For the child: true once the collector has shut its end to ask it to give up, or has died. */
bool job_is_cancelled(int channel);

/* Jobs run from the default main context: one attach at a time, unless it is slow. */
typedef struct JobRun JobRun;

/*
 * `job` is borrowed until the run is gone. `is_due`, unless NULL, is asked when its turn has come:
 * false drops the run, without `done`. At `done`, the job holds its result and the run is gone.
 */
JobRun *job_queue_add(Job *job, bool (*is_due)(void *context), void (*done)(void *context),
                      void *context);

/*
 * Drops a run that is still waiting, and returns true. One that has begun is asked to end early. If
 * it does not, `done` is called after 5 s all the same, and the child goes on to undo its work.
 */
bool job_run_cancel(JobRun *run);

/* Takes the result at once, if the child has sent it. `done` still follows. */
bool job_run_collect(JobRun *run);
