/* The steps of `diff`, in their order. */
#pragma once

#include "report/diff/comparison.h"

/*
 * Drops the samples of all events but the one that both sides have, among `wanted` unless that is
 * 0. Wall stands for lock, and lock for holder, since they are recorded together. Fails if there
 * are none or several, or if its units differ. `names` are for that error.
 */
bool common_event_keep(Recording *const sides[2], const char *const names[2], EventSet wanted,
                       GError **error);

/*
 * Makes two recordings comparable, though they come from different profilers or options.
 * Sets `aligned` to two new recordings of one profile each, with the samples of `sides`, which are
 * all of one measure. What only one side has is left out of both: threads, lines, processes,
 * endings, and the JVM's own frames before a thread's first Java method. Returns a warning, or
 * NULL.
 */
const char *alignment_apply(Recording *const sides[2], Recording *aligned[2]);

/* A new string for the terminal. */
char *change_table_format(const Comparison *comparison);

/* What --fail-above asked for, and found. */
typedef struct {
    double percent;
    GArray *grown; /* from comparison_find_growth() */
} Gate;

/* A new string. `gate` may be NULL. */
char *change_json_format(const Comparison *comparison, const Gate *gate, bool for_page);
