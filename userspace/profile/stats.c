#include "profile/stats.h"

#include "base/hash.h"
#include "base/java_name.h"

/* What stands in a stack where no name is known. */
static const char *const PLACEHOLDERS[] = {UNKNOWN_NAME, UNKNOWN_JAVA_NAME, "[native frames]",
                                           NULL};

/* A double for each name, which it owns. */
typedef GHashTable Counts;

static Counts *counts_new(void)
{
    return g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
}

static void counts_add(Counts *counts, const char *name, uint64_t more)
{
    double *count = g_hash_table_lookup(counts, name);
    if (!count) {
        count = g_new0(double, 1);
        g_hash_table_insert(counts, g_strdup(name), count);
    }
    *count += (double)more;
}

static int compare_tallies(gconstpointer left, gconstpointer right)
{
    const Tally *a = left;
    const Tally *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void tally_clear(gpointer tally)
{
    g_free(((Tally *)tally)->name);
}

static GArray *counts_ranked(Counts *counts)
{
    GArray *tallies = g_array_new(false, false, sizeof(Tally));
    g_array_set_clear_func(tallies, tally_clear);
    GHashTableIter iterator;
    gpointer name;
    gpointer count;
    g_hash_table_iter_init(&iterator, counts);
    while (g_hash_table_iter_next(&iterator, &name, &count)) {
        Tally tally = {g_strdup(name), *(double *)count};
        g_array_append_val(tallies, tally);
    }
    g_array_sort(tallies, compare_tallies);
    return tallies;
}

/* Samples by StackId. A table, since deep stacks have far more frames than samples. */
typedef GHashTable StackCounts;

static uint64_t count_at(StackCounts *counts, StackId stack)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GUINT_TO_POINTER(stack)));
}

static void add_at(StackCounts *counts, StackId stack, uint64_t more)
{
    g_hash_table_insert(counts, GUINT_TO_POINTER(stack),
                        GSIZE_TO_POINTER(count_at(counts, stack) + more));
}

static StackCounts *count_self_samples(const Profile *profile)
{
    StackCounts *self = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < profile_stored_count(profile); i++)
        add_at(self, profile_sample(profile, i)->stack, profile_sample(profile, i)->count);
    return self;
}

static void count_truncations(const Profile *profile, ProfileStats *stats)
{
    g_autoptr(GHashTable) causes = counts_new();
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (profile_labels(profile, sample)->truncation == NO_NAME)
            continue;
        stats->truncated_samples += sample->count;
        counts_add(
            causes,
            recording_name(profile_recording(profile), profile_labels(profile, sample)->truncation),
            sample->count);
    }
    stats->truncation_causes = counts_ranked(causes);
}

/* By StackId, whether samples end there. It spares most stacks a look-up. */
static bool *mark_sampled_stacks(const Profile *profile)
{
    bool *marks = g_new0(bool, stack_tree_size(profile_stacks(profile)));
    for (size_t i = 0; i < profile_stored_count(profile); i++)
        marks[profile_sample(profile, i)->stack] = true;
    return marks;
}

static void count_java_frames(const Profile *profile, StackCounts *self, ProfileStats *stats)
{
    const StackTree *stacks = profile_stacks(profile);
    g_autoptr(GHashTable) causes = counts_new();
    g_autofree bool *has_count = mark_sampled_stacks(profile);
    g_autoptr(GHashTable) of_callees = g_hash_table_new(NULL, NULL);
    uint64_t carried = 0; /* most stacks directly follow their parent, and need no place there */
    for (StackId stack = stack_tree_size(stacks) - 1; stack != EMPTY_STACK; stack--) {
        uint64_t total = carried;
        if (has_count[stack])
            total += count_at(self, stack) + count_at(of_callees, stack);
        StackId parent = stack_tree_parent(stacks, stack);
        carried = parent == stack - 1 ? total : 0;
        if (total != carried) {
            add_at(of_callees, parent, total);
            has_count[parent] = true;
        }
        const Frame *frame = profile_top_frame(profile, stack);
        if (!frame_is_java(frame) || total == 0)
            continue;
        stats->java_frames += (double)total;
        if (strcmp(frame->name, UNKNOWN_JAVA_NAME) == 0) {
            stats->unnamed_java_frames += (double)total;
            counts_add(causes, frame->unnamed_cause ?: UNRECORDED_CAUSE, total);
        }
    }
    stats->unnamed_causes = counts_ranked(causes);
}

