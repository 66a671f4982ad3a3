#include "profile/timeline.h"

#include "base/clock.h"

#include <math.h>

/* In the year 2191. With any time that a file may hold added to it, it still fits. */
#define LATEST_START_SECONDS INT64_C(7000000000)
/* Inputs without a start come after all others. */
#define NO_START_NS ((LATEST_START_SECONDS + 1) * SECOND_NS)
/* Windows that follow each other this closely are one span, so that there are few. */
#define SEAM_NS (10 * MILLISECOND_NS)

/* A stretch of time that one source sampled. */
typedef struct {
    uint64_t start_ns; /* by the clock */
    uint64_t length_ns;
    uint64_t offset_ns; /* on the timeline */
    bool is_of_agent;
} Span;

struct Source {
    GPtrArray *spans;
    uint64_t windows_ns; /* the sum of their durations; 0 for a recording */
};

struct Timeline {
    GPtrArray *spans;
    GHashTable *sources; /* by the id of the agent or the recording */
};

static void source_free(gpointer source)
{
    g_ptr_array_unref(((Source *)source)->spans);
    g_free(source);
}

Timeline *timeline_new(void)
{
    Timeline *timeline = g_new(Timeline, 1);
    timeline->spans = g_ptr_array_new_with_free_func(g_free);
    timeline->sources = g_hash_table_new_full(NULL, NULL, NULL, source_free);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    g_ptr_array_unref(timeline->spans);
    g_hash_table_unref(timeline->sources);
    g_free(timeline);
}

uint64_t timeline_clock_ns(const RecordingFacts *facts)
{
    if (facts->start_unix_seconds == 0)
        return NO_START_NS;
    return MIN(facts->start_unix_seconds, LATEST_START_SECONDS) * SECOND_NS +
           facts->start_nanoseconds;
}

uint64_t timeline_length_ns(double seconds)
{
    return llround(MIN(seconds, (double)LATEST_START_SECONDS) * SECOND_NS);
}

Source *timeline_add(Timeline *timeline, const RecordingFacts *facts, uint64_t agent)
{
    gpointer key = GSIZE_TO_POINTER(agent ?: facts->id);
    Source *source = g_hash_table_lookup(timeline->sources, key);
    Span *last = source ? source->spans->pdata[source->spans->len - 1] : NULL;
    if (!source) {
        source = g_memdup2(&(Source){.spans = g_ptr_array_new()}, sizeof *source);
        g_hash_table_insert(timeline->sources, key, source);
    }
    Span span = {timeline_clock_ns(facts), timeline_length_ns(facts->duration_seconds),
                 .is_of_agent = agent != 0};
    source->windows_ns += agent ? span.length_ns : 0;
    if (last && span.start_ns > last->start_ns &&
        fabs((double)(span.start_ns - last->start_ns) - (double)last->length_ns) < SEAM_NS) {
        last->length_ns = span.start_ns - last->start_ns + span.length_ns;
    } else {
        last = g_memdup2(&span, sizeof span);
        g_ptr_array_add(source->spans, last);
        g_ptr_array_add(timeline->spans, last);
    }
    return source;
}

static int compare_starts(gconstpointer left, gconstpointer right)
{
    const Span *a = *(const Span *const *)left;
    const Span *b = *(const Span *const *)right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static uint64_t choose_offset(const Span *span, const Span *previous, uint64_t end_ns)
{
    if (!previous || span->start_ns == NO_START_NS)
        return end_ns;
    uint64_t by_clock = previous->offset_ns + (span->start_ns - previous->start_ns);
    /* A start may be known only to the second, so successive recordings may seem to overlap. */
    bool is_rough = span->start_ns % SECOND_NS == 0 && span->start_ns != previous->start_ns;
    bool overlaps = by_clock + (is_rough ? SECOND_NS : 0) <= end_ns;
    return overlaps || (span->is_of_agent && previous->is_of_agent) ? by_clock : end_ns;
}

void timeline_settle(Timeline *timeline, RecordingFacts *facts)
{
    g_ptr_array_sort(timeline->spans, compare_starts);
    uint64_t end_ns = 0;
    bool has_duration = true;
    for (guint i = 0; i < timeline->spans->len; i++) {
        Span *span = timeline->spans->pdata[i];
        span->offset_ns = choose_offset(span, i > 0 ? timeline->spans->pdata[i - 1] : NULL, end_ns);
        end_ns = MAX(end_ns, span->offset_ns + span->length_ns);
        const Span *first = timeline->spans->pdata[0];
        facts->has_closed_gaps |= span->start_ns - first->start_ns > span->offset_ns + SECOND_NS;
        has_duration &= span->length_ns > 0 || span->is_of_agent;
        if (i == 0 && span->start_ns != NO_START_NS) {
            facts->start_unix_seconds = (int64_t)(span->start_ns / SECOND_NS);
            facts->start_nanoseconds = span->start_ns % SECOND_NS;
        }
    }
    facts->duration_seconds = has_duration ? (double)end_ns / SECOND_NS : 0;
}

uint64_t timeline_place(const Timeline *timeline, uint64_t clock_ns)
{
    const Span **spans = (const Span **)timeline->spans->pdata;
    guint first = 0; /* in the end, the last span that starts by then */
    for (guint end = timeline->spans->len; end - first > 1;) {
        guint middle = (first + end) / 2;
        *(spans[middle]->start_ns <= clock_ns ? &first : &end) = middle;
    }
    uint64_t since_ns = clock_ns - MIN(clock_ns, spans[first]->start_ns);
    return MIN(spans[first]->offset_ns + since_ns, INT64_MAX);
}

/* The part of the spans' summed lengths that is left if overlaps count once. */
static double part_without_overlaps(GPtrArray *spans)
{
    g_ptr_array_sort(spans, compare_starts);
    uint64_t sum_ns = 0, covered_ns = 0, end_ns = 0;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        uint64_t new_end_ns = MAX(end_ns, span->offset_ns + span->length_ns);
        covered_ns += new_end_ns - MAX(end_ns, span->offset_ns);
        sum_ns += span->length_ns;
        end_ns = new_end_ns;
    }
    return sum_ns > 0 ? (double)covered_ns / (double)sum_ns : 1;
}

double timeline_sampled_seconds(GHashTable *sources, bool is_on_one_node)
{
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    uint64_t sum_ns = 0, longest_ns = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sources);
    for (gpointer key, value; g_hash_table_iter_next(&each, &key, &value);) {
        const Source *source = key;
        uint64_t length_ns = source->windows_ns ?: GPOINTER_TO_SIZE(value);
        if (length_ns == 0)
            return 0;
        sum_ns += length_ns;
        longest_ns = MAX(longest_ns, length_ns);
        if (!is_on_one_node && g_hash_table_size(sources) > 1)
            g_ptr_array_extend(spans, source->spans, NULL, NULL);
    }
    /* A source's own time counts in full, also if its clock was set back. */
    return MAX((double)longest_ns, (double)sum_ns * part_without_overlaps(spans)) / SECOND_NS;
}
