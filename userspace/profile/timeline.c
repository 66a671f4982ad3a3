#include "profile/timeline.h"

#include "base/clock.h"

#include <math.h>

/* A start may be known only to the second, so successive recordings may seem to overlap. */
#define START_PRECISION_SECONDS 1.0

/* Those without a start come last. */
static int compare_starts(gconstpointer left, gconstpointer right)
{
    uint64_t a = (uint64_t)(*(Span *const *)left)->facts.start_unix_seconds - 1;
    uint64_t b = (uint64_t)(*(Span *const *)right)->facts.start_unix_seconds - 1;
    if (a == b) {
        a = (*(Span *const *)left)->facts.start_nanoseconds;
        b = (*(Span *const *)right)->facts.start_nanoseconds;
    }
    return (a > b) - (a < b);
}

static double seconds_between(const RecordingFacts *earlier, const RecordingFacts *later)
{
    return (double)(later->start_unix_seconds - earlier->start_unix_seconds) +
           ((double)later->start_nanoseconds - earlier->start_nanoseconds) / SECOND_NS;
}

/* Returns the length of the timeline. */
static double place(GPtrArray *spans)
{
    double end = 0;
    const Span *previous = NULL;
    for (guint i = 0; i < spans->len; i++) {
        Span *span = g_ptr_array_index(spans, i);
        span->offset_seconds = end;
        if (previous && span->facts.start_unix_seconds) {
            double by_clock =
                previous->offset_seconds + seconds_between(&previous->facts, &span->facts);
            if (by_clock + START_PRECISION_SECONDS <= end)
                span->offset_seconds = by_clock;
        }
        end = MAX(end, span->offset_seconds + span->facts.duration_seconds);
        previous = span;
    }
    return end;
}

double span_weight(const Span *span, unsigned frequency_hz)
{
    unsigned own = span->facts.frequency_hz;
    return own && frequency_hz ? (double)frequency_hz / own : 1;
}

unsigned spans_highest_rate(const GPtrArray *spans)
{
    unsigned highest = 0;
    for (guint i = 0; i < spans->len; i++)
        highest = MAX(highest, ((const Span *)spans->pdata[i])->facts.frequency_hz);
    return highest;
}

static void add_weighted(uint64_t *sum, uint64_t count, double weight)
{
    *sum = (uint64_t)MIN((double)*sum + round((double)count * weight), MAX_SAMPLE_COUNT);
}

void span_facts_add_losses(RecordingFacts *sum, const RecordingFacts *more, double weight)
{
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        add_weighted(&sum->losses[EVENT_CPU].by_cause[cause],
                     more->losses[EVENT_CPU].by_cause[cause], weight);
    add_weighted(&sum->losses[EVENT_CPU].unexplained, more->losses[EVENT_CPU].unexplained, weight);
}

RecordingFacts spans_join(GPtrArray *spans)
{
    g_ptr_array_sort(spans, compare_starts);
    unsigned highest_rate = spans_highest_rate(spans);
    RecordingFacts all = {
        .frequency_hz = highest_rate,
        .start_unix_seconds = ((const Span *)spans->pdata[0])->facts.start_unix_seconds,
        .start_nanoseconds = ((const Span *)spans->pdata[0])->facts.start_nanoseconds,
        .duration_seconds = place(spans),
    };
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = g_ptr_array_index(spans, i);
        const RecordingFacts *facts = &span->facts;
        if (!facts->frequency_hz)
            all.frequency_hz = 0;
        if (facts->duration_seconds <= 0)
            all.duration_seconds = 0;
        span_facts_add_losses(&all, facts, span_weight(span, highest_rate));
        all.truncation_is_unknown |= facts->truncation_is_unknown;
        all.collector_cpu_seconds += facts->collector_cpu_seconds;
        all.peak_memory_bytes = MAX(all.peak_memory_bytes, facts->peak_memory_bytes);
    }
    return all;
}
