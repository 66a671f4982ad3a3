/*
 * The stacks of one or more profiles, merged by what an output shows of each frame: its label.
 *
 * Deep stacks share little, so most frames have one callee. A chain of such frames is one node
 * here, which refers to the frames in their profile. The tree so takes memory for each distinct
 * stack, and none for each frame.
 */
#pragma once

#include "profile/recording.h"

typedef struct MergedTree MergedTree;
typedef struct ChainSource ChainSource;

/* One or more frames, each the only callee of the one before. Stacks end only at its last. */
typedef struct Chain Chain;
struct Chain {
    Chain *parent;  /* NULL for the root, which has no frames */
    uint32_t depth; /* the number of frames up to its last */
    uint32_t label; /* of its first frame */
    uint64_t value; /* for the caller; 0 at first */

    /* Private. */
    const ChainSource *source;
    StackId last;
    uint32_t age; /* orders siblings as they were first added */
    Chain *first_child, *next_sibling;
};

/* Is asked once for each frame. */
typedef uint32_t (*FrameLabeler)(void *context, const Frame *frame);
typedef int (*LabelOrder)(void *context, uint32_t left, uint32_t right);

MergedTree *merged_tree_new(FrameLabeler labeler, void *context);
void merged_tree_free(MergedTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MergedTree, merged_tree_free)

Chain *merged_tree_root(MergedTree *tree);

/*
 * Both add to the stack that ends at `base`, and return the chain at which the result ends, and
 * always will. A row is a frame that no profile has, such as the name of a process.
 */
Chain *merged_tree_add_row(MergedTree *tree, Chain *base, uint32_t label);
Chain *merged_tree_add_stack(MergedTree *tree, Chain *base, const Profile *profile, StackId stack);

/* Ends the adding. Without an `order`, siblings come as they were first added. */
void merged_tree_sort(MergedTree *tree, LabelOrder order);

/* After that: the next chain in depth-first order, or NULL. */
Chain *chain_next(const Chain *chain);

/* Not defined for the root. */
static inline uint32_t chain_length(const Chain *chain)
{
    return chain->depth - chain->parent->depth;
}

/* The labels of its frames, the caller's first. They last until the next call. */
const uint32_t *merged_tree_labels(MergedTree *tree, const Chain *chain);
