#include "format/pprof/writer.h"

#include "base/clock.h"
#include "format/pprof/facts.h"
#include "format/pprof/format.h"
#include "profile/model.h"

#include <math.h>

/* Each value of the time label repeats the stacks that recur, so a long recording gets longer
 * steps. */
#define MAX_TIME_STEPS 60
#define MAX_LABELS (6 + LABEL_COUNT)
#define MAX_NUMBER_BYTES 10
/* A label is four numbers and their tags. */
#define MAX_OTHER_SAMPLE_BYTES (64 * (MAX_LABELS + 2))
#define MOST_TOP_BITS 18

typedef struct {
    Recording *recording;
    Dictionary *dictionary;
    GzipStream *stream;
    int64_t period_ns; /* 0 if samples cannot be given as CPU time */
    uint64_t time_step_seconds;
} Writer;

/* The location at the top of a stack. */
typedef struct {
    StackId stack;
    uint32_t id;
    StackId caller;
} TopLocation;

typedef struct {
    const Profile *profile;
    uint32_t owner;
    TopLocation *tops; /* a cache, by the low bits of a StackId: callers are mostly neighbours */
    uint32_t top_mask;
    GArray *locations; /* of uint64_t; grows to hold those of any stack */
} Source;

typedef struct {
    Pprof__Label messages[MAX_LABELS];
    Pprof__Label *pointers[MAX_LABELS];
    size_t count;
} LabelList;

static int64_t find_period_ns(Recording *recording)
{
    unsigned frequency_hz = recording_facts(recording)->frequency_hz;
    int64_t period_ns = frequency_hz ? llround((double)SECOND_NS / frequency_hz) : 0;
    int64_t total_ns;
    return __builtin_mul_overflow(recording_sample_count(recording, EVENT_CPU), period_ns,
                                  &total_ns)
               ? 0
               : period_ns;
}

static Pprof__ValueType value_type(Writer *writer, const char *type, const char *unit)
{
    Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;
    message.type = dictionary_string(writer->dictionary, type);
    message.unit = dictionary_string(writer->dictionary, unit);
    return message;
}

/* 0, for unknown, if it does not fit. */
static int64_t to_ns(double seconds)
{
    return seconds > 0 && seconds < INT64_MAX / SECOND_NS
               ? llroundl((long double)seconds * SECOND_NS)
               : 0;
}

static void write_header(Writer *writer)
{
    const RecordingFacts *facts = recording_facts(writer->recording);
    Pprof__ValueType samples = value_type(writer, "samples", "count");
    Pprof__ValueType cpu = value_type(writer, "cpu", "nanoseconds");
    Pprof__Profile file = PPROF__PROFILE__INIT;
    file.sample_types = (Pprof__ValueType *[]){&samples, &cpu};
    file.n_sample_types = writer->period_ns ? 2 : 1;
    file.period_type = writer->period_ns ? &cpu : NULL;
    file.period = writer->period_ns;
    file.start_unix_ns = to_ns((double)facts->start_unix_seconds);
    if (file.start_unix_ns)
        file.start_unix_ns += facts->start_nanoseconds;
    file.duration_ns = to_ns(facts->duration_seconds);
    gzip_stream_add(writer->stream, &file.base);
}

static TopLocation find_top_location(Writer *writer, const StackTree *stacks, StackId top)
{
    StackId stack = top;
    FrameId frames[MAX_LINES_IN_LOCATION];
    size_t count = 0;
    do {
        frames[count++] = stack_tree_top(stacks, stack);
        stack = stack_tree_parent(stacks, stack);
    } while (stack != EMPTY_STACK && count < MAX_LINES_IN_LOCATION &&
             shares_location(recording_frame(writer->recording, frames[count - 1]),
                             recording_frame(writer->recording, stack_tree_top(stacks, stack))));
    return (TopLocation){.stack = top,
                         .id = dictionary_location(writer->dictionary, frames, count),
                         .caller = stack};
}

static void set_location(GArray *locations, size_t index, uint64_t id)
{
    if (index == locations->len)
        g_array_set_size(locations, index + 1);
    g_array_index(locations, uint64_t, index) = id;
}

/* Fills the source's `locations`, and returns their number. */
static size_t list_locations(Writer *writer, const Source *source, const StoredSample *sample)
{
    size_t count = 0;
    for (StackId stack = sample->stack; stack != EMPTY_STACK;) {
        TopLocation *top = &source->tops[stack & source->top_mask];
        if (top->stack != stack)
            *top = find_top_location(writer, profile_stacks(source->profile), stack);
        set_location(source->locations, count++, top->id);
        stack = top->caller;
    }
    if (profile_labels(source->profile, sample)->truncation != NO_NAME)
        set_location(source->locations, count++, dictionary_truncated_location(writer->dictionary));
    return count;
}

static Pprof__Label *add_label(Writer *writer, LabelList *labels, const char *key)
{
    Pprof__Label *label = &labels->messages[labels->count];
    labels->pointers[labels->count++] = label;
    pprof__label__init(label);
    label->key = dictionary_string(writer->dictionary, key);
    return label;
}

static void add_text_label(Writer *writer, LabelList *labels, const char *key, const char *text)
{
    if (!text)
        return;
    Pprof__Label *label = add_label(writer, labels, key);
    label->text = dictionary_string(writer->dictionary, text);
}

/* The second at which the sample's step of time begins, or NO_TIME. */
static uint64_t labelled_time(const Writer *writer, const StoredSample *sample)
{
    uint64_t second = sample->time_ns / SECOND_NS;
    return sample->time_ns == NO_TIME ? NO_TIME : second - second % writer->time_step_seconds;
}

