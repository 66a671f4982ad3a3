#include "profile/merge.h"

#include "base/messages.h"
#include "profile/editing.h"
#include "profile/ids.h"
#include "profile/storage.h"
#include "profile/timeline.h"

#include <inttypes.h>
#include <math.h>

/* Where samples are counted, most stacks have far fewer. */
#define LEAST_PERIOD 10000

#define SEPARATE_THEM "render each by itself, or compare them with jprof-bpf diff"

/* A profile of the result. */
struct Sum {
    Profile *profile;
    const MergedContainer *container;
    GHashTable *sources;    /* as timeline_sampled_seconds() takes them */
    GHashTable *jvm_places; /* by pid: its index in the profile + 1 */
    double owed;            /* the part of a sample that scaling has left over */
};

/* What the values of an input's profile stand for. Only those that agree can be added. */
typedef struct {
    char *label;
    uint64_t id;
    Unit unit;
    unsigned frequency_hz; /* 0 if it is not known, or the event is not the CPU's */
    bool has_periods;
} Worth;

struct Merge {
    Recording *recording;
    EventSet asked_events, input_events;
    uint32_t max_stack_nodes;
    GHashTable *containers; /* of MergedContainer, by cgroup and by id or else name */
    GPtrArray *sums;
    Timeline *timeline;
    GHashTable *sources; /* by the id of an input: an array with its Source for each event */
    GHashTable *counted; /* see is_uncounted() */
    uint64_t sum_of_ids;
    Worth first[EVENT_COUNT];
    char *slowest_label;
    unsigned lowest_hz;
    unsigned
        other_hz; /* the highest of the inputs that did not sample the CPU, which scale nothing */
    double lost[EVENT_COUNT][LOSS_CAUSE_COUNT + 1]; /* the last are the unexplained */
};

static void sum_free(gpointer data)
{
    Sum *sum = data;
    g_hash_table_unref(sum->sources);
    g_hash_table_unref(sum->jvm_places);
    g_free(sum);
}

Merge *merge_new(EventSet events, uint32_t max_stack_nodes)
{
    Merge *merge = g_new(Merge, 1);
    *merge = (Merge){
        .recording = recording_new(),
        .asked_events = events,
        .max_stack_nodes = max_stack_nodes,
        .containers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .sums = g_ptr_array_new_with_free_func(sum_free),
        .timeline = timeline_new(),
        .sources = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .counted = g_hash_table_new(NULL, NULL),
        .lowest_hz = G_MAXUINT,
    };
    return merge;
}

void merge_free(Merge *merge)
{
    recording_free(merge->recording);
    g_hash_table_unref(merge->containers);
    g_ptr_array_unref(merge->sums);
    timeline_free(merge->timeline);
    g_hash_table_unref(merge->sources);
    g_hash_table_unref(merge->counted);
    for (Event event = 0; event < EVENT_COUNT; event++)
        g_free(merge->first[event].label);
    g_free(merge->slowest_label);
    g_free(merge);
}

Recording *merge_recording(Merge *merge)
{
    return merge->recording;
}

EventSet merge_takes(const Merge *merge, EventSet events)
{
    return event_set_complete(merge->asked_events ?: ALL_EVENTS) & events;
}

/* perf's tools add up periods, in cycles or nanoseconds, of which only the first few are short. */
static bool has_periods(const Profile *profile)
{
    size_t large = 0;
    for (size_t i = 0; i < profile->samples->len; i++)
        large += profile_sample(profile, i)->count >= LEAST_PERIOD;
    return 4 * large >= 3 * profile->samples->len;
}

static bool check_agree(const Worth *a, const Worth *b, Event event, GError **error)
{
    if (a->unit != b->unit)
        return fail(
            error,
            "cannot add %s to %s: it has %s in %s, and the other in %s; render each by itself",
            b->label, a->label, EVENTS[event].name, UNIT_NAMES[b->unit], UNIT_NAMES[a->unit]);
    if (a->id == b->id)
        return true;
    bool is_a_sound = a->frequency_hz || (!b->frequency_hz && b->has_periods);
    const Worth *sampled = is_a_sound ? a : b;
    const Worth *other = is_a_sound ? b : a;
    if (sampled->frequency_hz && !other->frequency_hz)
        return fail(error,
                    "cannot add %s to %s: it gives no rate, so its counts may be worth far more or "
                    "less than the other's samples at %u Hz; " SEPARATE_THEM
                    ". If their rates were equal, give both as folded files",
                    other->label, sampled->label, sampled->frequency_hz);
    return a->has_periods == b->has_periods ||
           fail(error,
                "cannot add %s to %s: it seems to count cycles or nanoseconds, which would drown "
                "the other's samples; fold it with perf script report stackcollapse, "
                "or " SEPARATE_THEM ". If both count the same, join them with cat",
                other->label, sampled->label);
}

