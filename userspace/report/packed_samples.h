/*
 * The samples that a page carries; viewer/model/data.js unpacks them. Base64 around gzip around:
 *
 *     whether the page opens with threads, and with lines
 *     the frames and the tree (packed_tree.h); the threads' names
 *     the number of stacks; by stack, the step to its node; then by stack, its thread
 *     the number of sides, and for each:
 *         its title; a tick's milliseconds; the number of ticks with samples; the step to each
 *         the number of rows; three columns by row: the step to its stack,
 *             1 + the index of its tick (0 for no time), its weight
 *
 * Like values stand together, and sorted ones as steps, because they compress far better that way.
 */
#pragma once

#include "report/page.h"

/* A new string, of one event of one side, or of the two of a differential page. */
char *packed_samples_encode(const PageSubject *sides, size_t side_count, Event event,
                            const PageOptions *options);
