/* The lines of a folded file, as stacks of words whose meaning is not yet known. */
#pragma once

#include "base/interner.h"
#include "format/input.h"
#include "profile/stack_tree.h"

typedef struct {
    Interner *words;
    StackTree *stacks; /* of the ids of words */
    GArray *counts;    /* of uint64_t, by StackId */
} FoldedText;

/* On failure, `*line_number` says where, or is 0. Clear the text even then. */
bool folded_text_read(FoldedText *text, Input *input, size_t *line_number, GError **error);
void folded_text_clear(FoldedText *text);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoldedText, folded_text_clear)

static inline const char *folded_text_top(const FoldedText *text, StackId stack)
{
    return interner_key(text->words, stack_tree_top(text->stacks, stack));
}

static inline uint64_t folded_text_count(const FoldedText *text, StackId stack)
{
    return g_array_index(text->counts, uint64_t, stack);
}
