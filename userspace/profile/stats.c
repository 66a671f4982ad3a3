#include "profile/stats.h"

#include "base/hash.h"
#include "base/java_name.h"
#include "profile/frame.h"

/* A weight, as a double, for each name. It owns both. */
typedef GHashTable Weights;

static Weights *weights_new(void)
{
    return g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
}

static void weights_add(Weights *weights, const char *name, uint64_t more)
{
    double *weight = g_hash_table_lookup(weights, name);
    if (!weight) {
        weight = g_new0(double, 1);
        g_hash_table_insert(weights, g_strdup(name), weight);
    }
    *weight += (double)more;
}

static int compare_tallies(gconstpointer left, gconstpointer right)
{
    const Tally *a = left;
    const Tally *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void tally_clear(gpointer tally)
{
    g_free(((Tally *)tally)->name);
}

static GArray *weights_ranked(Weights *weights)
{
    GArray *tallies = g_array_new(false, false, sizeof(Tally));
    g_array_set_clear_func(tallies, tally_clear);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, weights);
    for (gpointer name, weight; g_hash_table_iter_next(&iterator, &name, &weight);) {
        Tally tally = {g_strdup(name), *(double *)weight};
        g_array_append_val(tallies, tally);
    }
    g_array_sort(tallies, compare_tallies);
    return tallies;
}

/* Weights by StackId. A table, since deep stacks have far more frames than samples. */
typedef GHashTable StackWeights;

static uint64_t weight_at(StackWeights *weights, StackId stack)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(weights, GUINT_TO_POINTER(stack)));
}

static void add_at(StackWeights *weights, StackId stack, uint64_t more)
{
    g_hash_table_insert(weights, GUINT_TO_POINTER(stack),
                        GSIZE_TO_POINTER(weight_at(weights, stack) + more));
}

/* Also sets the total weight, and that of truncated stacks. */
static StackWeights *weigh_samples(const Profile *profile, bool with_idle, ProfileStats *stats)
{
    StackWeights *self = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) causes = weights_new();
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (!with_idle && state_of_stack(profile, sample->stack) == STATE_IDLE)
            continue;
        add_at(self, sample->stack, sample->weight);
        stats->weight += sample->weight;
        NameId cause = profile_labels(profile, sample)->truncation;
        if (cause == NO_NAME)
            continue;
        stats->truncated_weight += sample->weight;
        weights_add(causes, recording_name(profile->recording, cause), sample->weight);
    }
    stats->truncation_causes = weights_ranked(causes);
    return self;
}

/* By StackId, whether samples end there. It spares most stacks a look-up. */
static bool *mark_sampled_stacks(const Profile *profile)
{
    bool *marks = g_new0(bool, stack_tree_size(profile->stacks));
    for (size_t i = 0; i < profile->samples->len; i++)
        marks[profile_sample(profile, i)->stack] = true;
    return marks;
}

static void weigh_java_frames(const Profile *profile, StackWeights *self, ProfileStats *stats)
{
    const StackTree *stacks = profile->stacks;
    g_autoptr(GHashTable) causes = weights_new();
    g_autofree bool *has_weight = mark_sampled_stacks(profile);
    g_autoptr(GHashTable) of_callees = g_hash_table_new(NULL, NULL);
    /* Most stacks have the id after their parent's. Their total is carried, not put in a table. */
    uint64_t carried = 0;
    for (StackId stack = stack_tree_size(stacks) - 1; stack != EMPTY_STACK; stack--) {
        uint64_t total = carried;
        if (has_weight[stack])
            total += weight_at(self, stack) + weight_at(of_callees, stack);
        StackId parent = stack_tree_parent(stacks, stack);
        carried = parent == stack - 1 ? total : 0;
        if (total != carried) {
            add_at(of_callees, parent, total);
            has_weight[parent] = true;
        }
        const Frame *frame = profile_top_frame(profile, stack);
        if (!frame_is_java(frame) || total == 0)
            continue;
        stats->java_frames += (double)total;
        if (strcmp(frame->name, UNKNOWN_JAVA_NAME) == 0) {
            stats->unnamed_java_frames += (double)total;
            weights_add(causes, frame->unnamed_cause ?: UNRECORDED_CAUSE, total);
        }
    }
    stats->unnamed_causes = weights_ranked(causes);
}

static bool is_named_managed(const Frame *frame)
{
    return frame_is_managed(frame) && frame_is_named_code(frame) &&
           !java_name_is_hidden(frame->name);
}

