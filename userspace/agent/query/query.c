#include "agent/query/query.h"

#include "agent/query/coverage.h"
#include "agent/query/filter.h"
#include "agent/query/loader.h"
#include "base/clock.h"
#include "base/messages.h"
#include "format/bounds.h"
#include "profile/editing.h"
#include "profile/ids.h"

#include <math.h>

#define MAX_DAMAGES_NAMED 3

/* A container's name may be found some seconds after its first sample. */
#define NAME_DELAY_NS (10 * (int64_t)SECOND_NS)

/* What wrote a store, and so its copies too. */
typedef struct {
    char *id;
    char *prefix;     /* for warnings */
    TimeRange extent; /* of its windows */
    GArray *sampled;  /* of TimeRange: what has been read of them */
} Agent;

typedef struct {
    const Query *query;
    GPtrArray *warnings;
    GPtrArray *stores;
    GArray *agents;
    GArray *stored;  /* of ListedWindow */
    GArray *chosen;  /* those of them in the range */
    TimeRange range; /* the query's, without what is before or after all of its windows */
    GHashTable *agents_by_window; /* their indexes, by the id of each window that has been added */
    Merge *merge;
    Filter *filter;
    Thinning thinning;
    unsigned damaged, deleted;
} Run;

static void agent_clear(void *data)
{
    Agent *agent = data;
    g_free(agent->id);
    g_free(agent->prefix);
    g_array_unref(agent->sampled);
}

static Run run_make(const Query *query, GPtrArray *warnings)
{
    Run run = {
        .query = query,
        .warnings = warnings,
        .stores = g_ptr_array_new_with_free_func((GDestroyNotify)store_reader_free),
        .agents = g_array_new(false, false, sizeof(Agent)),
        .stored = g_array_new(false, false, sizeof(ListedWindow)),
        .agents_by_window = g_hash_table_new(NULL, NULL),
        .merge = merge_new(query->events, MAX_CALL_NODES),
    };
    g_array_set_clear_func(run.agents, agent_clear);
    run.filter = filter_new(query->targets, run.merge);
    return run;
}