static bool check_worth(Merge *merge, const MergeInput *input, const Profile *profile,
                        GError **error)
{
    const RecordingFacts *facts = &input->recording->facts;
    Measure measure = profile->measure;
    Worth worth = {(char *)input->label, facts->id, measure.unit,
                   .frequency_hz = measure.event == EVENT_CPU ? facts->frequency_hz : 0};
    worth.has_periods = measure.unit == UNIT_SAMPLES && !worth.frequency_hz && has_periods(profile);
    Worth *first = &merge->first[measure.event];
    if (first->label)
        return check_agree(first, &worth, measure.event, error);
    *first = worth;
    first->label = g_strdup(worth.label);
    return true;
}

/* A long double holds these sums exactly. */
static bool check_total(long double total, const MergeInput *input, GError **error)
{
    return total <= MAX_SAMPLE_COUNT ||
           fail(error, "%s: the counts add up to more than 2^53", input->label);
}

/* Of the CPU, so each weighs as much as it counts. */
static void scale_samples(Profile *profile, double factor, double *owed)
{
    StoredSample *samples = profile_edit_samples(profile);
    for (size_t i = 0; i < profile->samples->len; i++) {
        double exact = (double)samples[i].count * factor + *owed;
        samples[i].count = samples[i].weight = MAX(llround(exact), 1);
        *owed = exact - (double)samples[i].count;
    }
    profile_recount(profile, profile->samples->len);
}

/* By how much the input's counts of the event must be multiplied. */
static double factor_of(Merge *merge, const MergeInput *input, Event event)
{
    unsigned own_hz = event == EVENT_CPU ? input->recording->facts.frequency_hz : 0;
    return own_hz ? (double)merge->recording->facts.frequency_hz / own_hz : 1;
}

static bool note_rate(Merge *merge, const MergeInput *input, GError **error)
{
    unsigned own_hz = input->recording->facts.frequency_hz;
    if (input->recording->facts.sampled_events &&
        !(window_sampled_events(input->recording) & EVENT_BIT(EVENT_CPU))) {
        merge->other_hz = MAX(merge->other_hz, own_hz);
        return true;
    }
    unsigned *highest_hz = &merge->recording->facts.frequency_hz;
    if (own_hz > 0 && own_hz < merge->lowest_hz) {
        merge->lowest_hz = own_hz;
        g_free(merge->slowest_label);
        merge->slowest_label = g_strdup(input->label);
    }
    double factor = (double)own_hz / (*highest_hz ?: MAX(own_hz, 1));
    *highest_hz = MAX(*highest_hz, own_hz);
    if (factor <= 1)
        return true;
    for (size_t i = 0; i <= LOSS_CAUSE_COUNT; i++)
        merge->lost[EVENT_CPU][i] *= factor;
    if (merge->first[EVENT_CPU].frequency_hz == 0)
        return true;
    if (!check_total((long double)merge->recording->totals[EVENT_CPU].weight * factor, input,
                     error))
        return false;
    print_verbose("%s: has %u Hz, so the CPU samples before it are scaled by %.3g", input->label,
                  own_hz, factor);
    for (guint i = 0; i < merge->sums->len; i++) {
        Sum *sum = merge->sums->pdata[i];
        if (sum->profile->measure.event == EVENT_CPU)
            scale_samples(sum->profile, factor, &sum->owed);
    }
    return true;
}

/* The parts of a recording repeat some of its figures. True only the first time. */
static bool is_uncounted(Merge *merge, const MergeInput *input, uint64_t figure)
{
    return g_hash_table_add(merge->counted,
                            GSIZE_TO_POINTER(id_combine(input->recording->facts.id, figure)));
}

