#include "profile/recording.h"

#include "base/hash.h"
#include "profile/storage.h"

/* The memory of one set of labels, with its entry in the interner. */
#define LABELS_BYTES (sizeof(Labels) + 64)

const char *const LABEL_KEYS[] = {"process", "thread", "truncated", "state", "class"};

static guint frame_hash(gconstpointer key)
{
    const Frame *frame = key;
    guint place = g_direct_hash(frame->source_file) ^ g_direct_hash(frame->binary) ^
                  g_direct_hash(frame->build_id) ^ g_direct_hash(frame->unnamed_cause) ^
                  g_int64_hash(&frame->address);
    return ((g_direct_hash(frame->name) * 31 + frame->line) * 31 + frame->tier) * 31 + place +
           frame->is_coarse;
}

static gboolean frame_equal(gconstpointer left, gconstpointer right)
{
    const Frame *a = left;
    const Frame *b = right;
    return a->name == b->name && a->line == b->line && a->language == b->language &&
           a->tier == b->tier && a->source_file == b->source_file &&
           a->unnamed_cause == b->unnamed_cause && a->binary == b->binary &&
           a->build_id == b->build_id && a->address == b->address && a->is_coarse == b->is_coarse;
}

static void profile_free(gpointer data)
{
    Profile *profile = data;
    stack_tree_free(profile->stacks);
    interner_free(profile->labels);
    g_array_unref(profile->samples);
    g_array_unref(profile->jvms);
    g_free(profile);
}

Recording *recording_new(void)
{
    Recording *recording = g_new0(Recording, 1);
    recording->room_bytes = UINT64_MAX;
    recording->names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(recording->names, NULL); /* NO_NAME */
    recording->name_ids = g_hash_table_new(text_hash, g_str_equal);
    recording->frames = g_ptr_array_new_with_free_func(g_free);
    recording->frame_ids = g_hash_table_new(frame_hash, frame_equal);
    recording->profiles = g_ptr_array_new_with_free_func(profile_free);
    return recording;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    g_ptr_array_unref(recording->profiles);
    g_hash_table_unref(recording->frame_ids);
    g_ptr_array_unref(recording->frames);
    g_hash_table_unref(recording->name_ids);
    g_ptr_array_unref(recording->names);
    g_clear_pointer(&recording->lenders, g_ptr_array_unref);
    g_free(recording);
}

NameId recording_intern_name(Recording *recording, const char *bytes)
{
    if (!bytes)
        return NO_NAME;
    NameId id = GPOINTER_TO_UINT(g_hash_table_lookup(recording->name_ids, bytes));
    if (id != NO_NAME)
        return id;

    /* Repair can turn new bytes into a name that is known already. */
    g_autofree char *name = g_utf8_make_valid(bytes, -1);
    if (!g_str_equal(name, bytes))
        id = GPOINTER_TO_UINT(g_hash_table_lookup(recording->name_ids, name));
    if (id != NO_NAME)
        return id;

    id = recording->names->len;
    recording->name_bytes += strlen(name);
    g_hash_table_insert(recording->name_ids, name, GUINT_TO_POINTER(id));
    g_ptr_array_add(recording->names, g_steal_pointer(&name));
    return id;
}

static const char *intern_string(Recording *recording, const char *bytes)
{
    return recording_name(recording, recording_intern_name(recording, bytes));
}

static const char *or_unknown(const char *name)
{
    return name && *name ? name : UNKNOWN_NAME;
}

FrameId recording_store_frame(Recording *recording, const Frame *frame)
{
    gpointer known;
    if (g_hash_table_lookup_extended(recording->frame_ids, frame, NULL, &known))
        return GPOINTER_TO_UINT(known);

    FrameId id = recording->frames->len;
    Frame *stored = g_memdup2(frame, sizeof *frame);
    g_ptr_array_add(recording->frames, stored);
    g_hash_table_insert(recording->frame_ids, stored, GUINT_TO_POINTER(id));
    return id;
}

FrameId recording_intern_frame(Recording *recording, const Frame *given)
{
    Frame frame = *given;
    frame.name = intern_string(recording, or_unknown(given->name));
    frame.source_file = intern_string(recording, given->source_file);
    frame.unnamed_cause = intern_string(recording, given->unnamed_cause);
    frame.binary = intern_string(recording, given->binary);
    frame.build_id = intern_string(recording, given->build_id);
    return recording_store_frame(recording, &frame);
}

Profile *profile_new(Recording *recording)
{
    Profile *profile = g_new0(Profile, 1);
    profile->recording = recording;
    profile->stacks = stack_tree_new();
    profile->labels = interner_new();
    profile->samples = g_array_new(false, false, sizeof(StoredSample));
    profile->jvms = g_array_new(false, false, sizeof(JvmSummary));
    g_ptr_array_add(recording->profiles, profile);
    return profile;
}

