/* The life of the JVMTI helper in one JVM: gate, load, lease, map, stop. */
#pragma once

#include "profile/recording.h"
#include "runtime/hotspot/attach/gate.h"
#include "runtime/hotspot/jvm.h"
#include "system/process/guard.h"

#include <sys/types.h>

typedef struct Helper Helper;

/*
 * Returns at once. The work goes on in the default main context, one JVM at a time, in child
 * processes; a JVM that is still starting is tried again. `proc_fd` is /proc/PID, and is copied.
 * `guard` and `jvm` are used until helper_stop(). No attach begins within `delay_ms`.
 *
 * A dry run makes the same checks by the same rules, but nothing is signalled, stopped, locked or
 * written. Once it is not busy, its outcome is the one that a real run would come to.
 */
Helper *helper_new(pid_t pid, int proc_fd, Guard *guard, const Jvm *jvm, HelperMode mode,
                   bool is_dry_run, unsigned delay_ms);

/* Of a dry run: what may yet turn HELPER_LOADED into a skip. */
Unchecked helper_unchecked(const Helper *helper);

/* Stops it first if need be; that work then goes on in the main context. */
void helper_free(Helper *helper);

/* True while an attach, or the work of helper_stop(), is queued or under way. */
bool helper_is_busy(const Helper *helper);

/* Final once the helper is stopped and not busy. `*reason` belongs to the helper. */
HelperOutcome helper_outcome(const Helper *helper, const char **reason);

/* True if the reason tells of a crash, a failure or a file left behind. */
bool helper_has_trouble(const Helper *helper);

/*
 * The name that the helper's map gives to the compiled method at `address`, for a sample taken at
 * `time_ns`: `java.util.HashMap.get`, as base/java_name.h spells it. NULL unless the helper was
 * writing at that time and the line is unambiguous. Works after the JVM's death, until freed.
 * Ask only about code known to be a compiled method: before JDK 17 the map has no stubs.
 */
const char *helper_name_code(Helper *helper, uint64_t address, uint64_t time_ns);

/* Tells that the JVM ended at `time_ns`. Follow with helper_stop() once its samples are named. */
void helper_note_jvm_exit(Helper *helper, uint64_t time_ns);

/*
 * Stops the helper and removes its files. With `keep_map`, the JVM's /tmp is left with a map that
 * has no superseded line: the helper's, or else one from the JVM's memory. Another tool's
 * map is never replaced.
 */
void helper_stop(Helper *helper, bool keep_map);

/* The main function of the child role "attach". */
int helper_child_main(int argc, char **argv);
