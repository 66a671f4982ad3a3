#include "format/bounds.h"

#include "format/folded/writer.h"

#include <string.h>

#define MAX_TEXT_GIB (2 * MAX_INPUT_GIB)
#define MAX_TEXT_BYTES ((uint64_t)MAX_TEXT_GIB << 30)
#define MAX_WEIGHED_FRAMES 0x1p62
#define MOST_ADDED_BYTES 12 /* to a name in a folded file: a line number, or `[truncated];` */

/* What the call trees of all profiles amount to. */
typedef struct {
    bool threads;        /* each has a tree of its own */
    GHashTable *lengths; /* by name, since many frames may share a long one */
    uint64_t nodes;
    uint64_t name_bytes; /* of those nodes */
    double frames;       /* over all samples */
} Totals;

static bool check_text(uint64_t bytes, GError **error)
{
    return bytes <= MAX_TEXT_BYTES ||
           fail(error, "the stacks would take more than %d GiB as text", MAX_TEXT_GIB);
}

static size_t length_of(Totals *totals, const char *name)
{
    size_t length = GPOINTER_TO_SIZE(g_hash_table_lookup(totals->lengths, name));
    if (length == 0 && name) {
        length = strlen(name) + strlen(";");
        g_hash_table_insert(totals->lengths, (gpointer)name, GSIZE_TO_POINTER(length));
    }
    return length;
}

static uint32_t *measure_depths(const StackTree *stacks)
{
    uint32_t *depths = g_new0(uint32_t, stack_tree_size(stacks));
    for (StackId id = EMPTY_STACK + 1; id < stack_tree_size(stacks); id++)
        depths[id] = depths[stack_tree_parent(stacks, id)] + 1;
    return depths;
}

/*
 * Counts the nodes that a sample adds to the page's call tree. In `seen`, each of its StackIds
 * hangs below its process, thread and truncation. An interner would take several times the memory.
 */
static void add_nodes(Totals *totals, StackTree *seen, const Profile *profile,
                      const StoredSample *sample)
{
    const Recording *recording = profile->recording;
    const uint32_t rows[] = {profile_labels(profile, sample)->process,
                             totals->threads ? profile_labels(profile, sample)->thread : NO_NAME,
                             profile_labels(profile, sample)->truncation};
    uint32_t size = stack_tree_size(seen);
    StackId base = stack_tree_extend(seen, EMPTY_STACK, rows, G_N_ELEMENTS(rows));
    for (size_t i = 0; base >= size && i < G_N_ELEMENTS(rows); i++)
        totals->name_bytes += length_of(totals, recording_name(recording, rows[i]));

    const StackTree *stacks = profile->stacks;
    for (StackId at = sample->stack; at != EMPTY_STACK; at = stack_tree_parent(stacks, at)) {
        size = stack_tree_size(seen);
        if (stack_tree_extend(seen, base, &at, 1) < size)
            return;
        totals->name_bytes +=
            length_of(totals, recording_frame(recording, stack_tree_top(stacks, at))->name);
    }
}

static bool add_profile(Totals *totals, const Profile *profile, GError **error)
{
    g_autofree uint32_t *depths = measure_depths(profile->stacks);
    g_autoptr(StackTree) nodes = stack_tree_new();
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        totals->frames += (double)MAX(sample->count, sample->weight) * depths[sample->stack];
        add_nodes(totals, nodes, profile, sample);
        if (totals->nodes + stack_tree_size(nodes) > MAX_CALL_NODES)
            return fail(error, "the call tree has more than %d nodes", MAX_CALL_NODES);
    }
    totals->nodes += stack_tree_size(nodes);
    if (totals->frames >= MAX_WEIGHED_FRAMES)
        return fail(error, "the counts are too large for stacks so deep");
    return check_text(totals->name_bytes, error);
}

/* More than a profile's trees and text can amount to. That is far quicker to find. */
typedef struct {
    double nodes, text_bytes, frames;
} Ceiling;

static void add_ceiling(Ceiling *ceiling, Totals *totals, const Profile *profile,
                        const size_t *frame_lengths)
{
    const StackTree *stacks = profile->stacks;
    g_autofree uint64_t *line_lengths = g_new0(uint64_t, stack_tree_size(stacks));
    for (StackId id = EMPTY_STACK + 1; id < stack_tree_size(stacks); id++)
        line_lengths[id] =
            line_lengths[stack_tree_parent(stacks, id)] + frame_lengths[stack_tree_top(stacks, id)];
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        ceiling->text_bytes += (double)line_lengths[sample->stack];
        ceiling->frames +=
            (double)MAX(sample->count, sample->weight) * (double)line_lengths[sample->stack];
    }

    g_autoptr(StackTree) bases = stack_tree_new();
    size_t longest_rows = 0;
    for (LabelsId id = 0; id < interner_count(profile->labels); id++) {
        const Labels *labels = interner_key(profile->labels, id);
        const uint32_t rows[] = {labels->process, totals->threads ? labels->thread : NO_NAME,
                                 labels->truncation};
        stack_tree_extend(bases, EMPTY_STACK, rows, G_N_ELEMENTS(rows));
        size_t length = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            length +=
                length_of(totals, recording_name(profile->recording, rows[i])) + MOST_ADDED_BYTES;
        longest_rows = MAX(longest_rows, length);
    }
    ceiling->text_bytes += (double)longest_rows * profile->samples->len;
    /* A tree has one leaf more than it has forks. */
    ceiling->nodes += (double)stack_tree_size(bases) +
                      (double)(stack_tree_fork_count(bases) + 1) * stack_tree_size(stacks);
}

static bool is_surely_small(const Recording *recording, bool threads)
{
    g_autoptr(GHashTable) lengths = g_hash_table_new(NULL, NULL);
    Totals totals = {.threads = threads, .lengths = lengths};
    g_autofree size_t *frame_lengths = g_new(size_t, recording->frames->len);
    for (FrameId id = 0; id < recording->frames->len; id++)
        frame_lengths[id] =
            length_of(&totals, recording_frame(recording, id)->name) + MOST_ADDED_BYTES;
    Ceiling ceiling = {0};
    for (size_t i = 0; i < recording->profiles->len; i++)
        add_ceiling(&ceiling, &totals, recording_profile(recording, i), frame_lengths);
    return ceiling.nodes <= MAX_CALL_NODES && ceiling.text_bytes <= MAX_TEXT_BYTES &&
           ceiling.frames < MAX_WEIGHED_FRAMES;
}

static bool blame(const Profile *profile, GError **error)
{
    g_prefix_error(error, "%s: ", profile->identity.name);
    return false;
}

static bool check_trees(const Recording *recording, bool threads, GError **error)
{
    g_autoptr(GHashTable) lengths = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    Totals totals = {.threads = threads, .lengths = lengths};
    for (guint i = 0; i < profiles->len; i++) {
        if (!add_profile(&totals, profiles->pdata[i], error))
            return blame(profiles->pdata[i], error);
    }
    return true;
}

bool bounds_check(const Recording *recording, GError **error)
{
    return is_surely_small(recording, false) || check_trees(recording, false, error);
}

bool bounds_check_folded(const Recording *recording, bool threads, bool lines, GError **error)
{
    if (is_surely_small(recording, threads))
        return true;
    if (threads && !check_trees(recording, true, error))
        return false;
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    uint64_t bytes = 0;
    for (guint i = 0; i < profiles->len; i++) {
        bytes += folded_size(profiles->pdata[i], threads, lines);
        if (!check_text(bytes, error))
            return blame(profiles->pdata[i], error);
    }
    return true;
}
