#include "profile/recording.h"

#include "profile/editing.h"
#include "profile/storage.h"

/* The memory of one set of labels, with its entry in the interner. */
#define LABELS_BYTES (sizeof(Labels) + 64)

const char *const LABEL_KEYS[] = {"process", "thread", "truncated", "state", "class"};

_Static_assert(sizeof(Frame) == 6 * sizeof(char *) + 16, "a frame has no padding");

static void profile_free(gpointer data)
{
    Profile *profile = data;
    stack_tree_free(profile->stacks);
    interner_free(profile->labels);
    g_array_unref(profile->samples);
    g_array_unref(profile->jvms);
    g_free(profile);
}

Recording *recording_new_with(Interners *interners, GPtrArray *names, GPtrArray *frames)
{
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){
        .interners = interners,
        .names = names,
        .frames = frames,
        .profiles = g_ptr_array_new_with_free_func(profile_free),
        .room_bytes = UINT64_MAX,
    };
    return recording;
}

Recording *recording_new(void)
{
    Interners interners = {interner_new(), interner_new()};
    GPtrArray *names = g_ptr_array_new();
    interner_add(interners.names, "", 0); /* NO_NAME */
    g_ptr_array_add(names, NULL);
    return recording_new_with(g_atomic_rc_box_dup(sizeof interners, &interners), names,
                              g_ptr_array_new());
}

static void interners_clear(gpointer interners)
{
    interner_free(((Interners *)interners)->names);
    interner_free(((Interners *)interners)->frames);
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    g_ptr_array_unref(recording->profiles);
    g_ptr_array_unref(recording->frames);
    g_ptr_array_unref(recording->names);
    g_atomic_rc_box_release_full(recording->interners, interners_clear);
    g_free(recording);
}

NameId recording_store_name(Recording *recording, const char *name)
{
    if (!name)
        return NO_NAME;
    NameId id = interner_add_text(recording->interners->names, name);
    if (id == recording->names->len) {
        g_ptr_array_add(recording->names, (gpointer)interner_key(recording->interners->names, id));
        recording->name_bytes += strlen(name);
    }
    return id;
}

NameId recording_intern_name(Recording *recording, const char *bytes)
{
    g_autofree char *repaired =
        !bytes || g_utf8_validate(bytes, -1, NULL) ? NULL : g_utf8_make_valid(bytes, -1);
    return recording_store_name(recording, repaired ?: bytes);
}

const char *recording_intern_text(Recording *recording, const char *bytes)
{
    return recording_name(recording, recording_intern_name(recording, bytes));
}

static const char *or_unknown(const char *name)
{
    return name && *name ? name : UNKNOWN_NAME;
}

FrameId recording_store_frame(Recording *recording, const Frame *frame)
{
    FrameId id = interner_add(recording->interners->frames, frame, sizeof *frame);
    if (id == recording->frames->len)
        g_ptr_array_add(recording->frames,
                        (gpointer)interner_key(recording->interners->frames, id));
    return id;
}

FrameId recording_intern_frame(Recording *recording, const Frame *given)
{
    Frame frame = *given;
    frame.name = recording_intern_text(recording, or_unknown(given->name));
    frame.signature = recording_intern_text(recording, given->signature);
    frame.source_file = recording_intern_text(recording, given->source_file);
    frame.unnamed_cause = recording_intern_text(recording, given->unnamed_cause);
    frame.binary = recording_intern_text(recording, given->binary);
    frame.build_id = recording_intern_text(recording, given->build_id);
    return recording_store_frame(recording, &frame);
}

FrameId recording_frame_at_line(Recording *recording, FrameId id, uint32_t line)
{
    Frame frame = *recording_frame(recording, id);
    frame.line = line;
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

ProfileIdentity recording_intern_identity(Recording *recording, const ProfileIdentity *identity)
{
    return (ProfileIdentity){
        .name = recording_intern_text(recording, or_unknown(identity->name)),
        .cgroup = recording_intern_text(recording, identity->cgroup),
        .container_id = recording_intern_text(recording, identity->container_id),
        .container = recording_intern_text(recording, identity->container),
        .image = recording_intern_text(recording, identity->image),
        .pod = recording_intern_text(recording, identity->pod),
        .namespace = recording_intern_text(recording, identity->namespace),
        .pod_uid = recording_intern_text(recording, identity->pod_uid),
    };
}

void profile_set_identity(Profile *profile, const ProfileIdentity *identity)
{
    profile->identity = recording_intern_identity(profile->recording, identity);
}

void profile_drop_samples(Profile *profile)
{
    profile_recount(profile, 0);
}

LabelsId profile_intern_labels(Profile *profile, const Labels *labels)
{
    return interner_add(profile->labels, labels, sizeof *labels);
}

LabelsId profile_intern_labels_of(Profile *profile, const Sample *sample)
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
        .labels = profile_intern_labels_of(profile, sample),
    };
    profile_store_sample(profile, &stored);
    uint64_t taken = bytes_of(profile) - bytes_before;
    recording->room_bytes -= MIN(taken, recording->room_bytes);
    if (profile->measure.event != EVENT_CPU)
        recording->other_event_bytes += taken;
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
    stored.version = recording_intern_text(profile->recording, jvm->version);
    stored.reason = recording_intern_text(profile->recording, jvm->reason);
    g_array_append_val(profile->jvms, stored);
}

uint64_t recording_lost_count(const Recording *recording, Event event)
{
    const Losses *losses = &recording->facts.losses[event];
    uint64_t lost = losses->unexplained;
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        lost += losses->by_cause[cause];
    return lost;
}

EventSet window_sampled_events(const Recording *window)
{
    return (window->facts.sampled_events ?: EVENT_BIT(EVENT_CPU)) | recording_events(window);
}

EventSet recording_events(const Recording *recording)
{
    EventSet events = 0;
    for (Event event = 0; event < EVENT_COUNT; event++)
        events |= recording->totals[event].weight > 0 ? EVENT_BIT(event) : 0;
    return events;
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

double profile_duration_seconds(const Profile *profile)
{
    return profile->duration_seconds > 0 ? profile->duration_seconds
                                         : profile->recording->facts.duration_seconds;
}
