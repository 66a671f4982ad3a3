#include "format/pprof/writer.h"

#include "base/clock.h"
#include "format/pprof/facts.h"
#include "format/pprof/format.h"

#include <math.h>

/* A stack is written again for each value of the time label, so their number is limited. */
#define MAX_TIME_STEPS 60
#define MAX_LABELS (6 + LABEL_COUNT)
#define MAX_COLUMNS (2 * EVENT_COUNT)
#define MAX_NUMBER_BYTES 10
/* Room for the labels, each four numbers and their tags, and for a sample's other small fields. */
#define MAX_OTHER_SAMPLE_BYTES (64 * (MAX_LABELS + 2) + MAX_NUMBER_BYTES * MAX_COLUMNS)
#define MAX_CACHE_BITS 18

/* Where an event's values are among a sample's: its count, then its weight unless `factor` is 0. */
typedef struct {
    size_t index;
    bool has_count;
    int64_t factor;
} Column;

typedef struct {
    Recording *recording;
    Dictionary *dictionary;
    GzipStream *stream;
    Column columns[EVENT_COUNT];
    size_t column_count;
    uint64_t time_step_seconds;
    bool is_plain; /* as pprof_encode_plain() writes */
} Writer;

/* The location at the top of a stack. */
typedef struct {
    StackId stack;
    uint32_t id;
    StackId caller;
} TopLocation;

typedef struct {
    const Profile *profile;
    uint32_t profile_index;
    TopLocation *tops; /* a cache, by the low bits of a StackId: callers are mostly neighbours */
    uint32_t top_mask;
    GArray *locations; /* of uint64_t; grows to hold those of any stack */
} Source;

/* The threads of a pool share their stacks, so `key` is the sample's without its thread id. */
typedef struct {
    uint64_t key;
    const StoredSample *sample;
} KeyedSample;

typedef struct {
    Pprof__Label messages[MAX_LABELS];
    Pprof__Label *pointers[MAX_LABELS];
    size_t count;
} LabelList;

static Pprof__ValueType value_type(Writer *writer, const char *type, const char *unit)
{
    Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;
    message.type = dictionary_string(writer->dictionary, type);
    message.unit = dictionary_string(writer->dictionary, unit);
    return message;
}

static EventTypes types_of(const Writer *writer, Event event)
{
    return writer->is_plain ? pprof_pushed_types(event) : PPROF_TYPES[event];
}

static void add_columns(Writer *writer, Measure measure, bool is_alone, Pprof__ValueType *types)
{
    EventTypes names = types_of(writer, measure.event);
    /* A backend would draw the counts of waits too, though their samples differ in length. */
    bool has_count = !writer->is_plain || measure.unit != UNIT_MICROSECONDS;
    Column *column = &writer->columns[measure.event];
    *column =
        (Column){writer->column_count, has_count, pprof_weight_factor(writer->recording, measure)};
    /* Among other events, "samples" are the CPU's. */
    const char *count = measure.event == EVENT_WALL && !is_alone ? "wall_samples" : names.count;
    if (pprof_counts_lock_samples(&writer->recording->facts, measure.event))
        count = "lock_samples";
    if (has_count)
        types[writer->column_count++] = value_type(writer, count, "count");
    if (column->factor)
        types[writer->column_count++] = value_type(writer, names.weight.type, names.weight.unit);
}

/* 0, for unknown, if it does not fit. */
static int64_t to_ns(double seconds)
{
    return seconds > 0 && seconds < INT64_MAX / SECOND_NS
               ? llroundl((long double)seconds * SECOND_NS)
               : 0;
}

/* Returns how many events the profiles have. A file without any is one of the CPU. */
static size_t list_measures(const Profile *const *profiles, size_t count, Measure *measures)
{
    size_t found = 0;
    measures[0] = measure_of(EVENT_CPU);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        size_t i = 0;
        while (i < count && profiles[i]->measure.event != event)
            i++;
        if (i < count)
            measures[found++] = profiles[i]->measure;
    }
    return MAX(found, 1);
}

/* The period, and what pprof shows by default, are those of the first event. */
static void write_header(Writer *writer, const Measure *measures, size_t count, int64_t start_ns,
                         int64_t duration_ns)
{
    Pprof__Profile file = PPROF__PROFILE__INIT;
    Pprof__ValueType types[MAX_COLUMNS];
    Pprof__ValueType *pointers[MAX_COLUMNS];
    for (size_t i = 0; i < count; i++) {
        add_columns(writer, measures[i], count == 1, types);
        if (i == 0 && count > 1)
            file.default_sample_type = types[writer->column_count - 1].type;
    }
    for (size_t i = 0; i < writer->column_count; i++)
        pointers[i] = &types[i];
    file.sample_types = pointers;
    file.n_sample_types = writer->column_count;

    SampleType period = types_of(writer, measures[0].event).period;
    Pprof__ValueType period_type = value_type(writer, period.type, period.unit);
    file.period = pprof_period(writer->recording, measures[0]);
    /* Even without a period, its type says what is counted. A bare count is taken for the CPU's. */
    if (writer->column_count > 1 || measures[0].event != EVENT_CPU)
        file.period_type = &period_type;
    file.start_unix_ns = start_ns;
    file.duration_ns = duration_ns;
    gzip_stream_add(writer->stream, &file.base);
}

