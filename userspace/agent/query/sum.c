#include "agent/query/sum.h"

#include "base/clock.h"
#include "profile/editing.h"

#include <math.h>

/* What is gathered of one owner. */
typedef struct {
    const Owner *owner;
    Profile *profile; /* NULL until it has a sample */
    bool is_counted;  /* towards MAX_QUERY_PROFILES */
    Throttling throttling;
    GTree *jvms; /* JvmSummary by pid, or NULL */
    double owed; /* the part of a sample that scaling has left over */
} Share;

struct Sum {
    Owners *owners;
    TimeRange range;
    Thinning thinning;
    Recording *recording;
    GArray *shares;   /* by an owner's index */
    GArray *selected; /* of StoredSample; scratch space */
    unsigned selected_profiles;
    unsigned lowest_rate;
    int64_t sampled_until_ns;
    double sampled_seconds;
    double lost[LOSS_CAUSE_COUNT];
};

/* The window that is being added. */
typedef struct {
    TimeRange own;
    double part;   /* of it that is in the range */
    double weight; /* of one of its samples, at the recording's rate */
    Transfer *transfer;
} Addition;

static void share_clear(void *data)
{
    g_clear_pointer(&((Share *)data)->jvms, g_tree_unref);
}

Sum *sum_new(Owners *owners, TimeRange range, Thinning thinning)
{
    Sum *sum = g_new(Sum, 1);
    *sum = (Sum){
        .owners = owners,
        .range = range,
        .thinning = thinning,
        .recording = recording_new(),
        .shares = g_array_new(false, true, sizeof(Share)),
        .selected = g_array_new(false, false, sizeof(StoredSample)),
        .lowest_rate = G_MAXUINT,
    };
    g_array_set_clear_func(sum->shares, share_clear);
    return sum;
}

void sum_free(Sum *sum)
{
    recording_free(sum->recording);
    g_array_unref(sum->shares);
    g_array_unref(sum->selected);
    g_free(sum);
}

static uint64_t scale_count(Share *share, uint64_t count, double weight)
{
    double exact = (double)count * weight + share->owed;
    double rounded = MAX(round(exact), 1);
    share->owed = exact - rounded;
    return (uint64_t)rounded;
}

/* Returns whether any is in the range, whatever its pid. */
static bool select_samples(Sum *sum, const Addition *addition, const Profile *from)
{
    bool is_any_in_range = false;
    g_array_set_size(sum->selected, 0);
    uint64_t last_ns = time_range_length(addition->own) - 1;
    for (size_t i = 0; i < profile_stored_count(from); i++) {
        StoredSample sample = *profile_sample(from, i);
        /* Within its window, so that neighbouring ranges miss no sample and share none. */
        int64_t unix_ns = addition->own.since_ns + (int64_t)MIN(sample.time_ns, last_ns);
        sample.time_ns = unix_ns - sum->range.since_ns;
        if (unix_ns < sum->range.since_ns || unix_ns >= sum->range.until_ns)
            continue;
        is_any_in_range = true;
        owners_note_pid(sum->owners, profile_labels(from, &sample)->pid);
        if (owners_include_pid(sum->owners, profile_labels(from, &sample)->pid))
            g_array_append_val(sum->selected, sample);
    }
    return is_any_in_range;
}

static void add_selected(Sum *sum, const Addition *addition, Share *share, const Profile *from)
{
    if (sum->selected->len == 0)
        return;
    StoredSample *samples = (StoredSample *)sum->selected->data;
    for (guint i = 0; i < sum->selected->len; i++)
        samples[i].count = scale_count(share, samples[i].count, addition->weight);
    if (!share->profile)
        share->profile =
            recording_add_profile(sum->recording, profile_identity(from), measure_of(EVENT_CPU));
    transfer_samples(addition->transfer, share->profile, from, samples, sum->selected->len);
    if (!share->is_counted && share->owner->verdict == OWNER_SELECTED) {
        share->is_counted = true;
        sum->selected_profiles++;
    }
}

static int compare_pids(gconstpointer a, gconstpointer b, void *unused)
{
    return (GPOINTER_TO_INT(a) > GPOINTER_TO_INT(b)) - (GPOINTER_TO_INT(a) < GPOINTER_TO_INT(b));
}

/* Every window lists a JVM anew. The last one knows best what became of its helper. */
static void add_jvm(Share *share, const JvmSummary *jvm)
{
    if (!share->jvms)
        share->jvms = g_tree_new_full(compare_pids, NULL, NULL, g_free);
    const JvmSummary *known = g_tree_lookup(share->jvms, GINT_TO_POINTER(jvm->pid));
    JvmSummary latest = *jvm;
    latest.version = g_intern_string(jvm->version ?: known ? known->version : NULL);
    latest.reason = g_intern_string(jvm->reason);
    g_tree_insert(share->jvms, GINT_TO_POINTER(jvm->pid), g_memdup2(&latest, sizeof latest));
}

