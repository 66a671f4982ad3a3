#include "format/jfr/reader.h"

#include "base/clock.h"
#include "format/bounds.h"
#include "format/jfr/lane.h"
#include "profile/editing.h"
#include "profile/ids.h"

#include <math.h>

#define RATE_TOLERANCE 0.01 /* a rate is a whole number of Hz */
/* The same on every machine, since it decides which samples are added up. */
#define LANE_COUNT 2
#define CUT_SHORT "is cut short"
#define UNFINISHED "was not finished, as when the JVM still runs or was killed"

typedef struct {
    uint64_t start_ns, end_ns;
} Span;

typedef struct {
    Input *input;
    Lane lanes[LANE_COUNT]; /* they take turns, and the first ends up with all */
    Settings settings;      /* of the last chunk, as the next may have none */
    double cpu_period_ns;   /* of the chunks with CPU samples; NAN before the first */
    RecordingFacts facts;   /* only those that chunks describe */
    GArray *spans;          /* of the chunks that have been read */
    const char *gap;        /* what is wrong with the chunk after those, or NULL */
} Reader;

/* `*bytes` is NULL if the input ends before `length` of them. */
static bool peek(Reader *reader, size_t length, const uint8_t **bytes, GError **error)
{
    size_t available;
    input_bytes(reader->input, &available);
    g_autoptr(GError) cause = NULL;
    if (available < length && !input_fill(reader->input, length, &cause) &&
        !input_is_cut_short(reader->input))
        return fail(error, "%s", cause->message);
    const char *start = input_bytes(reader->input, &available);
    *bytes = available >= length ? (const uint8_t *)start : NULL;
    if (!*bytes && (available > 0 || cause))
        reader->gap = CUT_SHORT;
    return true;
}

static bool check_header(const JfrHeader *header, GError **error)
{
    unsigned major = GUINT16_FROM_BE(header->major);
    if (memcmp(header->magic, JFR_MAGIC, sizeof JFR_MAGIC) != 0)
        return fail(error, "it does not begin as a chunk does, so the file is damaged");
    if (major != 1 && major != 2)
        return fail(error, "it has version %u.%u of the JFR format, %s", major,
                    GUINT16_FROM_BE(header->minor),
                    major == 0 ? "which only Oracle's JDK 7 and 8 write; record with OpenJDK 8u262 "
                                 "or later, or with async-profiler"
                               : "and only 1 and 2 are known; use a later release of jprof-bpf");
    return true;
}

static void note_facts(Reader *reader, const Chunk *chunk)
{
    RecordingFacts *facts = &reader->facts;
    facts->truncation_is_unknown |= reader->settings.writer == WRITER_ASYNC_PROFILER;
    uint64_t runs = 0;
    for (size_t i = 0; i < chunk->descriptions->len; i++) {
        Record record = chunk_description(chunk, i);
        uint64_t id = record.values[FIELD_RECORDING_ID];
        if (id)
            facts->id = facts->id ? id_combine(facts->id, id) : id;
        facts->truncation_is_unknown |= record.values[FIELD_TRUNCATION_IS_UNKNOWN] != 0;
        facts->has_closed_gaps |= record.values[FIELD_HAS_CLOSED_GAPS] != 0;
        runs = record.values[FIELD_WHOLE_RUNS] ?: runs;
    }
    facts->whole_runs =
        reader->spans->len == 0 ? MIN(runs, UINT32_MAX) : whole_runs_add(facts->whole_runs, runs);
    Span span = {chunk->start_unix_ns, chunk->start_unix_ns + chunk->duration_ns};
    g_array_append_val(reader->spans, span);
}

/* Each CPU sample counts 1, so all must stand for the same time. */
static bool check_cpu_rate(Reader *reader, const Chunk *chunk, GError **error)
{
    uint64_t count =
        chunk->event_counts[TYPE_EXECUTION_SAMPLE] + chunk->event_counts[TYPE_CPU_TIME_SAMPLE];
    if (count == 0 || !reader->settings.has_cpu ||
        !(reader->lanes[0].reading.wanted & EVENT_BIT(EVENT_CPU)))
        return true;
    if (isnan(reader->cpu_period_ns))
        reader->cpu_period_ns = reader->settings.cpu_period_ns;
    return reader->cpu_period_ns == reader->settings.cpu_period_ns ||
           fail(error, "its CPU samples have another rate than those before; if files were joined, "
                       "give them one by one");
}

/* The job gets no bytes at the end of the file, and of its whole chunks. */
static bool open_chunk(Reader *reader, ChunkJob *job, GError **error)
{
    const uint8_t *bytes = NULL;
    if (!peek(reader, sizeof(JfrHeader), &bytes, error))
        return false;
    if (!bytes)
        return true;
    const JfrHeader *header = (const JfrHeader *)bytes;
    if (!check_header(header, error))
        return false;
    if (header->is_unfinished || !header->metadata_offset || !header->size) {
        reader->gap = UNFINISHED;
        return true;
    }
    uint64_t size = GUINT64_FROM_BE(header->size);
    if (size < sizeof *header || size > MAX_INPUT_BYTES)
        return fail(error, "its size is not between its header's and %d GiB", MAX_INPUT_GIB);
    if (!peek(reader, size, &bytes, error))
        return false;
    if (!bytes)
        return true;

    job->bytes = input_take(reader->input, size);
    if (!chunk_open(&job->chunk, (const uint8_t *)job->bytes, size, error))
        return false;
    settings_read(&reader->settings, &job->chunk);
    job->settings = reader->settings;
    note_facts(reader, &job->chunk);
    return check_cpu_rate(reader, &job->chunk, error);
}

