#include "profile/folded.h"

#include "profile/call_tree.h"

#include <inttypes.h>

static bool breaks_the_format(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return character == ';' || type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void respell_for_folding(Label *label)
{
    GString *text = g_string_new(NULL);
    for (const char *at = label->text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(text, breaks_the_format(character) ? '_' : character);
    }
    if (label->kind == LABEL_KERNEL)
        g_string_append(text, KERNEL_SUFFIX);

    g_free(label->text);
    label->text = g_string_free(text, false);
    label->kind = LABEL_NATIVE; /* the format has no kinds: what reads the same must merge */
}

void folded_write(const Profile *profile, bool threads, bool lines, FILE *out)
{
    CallTreeOptions options = {.threads = threads, .lines = lines, .respell = respell_for_folding};
    g_autoptr(CallTree) tree = call_tree_new(profile, &options);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) length_at_depth = g_array_new(false, false, sizeof(gsize));

    for (size_t i = 0; i < tree->node_count; i++) {
        const CallNode *node = &tree->nodes[i];
        const Label *label = g_ptr_array_index(tree->labels, node->label);

        if (node->depth == 0) {
            g_string_truncate(line, 0);
        } else {
            g_string_truncate(line, g_array_index(length_at_depth, gsize, node->depth - 1));
            g_string_append_c(line, ';');
        }
        g_string_append(line, label->text);
        g_array_set_size(length_at_depth, node->depth);
        g_array_append_val(length_at_depth, line->len);

        if (node->self > 0)
            fprintf(out, "%s %" PRIu64 "\n", line->str, node->self);
    }
}