/* Each event by itself, since a part of a recording may have been made with --event. */
static void add_losses(Merge *merge, const MergeInput *input, Event event)
{
    if (!merge_takes(merge, EVENT_BIT(event)) ||
        recording_lost_count(input->recording, event) == 0 || !is_uncounted(merge, input, event))
        return;
    const Losses *losses = &input->recording->facts.losses[event];
    for (size_t i = 0; i <= LOSS_CAUSE_COUNT; i++)
        merge->lost[event][i] +=
            factor_of(merge, input, event) *
            (double)(i < LOSS_CAUSE_COUNT ? losses->by_cause[i] : losses->unexplained);
}

/* An agent may be restarted with other events, so it is a source of its own for each. */
static Source **add_sources(Merge *merge, const MergeInput *input)
{
    const RecordingFacts *facts = &input->recording->facts;
    Source **sources = g_new0(Source *, EVENT_COUNT);
    Source *recording = input->agent ? NULL : timeline_add(merge->timeline, facts, 0);
    EventSet sampled = merge_takes(merge, window_sampled_events(input->recording));
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (recording || sampled & EVENT_BIT(event))
            sources[event] =
                recording ?: timeline_add(merge->timeline, facts, id_combine(input->agent, event));
    }
    return sources;
}

static Source **add_facts(Merge *merge, const MergeInput *input)
{
    const RecordingFacts *facts = &input->recording->facts;
    RecordingFacts *all = &merge->recording->facts;
    for (Event event = 0; event < EVENT_COUNT; event++)
        add_losses(merge, input, event);
    all->sampled_events |= merge_takes(merge, facts->sampled_events);
    all->truncation_is_unknown |= facts->truncation_is_unknown;
    all->has_closed_gaps |= facts->has_closed_gaps;
    all->peak_memory_bytes = MAX(all->peak_memory_bytes, facts->peak_memory_bytes);
    Source **sources = g_hash_table_lookup(merge->sources, GSIZE_TO_POINTER(facts->id));
    if (sources)
        return sources;

    sources = add_sources(merge, input);
    g_hash_table_insert(merge->sources, GSIZE_TO_POINTER(facts->id), sources);
    all->collector_cpu_seconds += facts->collector_cpu_seconds;
    /* What is made of one recording is still a part of it. The order of several does not matter. */
    merge->sum_of_ids += id_combine(0, facts->id);
    bool is_first = g_hash_table_size(merge->sources) == 1;
    all->id = is_first ? facts->id : merge->sum_of_ids;
    all->whole_runs =
        is_first ? facts->whole_runs : whole_runs_add(all->whole_runs, facts->whole_runs);
    return sources;
}

static int count_names(const ProfileIdentity *identity)
{
    return (identity->container != NULL) + (identity->pod != NULL);
}

MergedContainer *merge_find_container(Merge *merge, const Profile *profile, bool may_add)
{
    Recording *all = merge->recording;
    const ProfileIdentity *identity = &profile->identity;
    uint64_t cgroup = recording_store_name(all, identity->cgroup ?: "");
    NameId name = recording_store_name(all, identity->container_id ?: identity->name);
    gpointer key = GSIZE_TO_POINTER(id_combine(0, cgroup << 32 | name));
    MergedContainer *container = g_hash_table_lookup(merge->containers, key);
    if (!container && !may_add)
        return NULL;
    if (!container) {
        container = g_new(MergedContainer, 1);
        *container = (MergedContainer){recording_intern_identity(all, identity),
                                       .index = g_hash_table_size(merge->containers)};
        g_hash_table_insert(merge->containers, key, container);
    }
    /* A whole name is never replaced, since a query may have dropped samples because of it. */
    ProfileIdentity *known = &container->identity;
    if (identity_lacks_name(known) && count_names(identity) > count_names(known))
        *known = recording_intern_identity(all, identity);
    known->image = known->image ?: recording_intern_text(all, identity->image);
    return container;
}

