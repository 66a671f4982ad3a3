/*
 * The samples that a page carries; viewer/model/data.js unpacks them. Base64 around zlib around:
 *
 *     whether the page opens with threads, and with lines
 *     the frames (packed_frames.h); the tree (packed_tree.h)
 *     the threads' names; the stacks and their samples (packed_rows.h)
 *
 * Like values stand together, and sorted ones as steps, because they compress far better that way.
 */
#pragma once

#include "report/page.h"

/* One event of one side, or of the two of a differential page. */
void packed_samples_write(FILE *out, const PageSubject *sides, size_t side_count, Event event,
                          const PageOptions *options);
