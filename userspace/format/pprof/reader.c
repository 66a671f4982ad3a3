#include "format/pprof/reader.h"

#include "base/clock.h"
#include "base/hash.h"
#include "format/bounds.h"
#include "format/folded/endings.h"
#include "format/pprof/columns.h"
#include "format/pprof/facts.h"
#include "format/pprof/locations.h"

#include <inttypes.h>

/* One byte of a file can be a sample's time, or refer to a location of many lines. */
#define MAX_FRAMES_IN_ALL 2000000000

#define FACTS_TAG "\xc2\xb5\x03" /* field 7000, with a length */
#define MAX_HEADER_BYTES 128     /* sample types, period and times, which come before it */

#define TRUNCATION_CAUSE "not given in the pprof file"

typedef struct {
    Unpacked *file;
    bool is_ours; /* though another tool may have rewritten it, and dropped the facts */
    Columns columns;
    Recording *recording;
    Locations *locations;
    GPtrArray *profiles;           /* by a sample's profile_index, if the file has facts */
    GHashTable *labelled_profiles; /* otherwise, by event, name and container id */
    GArray *frames;                /* of the sample at hand */
    uint64_t stored_samples;
    uint64_t frames_in_all;
    uint64_t stack_nodes;
} Reader;

static const char *const PROCESS_KEYS[] = {"process", "comm", NULL};
static const char *const THREAD_KEYS[] = {"thread", "thread_comm", "thread_name", NULL};

/* How many stored samples the message lists by their times or threads. */
static size_t listed_count(const Pprof__Sample *message)
{
    return MAX(message->n_time_steps_ns, message->n_tid_steps);
}

/* Comes before any stack is built, so that a file past these limits is refused quickly. */
static bool check_size(const Pprof__Sample *sample, void *context, GError **error)
{
    Reader *reader = context;
    size_t depth = 0;
    for (size_t i = 0; i < sample->n_location_ids; i++) {
        uint64_t id = sample->location_ids[i];
        size_t index = unpacked_location_index(reader->file, id);
        if (index == NO_LOCATION)
            return fail(error, "there is no location %" PRIu64, id);
        depth += location_frame_count(reader->file->message->locations[index]);
    }
    if (depth > MAX_STACK_DEPTH + 1) /* one may be PPROF_TRUNCATED */
        return fail(error, "its stack is deeper than %d frames", MAX_STACK_DEPTH);

    size_t times = MAX(listed_count(sample), 1);
    reader->stored_samples += times;
    reader->frames_in_all += times * depth;
    return (reader->stored_samples <= MAX_STORED_SAMPLES &&
            reader->frames_in_all <= MAX_FRAMES_IN_ALL) ||
           fail(error, "the file has more than %d samples, or %d frames in all of them",
                MAX_STORED_SAMPLES, MAX_FRAMES_IN_ALL);
}

/* Where the text of the label with this key belongs, or NULL. */
static const char **place_of_label(const Reader *reader, const char *key, ProfileIdentity *identity,
                                   Sample *sample)
{
    for (const IdentityLabel *label = PPROF_IDENTITY_LABELS; reader->is_ours && label->key;
         label++) {
        if (g_str_equal(key, label->key))
            return G_STRUCT_MEMBER_P(identity, label->offset);
    }
    for (size_t i = 0; reader->is_ours && i < LABEL_COUNT; i++) {
        if (g_str_equal(key, LABEL_KEYS[i]))
            return &sample->texts[i];
    }
    if (g_strv_contains(PROCESS_KEYS, key))
        return &sample->process;
    return g_strv_contains(THREAD_KEYS, key) ? &sample->thread : NULL;
}

static bool read_labels(Reader *reader, const Pprof__Sample *message, ProfileIdentity *identity,
                        Sample *sample, GError **error)
{
    for (size_t i = 0; i < message->n_labels; i++) {
        const char *key = unpacked_text(reader->file, message->labels[i]->key);
        const char *text = unpacked_text(reader->file, message->labels[i]->text);
        const char **place = key && text ? place_of_label(reader, key, identity, sample) : NULL;
        if (place)
            *place = text;
    }
    return unpacked_check_texts(reader->file, error);
}

