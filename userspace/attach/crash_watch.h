/* Notices when a JVM crashes after we have loaded the helper, which ends all further loads. */
#pragma once

#include "attach/job.h"
#include "jvmhelper/control.h"

typedef struct CrashWatch CrashWatch;

/* Borrows both. Needs FD_PROC, FD_PIDFD and FD_SOCKET. */
CrashWatch *crash_watch_new(const Job *job, const ControlPage *control);
void crash_watch_free(CrashWatch *watch);

/* Looks at the JVM now. Call it every few seconds, and when the JVM ends. */
bool crash_watch_has_crashed(CrashWatch *watch);

/* For a JVM that may have been harmed where no watch could tell. */
void crash_watch_suspect(pid_t pid);

/* The pid of the first JVM that has crashed or is suspected to, or 0. */
pid_t crash_watch_first_victim(void);
