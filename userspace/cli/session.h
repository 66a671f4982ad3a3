/* The steps of a recording, whatever begins and ends it. */
#pragma once

#include "cli/sampling.h"
#include "system/container/memory_budget.h"

typedef struct {
    const Options *options;
    Sampling sampling;
    Report *report;
    MemoryBudget *budget;
    guint memory_check;
    uint64_t start_ns;
    uint64_t checked_bytes; /* of its samples and its report, at the last check */
    bool found_targets;
} Session;

/* Takes the output folder and begins to sample. Clear the session even after a failure. */
bool session_start(Session *session, const Options *options, GError **error);
void session_clear(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

/* Samples until a signal, --duration or a memory limit stops it, or no target is left. */
void session_sample(Session *session);

/* Stops sampling, and prints the warnings. */
void session_finish(Session *session);

bool session_write_report(Session *session, FILE *table, GError **error);