Profile *recording_add_profile(Recording *recording, const ProfileIdentity *identity,
                               Measure measure)
{
    Profile *profile = profile_new(recording);
    profile->measure = measure;
    profile_set_identity(profile, identity);
    return profile;
}

void profile_set_identity(Profile *profile, const ProfileIdentity *identity)
{
    Recording *recording = profile->recording;
    profile->identity = (ProfileIdentity){
        .name = intern_string(recording, or_unknown(identity->name)),
        .cgroup = intern_string(recording, identity->cgroup),
        .container_id = intern_string(recording, identity->container_id),
        .container = intern_string(recording, identity->container),
        .image = intern_string(recording, identity->image),
        .pod = intern_string(recording, identity->pod),
        .namespace = intern_string(recording, identity->namespace),
        .pod_uid = intern_string(recording, identity->pod_uid),
    };
}

void profile_set_throttling(Profile *profile, Throttling throttling)
{
    profile->throttling = throttling;
}

void profile_set_duration(Profile *profile, double seconds)
{
    profile->duration_seconds = seconds;
}

void profile_drop_samples(Profile *profile)
{
    SampleTotals *all = &profile->recording->totals[profile->measure.event];
    all->count -= profile->totals.count;
    all->weight -= profile->totals.weight;
    profile->totals = (SampleTotals){0};
    g_array_set_size(profile->samples, 0);
}

LabelsId profile_intern_labels(Profile *profile, const Labels *labels)
{
    return interner_add(profile->labels, labels, sizeof *labels);
}

static LabelsId intern_labels_of(Profile *profile, const Sample *sample)
{
    Labels labels = {.pid = sample->pid, .tid = sample->tid};
    for (size_t i = 0; i < LABEL_COUNT; i++)
        labels.texts[i] = recording_intern_name(profile->recording, sample->texts[i]);
    if (sample->process && !*sample->process)
        labels.process = recording_intern_name(profile->recording, UNKNOWN_NAME);
    return profile_intern_labels(profile, &labels);
}

static void add_to_totals(SampleTotals *totals, const StoredSample *sample)
{
    totals->count += sample->count;
    totals->weight += sample->weight;
}

void profile_store_sample(Profile *profile, const StoredSample *sample)
{
    StoredSample stored = *sample;
    if (profile->measure.unit == UNIT_SAMPLES)
        stored.weight = stored.count;
    g_array_append_val(profile->samples, stored);
    add_to_totals(&profile->totals, &stored);
    add_to_totals(&profile->recording->totals[profile->measure.event], &stored);
}

/* An estimate of the profile's memory, which leaves out the names of threads. */
static uint64_t bytes_of(const Profile *profile)
{
    return sizeof(StoredSample) * profile->samples->len +
           sizeof(StackNode) * stack_tree_size(profile->stacks) +
           LABELS_BYTES * interner_count(profile->labels);
}

/*
 * Containers set the rates of other events than the CPU's. So all of those together may take only
 * as much as they leave free, and one profile about a tenth of the room.
 */
static bool has_room(const Profile *profile)
{
    const Recording *recording = profile->recording;
    if (profile->measure.event == EVENT_CPU)
        return recording->room_bytes > 0;
    return recording->other_event_bytes + 8 * bytes_of(profile) < recording->room_bytes;
}

void profile_add_samples(Profile *profile, const Sample *sample, uint64_t count)
{
    Recording *recording = profile->recording;
    if (!has_room(profile)) {
        recording->refused_counts[profile->measure.event] += count;
        return;
    }
    uint64_t bytes_before = bytes_of(profile);
    StoredSample stored = {
        .time_ns = sample->time_ns,
        .count = count,
        .weight = sample->weight,
        .stack =
            stack_tree_extend(profile->stacks, EMPTY_STACK, sample->frames, sample->frame_count),
        .labels = intern_labels_of(profile, sample),
    };
    profile_store_sample(profile, &stored);
    uint64_t taken = bytes_of(profile) - bytes_before;
    recording->room_bytes -= MIN(taken, recording->room_bytes);
    if (profile->measure.event != EVENT_CPU)
        recording->other_event_bytes += taken;
}

void recording_set_room(Recording *recording, uint64_t bytes)
{
    recording->room_bytes = bytes;
}

uint64_t recording_refused_count(const Recording *recording, Event event)
{
    return recording->refused_counts[event];
}

void profile_repeat_sample(Profile *profile, uint64_t time_ns, uint64_t count, uint64_t weight)
{
    const StoredSample *last = profile_sample(profile, profile->samples->len - 1);
    profile_repeat_sample_in_thread(profile, profile_labels(profile, last)->tid, time_ns, count,
                                    weight);
}

