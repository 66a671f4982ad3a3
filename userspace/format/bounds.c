#include "format/bounds.h"

#include "format/folded/writer.h"

#include <string.h>

#define MAX_TEXT_GIB (2 * MAX_INPUT_GIB)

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
    return bytes <= (uint64_t)MAX_TEXT_GIB << 30 ||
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
    if (totals->frames >= 0x1p62)
        return fail(error, "the counts are too large for stacks so deep");
    return check_text(totals->name_bytes, error);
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
    return check_trees(recording, false, error);
}

bool bounds_check_folded(const Recording *recording, bool threads, bool lines, GError **error)
{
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
