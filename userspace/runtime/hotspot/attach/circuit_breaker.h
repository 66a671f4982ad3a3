/*
 * The JVMs that the helper may have harmed in this run, and which others are spared for it. Any
 * container can crash its own JVM, so it takes casualties in two cgroups to stop all loads.
 */
#pragma once

#include "runtime/hotspot/attach/verdict.h"

#include <sys/types.h>

/* What a JVM can have in common with a casualty. */
typedef struct {
    guint cgroup;  /* a hash */
    guint command; /* a hash of the command line, which the replicas of a service share */
    int release;   /* 8, 17, 25 */
} JvmTraits;

typedef struct {
    pid_t pid; /* 0 if there is none */
    JvmTraits traits;
    bool has_crashed; /* else it ended or hung in mid-attach, which is mostly chance */
    pid_t pid_in_other_cgroup;
} Casualties;

void casualties_add(pid_t pid, const JvmTraits *traits, bool has_crashed);
Casualties casualties_so_far(void);

/* For a child only, as reading a command line can block. Leaves `release` as it is. */
void casualties_read_traits(int proc_fd, JvmTraits *traits);

bool casualties_admit(const Casualties *casualties, const JvmTraits *traits, GError **error);
