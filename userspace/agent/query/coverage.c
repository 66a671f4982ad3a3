#include "agent/query/coverage.h"

#include "base/clock.h"
#include "base/messages.h"
#include "profile/ids.h"

/* While the clock is being slewed, neighbouring windows miss each other by less than this. */
#define LEAST_MENTIONED_NS (500 * (int64_t)MILLISECOND_NS)

typedef struct {
    unsigned count;
    int64_t total_ns;
    TimeRange longest;
} Stretches;

static int64_t bounded_ns(uint64_t ms)
{
    return (int64_t)(MIN(ms, (uint64_t)MAX_UNIX_SECONDS * 1000) * MILLISECOND_NS);
}

/* The time that a window's name gives, made a little wider since both its numbers are rounded. */
static TimeRange range_at(const GArray *windows, guint index)
{
    const StoredWindow *window = &g_array_index(windows, ListedWindow, index).name;
    uint64_t start_ms = MAX(window->start_unix_ms, 0);
    uint64_t end_ms = start_ms + MIN(window->duration_ms, G_MAXUINT32) + 2;
    return (TimeRange){bounded_ns(start_ms), bounded_ns(end_ms)};
}

static Agent *find_agent(Coverage *coverage, const StoreReader *store)
{
    g_autofree char *folder = realpath(store->path, NULL);
    uint64_t id =
        id_combine_text(0, g_str_equal(store->id, NIL_UUID) ? folder ?: store->path : store->id);
    for (guint i = 0; i < coverage->agents->len; i++) {
        if (((Agent *)coverage->agents->pdata[i])->id == id)
            return coverage->agents->pdata[i];
    }
    Agent *agent = g_new(Agent, 1);
    *agent = (Agent){id, store->path, {INT64_MAX, 0}, g_array_new(false, false, sizeof(TimeRange))};
    g_ptr_array_add(coverage->agents, agent);
    return agent;
}

static bool add_store(Coverage *coverage, const char *path, GError **error)
{
    StoreReader *store = store_reader_open(path, error);
    if (!store)
        return false;
    g_ptr_array_add(coverage->stores, store);
    g_autoptr(GArray) names = store_reader_list(store, error);
    if (!names)
        return false;
    print_verbose("%s: a store of %u windows, with the id %s", path, names->len, store->id);
    Agent *agent = find_agent(coverage, store);
    GArray *windows = coverage->windows;
    for (guint i = 0; i < names->len; i++) {
        ListedWindow window = {g_array_index(names, StoredWindow, i), store, agent};
        g_array_append_val(windows, window);
        agent->extent = time_range_join(agent->extent, range_at(windows, windows->len - 1));
    }
    return true;
}

static void agent_free(void *agent)
{
    g_array_unref(((Agent *)agent)->sampled);
    g_free(agent);
}

bool coverage_open(Coverage *coverage, const char *const *paths, GError **error)
{
    coverage->stores = g_ptr_array_new_with_free_func((GDestroyNotify)store_reader_free);
    coverage->agents = g_ptr_array_new_with_free_func(agent_free);
    coverage->windows = g_array_new(false, false, sizeof(ListedWindow));
    while (*paths && add_store(coverage, *paths, error))
        paths++;
    return !*paths;
}

void coverage_clear(Coverage *coverage)
{
    g_array_unref(coverage->windows);
    g_ptr_array_unref(coverage->agents);
    g_ptr_array_unref(coverage->stores);
}

static int compare_windows(gconstpointer left, gconstpointer right)
{
    int64_t a = ((const ListedWindow *)left)->name.start_unix_ms;
    int64_t b = ((const ListedWindow *)right)->name.start_unix_ms;
    return (a > b) - (a < b);
}

GArray *coverage_choose(const Coverage *coverage, TimeRange range)
{
    const GArray *windows = coverage->windows;
    GArray *chosen = g_array_new(false, false, sizeof(ListedWindow));
    for (guint i = 0; i < windows->len; i++) {
        if (time_range_length(time_range_intersect(range_at(windows, i), range)) > 0)
            g_array_append_val(chosen, g_array_index(windows, ListedWindow, i));
    }
    g_array_sort(chosen, compare_windows);
    return chosen;
}

TimeRange coverage_extent(const GArray *windows)
{
    TimeRange extent = range_at(windows, 0);
    for (guint i = 1; i < windows->len; i++)
        extent = time_range_join(extent, range_at(windows, i));
    return extent;
}

int64_t coverage_length_ns(const GArray *windows, TimeRange range)
{
    double sum_ns = 0;
    for (guint i = 0; i < windows->len; i++)
        sum_ns += (double)time_range_length(time_range_intersect(range_at(windows, i), range));
    return (int64_t)MIN(sum_ns, (double)time_range_length(range));
}

