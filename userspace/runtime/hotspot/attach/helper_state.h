/*
 * The collector's side of the helper, shared by three files: helper.c loads it, helper_monitor.c
 * follows it while it runs, and helper_stop.c stops it. What can block on a container is a Job.
 */
#pragma once

#include "base/fd.h"
#include "base/messages.h"
#include "runtime/hotspot/attach/control_page.h"
#include "runtime/hotspot/attach/exit_clock.h"
#include "runtime/hotspot/attach/helper.h"
#include "runtime/hotspot/attach/job.h"
#include "runtime/hotspot/attach/map_file.h"

/* Notices when a JVM crashes after we have loaded the helper, which trips the circuit breaker. */
typedef struct {
    bool is_undecided;
    unsigned checks_without_socket; /* while the JVM ran on */
    bool has_crashed;
} CrashWatch;

struct Helper {
    HelperOutcome outcome;
    char *reason;
    bool has_problem;
    Guard *guard;
    const Jvm *jvm;

    Job job;     /* the attach; once it has a result, what we hold of the JVM */
    Job cleanup; /* the work of helper_stop() */
    JobRun *run; /* of either */
    unsigned attempts;
    bool has_result; /* of the latest attempt */

    ControlPage *control;
    MapReader *reader; /* NULL unless loaded */
    CrashWatch crash_watch;
    ExitClock *exit_clock;
    uint64_t noted_exit_ns;

    guint retry_timer;
    guint renewal_timer;
    guint exit_source;

    bool is_stopping;
    bool keeps_map;
    int memory_fd;     /* for the map to keep */
    int kept_map_fd;   /* its lock keeps a JVM with the same pid and /tmp from replacing the map */
    bool is_abandoned; /* to be freed once it is not busy */
};

#define helper_log(helper, format, ...)                                                            \
    print_verbose("process %d, helper: " format, (helper)->job.pid, ##__VA_ARGS__)

/* helper.c */
void helper_set_problem(Helper *helper, HelperOutcome outcome, const char *reason);
bool helper_jvm_has_ended(const Helper *helper);
/* Takes in the result of the attach, unless that is done. */
void helper_take_result(Helper *helper);
/* Returns -1 after an exec: the new program may be one whose memory its user must not see. */
int helper_open_memory(const Helper *helper);

/* helper_monitor.c */
/* Begins to read the helper's map and, if we own it, to renew its lease. */
void helper_start_monitoring(Helper *helper);
/* Begins or ends its CrashWatch, which needs the control page and FD_SOCKET. */
void helper_watch_for_crash(Helper *helper, bool is_on);
/* Brings the circuit breaker up to date with all watched JVMs. */
void helpers_check_for_crashes(void);
/* Brings the outcome up to date with what has become of the JVM and its helper. */
void helper_check_health(Helper *helper);

/* helper_stop.c */
/* Lets go of all that belongs to the container, which may be waiting to be deleted. */
void helper_release_jvm(Helper *helper);
void helper_begin_cleanup(Helper *helper);
