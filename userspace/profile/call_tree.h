/* A profile as the sorted tree of folded text: `process;[thread];[truncated];frames`. */
#pragma once

#include "profile/merged_tree.h"

typedef struct {
    GPtrArray *labels;  /* all different, and without `;` or control characters */
    MergedTree *merged; /* sorted by label; a chain's value is the weight that ends there */

    /* Private. */
    bool threads, lines;
    GHashTable *label_ids;                      /* keys belong to `labels` */
    GHashTable *process_labels, *thread_labels; /* by interned name */
} CallTree;

CallTree *call_tree_new(const Profile *profile, bool threads, bool lines);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)
