/* The steps of one attach, as the child takes them. */
#pragma once

#include "runtime/hotspot/attach/job.h"

/*
 * Carries out JOB_LOAD or JOB_FIND. On failure, no helper is left running on our account. A dry job
 * ends before the signal, and has FD_MAP only if a helper runs already.
 */
bool load_helper(Job *job, int channel, GError **error);

/* Undoes a load, if it was ours. */
void load_undo(Job *job);
