#include "format/jfr/writer.h"

#include "base/clock.h"
#include "format/bounds.h"
#include "format/jfr/constants.h"

#include <inttypes.h>

#define BUFFER_BYTES (1 << 20)
#define USE_PPROF "use --format pprof"

typedef struct {
    FILE *out; /* NULL while the file is only measured */
    GString *buffer;
    uint64_t flushed_bytes;
    uint64_t last_checkpoint; /* its offset, or 0 */
    Constants *constants;
} Writer;

static uint64_t position(const Writer *writer)
{
    return writer->flushed_bytes + writer->buffer->len;
}

static void flush(Writer *writer)
{
    if (writer->out)
        fwrite(writer->buffer->str, 1, writer->buffer->len, writer->out);
    writer->flushed_bytes += writer->buffer->len;
    g_string_truncate(writer->buffer, 0);
}

static void put_checkpoint(Writer *writer)
{
    uint64_t offset = position(writer);
    constants_put_checkpoint(writer->constants, writer->buffer,
                             writer->last_checkpoint ? offset - writer->last_checkpoint : 0);
    writer->last_checkpoint = offset;
}

static void put_facts(GString *out, const Recording *recording)
{
    const RecordingFacts *facts = &recording->facts;
    size_t start = out->len;
    put_numbers(out, own_type_id(TYPE_RECORDING), /* time */ 0, facts->id, facts->frequency_hz,
                facts->truncation_is_unknown, facts->whole_runs, facts->has_closed_gaps);
    end_event(out, start);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (recording_lost_count(recording, event) == 0)
            continue;
        start = out->len;
        put_numbers(out, own_type_id(TYPE_LOST_SAMPLES), /* time */ 0);
        put_text(out, EVENTS[event].name);
        put_number(out, recording_lost_count(recording, event));
        end_event(out, start);
    }
}

/* The fields are those of schema.c. */
static void put_event(GString *out, Event event, uint64_t time, SampleKeys keys, uint64_t weight)
{
    size_t start = out->len;
    uint64_t ticks = weight * MICROSECOND_NS;
    switch (event) {
    case EVENT_CPU:
        put_numbers(out, own_type_id(TYPE_EXECUTION_SAMPLE), time, keys.thread, keys.stack,
                    keys.ending);
        break;
    case EVENT_WALL: /* as a batch of samples, each of a microsecond */
        put_numbers(out, own_type_id(TYPE_WALL_SAMPLE), time, keys.thread, keys.stack, keys.ending,
                    weight);
        break;
    case EVENT_LOCK:
        put_numbers(out, own_type_id(TYPE_MONITOR_ENTER), time, ticks, keys.thread, keys.stack,
                    keys.ending,
                    /* owner */ 0, /* address */ 0);
        break;
    case EVENT_HOLDER:
        put_numbers(out, own_type_id(TYPE_LOCK_HOLDER), time, ticks, keys.thread, keys.stack,
                    keys.ending);
        break;
    case EVENT_ALLOC:
        put_numbers(out, own_type_id(TYPE_ALLOCATION_SAMPLE), time, keys.thread, keys.stack,
                    keys.ending, weight);
        break;
    default:
        put_numbers(out, own_type_id(TYPE_RESIDENT_MEMORY), time, keys.thread, keys.stack, weight);
    }
    end_event(out, start);
}

/* JFR has no counts, so a sample is written as often as it was taken. A batch's size is an int. */
static uint64_t count_events(const Profile *profile, const StoredSample *sample)
{
    bool is_wall = profile->measure.event == EVENT_WALL;
    return MAX(sample->count, is_wall ? sample->weight / INT32_MAX + 1 : 1);
}

static void put_sample(Writer *writer, const Profile *profile, const StoredSample *sample)
{
    SampleKeys keys = constants_of_sample(writer->constants, sample);
    uint64_t count = count_events(profile, sample);
    for (uint64_t i = 0; i < count; i++) {
        put_event(writer->buffer, profile->measure.event,
                  sample->time_ns == NO_TIME ? 0 : sample->time_ns, keys,
                  sample->weight / count + (i < sample->weight % count));
        if (writer->buffer->len >= BUFFER_BYTES)
            flush(writer);
    }
    if (constants_pending_bytes(writer->constants) >= BUFFER_BYTES)
        put_checkpoint(writer);
}

/* All that follows the header. It stops early at the limit on a file's size. */
static Writer put_events(const Recording *recording, FILE *out)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(Constants) constants = constants_new(recording);
    Writer writer = {out, buffer, sizeof(JfrHeader), .constants = constants};
    put_metadata(buffer);
    put_facts(buffer, recording);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        constants_begin_profile(constants, profile);
        for (size_t j = 0; j < profile->samples->len && position(&writer) <= MAX_INPUT_BYTES; j++)
            put_sample(&writer, profile, profile_sample(profile, j));
    }
    put_checkpoint(&writer);
    flush(&writer);
    return (Writer){.flushed_bytes = writer.flushed_bytes,
                    .last_checkpoint = writer.last_checkpoint};
}

static bool check_counts(const Recording *recording, GError **error)
{
    uint64_t events = 0;
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        const EventTraits *traits = &EVENTS[profile->measure.event];
        if (profile->measure.unit != traits->unit)
            return fail(error, "JFR needs the %s of %s, and the input only counts them; " USE_PPROF,
                        UNIT_NAMES[traits->unit], traits->name);
        for (size_t j = 0; j < profile->samples->len; j++)
            events += count_events(profile, profile_sample(profile, j));
    }
    return events <= MAX_STORED_SAMPLES ||
           fail(error,
                "JFR takes an event for each sample, and %" PRIu64 " are more than the %d that a "
                "file may have; choose fewer, or " USE_PPROF,
                events, MAX_STORED_SAMPLES);
}

bool jfr_plan(JfrPlan *plan, const Recording *recording, GError **error)
{
    if (!check_counts(recording, error))
        return false;
    Writer measured = put_events(recording, NULL);
    if (measured.flushed_bytes > MAX_INPUT_BYTES)
        return fail(error, "the JFR file would take more than %d GiB; " USE_PPROF, MAX_INPUT_GIB);
    const RecordingFacts *facts = &recording->facts;
    uint64_t start_ns =
        CLAMP(facts->start_unix_seconds, 0, G_MAXUINT32) * SECOND_NS + facts->start_nanoseconds;
    plan->recording = recording;
    plan->header = (JfrHeader){
        .magic = JFR_MAGIC,
        .major = GUINT16_TO_BE(2),
        .size = GUINT64_TO_BE(measured.flushed_bytes),
        .last_checkpoint_offset = GUINT64_TO_BE(measured.last_checkpoint),
        .metadata_offset = GUINT64_TO_BE(sizeof(JfrHeader)),
        .start_unix_ns = GUINT64_TO_BE(start_ns),
        .duration_ns = GUINT64_TO_BE(ticks_of_seconds(facts->duration_seconds)),
        .ticks_per_second = GUINT64_TO_BE(SECOND_NS),
        .flags = JFR_HAS_SHORT_NUMBERS,
    };
    return true;
}

void jfr_write(const JfrPlan *plan, FILE *out)
{
    fwrite(&plan->header, sizeof plan->header, 1, out);
    put_events(plan->recording, out);
}