/* Whether `frame` is a further line of the location of `caller`. */
static bool shares_location(const Frame *frame, const Frame *caller)
{
    return frame->tier == TIER_INLINED && frame_is_java(frame) && frame_is_java(caller) &&
           !frame->binary && !frame->build_id && !frame->address;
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
            *top = find_top_location(writer, source->profile->stacks, stack);
        set_location(source->locations, count++, top->id);
        stack = top->caller;
    }
    if (profile_labels(source->profile, sample)->truncation != NO_NAME)
        set_location(source->locations, count++, dictionary_location(writer->dictionary, NULL, 0));
    return count;
}

static Pprof__Label *add_label(Writer *writer, LabelList *labels, const char *key, const char *text)
{
    Pprof__Label *label = &labels->messages[labels->count];
    labels->pointers[labels->count++] = label;
    pprof__label__init(label);
    label->key = dictionary_string(writer->dictionary, key);
    label->text = dictionary_string(writer->dictionary, text);
    return label;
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
    for (const IdentityLabel *label = PPROF_IDENTITY_LABELS; label->key; label++) {
        const char *text = G_STRUCT_MEMBER(const char *, &profile->identity, label->offset);
        if (text)
            add_label(writer, labels, label->key, text);
    }
    for (size_t i = 0; i < LABEL_COUNT; i++) {
        NameId name = profile_labels(profile, sample)->texts[i];
        if (name != NO_NAME)
            add_label(writer, labels, LABEL_KEYS[i], recording_name(writer->recording, name));
    }
    if (sample->time_ns != NO_TIME) {
        Pprof__Label *time = add_label(writer, labels, "time", NULL);
        time->number = (int64_t)labelled_time(writer, sample);
        time->unit = dictionary_string(writer->dictionary, "seconds");
    }
}

static void write_packed_sample(Writer *writer, const Pprof__Sample *sample)
{
    /* Finding its exact size would take as long as packing it. */
    size_t numbers = sample->n_location_ids + sample->n_time_steps_ns + sample->n_counts_at_times +
                     sample->n_weights + sample->n_tid_steps;
    g_autofree uint8_t *bytes = g_malloc(MAX_NUMBER_BYTES * numbers + MAX_OTHER_SAMPLE_BYTES);
    Pprof__Profile file = PPROF__PROFILE__INIT;
    file.samples = &(ProtobufCBinaryData){pprof__sample__pack(sample, bytes), bytes};
    file.n_samples = 1;
    gzip_stream_add(writer->stream, &file.base);
}

/* Fills the message's lists, which have room for the group. Returns the group's sums. */
static StoredSample list_group(const Profile *profile, const KeyedSample *group, size_t size,
                               Pprof__Sample *message)
{
    StoredSample sum = {0};
    uint32_t last_tid = message->pid;
    for (size_t i = 0; i < size; i++) {
        const StoredSample *sample = group[i].sample;
        uint32_t tid = profile_labels(profile, sample)->tid;
        message->time_steps_ns[i] = sample->time_ns - (i > 0 ? group[i - 1].sample->time_ns : 0);
        message->tid_steps[i] = (int32_t)(tid - last_tid);
        last_tid = tid;
        sum.count += message->counts_at_times[i] = sample->count;
        sum.weight += message->weights[i] = sample->weight;
        if (tid)
            message->n_tid_steps = size;
    }
    message->n_time_steps_ns = group[0].sample->time_ns == NO_TIME ? 0 : size;
    if (message->n_time_steps_ns || message->n_tid_steps) {
        message->n_counts_at_times = sum.count > size ? size : 0;
        message->n_weights = size > 1 && profile->measure.unit != UNIT_SAMPLES ? size : 0;
    }
    return sum;
}

/* Writes samples that have the same key and time label, and are sorted by time, as one. */
static void write_group(Writer *writer, const Source *source, const KeyedSample *group, size_t size)
{
    Pprof__Sample message = PPROF__SAMPLE__INIT;
    g_autofree uint64_t *lists = g_new(uint64_t, 4 * size);
    message.time_steps_ns = lists;
    message.counts_at_times = lists + size;
    message.weights = lists + 2 * size;
    message.tid_steps = (int32_t *)(lists + 3 * size);
    message.pid = profile_labels(source->profile, group[0].sample)->pid;
    StoredSample sum = list_group(source->profile, group, size, &message);

    Column column = writer->columns[source->profile->measure.event];
    int64_t values[MAX_COLUMNS] = {0};
    values[column.index] = (int64_t)sum.count;
    values[column.index + column.has_count] = (int64_t)(sum.weight * column.factor);
    message.values = values;
    message.n_values = writer->column_count;

    LabelList labels = {0};
    if (!writer->is_plain)
        add_labels(writer, &labels, source->profile, group[0].sample);
    message.labels = labels.pointers;
    message.n_labels = labels.count;
    message.n_location_ids = list_locations(writer, source, group[0].sample);
    message.location_ids = (uint64_t *)source->locations->data;
    message.profile_index = source->profile_index;
    write_packed_sample(writer, &message);
}

