/* Which events of a chunk are samples, and what each weighs. */
#include "base/clock.h"
#include "base/hash.h"
#include "format/bounds.h"
#include "format/jfr/series.h"
#include "profile/editing.h"

#include <inttypes.h>

/* With each so many samples of an event, equal ones are added up over a step twice as long. */
#define SAMPLES_PER_STEP 250000
#define FIRST_STEP_BITS 30 /* about a second, in nanoseconds */
#define LAST_STEP_BITS 50

#define MAX_PIECES 64 /* of a batch of wall samples, which gets one for each second */

/* jdk.NativeMethodSample is not here: its threads mostly wait, in a socket's read or in epoll. */
static const SampleType SAMPLE_TYPES[TYPE_COUNT] = {
    [TYPE_EXECUTION_SAMPLE] = {EVENT_CPU, FIELD_SAMPLED_THREAD, FIELD_STATE},
    [TYPE_CPU_TIME_SAMPLE] = {EVENT_CPU, FIELD_EVENT_THREAD, FIELD_OTHER},
    [TYPE_WALL_SAMPLE] = {EVENT_WALL, FIELD_SAMPLED_THREAD, FIELD_STATE},
    [TYPE_MONITOR_ENTER] = {EVENT_LOCK, FIELD_EVENT_THREAD, FIELD_MONITOR_CLASS},
    [TYPE_THREAD_PARK] = {EVENT_LOCK, FIELD_EVENT_THREAD, FIELD_PARKED_CLASS},
    [TYPE_LOCK_HOLDER] = {EVENT_HOLDER, FIELD_EVENT_THREAD, FIELD_MONITOR_CLASS},
    [TYPE_IN_NEW_TLAB] = {EVENT_ALLOC, FIELD_EVENT_THREAD, FIELD_OBJECT_CLASS},
    [TYPE_OUTSIDE_TLAB] = {EVENT_ALLOC, FIELD_EVENT_THREAD, FIELD_OBJECT_CLASS},
    [TYPE_ALLOCATION_SAMPLE] = {EVENT_ALLOC, FIELD_EVENT_THREAD, FIELD_OBJECT_CLASS},
    [TYPE_RESIDENT_MEMORY] = {EVENT_RSS, FIELD_EVENT_THREAD, FIELD_OTHER},
};

/* Where two types measure the same, the better one counts. */
static bool is_outranked(const Chunk *chunk, JfrTypeName name)
{
    return (name == TYPE_EXECUTION_SAMPLE && chunk->event_counts[TYPE_CPU_TIME_SAMPLE] > 0) ||
           (name == TYPE_ALLOCATION_SAMPLE && chunk->event_counts[TYPE_IN_NEW_TLAB] > 0);
}

static bool is_needed(const Reading *reading, Event event)
{
    return (reading->wanted & EVENT_BIT(event)) || reading->totals[event].weight == 0;
}

/* The sum takes the time of one of its samples, by weight, so that a timeline shows no steps. */
static void add_to_last(const Reading *reading, const Series *series, const StoredSample *sample)
{
    StoredSample *sum = profile_edit_samples(series->profile) + series->last_sample;
    sum->count += sample->count;
    sum->weight += sample->weight;
    uint64_t lot = key_map_mix(
        reading->totals[series->profile->measure.event].count * GOLDEN_RATIO_64, GOLDEN_RATIO_64);
    if ((uint64_t)((__uint128_t)lot * sum->weight >> 64) < sample->weight)
        sum->time_ns = sample->time_ns;
}

static bool add_sample(Reading *reading, Series *series, uint64_t time_ns, SampleTotals amount,
                       GError **error)
{
    Event event = series->profile->measure.event;
    SampleTotals *totals = &reading->totals[event];
    if (amount.count > MAX_SAMPLE_COUNT - totals->count ||
        amount.weight > MAX_SAMPLE_COUNT - totals->weight)
        return fail(error, "the samples add up to more than %" PRIu64, MAX_SAMPLE_COUNT);
    totals->count += amount.count;
    totals->weight += amount.weight;

    StoredSample sample = {series->lacks_times ? NO_TIME : time_ns, amount.count, amount.weight,
                           series->stack, series->labels};
    uint64_t doublings = reading->stored_counts[event] / SAMPLES_PER_STEP;
    unsigned step_bits = MIN(FIRST_STEP_BITS + doublings - 1, LAST_STEP_BITS);
    if (doublings > 0 && (time_ns ^ series->last_time_ns) >> step_bits == 0) {
        add_to_last(reading, series, &sample);
        return true;
    }
    series->last_sample = series->profile->samples->len;
    series->last_time_ns = time_ns;
    profile_store_sample(series->profile, &sample);
    return ++reading->stored_counts[event] <= MAX_STORED_SAMPLES ||
           fail(error, "the file has more than %d different samples", MAX_STORED_SAMPLES);
}

