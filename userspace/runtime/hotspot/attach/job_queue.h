/* Runs jobs in children, from the default main context: one attach at a time, unless it is slow. */
#pragma once

#include "runtime/hotspot/attach/job.h"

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