static void write_groups(Writer *writer, const Profile *profile, uint32_t profile_index,
                         const KeyedSample *samples, size_t count)
{
    uint32_t top_count = 1U << MIN(g_bit_storage(stack_tree_size(profile->stacks)), MAX_CACHE_BITS);
    g_autofree TopLocation *tops = g_new0(TopLocation, top_count);
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint64_t));
    Source source = {profile, profile_index, tops, top_count - 1, locations};
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || samples[first].key != samples[end].key ||
            labelled_time(writer, samples[first].sample) !=
                labelled_time(writer, samples[end].sample)) {
            write_group(writer, &source, samples + first, end - first);
            first = end;
        }
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_samples(const void *left, const void *right)
{
    const KeyedSample *a = left;
    const KeyedSample *b = right;
    return COMPARE(a->key, b->key) ?: COMPARE(a->sample->time_ns, b->sample->time_ns);
}

static void write_samples(Writer *writer, const Profile *profile, uint32_t profile_index)
{
    size_t count = profile->samples->len;
    if (count == 0)
        return;
    g_autoptr(Interner) different = interner_new();
    g_autofree LabelsId *without_tid = g_new(LabelsId, interner_count(profile->labels));
    for (LabelsId id = 0; id < interner_count(profile->labels); id++) {
        Labels labels = *profile_labels(profile, &(StoredSample){.labels = id});
        labels.tid = 0;
        without_tid[id] = interner_add(different, &labels, sizeof labels);
    }
    g_autofree KeyedSample *sorted = g_new(KeyedSample, count);
    for (size_t i = 0; i < count; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        StoredSample pooled = {.stack = sample->stack, .labels = without_tid[sample->labels]};
        sorted[i] = (KeyedSample){sample_key(&pooled), sample};
    }
    qsort(sorted, count, sizeof *sorted, compare_samples);
    write_groups(writer, profile, profile_index, sorted, count);
}

static Writer writer_new(Recording *recording, bool is_plain, const MethodNames *names, FILE *out)
{
    int64_t duration_ns = to_ns(recording->facts.duration_seconds);
    return (Writer){
        .recording = recording,
        .dictionary = dictionary_new(recording, !is_plain, names),
        .is_plain = is_plain,
        .stream = gzip_stream_new(out, GZIP_QUICK),
        .time_step_seconds = MAX(1, duration_ns / SECOND_NS / MAX_TIME_STEPS),
    };
}

static GBytes *writer_finish(Writer *writer)
{
    /* The strings come last, so that a reader misses them in a file that is cut short. */
    dictionary_write(writer->dictionary, writer->stream);
    dictionary_free(writer->dictionary);
    return gzip_stream_finish(writer->stream);
}

static void write_file(Recording *recording, const Profile *const *profiles, size_t count,
                       const MethodNames *names, FILE *out)
{
    const RecordingFacts *facts = &recording->facts;
    Writer writer = writer_new(recording, false, names, out);
    Measure measures[EVENT_COUNT];
    int64_t start_ns = to_ns((double)facts->start_unix_seconds);
    write_header(&writer, measures, list_measures(profiles, count, measures),
                 start_ns ? start_ns + facts->start_nanoseconds : 0,
                 to_ns(facts->duration_seconds));
    facts_write(facts, profiles, count, writer.dictionary, writer.stream);
    for (size_t i = 0; i < count; i++)
        write_samples(&writer, profiles[i], i);
    writer_finish(&writer);
}

void pprof_write(Recording *recording, const Profile *const *profiles, size_t count, FILE *out)
{
    g_autoptr(MethodNames) names = method_names_new(profiles, count);
    write_file(recording, profiles, count, names, out);
}

void pprof_write_window(Recording *recording, const Profile *const *profiles, size_t count,
                        FILE *out)
{
    write_file(recording, profiles, count, NULL, out);
}

GBytes *pprof_encode_plain(const PlainProfile *plain)
{
    Writer writer = writer_new(plain->recording, true, NULL, NULL);
    Measure measure = plain->profile->measure;
    write_header(&writer, &measure, 1, plain->start_unix_ns, plain->duration_ns);
    g_autofree KeyedSample *samples = g_new(KeyedSample, plain->sample_count);
    for (size_t i = 0; i < plain->sample_count; i++)
        samples[i] = (KeyedSample){sample_key(&plain->samples[i]), &plain->samples[i]};
    write_groups(&writer, plain->profile, 0, samples, plain->sample_count);
    return writer_finish(&writer);
}

void pprof_append_facts(Recording *recording, FILE *out)
{
    GzipStream *stream = gzip_stream_new(out, GZIP_QUICK);
    facts_write(&recording->facts, NULL, 0, NULL, stream);
    gzip_stream_finish(stream);
}
