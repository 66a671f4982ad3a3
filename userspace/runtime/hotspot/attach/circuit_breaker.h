/*
 * Once the helper may have harmed a JVM, it is not loaded into similar ones for the rest of the
 * run. Any container can crash its own JVM, so it takes victims in two cgroups to stop all loads.
 */
#pragma once

#include "runtime/hotspot/attach/gate.h"

#include <sys/types.h>

/* What a JVM can have in common with a victim. */
typedef struct {
    guint cgroup;  /* a hash */
    guint command; /* a hash of the command line, which the replicas of a service share */
    int release;   /* 8, 17, 25 */
} JvmTraits;

typedef struct {
    pid_t pid; /* of the victim; 0 if there is none */
    JvmTraits traits;
    bool has_crashed; /* else it ended or hung in mid-attach, which is mostly chance */
    pid_t pid_in_other_cgroup;
} CircuitBreaker;

void circuit_breaker_trip(pid_t pid, const JvmTraits *traits, bool has_crashed);
CircuitBreaker circuit_breaker_state(void);

/* For a child only, as reading a command line can block. Leaves `release` as it is. */
void jvm_traits_read(int proc_fd, JvmTraits *traits);

bool circuit_breaker_admits(const CircuitBreaker *breaker, const JvmTraits *traits, GError **error);
