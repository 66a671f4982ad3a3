/* Which events of a chunk are samples, and what each weighs. */
#include "base/clock.h"
#include "base/hash.h"
#include "format/jfr/series.h"
#include "profile/editing.h"

/* After so many samples of an event, equal ones that follow each other are added up... */
#define EXACT_SAMPLES 50000
/* ...until the sum has this part of the weight so far, too little to show in a timeline. */
#define SUMS_IN_ALL 5000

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
    const uint64_t *counts = chunk->event_counts;
    if (name == TYPE_OUTSIDE_TLAB)
        return counts[TYPE_IN_NEW_TLAB] == 0 && counts[TYPE_ALLOCATION_SAMPLE] > 0;
    return (name == TYPE_EXECUTION_SAMPLE && counts[TYPE_CPU_TIME_SAMPLE] > 0) ||
           (name == TYPE_ALLOCATION_SAMPLE && counts[TYPE_IN_NEW_TLAB] > 0);
}

static bool is_needed(const Reading *reading, Event event)
{
    return (reading->wanted & EVENT_BIT(event)) || reading->totals[event].weight == 0;
}

static bool store_sum(Reading *reading, Series *series, GError **error)
{
    if (series->lacks_times)
        series->sum.time_ns = NO_TIME;
    profile_store_sample(series->profile, &series->sum);
    series->sum.count = series->sum.weight = 0;
    reading->stored_count++;
    return reading_check_limits(reading, error);
}

static inline bool add_sample(Reading *reading, Series *series, uint64_t time_ns,
                              SampleTotals amount, GError **error)
{
    if (!reading_count(reading, series->event, amount, error))
        return false;
    const SampleTotals *totals = &reading->totals[series->event];

    /* A sum takes the time of one of its samples, drawn by weight, so the timeline has no bias. */
    StoredSample *sum = &series->sum;
    sum->count += amount.count;
    sum->weight += amount.weight;
    uint64_t lot = key_map_mix(totals->count * GOLDEN_RATIO_64, GOLDEN_RATIO_64);
    if (sum->weight == amount.weight ||
        (uint64_t)((__uint128_t)lot * sum->weight >> 64) < amount.weight)
        sum->time_ns = time_ns;
    return (totals->count > EXACT_SAMPLES && sum->weight < totals->weight / SUMS_IN_ALL) ||
           store_sum(reading, series, error);
}

static bool store_remaining_sums(SeriesTable *table, GError **error)
{
    for (JfrTypeName name = 0; name < TYPE_COUNT; name++) {
        GArray *all = table->series[name].items;
        for (guint i = 0; all && i < all->len; i++) {
            Series *series = &g_array_index(all, Series, i);
            if (series->sum.count > 0 && !store_sum(table->reading, series, error))
                return false;
        }
    }
    return true;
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
    Event measured = series->event;
    if (measured == EVENT_WALL)
        return add_wall(reading, table->chunk, series, event, error);
    return add_sample(reading, series, chunk_unix_ns(table->chunk, event->values[FIELD_START_TIME]),
                      (SampleTotals){1, weigh(reading, table->chunk, measured, event)}, error);
}

static void add_losses(Reading *reading, Chunk *chunk, const Record *event)
{
    g_autofree char *name = chunk_text(chunk, event, FIELD_NAME);
    Event lost = event->type->name == TYPE_CPU_TIME_LOST ? EVENT_CPU : event_named(name);
    if (lost != EVENT_COUNT)
        reading_count_losses(reading, lost, event->values[FIELD_LOST_SAMPLES]);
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
    return store_remaining_sums(&table, error);
}
