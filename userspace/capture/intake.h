/* Takes samples into profiles. Those whose walk needs a table are held until it is loaded. */
#pragma once

#include "capture/process.h"
#include "capture/profiles.h"
#include "capture/symbolize/symbolizer.h"

typedef struct {
    Profiles *profiles;
    Symbolizer *symbolizer;
    HostWalker *walker;
    uint64_t start_ns; /* from which samples count their time; one held from before gets 0 */
    GQueue held;
} Intake;

/* The process's mappings must be those at the time of the sample. */
void intake_add(Intake *intake, const struct sample_record *record, Process *process);

/* Counts a sample without its user frames, which takes next to no time. */
void intake_add_unwalked(Intake *intake, const struct sample_record *record, Container *container,
                         enum walk_end cause);

/* Finishes the held samples that can be, and gives up on those taken before `give_up_ns`. */
void intake_retry(Intake *intake, uint64_t give_up_ns);
