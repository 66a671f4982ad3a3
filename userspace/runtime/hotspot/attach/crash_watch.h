/* Notices when a JVM crashes after we have loaded the helper, which trips the circuit breaker. */
#pragma once

#include "jvmhelper/control.h"
#include "runtime/hotspot/attach/exit_clock.h"
#include "runtime/hotspot/attach/job.h"

typedef struct CrashWatch CrashWatch;

/* Borrows all three. Needs FD_PROC, FD_PIDFD and FD_SOCKET. */
CrashWatch *crash_watch_new(const Job *job, const ControlPage *control,
                            const ExitClock *exit_clock);
void crash_watch_free(CrashWatch *watch);

/* Looks at the JVM now. Call it every few seconds, and when the JVM ends. */
bool crash_watch_has_crashed(CrashWatch *watch);

/* Brings the circuit breaker up to date with all watched JVMs. */
void crash_watch_check_all(void);