/* While a thread sleeps on, async-profiler only counts, and then writes one event for all. */
static bool add_wall(Reading *reading, const Chunk *chunk, Series *series, const Record *event,
                     GError **error)
{
    const uint64_t *values = event->values;
    uint64_t samples = event->type->named[FIELD_SAMPLES] ? (uint32_t)values[FIELD_SAMPLES] : 1;
    uint64_t start = values[FIELD_START_TIME];
    if (reading->settings.writer == WRITER_OURS)
        return add_sample(reading, series, chunk_unix_ns(chunk, start), (SampleTotals){1, samples},
                          error);

    uint64_t period_ns = reading->settings.wall_period_ns;
    if (samples > INT64_MAX / period_ns)
        return fail(error, "the samples add up to more than %" PRIu64, MAX_SAMPLE_COUNT);
    uint64_t pieces = MIN(samples, CLAMP(samples * period_ns / SECOND_NS, 1, MAX_PIECES));
    uint64_t span = values[FIELD_TIME_SPAN];
    for (uint64_t i = 0; i < pieces; i++) {
        uint64_t count = samples / pieces + (i < samples % pieces);
        uint64_t weight = rounding_divide(&reading->roundings[EVENT_WALL], count * period_ns);
        uint64_t time_ns = chunk_unix_ns(chunk, start + span / (2 * pieces) * (2 * i + 1));
        if (!add_sample(reading, series, time_ns, (SampleTotals){count, weight}, error))
            return false;
    }
    return true;
}

static uint64_t weigh_cpu(Reading *reading, const Chunk *chunk, const Record *event)
{
    double period_ns = event->type->name == TYPE_CPU_TIME_SAMPLE
                           ? (double)chunk_span_ns(chunk, event->values[FIELD_SAMPLING_PERIOD])
                           : reading->settings.cpu_period_ns;
    reading->cpu_ns += period_ns;
    reading->lacks_cpu_rate |= period_ns == 0;
    return 1;
}

static uint64_t weigh(Reading *reading, const Chunk *chunk, Event measured, const Record *event)
{
    const uint64_t *values = event->values;
    if (measured == EVENT_CPU)
        return weigh_cpu(reading, chunk, event);
    if (measured == EVENT_LOCK || measured == EVENT_HOLDER)
        return rounding_divide(&reading->roundings[measured],
                               chunk_span_ns(chunk, values[FIELD_DURATION]));
    /* The object that needed a new TLAB stands for all that will fill it. */
    int64_t bytes = values[FIELD_WEIGHT] ?: values[FIELD_TLAB_SIZE] ?: values[FIELD_ALLOCATION_SIZE];
    return MAX(bytes, 0);
}

static bool add_event(SeriesTable *table, const Record *event, GError **error)
{
    Reading *reading = table->reading;
    Series *series = series_of(table, &SAMPLE_TYPES[event->type->name], event, error);
    if (!series || !series->profile)
        return series;
    Event measured = series->profile->measure.event;
    if (measured == EVENT_WALL)
        return add_wall(reading, table->chunk, series, event, error);
    return add_sample(reading, series, chunk_unix_ns(table->chunk, event->values[FIELD_START_TIME]),
                      (SampleTotals){1, weigh(reading, table->chunk, measured, event)}, error);
}

static void add_losses(Reading *reading, Chunk *chunk, const Record *event)
{
    g_autofree char *name = chunk_text(chunk, event, FIELD_NAME);
    Event lost = event->type->name == TYPE_CPU_TIME_LOST ? EVENT_CPU : event_named(name);
    if (lost == EVENT_COUNT)
        return;
    uint64_t *count = &reading->recording->facts.losses[lost].unexplained;
    *count += MIN(event->values[FIELD_LOST_SAMPLES], MAX_SAMPLE_COUNT - *count);
}

static bool is_loss(JfrTypeName name)
{
    return name == TYPE_CPU_TIME_LOST || name == TYPE_LOST_SAMPLES;
}

static bool is_read(const Reading *reading, const Chunk *chunk, JfrTypeName name)
{
    const SampleType *type = &SAMPLE_TYPES[name];
    if (!type->thread)
        return is_loss(name);
    bool may_be_wall = name == TYPE_EXECUTION_SAMPLE && reading->settings.has_wall;
    return !is_outranked(chunk, name) &&
           (is_needed(reading, type->event) || (may_be_wall && is_needed(reading, EVENT_WALL)));
}

bool events_read(Reading *reading, Chunk *chunk, GError **error)
{
    g_auto(SeriesTable) table;
    series_table_init(&table, reading, chunk);
    Record record = {0};
    Cursor cursor = chunk_cursor(chunk, sizeof(JfrHeader));
    while (cursor_left(&cursor) > 0) {
        uint64_t id;
        Cursor event = cursor_event(&cursor, &id);
        const JfrType *type = metadata_event_type(&chunk->metadata, id);
        if (!type || !is_read(reading, chunk, type->name))
            continue;
        if (record.type != type)
            record = (Record){.type = type};
        chunk_read_fields(chunk, &record, &event);
        if (event.is_damaged)
            return fail(error, "an event of type %s is damaged", JFR_TYPE_NAMES[type->name]);
        if (is_loss(type->name))
            add_losses(reading, chunk, &record);
        else if (!add_event(&table, &record, error))
            return false;
    }
    return true;
}