static Profile *find_labelled_profile(Reader *reader, const ProfileIdentity *identity, Event event,
                                      GError **error)
{
    g_autofree char *key =
        g_strjoin("\n", EVENTS[event].name, identity->container_id ?: "", identity->name, NULL);
    Profile *profile = g_hash_table_lookup(reader->labelled_profiles, key);
    if (profile)
        return profile;
    if (g_hash_table_size(reader->labelled_profiles) == MAX_PROFILES_IN_FILE) {
        fail(error, "it holds more than %d profiles", MAX_PROFILES_IN_FILE);
        return NULL;
    }
    Measure measure = {event, reader->columns.of[event].unit};
    profile = recording_add_profile(reader->recording, identity, measure);
    g_hash_table_insert(reader->labelled_profiles, g_steal_pointer(&key), profile);
    return profile;
}

static Profile *find_profile(Reader *reader, const Pprof__Sample *message, Event event,
                             GError **error)
{
    Profile *profile = message->profile_index < reader->profiles->len
                           ? reader->profiles->pdata[message->profile_index]
                           : NULL;
    if (profile && profile->measure.event == event)
        return profile;
    fail(error, "there is no profile %" PRIu32 " of %s", message->profile_index,
         EVENTS[event].name);
    return NULL;
}

/* Drops a root named PPROF_TRUNCATED. In our files it is a function, unless a label says so. */
static void take_truncation_mark(Reader *reader, Sample *sample)
{
    if (sample->frame_count == 0 || (reader->is_ours && !sample->truncation) ||
        !g_str_equal(recording_frame(reader->recording, sample->frames[0])->name, PPROF_TRUNCATED))
        return;
    sample->truncation = sample->truncation ?: TRUNCATION_CAUSE;
    sample->frames++;
    sample->frame_count--;
}

static bool read_stack(Reader *reader, const Pprof__Sample *message, Event event, Sample *sample,
                       GError **error)
{
    g_array_set_size(reader->frames, 0);
    for (size_t i = message->n_location_ids; i > 0; i--) {
        size_t index = unpacked_location_index(reader->file, message->location_ids[i - 1]);
        if (!locations_append(reader->locations, index, i == 1 ? event : EVENT_COUNT,
                              reader->frames, error))
            return false;
    }
    sample->frames = (FrameId *)reader->frames->data;
    sample->frame_count = reader->frames->len;
    take_truncation_mark(reader, sample);
    return reader->recording->frames->len <= MAX_FRAME_NAMES ||
           fail(error, "the file has more than %d different frames", MAX_FRAME_NAMES);
}

static bool lists_are_complete(const Pprof__Sample *message)
{
    const size_t lengths[] = {message->n_time_steps_ns, message->n_counts_at_times,
                              message->n_weights, message->n_tid_steps};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        if (lengths[i] != 0 && lengths[i] != listed_count(message))
            return false;
    }
    return true;
}

/* Adds the samples that the message lists. Returns whether they add up to exactly `left`. */
static bool add_listed(Profile *profile, const Pprof__Sample *message, Sample sample, Amount left)
{
    bool is_counted = profile->measure.unit == UNIT_SAMPLES;
    uint64_t time_ns = 0;
    sample.tid = message->n_tid_steps ? message->pid : 0;
    for (size_t i = 0; i < listed_count(message); i++) {
        uint64_t count = message->n_counts_at_times ? message->counts_at_times[i] : 1;
        uint64_t weight = message->n_weights ? message->weights[i] : left.weight;
        uint64_t step_ns = message->n_time_steps_ns ? message->time_steps_ns[i] : 0;
        sample.weight = is_counted ? count : weight;
        if (count == 0 || count > left.count || sample.weight > left.weight ||
            step_ns > INT64_MAX - time_ns)
            return false;
        time_ns += step_ns;
        sample.time_ns = message->n_time_steps_ns ? time_ns : NO_TIME;
        sample.tid += message->n_tid_steps ? (uint32_t)message->tid_steps[i] : 0;
        if (i == 0)
            profile_add_samples(profile, &sample, count);
        else
            profile_repeat_sample_in_thread(profile, sample.tid, sample.time_ns, count,
                                            sample.weight);
        left = (Amount){left.count - count, left.weight - sample.weight};
    }
    return left.count == 0 && left.weight == 0;
}

static bool add_to_profile(Reader *reader, Profile *profile, const Pprof__Sample *message,
                           const Sample *sample, Amount amount, GError **error)
{
    uint32_t nodes_before = stack_tree_size(profile->stacks);
    if (!reader->file->message->facts || listed_count(message) == 0)
        profile_add_samples(profile, sample, amount.count);
    else if (!lists_are_complete(message) || !add_listed(profile, message, *sample, amount))
        return fail(error, "its times do not agree with its count, weight or threads");
    reader->stack_nodes += stack_tree_size(profile->stacks) - nodes_before;
    return reader->stack_nodes <= MAX_CALL_NODES ||
           fail(error, "the call tree has more than %d nodes", MAX_CALL_NODES);
}