static Sum *find_sum(Merge *merge, const Profile *from)
{
    MergedContainer *container = merge_find_container(merge, from, true);
    Sum **sum = &container->sums[from->measure.event];
    if (*sum)
        return *sum;
    *sum = g_new(Sum, 1);
    **sum = (Sum){
        .profile = recording_add_profile(merge->recording, &container->identity, from->measure),
        .container = container,
        .sources = g_hash_table_new(NULL, NULL),
        .jvm_places = g_hash_table_new(NULL, NULL),
    };
    g_ptr_array_add(merge->sums, *sum);
    return *sum;
}

/*
 * Every window lists a JVM anew, and the last knows best what became of its helper. But two that
 * one input lists are two, even if the second got the pid of the first.
 */
static void add_jvms(Sum *sum, const Profile *from)
{
    GArray *jvms = sum->profile->jvms;
    guint earlier_count = jvms->len;
    for (size_t i = 0; i < from->jvms->len; i++) {
        profile_add_jvm(sum->profile, profile_jvm(from, i));
        JvmSummary *latest = &g_array_index(jvms, JvmSummary, jvms->len - 1);
        gpointer pid = GINT_TO_POINTER(latest->pid);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(sum->jvm_places, pid));
        if (place == 0 || place > earlier_count) {
            g_hash_table_insert(sum->jvm_places, pid, GUINT_TO_POINTER(jvms->len));
            continue;
        }
        JvmSummary *known = &g_array_index(jvms, JvmSummary, place - 1);
        latest->version = latest->version ?: known->version;
        latest->has_virtual_threads |= known->has_virtual_threads;
        *known = *latest;
        g_array_set_size(jvms, jvms->len - 1);
    }
}

/* Queries of one range for different pids each give all of their container's throttling. */
static void add_throttling(Merge *merge, const MergeInput *input, Sum *sum, Throttling more)
{
    Throttling *all = &sum->profile->throttling;
    all->limit_cores = MAX(all->limit_cores, more.limit_cores);
    uint64_t figure = id_combine((uintptr_t)sum, timeline_length_ns(more.throttled_seconds));
    if (input->agent || is_uncounted(merge, input, figure))
        all->throttled_seconds += more.throttled_seconds;
}

static bool add_samples(Merge *merge, const MergeInput *input, FrameId *frames, Sum *sum,
                        Profile *from, GError **error)
{
    Event event = from->measure.event;
    long double factor = factor_of(merge, input, event);
    const SampleTotals *all = &merge->recording->totals[event];
    if (!check_total(all->count + from->totals.count * factor, input, error) ||
        !check_total(all->weight + from->totals.weight * factor, input, error) ||
        !check_worth(merge, input, from, error))
        return false;
    if (factor > 1)
        scale_samples(from, (double)factor, &sum->owed);
    uint64_t start_ns = timeline_clock_ns(&input->recording->facts);
    StoredSample *samples = profile_edit_samples(from);
    for (size_t i = 0; i < from->samples->len; i++)
        samples[i].time_ns += samples[i].time_ns == NO_TIME ? 0 : start_ns;
    profile_copy_samples(sum->profile, from, frames);
    return stack_tree_size(sum->profile->stacks) <= merge->max_stack_nodes ||
           fail(error, "%s: the call tree has more than %u nodes", input->label,
                merge->max_stack_nodes);
}

static void explain_growth(Merge *merge, const MergeInput *input, const SampleTotals *before)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        uint64_t added = merge->recording->totals[event].weight - before[event].weight;
        if (added > 0)
            g_string_append_printf(text, "%s%" PRIu64 " %s of %s", text->len ? ", " : "", added,
                                   UNIT_NAMES[merge->first[event].unit], EVENTS[event].name);
        if (added > 0 && factor_of(merge, input, event) > 1)
            g_string_append_printf(text, " (scaled by %.3g from %u Hz)",
                                   factor_of(merge, input, event),
                                   input->recording->facts.frequency_hz);
    }
    print_verbose("%s: adds %s", input->label, text->len ? text->str : "only its time and losses");
}

