/* Runs jobs in child processes from the default main context: one attach at a time. */
#pragma once

#include "attach/job.h"

typedef struct JobRun JobRun;

typedef struct {
    /* When the job's turn has come. Returning false drops the run, without `done`. */
    bool (*is_due)(void *context);
    /* The job holds its result, and the run is gone. */
    void (*done)(void *context);
    void *context;
} JobCallbacks;

/* `job` is borrowed until the run is gone. */
JobRun *job_queue_add(Job *job, JobCallbacks callbacks);

/* Drops a run that is still waiting, and returns true; asks one that has begun to end early. */
bool job_run_cancel(JobRun *run);

/* Takes the result at once, if the child has sent it. `done` still follows. */
bool job_run_collect(JobRun *run);