static void add_profile(Sum *sum, const Addition *addition, const Profile *from)
{
    const ProfileIdentity *identity = profile_identity(from);
    const Owner *owner = select_samples(sum, addition, from) ? owners_add(sum->owners, identity)
                                                             : owners_learn(sum->owners, identity);
    if (!owner)
        return;
    g_array_set_size(sum->shares, MAX(sum->shares->len, owner->index + 1));
    Share *share = &g_array_index(sum->shares, Share, owner->index);
    share->owner = owner;
    if (owner->verdict == OWNER_LEFT_OUT) {
        if (share->profile)
            profile_replace_samples(g_steal_pointer(&share->profile), NULL, 0);
        return;
    }
    add_selected(sum, addition, share, from);
    Throttling throttling = profile_throttling(from);
    share->throttling.limit_cores = MAX(share->throttling.limit_cores, throttling.limit_cores);
    share->throttling.throttled_seconds += throttling.throttled_seconds * addition->part;
    for (size_t i = 0; i < profile_jvm_count(from); i++) {
        if (owners_include_pid(sum->owners, profile_jvm(from, i)->pid))
            add_jvm(share, profile_jvm(from, i));
    }
}

/* Counts are scaled up, never down, so that no stack is rounded away. */
static void raise_rate(Sum *sum, unsigned rate)
{
    RecordingFacts *facts = recording_facts(sum->recording);
    double factor = (double)rate / (facts->frequency_hz ?: rate);
    for (size_t i = 0; i < recording_profile_count(sum->recording); i++) {
        Profile *profile = recording_profile(sum->recording, i);
        profile_adjust_samples(profile, 0, profile_stored_count(profile), 0, factor);
    }
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        sum->lost[cause] *= factor;
    facts->frequency_hz = rate;
}

static void add_facts(Sum *sum, const Addition *addition, const RecordingFacts *window)
{
    sum->lowest_rate = MIN(sum->lowest_rate, window->frequency_hz);
    sum->sampled_until_ns =
        MAX(sum->sampled_until_ns, MIN(addition->own.until_ns, sum->range.until_ns));
    sum->sampled_seconds += window->duration_seconds * addition->part;
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        sum->lost[cause] +=
            (double)window->losses[EVENT_CPU].by_cause[cause] * addition->part * addition->weight;
}

static bool check_counts(Sum *sum, Recording *window, GError **error)
{
    double own_rate = recording_facts(window)->frequency_hz;
    double sum_rate = recording_facts(sum->recording)->frequency_hz ?: own_rate;
    double seconds = (double)recording_sample_count(window, EVENT_CPU) / own_rate +
                     (double)recording_sample_count(sum->recording, EVENT_CPU) / sum_rate;
    return seconds * MAX(own_rate, sum_rate) < (double)MAX_SAMPLE_COUNT ||
           fail(error, "the counts add up to more than 2^53");
}

bool sum_add(Sum *sum, Recording *window, TimeRange own, GError **error)
{
    const RecordingFacts *facts = recording_facts(window);
    if (!check_counts(sum, window, error))
        return false;
    if (facts->frequency_hz > recording_facts(sum->recording)->frequency_hz)
        raise_rate(sum, facts->frequency_hz);
    g_autoptr(Transfer) transfer = transfer_new(sum->recording, window);
    Addition addition = {
        .own = own,
        .part = (double)time_range_length(time_range_intersect(own, sum->range)) /
                (double)time_range_length(own),
        .weight = (double)recording_facts(sum->recording)->frequency_hz / facts->frequency_hz,
        .transfer = transfer,
    };
    add_facts(sum, &addition, facts);
    for (size_t i = 0; i < recording_profile_count(window); i++)
        add_profile(sum, &addition, recording_profile(window, i));
    thinning_enforce(&sum->thinning, sum->recording);
    return sum->selected_profiles <= MAX_QUERY_PROFILES ||
           fail(error,
                "the range holds more than %d containers and units; "
                "give a shorter one, or a target such as --namespace",
                MAX_QUERY_PROFILES);
}

static gboolean list_jvm(void *pid, void *jvm, void *profile)
{
    profile_add_jvm(profile, jvm);
    return false;
}

static void finish_share(const Sum *sum, const Share *share)
{
    if (share->owner->verdict != OWNER_SELECTED) {
        profile_replace_samples(share->profile, NULL, 0);
        return;
    }
    ProfileIdentity identity = owner_identity(share->owner);
    profile_set_identity(share->profile, &identity);
    profile_set_throttling(share->profile, share->throttling);
    profile_set_duration(share->profile, sum->sampled_seconds);
    if (share->jvms)
        g_tree_foreach(share->jvms, list_jvm, share->profile);
}

Recording *sum_finish(Sum *sum, GPtrArray *warnings)
{
    for (guint i = 0; i < sum->shares->len; i++) {
        if (g_array_index(sum->shares, Share, i).profile)
            finish_share(sum, &g_array_index(sum->shares, Share, i));
    }
    thinning_finish(&sum->thinning, sum->recording, warnings);

    RecordingFacts *facts = recording_facts(sum->recording);
    facts->start_unix_seconds = sum->range.since_ns / (int64_t)SECOND_NS;
    facts->start_nanoseconds = sum->range.since_ns % (int64_t)SECOND_NS;
    facts->duration_seconds = (double)(sum->sampled_until_ns - sum->range.since_ns) / SECOND_NS;
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        facts->losses[EVENT_CPU].by_cause[cause] =
            (uint64_t)MIN(ceil(sum->lost[cause]), (double)MAX_SAMPLE_COUNT / 2);
    if (sum->lowest_rate < facts->frequency_hz)
        g_ptr_array_add(warnings, g_strdup_printf("the agent's rate changed in this range; counts "
                                                  "such as those at %u Hz are scaled to %u Hz",
                                                  sum->lowest_rate, facts->frequency_hz));
    return g_steal_pointer(&sum->recording);
}