/* Returns once all lanes have ended their work. */
static bool read_chunks(Reader *reader, GError **error)
{
    unsigned index = 0;
    for (;; index++) {
        Lane *lane = &reader->lanes[index % LANE_COUNT];
        g_auto(ChunkJob) job = {.number = index + 1};
        if (!lane_wait(lane, error))
            return false;
        if (!open_chunk(reader, &job, &lane->error))
            prefix_chunk_number(&lane->error, job.number);
        if (lane->error || !job.bytes)
            break;
        lane_start(lane, &job);
    }
    /* In the order of their chunks, so that the error is that of the first bad one. */
    for (unsigned i = 1; i <= LANE_COUNT; i++) {
        if (!lane_wait(&reader->lanes[(index + i) % LANE_COUNT], error))
            return false;
    }
    for (unsigned i = 1; i < LANE_COUNT; i++) {
        if (!lane_absorb(&reader->lanes[0], &reader->lanes[i], error))
            return false;
    }
    return true;
}

static int compare_starts(gconstpointer left, gconstpointer right)
{
    const Span *a = left;
    const Span *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

/* Joined files may overlap, or leave gaps in which nothing was sampled. */
static Span join_spans(GArray *spans, uint64_t *covered_ns)
{
    g_array_sort(spans, compare_starts);
    uint64_t start_ns = g_array_index(spans, Span, 0).start_ns;
    Span all = {start_ns, start_ns};
    *covered_ns = 0;
    for (guint i = 0; i < spans->len; i++) {
        Span span = g_array_index(spans, Span, i);
        *covered_ns += MAX(span.end_ns, all.end_ns) - MAX(span.start_ns, all.end_ns);
        all.end_ns = MAX(all.end_ns, span.end_ns);
    }
    return all;
}

static void settle_times(Recording *recording, GArray *spans)
{
    uint64_t covered_ns;
    Span all = join_spans(spans, &covered_ns);
    recording->facts.start_unix_seconds = (int64_t)(all.start_ns / SECOND_NS);
    recording->facts.start_nanoseconds = all.start_ns % SECOND_NS;
    recording->facts.duration_seconds = (double)(all.end_ns - all.start_ns) / SECOND_NS;
    for (size_t i = 0; i < recording->profiles->len; i++) {
        Profile *profile = recording_profile(recording, i);
        if (profile->duration_seconds == 0)
            profile->duration_seconds = (double)covered_ns / SECOND_NS;
        StoredSample *samples = profile_edit_samples(profile);
        for (size_t j = 0; j < profile->samples->len; j++)
            samples[j].time_ns -= samples[j].time_ns == NO_TIME ? 0 : all.start_ns;
        profile_recount(profile, profile->samples->len);
    }
}

/* The JDK's periods vary, so this is their mean. */
static unsigned cpu_rate(const Reading *reading)
{
    if (reading->lacks_cpu_rate || reading->cpu_ns == 0)
        return 0;
    double hz = (double)reading->totals[EVENT_CPU].count * SECOND_NS / reading->cpu_ns;
    return hz <= SECOND_NS && fabs(round(hz) - hz) <= RATE_TOLERANCE * hz ? lround(hz) : 0;
}

static bool tell_what_is_missing(const Reader *reader, GPtrArray *warnings, GError **error)
{
    const Reading *reading = &reader->lanes[0].reading;
    if (reader->spans->len == 0)
        return fail(error, "it has no whole chunk, as its first %s", reader->gap ?: CUT_SHORT);
    if (reader->gap)
        g_ptr_array_add(warnings, g_strdup_printf("chunk %u %s, so only those before it are read",
                                                  reader->spans->len + 1, reader->gap));
    if (!*reading->other_event)
        return true;
    g_autofree char *event = g_strescape(reading->other_event, NULL);
    g_autofree char *text = g_strdup_printf(
        "async-profiler's samples of the event \"%s\" are no CPU time, and are not read", event);
    if (!recording_events(reading->recording))
        return fail(error, "%s", text);
    g_ptr_array_add(warnings, g_steal_pointer(&text));
    return true;
}

static Recording *take_recording(Reader *reader)
{
    Reading *reading = &reader->lanes[0].reading;
    Recording *recording = reading->recording;
    memcpy(reader->facts.losses, recording->facts.losses, sizeof reader->facts.losses);
    recording->facts = reader->facts;
    recording->facts.frequency_hz = cpu_rate(reading);
    settle_times(recording, reader->spans);
    for (size_t i = 0; i < recording->profiles->len; i++)
        profile_sort_by_stack(recording_profile(recording, i));
    return g_steal_pointer(&reading->recording);
}

Recording *jfr_read(Input *input, EventSet wanted, GPtrArray *warnings, GError **error)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    Reader reader = {.input = input, .cpu_period_ns = NAN, .spans = spans};
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_init(&reader.lanes[i], wanted);
    bool is_read = read_chunks(&reader, error) && tell_what_is_missing(&reader, warnings, error);
    Recording *recording = is_read ? take_recording(&reader) : NULL;
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_clear(&reader.lanes[i]);
    return recording;
}
