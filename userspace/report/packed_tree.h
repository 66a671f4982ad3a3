/*
 * The tree of a page's stacks. It is packed as:
 *
 *     by frame, its number of callees; then each frame's callees, as steps from the one before
 *     the number of nodes; the number of branches
 *     by branch, how far it starts below the tip of the one before; then by branch, its length
 *     by node after the root, in depth-first order: which of its parent's callees its frame is
 *
 * A frame has few callees, so a node takes a bit or two once compressed.
 */
#pragma once

#include "profile/merged_tree.h"
#include "report/packed_bytes.h"
#include "report/packed_frames.h"

/*
 * Writes the frames, and then the sorted tree, whose labels are their ids. Sets each chain's value
 * to the place of its last frame among the nodes.
 */
void packed_tree_write(MergedTree *tree, const PackedFrames *frames, PackedStream *stream);
