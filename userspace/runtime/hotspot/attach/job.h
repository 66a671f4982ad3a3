/* What the collector and its attach children tell each other, over a socket pair. */
#pragma once

#include "runtime/hotspot/attach/circuit_breaker.h"
#include "runtime/hotspot/attach/identity.h"
#include "runtime/hotspot/attach/verdict.h"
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
    bool is_dry; /* only foretell the verdict of JOB_LOAD or JOB_FIND, and change nothing */
    pid_t pid;
    bool listens_unasked; /* it starts its attach listener by itself */
    bool lists_memory;    /* the child lists its code: for the helper's map, or instead of that */
    Jvm jvm;              /* without `memory` */
    Casualties casualties;
    int fds[FD_COUNT]; /* -1 where absent */

    Verdict verdict;
    char reason[320];
    Unchecked unchecked;      /* by a dry job */
    Identity identity;        /* valid with FD_TMP */
    JvmTraits traits;         /* the release is part of the request */
    bool was_touched;         /* it was signalled, or asked to load, in this attempt */
    bool was_cancelled;       /* which is then the only reason */
    bool is_unanswered;       /* it may still be at a request to load */
    bool is_owner;            /* we started the map, renew the lease and clean up */
    uint32_t generation;      /* of the map, as in the control page */
    uint64_t current_from_ns; /* since when the map has held all code */
} Job;

/* A job without descriptors. */
void job_init(Job *job);

/* Closes the descriptors. */
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* O_RDONLY for a dry job, else O_RDWR. */
int job_access_mode(const Job *job);

bool job_jvm_ends_within(const Job *job, int timeout_ms);

/* Neither blocks. The sender keeps its descriptors, and the receiver gets copies. */
bool job_send(int channel, const Job *job, GError **error);
bool job_receive(int channel, Job *job);

/* Asks the child at the other end to give up, if it has not gone too far. It can still answer. */
void job_cancel(int channel);

/* For the child: true once cancelled, or if the collector has died. */
bool job_is_cancelled(int channel);
