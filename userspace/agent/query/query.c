#include "agent/query/query.h"

#include "agent/query/coverage.h"
#include "agent/query/loader.h"
#include "agent/query/sum.h"
#include "base/clock.h"
#include "profile/model.h"

#include <math.h>

#define MAX_DAMAGES_NAMED 3

/* A container's name may be found some seconds after its first sample. */
#define NAME_DELAY_NS (10 * (int64_t)SECOND_NS)

typedef struct {
    const Query *query;
    GPtrArray *warnings;
    StoreReader *store;
    GArray *stored;  /* of StoredWindow */
    GArray *chosen;  /* those of them in the range */
    TimeRange range; /* the query's, without what is before or after all of its windows */
    Owners *owners;
    Sum *sum;
    GArray *sampled; /* of TimeRange */
    unsigned damaged, deleted;
} Run;

static void run_clear(Run *run)
{
    g_clear_pointer(&run->sum, sum_free);
    g_clear_pointer(&run->owners, owners_free);
    g_clear_pointer(&run->sampled, g_array_unref);
    g_clear_pointer(&run->chosen, g_array_unref);
    g_clear_pointer(&run->stored, g_array_unref);
    g_clear_pointer(&run->store, store_reader_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static int64_t length_of_windows(const GArray *windows, TimeRange range)
{
    double sum_ns = 0;
    for (guint i = 0; i < windows->len; i++)
        sum_ns += (double)time_range_length(time_range_intersect(
            coverage_of_window(&g_array_index(windows, StoredWindow, i)), range));
    return (int64_t)MIN(sum_ns, (double)time_range_length(range));
}

static bool begin(Run *run, GError **error)
{
    const Query *query = run->query;
    run->sampled = g_array_new(false, false, sizeof(TimeRange));
    if (!(run->store = store_reader_open(query->store, error)) ||
        !(run->stored = store_reader_list(run->store, error)))
        return false;
    run->chosen = coverage_choose(run->stored, query->range);
    if (run->chosen->len == 0)
        return coverage_refuse(run->stored, query->range, error);
    run->range = time_range_intersect(query->range, coverage_extent(run->chosen));
    run->owners = owners_new(query->targets);
    run->sum = sum_new(run->owners, run->range,
                       thinning_make(query->limit, length_of_windows(run->chosen, run->range)));
    return true;
}

/* The facts are more exact than the name, but must agree with it. */
static bool find_time(Recording *recording, const StoredWindow *window, TimeRange *time,
                      GError **error)
{
    const RecordingFacts *facts = recording_facts(recording);
    double named_start = (double)window->start_unix_ms / 1000;
    if (facts->frequency_hz == 0 || facts->start_unix_seconds >= MAX_UNIX_SECONDS ||
        facts->duration_seconds * 1000 > G_MAXUINT32 ||
        fabs((double)facts->start_unix_seconds - named_start) > 1 ||
        fabs(facts->duration_seconds - (double)window->duration_ms / 1000) > 1) {
        g_autofree char *name = stored_window_name(window);
        return fail(error, "%s: it is not the window that its name says", name);
    }
    time->since_ns = facts->start_unix_seconds * (int64_t)SECOND_NS + facts->start_nanoseconds;
    time->until_ns = time->since_ns + llround(facts->duration_seconds * SECOND_NS);
    return true;
}

static void note_failure(Run *run, const GError *cause)
{
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        run->deleted++;
    else if (run->damaged++ < MAX_DAMAGES_NAMED)
        g_ptr_array_add(run->warnings, g_strdup_printf("a window is left out: %s", cause->message));
}

static bool add_window(Run *run, Loader *loader, const StoredWindow *window, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Recording) recording = loader_next(loader, &cause);
    TimeRange own = {0};
    if (!recording || !find_time(recording, window, &own, &cause)) {
        note_failure(run, cause);
        return true;
    }
    TimeRange sampled = time_range_intersect(own, run->range);
    if (time_range_length(sampled) <= 0)
        return true;
    g_array_append_val(run->sampled, sampled);
    return sum_add(run->sum, recording, own, error);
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
    g_autoptr(Loader) loader = loader_new(run->store, run->chosen, error);
    if (!loader)
        return false;
    for (guint i = 0; i < run->chosen->len; i++) {
        if (!add_window(run, loader, &g_array_index(run->chosen, StoredWindow, i), error))
            return false;
    }
    warn_of_failures(run);
    if (run->sampled->len == 0 && run->damaged + run->deleted > 0)
        return fail(error, "no window of this range can be read");
    return run->sampled->len > 0 || coverage_refuse(run->stored, run->query->range, error);
}

static void learn_later_names(Run *run)
{
    int64_t end = run->range.until_ns;
    g_autoptr(GArray) later = coverage_choose(run->stored, (TimeRange){end, end + NAME_DELAY_NS});
    for (guint i = 0; i < later->len && owners_lack_names(run->owners); i++) {
        g_autoptr(Recording) window =
            store_reader_load(run->store, &g_array_index(later, StoredWindow, i), NULL);
        for (size_t j = 0; window && j < recording_profile_count(window); j++)
            owners_learn(run->owners, profile_identity(recording_profile(window, j)));
    }
}

static void refuse_empty(const Run *run, GError **error)
{
    g_autofree char *range = time_range_format(run->range);
    g_autofree char *held = owners_describe(run->owners);
    if (held)
        fail(error, "no sample is selected %s; that time holds %s", range, held);
    else
        fail(error, "the agent ran %s, but nothing that it samples used the CPU", range);
}

Recording *query_run(const Query *query, GPtrArray *warnings, GError **error)
{
    g_auto(Run) run = {.query = query, .warnings = warnings};
    if (!begin(&run, error) || !add_windows(&run, error))
        return NULL;
    learn_later_names(&run);
    if (!owners_settle(run.owners, warnings, error))
        return NULL;
    /* What the store does not reach is no gap: its last window is still open. */
    coverage_warn(run.sampled, time_range_intersect(query->range, coverage_extent(run.stored)),
                  warnings);
    g_autoptr(Recording) recording = sum_finish(run.sum, warnings);
    if (recording_sample_count(recording, EVENT_CPU) > 0)
        return g_steal_pointer(&recording);
    refuse_empty(&run, error);
    return NULL;
}
