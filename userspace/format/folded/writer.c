#include "format/folded/writer.h"

#include "profile/call_tree.h"

#include <inttypes.h>

/* Each chain's line begins with its parent's. Keeps their lengths, by the depth of the chain. */
static size_t *length_at(GArray *lengths, const Chain *chain)
{
    if (chain->depth >= lengths->len)
        g_array_set_size(lengths, chain->depth + 1);
    return &g_array_index(lengths, size_t, chain->depth);
}

void folded_write(const Profile *profile, bool threads, bool lines, FILE *out)
{
    g_autoptr(CallTree) tree = call_tree_new(profile, threads, lines);
    g_autoptr(GString) line = g_string_new(NULL); /* with a `;` after each label */
    g_autoptr(GArray) lengths = g_array_new(false, true, sizeof(size_t));
    for (Chain *chain = merged_tree_root(tree->merged);
         !ferror(out) && (chain = chain_next(chain));) {
        const uint32_t *labels = merged_tree_labels(tree->merged, chain);
        g_string_truncate(line, *length_at(lengths, chain->parent));
        for (uint32_t i = 0; i < chain_length(chain); i++) {
            g_string_append(line, tree->labels->pdata[labels[i]]);
            g_string_append_c(line, ';');
        }
        *length_at(lengths, chain) = line->len;

        if (chain->value > 0) {
            fwrite(line->str, 1, line->len - strlen(";"), out);
            fprintf(out, " %" PRIu64 "\n", chain->value);
        }
    }
}

uint64_t folded_size(const Profile *profile, bool threads, bool lines)
{
    g_autoptr(CallTree) tree = call_tree_new(profile, threads, lines);
    g_autoptr(GArray) lengths = g_array_new(false, true, sizeof(size_t));
    uint64_t size = 0;
    for (Chain *chain = merged_tree_root(tree->merged); (chain = chain_next(chain));) {
        const uint32_t *labels = merged_tree_labels(tree->merged, chain);
        size_t length = *length_at(lengths, chain->parent);
        for (uint32_t i = 0; i < chain_length(chain); i++)
            length += strlen(tree->labels->pdata[labels[i]]) + strlen(";");
        *length_at(lengths, chain) = length;
        size += chain->value > 0 ? length : 0;
    }
    return size;
}
