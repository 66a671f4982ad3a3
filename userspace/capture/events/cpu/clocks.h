/* Perf events on each CPU that is online, whose timers run the sampler as clock_plan.h has it. */
#pragma once

#include "base/error.h"
#include "bpf/spare_ticks.h"

typedef struct Clocks Clocks;

/* They tick at once, so that they are at no particular phase when a program is attached. */
Clocks *clocks_open(unsigned frequency_hz, GError **error);
void clocks_free(Clocks *clocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Clocks, clocks_free)

/* From now on the main loop redraws their periods, and keeps the program's `spare` up to date. */
bool clocks_attach(Clocks *clocks, int program_fd, volatile struct spare_ticks *spare,
                   GError **error);
bool clocks_are_attached(const Clocks *clocks);
