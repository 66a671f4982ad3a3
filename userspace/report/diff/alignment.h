/* Makes two recordings comparable, though they come from different profilers or options. */
#pragma once

#include "profile/recording.h"

/*
 * Sets `aligned` to two new recordings of one profile each, with the samples of `sides`, which are
 * all of one measure. What only one side has is left out of both: threads, lines, processes,
 * endings, and the JVM's own frames before a thread's first Java method. Returns a warning, or
 * NULL.
 */
const char *alignment_apply(Recording *const sides[2], Recording *aligned[2]);
