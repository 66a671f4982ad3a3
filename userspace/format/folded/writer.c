#include "format/folded/writer.h"

#include "base/interner.h"
#include "profile/merged_tree.h"

#include <inttypes.h>

/* A profile's stacks, merged and sorted by text. A chain's value is the weight that ends there. */
typedef struct {
    bool threads, lines;
    Interner *labels;
    MergedTree *merged;
} CallTree;

static bool breaks_the_format(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return character == ';' || type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Folded text cannot tell frames, threads and processes apart, so equal texts are one label. */
static uint32_t intern_label(CallTree *tree, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(safe, breaks_the_format(character) ? '_' : character);
    }
    return interner_add_text(tree->labels, safe->str);
}

static uint32_t frame_label(void *context, const Frame *frame)
{
    CallTree *tree = context;
    bool with_line = tree->lines && frame_is_managed(frame) && frame->line > 0;
    g_autofree char *text = with_line ? g_strdup_printf("%s:%u", frame->name, frame->line)
                                      : g_strconcat(frame->name, frame_suffix(frame), NULL);
    return intern_label(tree, text);
}

/* The rows that the frames of a sample with these labels stand on. */
static Chain *base_of(CallTree *tree, const Recording *recording, const Labels *labels)
{
    const char *thread = tree->threads ? recording_name(recording, labels->thread) : NULL;
    g_autofree char *in_brackets = thread ? g_strdup_printf("[%s]", thread) : NULL;
    const char *rows[] = {recording_name(recording, labels->process), in_brackets,
                          labels->truncation != NO_NAME ? "[truncated]" : NULL};
    Chain *base = merged_tree_root(tree->merged);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i])
            base = merged_tree_add_row(tree->merged, base, intern_label(tree, rows[i]));
    }
    return base;
}

static int compare_labels(void *context, uint32_t left, uint32_t right)
{
    const CallTree *tree = context;
    return strcmp(interner_key(tree->labels, left), interner_key(tree->labels, right));
}

static void call_tree_fill(CallTree *tree, const Profile *profile)
{
    tree->labels = interner_new();
    tree->merged = merged_tree_new(frame_label, tree);
    g_autofree Chain **bases = g_new0(Chain *, interner_count(profile->labels));
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        Chain **base = &bases[sample->labels];
        *base = *base ?: base_of(tree, profile->recording, profile_labels(profile, sample));
        merged_tree_add_stack(tree->merged, *base, profile, sample->stack)->value += sample->weight;
    }
    merged_tree_sort(tree->merged, compare_labels);
}

static void call_tree_clear(CallTree *tree)
{
    merged_tree_free(tree->merged);
    interner_free(tree->labels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallTree, call_tree_clear)

/* Each chain's line begins with its parent's. Keeps their lengths, by the depth of the chain. */
static size_t *length_at(GArray *lengths, const Chain *chain)
{
    if (chain->depth >= lengths->len)
        g_array_set_size(lengths, chain->depth + 1);
    return &g_array_index(lengths, size_t, chain->depth);
}

void folded_write(const Profile *profile, bool threads, bool lines, FILE *out)
{
    g_auto(CallTree) tree = {.threads = threads, .lines = lines};
    call_tree_fill(&tree, profile);
    g_autoptr(GString) line = g_string_new(NULL); /* with a `;` after each label */
    g_autoptr(GArray) lengths = g_array_new(false, true, sizeof(size_t));
    for (Chain *chain = merged_tree_root(tree.merged);
         !ferror(out) && (chain = chain_next(chain));) {
        const uint32_t *labels = merged_tree_labels(tree.merged, chain);
        g_string_truncate(line, *length_at(lengths, chain->parent));
        for (uint32_t i = 0; i < chain_length(chain); i++) {
            g_string_append(line, interner_key(tree.labels, labels[i]));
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
    g_auto(CallTree) tree = {.threads = threads, .lines = lines};
    call_tree_fill(&tree, profile);
    g_autoptr(GArray) lengths = g_array_new(false, true, sizeof(size_t));
    uint64_t size = 0;
    for (Chain *chain = merged_tree_root(tree.merged); (chain = chain_next(chain));) {
        const uint32_t *labels = merged_tree_labels(tree.merged, chain);
        size_t length = *length_at(lengths, chain->parent);
        for (uint32_t i = 0; i < chain_length(chain); i++)
            length += strlen(interner_key(tree.labels, labels[i])) + strlen(";");
        *length_at(lengths, chain) = length;
        size += chain->value > 0 ? length : 0;
    }
    return size;
}