static void run_clear(Run *run)
{
    filter_free(run->filter);
    merge_free(run->merge);
    g_hash_table_unref(run->agents_by_window);
    g_clear_pointer(&run->chosen, g_array_unref);
    g_array_unref(run->stored);
    g_array_unref(run->agents);
    g_ptr_array_unref(run->stores);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static unsigned find_agent(Run *run, const StoreReader *store)
{
    const char *path = store->path;
    bool has_id = !g_str_equal(store->id, NIL_UUID);
    g_autofree char *id = has_id ? g_strdup(store->id) : realpath(path, NULL) ?: g_strdup(path);
    for (guint i = 0; i < run->agents->len; i++) {
        if (g_str_equal(g_array_index(run->agents, Agent, i).id, id))
            return i;
    }
    Agent agent = {
        .id = g_steal_pointer(&id),
        .prefix = run->query->stores[1] ? g_strconcat(path, ": ", NULL) : g_strdup(""),
        .extent = {INT64_MAX, 0},
        .sampled = g_array_new(false, false, sizeof(TimeRange)),
    };
    return g_array_append_val(run->agents, agent)->len - 1;
}

static bool list_store(Run *run, const char *path, GError **error)
{
    StoreReader *store = store_reader_open(path, error);
    if (!store)
        return false;
    g_ptr_array_add(run->stores, store);
    g_autoptr(GArray) names = store_reader_list(store, error);
    if (!names)
        return false;
    print_verbose("%s: a store of %u windows, with the id %s", path, names->len, store->id);
    ListedWindow window = {.store = store, .agent = find_agent(run, store)};
    Agent *agent = &g_array_index(run->agents, Agent, window.agent);
    for (guint i = 0; i < names->len; i++) {
        window.name = g_array_index(names, StoredWindow, i);
        g_array_append_val(run->stored, window);
        agent->extent = time_range_join(agent->extent, coverage_of_window(&window.name));
    }
    return true;
}

static int64_t length_of_windows(const GArray *windows, TimeRange range)
{
    double sum_ns = 0;
    for (guint i = 0; i < windows->len; i++)
        sum_ns += (double)time_range_length(time_range_intersect(
            coverage_of_window(&g_array_index(windows, ListedWindow, i).name), range));
    return (int64_t)MIN(sum_ns, (double)time_range_length(range));
}

static bool begin(Run *run, GError **error)
{
    const Query *query = run->query;
    for (const char *const *path = query->stores; *path; path++) {
        if (!list_store(run, *path, error))
            return false;
    }
    run->chosen = coverage_choose(run->stored, query->range);
    if (run->chosen->len == 0)
        return coverage_refuse(run->stored, query->range, error);
    run->range = time_range_intersect(query->range, coverage_extent(run->chosen));
    run->thinning = thinning_make(query->limit, length_of_windows(run->chosen, run->range));
    return true;
}

/* A window's facts give its time more exactly than its file's name, but must agree with that. */
static bool find_time(Recording *recording, const StoredWindow *window, const char *path,
                      TimeRange *time, GError **error)
{
    const RecordingFacts *facts = recording_facts(recording);
    double named_start = (double)window->start_unix_ms / 1000;
    if ((facts->frequency_hz == 0 && recording_weight(recording, EVENT_CPU) > 0) ||
        facts->start_unix_seconds >= MAX_UNIX_SECONDS ||
        facts->duration_seconds * 1000 > G_MAXUINT32 ||
        fabs((double)facts->start_unix_seconds - named_start) > 1 ||
        fabs(facts->duration_seconds - (double)window->duration_ms / 1000) > 1)
        return fail(error, "%s: it is not the window that its name says", path);
    time->since_ns = facts->start_unix_seconds * (int64_t)SECOND_NS + facts->start_nanoseconds;
    time->until_ns = time->since_ns + llround(facts->duration_seconds * SECOND_NS);
    return true;
}

static void note_failure(Run *run, const GError *cause)
{
    print_verbose("a window is skipped: %s", cause->message);
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        run->deleted++;
    else if (run->damaged++ < MAX_DAMAGES_NAMED)
        g_ptr_array_add(run->warnings, g_strdup_printf("a window is left out: %s", cause->message));
}

static void cut_samples(Profile *profile, TimeRange own, TimeRange part)
{
    GArray *samples = profile_edit_samples(profile);
    guint kept = 0;
    uint64_t last_ns = time_range_length(own) - 1;
    for (guint i = 0; i < samples->len; i++) {
        StoredSample sample = *profile_sample(profile, i);
        /* Within its window, so that neighbouring ranges miss no sample and share none. */
        int64_t unix_ns = own.since_ns + (int64_t)MIN(sample.time_ns, last_ns);
        sample.time_ns = unix_ns - part.since_ns;
        if (unix_ns >= part.since_ns && unix_ns < part.until_ns)
            g_array_index(samples, StoredSample, kept++) = sample;
    }
    g_array_set_size(samples, kept);
    profile_recount(profile);
}

/* Cuts it down from the time `own` to `part`. Losses and throttling count in proportion. */
static void cut_window(Recording *window, TimeRange own, TimeRange part)
{
    double fraction = (double)time_range_length(part) / (double)time_range_length(own);
    RecordingFacts *facts = recording_facts(window);
    facts->start_unix_seconds = part.since_ns / (int64_t)SECOND_NS;
    facts->start_nanoseconds = part.since_ns % (int64_t)SECOND_NS;
    facts->duration_seconds *= fraction;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        uint64_t *lost = facts->losses[event].by_cause;
        for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
            lost[cause] = (uint64_t)ceil((double)lost[cause] * fraction);
    }
    for (size_t i = 0; i < recording_profile_count(window); i++) {
        Profile *profile = recording_profile(window, i);
        cut_samples(profile, own, part);
        Throttling throttling = profile_throttling(profile);
        throttling.throttled_seconds *= fraction;
        profile_set_throttling(profile, throttling);
    }
}

/* Gives what is read of the window an id of its own. False if another store had it too. */
static bool note_window(Run *run, const ListedWindow *listed, Recording *window, TimeRange part)
{
    recording_ensure_id(window);
    uint64_t *id = &recording_facts(window)->id;
    *id = id_combine(id_combine(id_combine(*id, listed->name.sequence), part.since_ns),
                     part.until_ns);
    gpointer agent;
    bool is_known =
        g_hash_table_lookup_extended(run->agents_by_window, GSIZE_TO_POINTER(*id), NULL, &agent);
    if (!is_known || GPOINTER_TO_UINT(agent) != listed->agent)
        g_array_append_val(g_array_index(run->agents, Agent, listed->agent).sampled, part);
    g_hash_table_insert(run->agents_by_window, GSIZE_TO_POINTER(*id),
                        GUINT_TO_POINTER(listed->agent));
    return !is_known;
}

static bool merge_window(Run *run, Recording *window, const char *path, const Agent *agent,
                         GError **error)
{
    g_autoptr(GPtrArray) profiles = filter_apply(run->filter, window);
    if (!merge_add(run->merge, &(MergeInput){window, profiles, path, agent->id}, error))
        return false;
    thinning_enforce(&run->thinning, merge_recording(run->merge));
    return filter_selected_count(run->filter) <= MAX_QUERY_PROFILES ||
           fail(error,
                "the range holds more than %d containers and units; "
                "give a shorter one, or a target such as --namespace",
                MAX_QUERY_PROFILES);
}