/* `range` lies between windows. */
static TimeRange gap_around(const GArray *windows, TimeRange range)
{
    TimeRange gap = coverage_extent(windows);
    for (guint i = 0; i < windows->len; i++) {
        TimeRange window = range_at(windows, i);
        if (window.since_ns < range.since_ns)
            gap.since_ns = MAX(gap.since_ns, window.until_ns);
        else
            gap.until_ns = MIN(gap.until_ns, window.since_ns);
    }
    return gap;
}

bool coverage_refuse(const Coverage *coverage, TimeRange range, GError **error)
{
    const GArray *windows = coverage->windows;
    if (windows->len == 0)
        return fail(error, "the store holds no window yet; the agent writes each one at its end");
    TimeRange extent = coverage_extent(windows);
    g_autofree char *asked = time_range_format(range);
    g_autofree char *covered = time_range_format(extent);
    if (range.since_ns <= extent.since_ns || range.until_ns >= extent.until_ns)
        return fail(error, "the store holds nothing %s; it covers the time %s", asked, covered);
    g_autofree char *gap = time_range_format(gap_around(windows, range));
    return fail(error, "the store holds nothing %s; it covers the time %s, with a gap %s", asked,
                covered, gap);
}

static int compare_starts(gconstpointer left, gconstpointer right)
{
    const TimeRange *a = left;
    const TimeRange *b = right;
    return (a->since_ns > b->since_ns) - (a->since_ns < b->since_ns);
}

static void note_stretch(Stretches *stretches, TimeRange range)
{
    if (time_range_length(range) < LEAST_MENTIONED_NS)
        return;
    stretches->count++;
    stretches->total_ns += time_range_length(range);
    if (time_range_length(range) > time_range_length(stretches->longest))
        stretches->longest = range;
}

/* It sorts `sampled`. */
static void warn_of_gaps(GArray *sampled, TimeRange whole, const char *prefix, GPtrArray *warnings)
{
    g_array_sort(sampled, compare_starts);
    Stretches gaps = {0};
    int64_t end = whole.since_ns;
    for (guint i = 0; i < sampled->len; i++) {
        TimeRange next = g_array_index(sampled, TimeRange, i);
        note_stretch(&gaps, (TimeRange){end, next.since_ns});
        end = MAX(end, next.until_ns);
    }
    note_stretch(&gaps, (TimeRange){end, whole.until_ns});
    if (gaps.count == 0)
        return;
    g_autofree char *total = time_length_format(gaps.total_ns);
    g_autofree char *longest = time_range_format(gaps.longest);
    g_autofree char *where =
        gaps.count == 1 ? g_strdup(longest)
                        : g_strdup_printf("in %u gaps, the longest %s", gaps.count, longest);
    g_ptr_array_add(warnings, g_strdup_printf("%sthere are no samples for %s, %s; cores used are "
                                              "counted over the rest",
                                              prefix, total, where));
}

static void warn_of_overlaps(const GArray *sampled, const char *prefix, GPtrArray *warnings)
{
    Stretches overlaps = {0};
    TimeRange overlap = {0}; /* which may go on through many short windows */
    int64_t end = 0;
    for (guint i = 0; i < sampled->len; i++) {
        TimeRange next = g_array_index(sampled, TimeRange, i);
        if (next.since_ns > overlap.until_ns + (int64_t)MILLISECOND_NS) {
            note_stretch(&overlaps, overlap);
            overlap.since_ns = next.since_ns;
        }
        overlap.until_ns = MAX(overlap.until_ns, MIN(end, next.until_ns));
        end = MAX(end, next.until_ns);
    }
    note_stretch(&overlaps, overlap);
    if (overlaps.count == 0)
        return;
    g_autofree char *total = time_length_format(overlaps.total_ns);
    g_autofree char *longest = time_range_format(overlaps.longest);
    g_ptr_array_add(
        warnings,
        g_strdup_printf("%sthe clock was set back, so %s came twice, such as the time %s; "
                        "the timeline adds both up, but cores used are right",
                        prefix, total, longest));
}

/* What a store does not reach is no gap of its agent, whose last window is still open. */
void coverage_warn(const Coverage *coverage, TimeRange asked, TimeRange found, GPtrArray *warnings)
{
    g_autoptr(GArray) reached = g_array_new(false, false, sizeof(TimeRange));
    for (guint i = 0; i < coverage->agents->len; i++) {
        const Agent *agent = coverage->agents->pdata[i];
        g_autofree char *prefix =
            coverage->stores->len > 1 ? g_strconcat(agent->path, ": ", NULL) : g_strdup("");
        if (agent->sampled->len == 0) {
            g_ptr_array_add(warnings,
                            g_strconcat(prefix, "the store adds no window to this range", NULL));
            continue;
        }
        TimeRange whole = time_range_intersect(asked, agent->extent);
        g_array_append_val(reached, whole);
        warn_of_gaps(agent->sampled, whole, prefix, warnings);
        warn_of_overlaps(agent->sampled, prefix, warnings);
    }
    warn_of_gaps(reached, found, "", warnings);
}