static bool is_named(const Frame *frame)
{
    return frame->name[0] != '[' || !g_strv_contains(PLACEHOLDERS, frame->name);
}

static bool is_named_java(const Frame *frame)
{
    return frame_is_java(frame) && is_named(frame) && !java_name_is_glue(frame->name);
}

/* NULL if the stack has none. */
static const Frame *find_topmost(const Profile *profile, StackId stack,
                                 bool (*is_wanted)(const Frame *))
{
    for (; stack != EMPTY_STACK; stack = stack_tree_parent(profile_stacks(profile), stack)) {
        if (is_wanted(profile_top_frame(profile, stack)))
            return profile_top_frame(profile, stack);
    }
    return NULL;
}

static uint64_t count_coarse_samples(const Profile *profile, StackCounts *self)
{
    uint64_t coarse = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, self);
    for (gpointer stack, count; g_hash_table_iter_next(&iterator, &stack, &count);) {
        const Frame *frame = find_topmost(profile, GPOINTER_TO_UINT(stack), frame_is_java);
        coarse += frame && frame->is_coarse ? GPOINTER_TO_SIZE(count) : 0;
    }
    return coarse;
}

/* Counts each sample for its topmost wanted frame, and returns how many have one. */
static uint64_t count_methods(const Profile *profile, StackCounts *self,
                              bool (*is_wanted)(const Frame *), Counts *methods)
{
    g_autoptr(GString) name = g_string_new(NULL);
    uint64_t counted = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, self);
    for (gpointer stack, count; g_hash_table_iter_next(&iterator, &stack, &count);) {
        const Frame *frame = find_topmost(profile, GPOINTER_TO_UINT(stack), is_wanted);
        if (!frame || !count)
            continue;
        g_string_assign(name, frame->name);
        if (frame->language == LANGUAGE_KERNEL)
            g_string_append(name, KERNEL_SUFFIX);
        counts_add(methods, name->str, GPOINTER_TO_SIZE(count));
        counted += GPOINTER_TO_SIZE(count);
    }
    return counted;
}

static void find_hottest(const Profile *profile, StackCounts *self, ProfileStats *stats)
{
    g_autoptr(GHashTable) methods = counts_new();
    if (stats->java_frames == 0 ||
        count_methods(profile, self, is_named_java, methods) * 2 < stats->samples) {
        g_hash_table_remove_all(methods);
        count_methods(profile, self, is_named, methods);
    }
    stats->hottest = counts_ranked(methods);
    g_array_set_size(stats->hottest, MIN(stats->hottest->len, MAX_HOTTEST_METHODS));
}

ProfileStats profile_stats_compute(const Profile *profile)
{
    ProfileStats stats = {
        .samples = profile_sample_count(profile),
        .activity = activity_split(profile),
    };
    count_truncations(profile, &stats);
    g_autoptr(GHashTable) self = count_self_samples(profile);
    count_java_frames(profile, self, &stats);
    stats.coarse_samples = stats.java_frames > 0 ? count_coarse_samples(profile, self) : 0;
    find_hottest(profile, self, &stats);
    return stats;
}

void profile_stats_clear(ProfileStats *stats)
{
    g_clear_pointer(&stats->truncation_causes, g_array_unref);
    g_clear_pointer(&stats->unnamed_causes, g_array_unref);
    g_clear_pointer(&stats->hottest, g_array_unref);
}
