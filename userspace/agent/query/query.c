#include "agent/query/query.h"

#include "agent/query/coverage.h"
#include "agent/query/filter.h"
#include "base/clock.h"
#include "base/messages.h"
#include "format/bounds.h"
#include "profile/editing.h"
#include "profile/ids.h"

#include <math.h>

#define MAX_DAMAGES_NAMED 3

/* A container's name may be found some seconds after its first sample. */
#define NAME_DELAY_NS (10 * (int64_t)SECOND_NS)

/* More would only wait for the thread that merges. */
#define MAX_LOADING_THREADS 4
#define WINDOWS_AHEAD (2 * MAX_LOADING_THREADS)

typedef struct {
    const Query *query;
    GPtrArray *warnings;
    Coverage coverage;
    TimeRange range;   /* the query's, without what is before or after all of its windows */
    GHashTable *added; /* a set: the id of each window, alone and combined with its agent's */
    Merge *merge;
    Filter filter;
    Thinning thinning;
    unsigned damaged, deleted;
    EventSet sampled_events;       /* in any window of the range, whether or not they are taken */
    int64_t read_ns;               /* the sum over the windows that are taken */
    int64_t event_ns[EVENT_COUNT]; /* likewise, over those that sampled the event */
} Run;

/* A window that another thread reads. */
typedef struct {
    const ListedWindow *listed;
    Recording *recording;
    GError *error;
    GAsyncQueue *done; /* gets the load itself, once it has either */
} Load;