/* async-profiler writes `[main tid=12]`, and the outputs add brackets of their own. */
static char *without_brackets(const char *name)
{
    bool has_them = name && name[0] == '[' && g_str_has_suffix(name, "]");
    return has_them ? g_strndup(name + 1, strlen(name) - 2) : NULL;
}

static bool add_sample(Reader *reader, const Pprof__Sample *message, Event event, Amount amount,
                       GError **error)
{
    if (amount.count > MAX_SAMPLE_COUNT - reader->recording->totals[event].count ||
        amount.weight > MAX_SAMPLE_COUNT - reader->recording->totals[event].weight)
        return fail(error, "the samples add up to more than %" PRIu64, MAX_SAMPLE_COUNT);

    bool has_facts = reader->file->message->facts;
    Sample sample = {
        .time_ns = NO_TIME, .weight = amount.weight, .pid = has_facts ? message->pid : 0};
    ProfileIdentity identity = {0};
    if (!read_labels(reader, message, &identity, &sample, error))
        return false;
    g_autofree char *bare_thread = reader->is_ours ? NULL : without_brackets(sample.thread);
    sample.thread = bare_thread ?: sample.thread;
    Profile *profile = has_facts ? find_profile(reader, message, event, error)
                                 : find_labelled_profile(reader, &identity, event, error);
    if (!profile || !read_stack(reader, message, event, &sample, error))
        return false;
    G_GNUC_UNUSED g_autofree char *ending =
        reader->is_ours ? NULL : ending_label_sample(reader->recording, &sample);
    reader->file->text_bytes += strlen(sample.class_name ?: "");
    return add_to_profile(reader, profile, message, &sample, amount, error);
}

/* Another profiler's sample may have values of several events. */
static bool read_sample(const Pprof__Sample *message, void *context, GError **error)
{
    Reader *reader = context;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        Amount amount = {0};
        if (reader->columns.events & EVENT_BIT(event) &&
            !columns_read(&reader->columns.of[event], message, &amount, error))
            return false;
        if (amount.count > 0 && !add_sample(reader, message, event, amount, error))
            return false;
    }
    return true;
}

static bool check_units(const Reader *reader, GError **error)
{
    for (guint i = 0; i < reader->profiles->len; i++) {
        Measure measure = ((Profile *)reader->profiles->pdata[i])->measure;
        if (measure.unit != reader->columns.of[measure.event].unit)
            return fail(error, "the unit of profile %u is not that of its sample type", i);
    }
    return true;
}

static bool read_facts(Reader *reader, GError **error)
{
    const Pprof__Profile *message = reader->file->message;
    if (message->facts)
        return facts_read(reader->file, reader->recording, reader->profiles, error) &&
               check_units(reader, error);
    reader->recording->facts = (RecordingFacts){
        .frequency_hz = reader->columns.frequency_hz,
        .start_unix_seconds = MAX(message->start_unix_ns, 0) / (int64_t)SECOND_NS,
        .duration_seconds = (double)MAX(message->duration_ns, 0) / SECOND_NS,
        .truncation_is_unknown = !reader->is_ours,
    };
    return true;
}

static bool is_ours(Unpacked *file)
{
    const Pprof__Profile *message = file->message;
    return message->facts ||
           (message->n_mappings > 0 &&
            g_strcmp0(unpacked_text(file, message->mappings[0]->file), PPROF_OWN_MAPPING) == 0);
}

Recording *pprof_read(const uint8_t *bytes, size_t length, GError **error)
{
    g_autoptr(Unpacked) file = unpacked_new(bytes, length, error);
    if (!file)
        return NULL;
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(Locations) locations = locations_new(file, is_ours(file), recording);
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    g_autoptr(GHashTable) labelled = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameId));
    Reader reader = {
        .file = file,
        .is_ours = is_ours(file),
        .recording = recording,
        .locations = locations,
        .profiles = profiles,
        .labelled_profiles = labelled,
        .frames = frames,
    };
    bool ok = columns_choose(file, reader.is_ours, &reader.columns, error) &&
              read_facts(&reader, error) &&
              unpacked_visit_samples(file, check_size, &reader, error) &&
              unpacked_visit_samples(file, read_sample, &reader, error);
    return ok ? g_steal_pointer(&recording) : NULL;
}

bool pprof_begins_as_ours(const uint8_t *head, size_t length)
{
    return memmem(head, MIN(length, MAX_HEADER_BYTES), FACTS_TAG, strlen(FACTS_TAG));
}