static bool add_window(Run *run, Loader *loader, const ListedWindow *listed, GError **error)
{
    g_autofree char *name = stored_window_name(&listed->name);
    g_autofree char *path = g_build_filename(listed->store->path, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Recording) window = loader_next(loader, &cause);
    TimeRange own = {0};
    if (!window || !find_time(window, &listed->name, path, &own, &cause)) {
        note_failure(run, cause);
        return true;
    }
    TimeRange part = time_range_intersect(own, run->query->range);
    if (time_range_length(part) <= 0) {
        print_verbose("%s: skipped, as it lies just outside the range", path);
        return true;
    }
    if (!note_window(run, listed, window, part)) {
        print_verbose("%s: skipped, as another store has the same window", path);
        return true;
    }
    if (time_range_length(part) < time_range_length(own))
        print_verbose("%s: %.3f s of it are in the range", path,
                      (double)time_range_length(part) / SECOND_NS);
    run->thinning.origin_ns = run->thinning.origin_ns ?: (uint64_t)part.since_ns;
    cut_window(window, own, part);
    return merge_window(run, window, path, &g_array_index(run->agents, Agent, listed->agent),
                        error);
}

static void warn_of_failures(const Run *run)
{
    if (run->damaged > MAX_DAMAGES_NAMED)
        g_ptr_array_add(
            run->warnings,
            g_strdup_printf("in all, %u windows cannot be read, and are left out", run->damaged));
    if (run->deleted > 0)
        g_ptr_array_add(run->warnings,
                        g_strdup_printf("%u of the windows vanished while the store was being read",
                                        run->deleted));
}

static bool add_windows(Run *run, GError **error)
{
    g_autoptr(Loader) loader = loader_new(run->chosen, error);
    if (!loader)
        return false;
    for (guint i = 0; i < run->chosen->len; i++) {
        if (!add_window(run, loader, &g_array_index(run->chosen, ListedWindow, i), error))
            return false;
    }
    warn_of_failures(run);
    if (g_hash_table_size(run->agents_by_window) > 0)
        return true;
    if (run->damaged + run->deleted > 0)
        return fail(error, "no window of this range can be read");
    return coverage_refuse(run->stored, run->query->range, error);
}

static void learn_later_names(Run *run)
{
    int64_t end = run->range.until_ns;
    g_autoptr(GArray) later = coverage_choose(run->stored, (TimeRange){end, end + NAME_DELAY_NS});
    for (guint i = 0; i < later->len && filter_lacks_names(run->filter); i++) {
        const ListedWindow *listed = &g_array_index(later, ListedWindow, i);
        g_autoptr(Recording) window = store_reader_load(listed->store, &listed->name, NULL);
        for (size_t j = 0; window && j < recording_profile_count(window); j++)
            recorded_containers_find(merge_containers(run->merge),
                                     profile_identity(recording_profile(window, j)));
    }
}

/* What a store does not reach is no gap of its agent, whose last window is still open. */
static void warn_of_coverage(const Run *run)
{
    TimeRange range = run->query->range;
    g_autoptr(GArray) reached = g_array_new(false, false, sizeof(TimeRange));
    for (guint i = 0; i < run->agents->len; i++) {
        const Agent *agent = &g_array_index(run->agents, Agent, i);
        TimeRange whole = time_range_intersect(range, agent->extent);
        if (agent->sampled->len == 0) {
            g_ptr_array_add(
                run->warnings,
                g_strconcat(agent->prefix, "the store adds no window to this range", NULL));
            continue;
        }
        g_array_append_val(reached, whole);
        coverage_warn_of_gaps(agent->sampled, whole, agent->prefix, run->warnings);
        coverage_warn_of_overlaps(agent->sampled, agent->prefix, run->warnings);
    }
    coverage_warn_of_gaps(reached, run->range, "", run->warnings);
}

static void refuse_empty(const Run *run, GError **error)
{
    g_autofree char *range = time_range_format(run->range);
    g_autofree char *held = filter_describe(run->filter);
    if (held)
        fail(error, "no sample is selected %s; that time holds %s", range, held);
    else
        fail(error, "the agent ran %s, but nothing that it samples used the CPU", range);
}

Recording *query_run(const Query *query, GPtrArray *warnings, GError **error)
{
    g_auto(Run) run = run_make(query, warnings);
    if (!begin(&run, error) || !add_windows(&run, error) || !merge_check_events(run.merge, error))
        return NULL;
    learn_later_names(&run);
    if (!filter_settle(run.filter, warnings, error))
        return NULL;
    warn_of_coverage(&run);
    thinning_finish(&run.thinning, merge_recording(run.merge), warnings);
    g_autoptr(Recording) recording = merge_finish(run.merge, warnings);
    if (recording_events(recording))
        return g_steal_pointer(&recording);
    refuse_empty(&run, error);
    return NULL;
}