void profile_repeat_sample_in_thread(Profile *profile, uint32_t tid, uint64_t time_ns,
                                     uint64_t count, uint64_t weight)
{
    StoredSample stored = *profile_sample(profile, profile->samples->len - 1);
    Labels labels = *profile_labels(profile, &stored);
    if (labels.tid != tid) {
        labels.tid = tid;
        stored.labels = profile_intern_labels(profile, &labels);
    }
    stored.time_ns = time_ns;
    stored.count = count;
    stored.weight = weight;
    profile_store_sample(profile, &stored);
}

void profile_add_jvm(Profile *profile, const JvmSummary *jvm)
{
    JvmSummary stored = *jvm;
    stored.version = intern_string(profile->recording, jvm->version);
    stored.reason = intern_string(profile->recording, jvm->reason);
    g_array_append_val(profile->jvms, stored);
}

RecordingFacts *recording_facts(Recording *recording)
{
    return &recording->facts;
}

uint64_t recording_sample_count(const Recording *recording, Event event)
{
    return recording->totals[event].count;
}

uint64_t recording_weight(const Recording *recording, Event event)
{
    return recording->totals[event].weight;
}

uint64_t recording_lost_count(const Recording *recording, Event event)
{
    const Losses *losses = &recording->facts.losses[event];
    uint64_t lost = losses->unexplained;
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        lost += losses->by_cause[cause];
    return lost;
}

EventSet recording_events(const Recording *recording)
{
    EventSet events = 0;
    for (Event event = 0; event < EVENT_COUNT; event++)
        events |= recording_weight(recording, event) > 0 ? EVENT_BIT(event) : 0;
    return events;
}

const char *recording_name(const Recording *recording, NameId id)
{
    return g_ptr_array_index(recording->names, id);
}

uint64_t recording_name_bytes(const Recording *recording)
{
    return recording->name_bytes;
}

size_t recording_frame_count(const Recording *recording)
{
    return recording->frames->len;
}

const Frame *recording_frame(const Recording *recording, FrameId id)
{
    return g_ptr_array_index(recording->frames, id);
}

size_t recording_profile_count(const Recording *recording)
{
    return recording->profiles->len;
}

Profile *recording_profile(const Recording *recording, size_t index)
{
    return g_ptr_array_index(recording->profiles, index);
}

static int compare_rank(gconstpointer left, gconstpointer right)
{
    const Profile *a = *(Profile *const *)left;
    const Profile *b = *(Profile *const *)right;
    if (a->measure.event != b->measure.event)
        return a->measure.event < b->measure.event ? -1 : 1;
    if (a->totals.weight != b->totals.weight)
        return a->totals.weight > b->totals.weight ? -1 : 1;
    return strcmp(a->identity.name, b->identity.name);
}

GPtrArray *recording_ranked_profiles(const Recording *recording)
{
    GPtrArray *ranked = g_ptr_array_new();
    for (guint i = 0; i < recording->profiles->len; i++) {
        Profile *profile = g_ptr_array_index(recording->profiles, i);
        if (profile->totals.weight > 0)
            g_ptr_array_add(ranked, profile);
    }
    g_ptr_array_sort(ranked, compare_rank);
    return ranked;
}

const Recording *profile_recording(const Profile *profile)
{
    return profile->recording;
}

const ProfileIdentity *profile_identity(const Profile *profile)
{
    return &profile->identity;
}

Measure profile_measure(const Profile *profile)
{
    return profile->measure;
}

Throttling profile_throttling(const Profile *profile)
{
    return profile->throttling;
}

double profile_duration_seconds(const Profile *profile)
{
    return profile->duration_seconds > 0 ? profile->duration_seconds
                                         : profile->recording->facts.duration_seconds;
}

const StackTree *profile_stacks(const Profile *profile)
{
    return profile->stacks;
}

const Labels *profile_labels(const Profile *profile, const StoredSample *sample)
{
    return interner_key(profile->labels, sample->labels);
}

uint32_t profile_labels_count(const Profile *profile)
{
    return interner_count(profile->labels);
}

uint64_t profile_sample_count(const Profile *profile)
{
    return profile->totals.count;
}

uint64_t profile_weight(const Profile *profile)
{
    return profile->totals.weight;
}

size_t profile_stored_count(const Profile *profile)
{
    return profile->samples->len;
}

const StoredSample *profile_sample(const Profile *profile, size_t index)
{
    return &g_array_index(profile->samples, StoredSample, index);
}

size_t profile_jvm_count(const Profile *profile)
{
    return profile->jvms->len;
}

const JvmSummary *profile_jvm(const Profile *profile, size_t index)
{
    return &g_array_index(profile->jvms, JvmSummary, index);
}