static void run_clear(Run *run)
{
    filter_clear(&run->filter);
    merge_free(run->merge);
    g_hash_table_unref(run->added);
    coverage_clear(&run->coverage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* A window's facts give its time more exactly than its file's name, but must agree with that. */
static bool find_time(Recording *recording, const StoredWindow *window, const char *path,
                      TimeRange *time, GError **error)
{
    const RecordingFacts *facts = &recording->facts;
    double named_start = (double)window->start_unix_ms / 1000;
    if ((facts->frequency_hz == 0 && recording->totals[EVENT_CPU].weight > 0) ||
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
    size_t kept = 0;
    uint64_t last_ns = time_range_length(own) - 1;
    for (size_t i = 0; i < profile->samples->len; i++) {
        StoredSample sample = *profile_sample(profile, i);
        /* Within its window, so that neighbouring ranges miss no sample and share none. */
        int64_t unix_ns = own.since_ns + (int64_t)MIN(sample.time_ns, last_ns);
        sample.time_ns = unix_ns - part.since_ns;
        if (unix_ns >= part.since_ns && unix_ns < part.until_ns)
            profile_edit_samples(profile)[kept++] = sample;
    }
    profile_recount(profile, kept);
}

/* Cuts it down from the time `own` to `part`. Losses and throttling count in proportion. */
static void cut_window(Recording *window, TimeRange own, TimeRange part)
{
    double fraction = (double)time_range_length(part) / (double)time_range_length(own);
    RecordingFacts *facts = &window->facts;
    facts->start_unix_seconds = part.since_ns / (int64_t)SECOND_NS;
    facts->start_nanoseconds = part.since_ns % (int64_t)SECOND_NS;
    facts->duration_seconds *= fraction;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        uint64_t *lost = facts->losses[event].by_cause;
        for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
            lost[cause] = (uint64_t)ceil((double)lost[cause] * fraction);
    }
    for (size_t i = 0; i < window->profiles->len; i++) {
        Profile *profile = recording_profile(window, i);
        cut_samples(profile, own, part);
        profile->throttling.throttled_seconds *= fraction;
    }
}

/* Gives what is read of the window an id of its own. False if another store had it too. */
static bool note_window(Run *run, const ListedWindow *listed, Recording *window, TimeRange part)
{
    recording_ensure_id(window);
    uint64_t *id = &window->facts.id;
    *id = id_combine(id_combine(id_combine(*id, listed->name.sequence), part.since_ns),
                     part.until_ns);
    if (g_hash_table_add(run->added, GSIZE_TO_POINTER(id_combine(*id, listed->agent->id))))
        g_array_append_val(listed->agent->sampled, part);
    return g_hash_table_add(run->added, GSIZE_TO_POINTER(*id));
}

static void count_time(Run *run, EventSet events, TimeRange part)
{
    run->read_ns += time_range_length(part);
    for (Event event = 0; event < EVENT_COUNT; event++)
        run->event_ns[event] += events & EVENT_BIT(event) ? time_range_length(part) : 0;
}

static bool merge_window(Run *run, Recording *window, const char *path, const Agent *agent,
                         GError **error)
{
    g_autoptr(GPtrArray) profiles = filter_apply(&run->filter, window);
    if (!merge_add(run->merge, &(MergeInput){window, profiles, path, agent->id}, error))
        return false;
    thinning_enforce(&run->thinning, merge_recording(run->merge));
    return run->filter.selected_count <= MAX_QUERY_PROFILES ||
           fail(error,
                "the range holds more than %d containers and units; "
                "give a shorter one, or a target such as --namespace",
                MAX_QUERY_PROFILES);
}

static bool add_window(Run *run, Load *load, GError **error)
{
    const ListedWindow *listed = load->listed;
    Recording *window = load->recording;
    g_autofree char *name = stored_window_name(&listed->name);
    g_autofree char *path = g_build_filename(listed->store->path, name, NULL);
    TimeRange own = {0};
    if (!window || !find_time(window, &listed->name, path, &own, &load->error)) {
        note_failure(run, load->error);
        return true;
    }
    TimeRange part = time_range_intersect(own, run->query->range);
    if (time_range_length(part) <= 0) {
        print_verbose("%s: skipped, as it lies just outside the range", path);
        return true;
    }
    run->sampled_events |= window_sampled_events(window);
    EventSet events = merge_takes(run->merge, window_sampled_events(window));
    if (!events) {
        print_verbose("%s: skipped, as --event asks for none of its events", path);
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
    count_time(run, events, part);
    cut_window(window, own, part);
    return merge_window(run, window, path, listed->agent, error);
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

static void load_window(void *data, void *unused)
{
    Load *load = data;
    load->recording = store_reader_load(load->listed->store, &load->listed->name, &load->error);
    g_async_queue_push(load->done, load);
}

static void load_free(void *data)
{
    Load *load = data;
    recording_free(load->recording);
    g_clear_error(&load->error);
    g_async_queue_unref(load->done);
    g_free(load);
}

/* Adds them in order, while other threads load the next few. */
static bool add_windows(Run *run, const GArray *windows, GError **error)
{
    GThreadPool *pool = g_thread_pool_new(
        load_window, NULL, (int)MIN(g_get_num_processors(), MAX_LOADING_THREADS), true, error);
    if (!pool) {
        g_prefix_error(error, "cannot start reading the store: ");
        return false;
    }
    GQueue loads = G_QUEUE_INIT;
    bool is_well = true;
    for (guint i = 0, next = 0; is_well && i < windows->len; i++) {
        for (; next < windows->len && next <= i + WINDOWS_AHEAD; next++) {
            Load load = {&g_array_index(windows, ListedWindow, next), .done = g_async_queue_new()};
            g_queue_push_tail(&loads, g_memdup2(&load, sizeof load));
            g_thread_pool_push(pool, loads.tail->data, NULL);
        }
        Load *load = g_queue_pop_head(&loads);
        is_well = add_window(run, g_async_queue_pop(load->done), error);
        load_free(load);
    }
    g_thread_pool_free(pool, true, true);
    g_queue_clear_full(&loads, load_free);
    return is_well;
}

static bool check_events(const Run *run, GError **error)
{
    EventSet missing = run->query->events & ~run->sampled_events;
    if (!missing || !run->sampled_events)
        return true;
    g_autofree char *asked = event_set_format(missing);
    g_autofree char *sampled = event_set_format(run->sampled_events);
    g_autofree char *range = time_range_format(run->range);
    return fail(error,
                "--event asks for %s, but %s the agent sampled only %s; "
                "give the agent --event too",
                asked, range, sampled);
}

/* Events that were sampled for equally long share a warning. */
static void warn_of_partial_events(const Run *run)
{
    EventSet named = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        int64_t sampled_ns = run->event_ns[event];
        if (sampled_ns == 0 || sampled_ns == run->read_ns || named & EVENT_BIT(event))
            continue;
        EventSet alike = 0;
        for (Event other = event; other < EVENT_COUNT; other++)
            alike |= run->event_ns[other] == sampled_ns ? EVENT_BIT(other) : 0;
        named |= alike;
        g_autofree char *events = event_set_format(alike);
        g_autofree char *part = time_length_format(sampled_ns);
        g_autofree char *whole = time_length_format(run->read_ns);
        g_ptr_array_add(run->warnings,
                        g_strdup_printf("only %s of the %s in these windows sampled %s; "
                                        "averages are counted over that part",
                                        part, whole, events));
    }
}

static bool add_range(Run *run, GError **error)
{
    TimeRange asked = run->query->range;
    g_autoptr(GArray) windows = coverage_choose(&run->coverage, asked);
    if (windows->len == 0)
        return coverage_refuse(&run->coverage, asked, error);
    run->range = time_range_intersect(asked, coverage_extent(windows));
    run->thinning = thinning_make(run->query->limit, coverage_length_ns(windows, run->range));
    if (!add_windows(run, windows, error))
        return false;
    warn_of_failures(run);
    if (!check_events(run, error))
        return false;
    if (g_hash_table_size(run->added) > 0)
        return true;
    if (run->damaged + run->deleted > 0)
        return fail(error, "no window of this range can be read");
    return coverage_refuse(&run->coverage, asked, error);
}

static void learn_later_names(Run *run)
{
    int64_t end = run->range.until_ns;
    g_autoptr(GArray) later =
        coverage_choose(&run->coverage, (TimeRange){end, end + NAME_DELAY_NS});
    for (guint i = 0; i < later->len && filter_lacks_names(&run->filter); i++) {
        const ListedWindow *listed = &g_array_index(later, ListedWindow, i);
        g_autoptr(Recording) window = store_reader_load(listed->store, &listed->name, NULL);
        for (size_t j = 0; window && j < window->profiles->len; j++)
            merge_find_container(run->merge, recording_profile(window, j), false);
    }
}

static void refuse_empty(const Run *run, GError **error)
{
    g_autofree char *range = time_range_format(run->range);
    g_autofree char *held = filter_describe(&run->filter);
    g_autofree char *events = event_set_format(run->query->events);
    if (held)
        fail(error, "no sample%s%s is selected %s; that time holds %s", *events ? " of " : "",
             events, range, held);
    else if (run->sampled_events != EVENT_BIT(EVENT_CPU))
        fail(error, "the agent ran %s, but took no sample", range);
    else
        fail(error, "the agent ran %s, but nothing that it samples used the CPU", range);
}

Recording *query_run(const Query *query, GPtrArray *warnings, GError **error)
{
    g_auto(Run) run = {query, warnings, .added = g_hash_table_new(NULL, NULL),
                       .merge = merge_new(query->events, MAX_CALL_NODES)};
    filter_init(&run.filter, query->targets, run.merge);
    if (!coverage_open(&run.coverage, query->stores, error) || !add_range(&run, error))
        return NULL;
    learn_later_names(&run);
    if (!filter_settle(&run.filter, warnings, error))
        return NULL;
    coverage_warn(&run.coverage, query->range, run.range, warnings);
    warn_of_partial_events(&run);
    thinning_finish(&run.thinning, merge_recording(run.merge), warnings);
    g_autoptr(Recording) recording = merge_finish(run.merge, warnings);
    if (recording_events(recording))
        return g_steal_pointer(&recording);
    refuse_empty(&run, error);
    return NULL;
}