static void add_labels(Writer *writer, LabelList *labels, const Profile *profile,
                       const StoredSample *sample)
{
    const ProfileIdentity *identity = profile_identity(profile);
    add_text_label(writer, labels, PPROF_LABEL_PROFILE, identity->name);
    add_text_label(writer, labels, PPROF_LABEL_CONTAINER, identity->container);
    add_text_label(writer, labels, PPROF_LABEL_CONTAINER_ID, identity->container_id);
    add_text_label(writer, labels, PPROF_LABEL_POD, identity->pod);
    add_text_label(writer, labels, PPROF_LABEL_NAMESPACE, identity->namespace);
    for (size_t i = 0; i < LABEL_COUNT; i++)
        add_text_label(
            writer, labels, LABEL_KEYS[i],
            recording_name(writer->recording, profile_labels(profile, sample)->texts[i]));
    if (sample->time_ns != NO_TIME) {
        Pprof__Label *time = add_label(writer, labels, PPROF_LABEL_TIME);
        time->number = (int64_t)labelled_time(writer, sample);
        time->unit = dictionary_string(writer->dictionary, "seconds");
    }
}

static void write_packed_sample(Writer *writer, const Pprof__Sample *sample)
{
    /* Finding its exact size would take as long as packing it. */
    size_t numbers = sample->n_location_ids + sample->n_time_steps_ns + sample->n_counts_at_times;
    g_autofree uint8_t *bytes = g_malloc(MAX_NUMBER_BYTES * numbers + MAX_OTHER_SAMPLE_BYTES);
    Pprof__Profile file = PPROF__PROFILE__INIT;
    file.samples = &(ProtobufCBinaryData){pprof__sample__pack(sample, bytes), bytes};
    file.n_samples = 1;
    gzip_stream_add(writer->stream, &file.base);
}

/* Writes samples that have the same stack and labels, and are sorted by time, as one. */
static void write_group(Writer *writer, const Source *source, const StoredSample *const *group,
                        size_t size)
{
    g_autofree uint64_t *steps = g_new(uint64_t, size);
    g_autofree uint64_t *counts = g_new(uint64_t, size);
    int64_t total = 0;
    bool all_single = true;
    for (size_t i = 0; i < size; i++) {
        steps[i] = group[i]->time_ns - (i > 0 ? group[i - 1]->time_ns : 0);
        counts[i] = group[i]->count;
        total += (int64_t)counts[i];
        all_single &= counts[i] == 1;
    }
    size_t location_count = list_locations(writer, source, group[0]);
    LabelList labels = {0};
    add_labels(writer, &labels, source->profile, group[0]);

    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.location_ids = (uint64_t *)source->locations->data;
    sample.n_location_ids = location_count;
    sample.values = (int64_t[]){total, total * writer->period_ns};
    sample.n_values = writer->period_ns ? 2 : 1;
    sample.labels = labels.pointers;
    sample.n_labels = labels.count;
    sample.owner = source->owner;
    sample.pid = profile_labels(source->profile, group[0])->pid;
    sample.time_steps_ns = steps;
    sample.n_time_steps_ns = group[0]->time_ns == NO_TIME ? 0 : size;
    sample.counts_at_times = counts;
    sample.n_counts_at_times = all_single ? 0 : sample.n_time_steps_ns;
    write_packed_sample(writer, &sample);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_samples(const void *left, const void *right)
{
    const StoredSample *a = *(const StoredSample *const *)left;
    const StoredSample *b = *(const StoredSample *const *)right;
    return COMPARE(sample_key(a), sample_key(b)) ?: COMPARE(a->time_ns, b->time_ns);
}

static bool in_same_group(const Writer *writer, const StoredSample *a, const StoredSample *b)
{
    return sample_key(a) == sample_key(b) && labelled_time(writer, a) == labelled_time(writer, b);
}

static void write_samples(Writer *writer, const Profile *profile, uint32_t owner)
{
    size_t count = profile_stored_count(profile);
    if (count == 0)
        return;
    g_autofree const StoredSample **sorted = g_new(const StoredSample *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = profile_sample(profile, i);
    qsort(sorted, count, sizeof(StoredSample *), compare_samples);

    uint32_t top_count =
        1U << MIN(g_bit_storage(stack_tree_size(profile_stacks(profile))), MOST_TOP_BITS);
    g_autofree TopLocation *tops = g_new0(TopLocation, top_count);
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint64_t));
    Source source = {profile, owner, tops, top_count - 1, locations};
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || !in_same_group(writer, sorted[first], sorted[end])) {
            write_group(writer, &source, sorted + first, end - first);
            first = end;
        }
    }
}

void pprof_write(Recording *recording, const Profile *const *profiles, size_t count, FILE *out)
{
    const RecordingFacts *facts = recording_facts(recording);
    g_autoptr(Dictionary) dictionary = dictionary_new(recording);
    Writer writer = {
        .recording = recording,
        .dictionary = dictionary,
        .stream = gzip_stream_new(out),
        .period_ns = find_period_ns(recording),
        .time_step_seconds = MAX(1, to_ns(facts->duration_seconds) / SECOND_NS / MAX_TIME_STEPS),
    };
    write_header(&writer);
    facts_write(facts, profiles, count, dictionary, writer.stream);
    for (size_t i = 0; i < count; i++)
        write_samples(&writer, profiles[i], i);
    dictionary_write(dictionary, writer.stream);
    gzip_stream_finish(writer.stream);
}

void pprof_append_facts(Recording *recording, FILE *out)
{
    GzipStream *stream = gzip_stream_new(out);
    facts_write(recording_facts(recording), NULL, 0, NULL, stream);
    gzip_stream_finish(stream);
}