bool merge_add(Merge *merge, const MergeInput *input, GError **error)
{
    EventSet events = recording_events(input->recording);
    merge->input_events |= events;
    EventSet sampled = input->agent ? window_sampled_events(input->recording) : events;
    if (sampled && !merge_takes(merge, sampled)) {
        print_verbose("%s: skipped, as --event asks for none of its events", input->label);
        return true;
    }
    if (!note_rate(merge, input, error))
        return false;
    SampleTotals before[EVENT_COUNT];
    memcpy(before, merge->recording->totals, sizeof before);
    Source **sources = add_facts(merge, input);
    g_autofree FrameId *frames = g_new0(FrameId, input->recording->frames->len);
    for (guint i = 0; i < input->profiles->len; i++) {
        Profile *from = input->profiles->pdata[i];
        if (!merge_takes(merge, EVENT_BIT(from->measure.event)))
            continue;
        Source *source = sources[from->measure.event];
        Sum *sum = find_sum(merge, from);
        if (from->samples->len > 0 && !add_samples(merge, input, frames, sum, from, error))
            return false;
        uint64_t length_ns = timeline_length_ns(profile_duration_seconds(from));
        if (source) /* only a damaged window has a profile of an event that it did not sample */
            g_hash_table_insert(sum->sources, source, GSIZE_TO_POINTER(length_ns));
        add_throttling(merge, input, sum, from->throttling);
        add_jvms(sum, from);
    }
    if (is_verbose)
        explain_growth(merge, input, before);
    return true;
}

void merged_container_drop(const MergedContainer *container)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const Sum *sum = container->sums[event];
        if (sum) {
            profile_drop_samples(sum->profile);
            profile_compact(sum->profile);
        }
    }
}

bool merge_check_events(const Merge *merge, GError **error)
{
    g_autofree char *missing = event_set_format(merge->asked_events & ~merge->input_events);
    g_autofree char *held = event_set_format(merge->input_events);
    return !*missing || !*held ||
           fail(error, "--event asks for %s, but there are only samples of %s", missing, held);
}

static int compare_pids(gconstpointer left, gconstpointer right)
{
    const JvmSummary *a = left;
    const JvmSummary *b = right;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

static void finish_sum(const Merge *merge, const Sum *sum)
{
    const ProfileIdentity *identity = &sum->container->identity;
    sum->profile->identity = *identity;
    /* A unit has the same name on every node, and a container an id of its own. */
    sum->profile->duration_seconds = timeline_sampled_seconds(sum->sources, identity->container_id);
    /* Where several nodes' cores add up, so do their limits. */
    if (sum->profile->duration_seconds > 0)
        sum->profile->throttling.limit_cores *=
            timeline_sampled_seconds(sum->sources, true) / sum->profile->duration_seconds;
    if (g_hash_table_size(merge->sources) > 1)
        g_array_sort(sum->profile->jvms, compare_pids);
    StoredSample *samples = profile_edit_samples(sum->profile);
    for (size_t i = 0; i < sum->profile->samples->len; i++) {
        if (samples[i].time_ns != NO_TIME)
            samples[i].time_ns = timeline_place(merge->timeline, samples[i].time_ns);
    }
}

/* An event's losses of all causes together stay within MAX_SAMPLE_COUNT. */
static uint64_t round_lost(double count)
{
    return llround(MIN(count, (double)MAX_SAMPLE_COUNT / (LOSS_CAUSE_COUNT + 1)));
}

Recording *merge_finish(Merge *merge, GPtrArray *warnings)
{
    RecordingFacts *facts = &merge->recording->facts;
    timeline_settle(merge->timeline, facts);
    for (guint i = 0; i < merge->sums->len; i++)
        finish_sum(merge, merge->sums->pdata[i]);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
            facts->losses[event].by_cause[cause] = round_lost(merge->lost[event][cause]);
        facts->losses[event].unexplained = round_lost(merge->lost[event][LOSS_CAUSE_COUNT]);
    }
    /* An input without CPU samples does not give the rate of those in another. */
    const Worth *cpu = &merge->first[EVENT_CPU];
    facts->frequency_hz = facts->frequency_hz ?: merge->other_hz;
    if (cpu->label && cpu->frequency_hz == 0)
        facts->frequency_hz = 0;
    if (cpu->label && merge->lowest_hz < facts->frequency_hz)
        g_ptr_array_add(
            warnings, g_strdup_printf("the files differ in rate; counts such as those of %s, at "
                                      "%u Hz, are scaled to %u Hz",
                                      merge->slowest_label, merge->lowest_hz, facts->frequency_hz));
    return g_steal_pointer(&merge->recording);
}