/* NULL if the stack has none. */
static const Frame *find_topmost(const Profile *profile, StackId stack,
                                 bool (*is_wanted)(const Frame *))
{
    for (; stack != EMPTY_STACK; stack = stack_tree_parent(profile->stacks, stack)) {
        if (is_wanted(profile_top_frame(profile, stack)))
            return profile_top_frame(profile, stack);
    }
    return NULL;
}

static uint64_t weigh_coarse_stacks(const Profile *profile, StackWeights *self)
{
    uint64_t coarse = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, self);
    for (gpointer stack, weight; g_hash_table_iter_next(&iterator, &stack, &weight);) {
        const Frame *frame = find_topmost(profile, GPOINTER_TO_UINT(stack), frame_is_java);
        coarse += frame && frame->is_coarse ? GPOINTER_TO_SIZE(weight) : 0;
    }
    return coarse;
}

static const Frame *topmost_managed(const Profile *profile, StackId stack)
{
    return find_topmost(profile, stack, is_named_managed);
}

static const Frame *topmost_code(const Profile *profile, StackId stack)
{
    return find_topmost(profile, stack, frame_is_named_code);
}

static const Frame *topmost_ending(const Profile *profile, StackId stack)
{
    return find_topmost(profile, stack, frame_is_ending);
}

/* Counts each stack for the frame that is picked. NULL if such stacks weigh less than `least`. */
static GArray *rank_frames(const Profile *profile, StackWeights *self,
                           const Frame *(*pick)(const Profile *, StackId), uint64_t least)
{
    g_autoptr(GHashTable) by_name = weights_new();
    g_autoptr(GString) name = g_string_new(NULL);
    uint64_t counted = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, self);
    for (gpointer stack, weight; g_hash_table_iter_next(&iterator, &stack, &weight);) {
        const Frame *frame = pick(profile, GPOINTER_TO_UINT(stack));
        if (!frame || !weight)
            continue;
        g_string_append(g_string_assign(name, frame->name), frame_suffix(frame));
        weights_add(by_name, name->str, GPOINTER_TO_SIZE(weight));
        counted += GPOINTER_TO_SIZE(weight);
    }
    if (counted < least)
        return NULL;
    GArray *ranked = weights_ranked(by_name);
    return g_array_set_size(ranked, MIN(ranked->len, MAX_RANKED));
}

static void rank_methods(const Profile *profile, StackWeights *self, ProfileStats *stats)
{
    if (event_has_sites(profile->measure.event))
        stats->hottest = rank_frames(profile, self, site_of_stack, 0);
    else
        stats->hottest = rank_frames(profile, self, topmost_managed, (stats->weight + 1) / 2)
                             ?: rank_frames(profile, self, topmost_code, 0);
}

static void weigh_waits(const Profile *profile, StackWeights *self, ProfileStats *stats)
{
    stats->waits = waits_rank(profile, self);
    for (guint i = 0; i < stats->waits->len; i++) {
        const Wait *wait = &g_array_index(stats->waits, Wait, i);
        stats->by_state[wait->state] += wait->weight;
    }
}

static ProfileStats compute(const Profile *profile, bool with_idle)
{
    ProfileStats stats = {.answer = answer_find(&profile, 1, with_idle)};
    g_autoptr(GHashTable) self = weigh_samples(profile, with_idle, &stats);
    weigh_java_frames(profile, self, &stats);
    stats.coarse_weight = stats.java_frames > 0 ? weigh_coarse_stacks(profile, self) : 0;
    rank_methods(profile, self, &stats);
    if (profile->measure.event == EVENT_CPU)
        stats.activity = activity_split(profile);
    else
        stats.endings = rank_frames(profile, self, topmost_ending, 0);
    if (event_has_sites(profile->measure.event))
        weigh_waits(profile, self, &stats);
    return stats;
}

ProfileStats profile_stats_compute(const Profile *profile)
{
    return compute(profile, true);
}

ProfileStats profile_stats_compute_without_idle(const Profile *profile)
{
    return compute(profile, false);
}

void profile_stats_clear(ProfileStats *stats)
{
    g_clear_pointer(&stats->truncation_causes, g_array_unref);
    g_clear_pointer(&stats->unnamed_causes, g_array_unref);
    g_clear_pointer(&stats->hottest, g_array_unref);
    answer_clear(&stats->answer);
    g_clear_pointer(&stats->endings, g_array_unref);
    g_clear_pointer(&stats->waits, g_array_unref);
}
