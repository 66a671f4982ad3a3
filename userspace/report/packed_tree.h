/*
 * A call tree as a page carries it; viewer/tree.js unpacks it. Base64 around zlib around:
 *
 *     the number of kinds, then each kind's name
 *     the number of labels, then each label's kind and text
 *     the number of nodes, then in depth-first order: each node's label;
 *         then each node's ascent (0 for a child of the node before, 1 for its sibling, ...);
 *         then each node's self samples
 *
 * Numbers are unsigned LEB128, and a string is its length and its UTF-8. Like values stand
 * together because they compress far better that way.
 */
#pragma once

#include "profile/call_tree.h"

char *packed_tree_format(const CallTree *tree);
