/* Takes samples into profiles. Those that lack a table or their thread's name are held for it. */
#pragma once

#include "capture/process.h"
#include "capture/profiles.h"
#include "capture/symbolize/symbolizer.h"
#include "capture/waits/reasons.h"
#include "capture/waits/releases.h"
#include "capture/waits/sweep.h"

typedef struct {
    Profiles *profiles;
    Symbolizer *symbolizer;
    HostWalker *walker;
    uint64_t start_ns; /* from which samples count their time; one held from before gets 0 */
    GQueue held;
    Reasons *reasons;
    /* These are set only if waits are sampled. */
    Sweep *sweep;
    Releases *releases;
    Filing filing;
} Intake;

/* The process's mappings must be those at the time of the sample. */
void intake_add(Intake *intake, const struct sample_record *record, Process *process);

/* Counts a sample without its user frames, which takes next to no time. */
void intake_add_unwalked(Intake *intake, const struct sample_record *record, Container *container,
                         enum walk_end cause);

/*
 * Walks and names a still thread in `memory`, which may be NULL. `named` is valid until the next
 * sample. Returns false if a table is to come, which it does only if it `may_wait`.
 */
bool intake_name_still(Intake *intake, const struct sample_record *record, Process *process,
                       Memory *memory, bool may_wait, Sample *named);

/* Adds to a wait that was just named its state and its lock's class. `process` may be NULL. */
NamedWait intake_explain_wait(Intake *intake, const struct sample_record *record, Process *process,
                              const Sample *named);

/* Finishes the held samples that can be, and gives up on those taken before `give_up_ns`. */
void intake_retry(Intake *intake, uint64_t give_up_ns);
