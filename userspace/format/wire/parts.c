#include "format/wire/parts.h"

#include "base/clock.h"
#include "format/pprof/format.h"

#include <inttypes.h>
#include <math.h>

/* A part is closed at this size, which leaves room for one more stack and the labels. */
#define FULL_BYTES (WIRE_MAX_REQUEST_BYTES - WIRE_MAX_STACK_BYTES - 128 * 1024)
#define SAMPLE_BYTES 32      /* its values, tags and lengths */
#define LOCATION_BYTES 64    /* the most for one with a new function, beside the text itself */
#define REFERENCE_BYTES 2    /* to a location: a request has room for fewer than 2^14 of them */
#define SERIES_KEY_DIGITS 12 /* in hexadecimal. JSON holds such a number exactly */

/* Pyroscope keeps one of the profiles that have the same labels and millisecond. */
#define PART_STEP_NS (SECOND_NS / 1000)

/* One event under one set of labels. For the same reason, several profiles may be sent as one. */
typedef struct {
    GArray *labels;
    const char *name; /* unique to its event and labels */
    SeriesKey key;
    Profile *profile; /* has the stacks; its own samples do not count */
    GArray *sums;     /* of StoredSample, one for each stack, without times or labels */
    Interner *stacks; /* the StackIds of those; the ids are their indexes */
} Series;

typedef struct {
    const Recording *window;
    const WindowOrigin *origin;
    LabelSpelling spelling;
    Recording *recording;  /* has the frames and stacks that are sent */
    uint32_t *frames;      /* by a FrameId of the window: that in `recording` + 1, or 0 */
    uint32_t *frame_bytes; /* likewise: the most that it adds to a request */
    Interner *names;       /* of the series; the ids are their indexes */
    GArray *series;
} Encoder;

static void series_clear(void *data)
{
    Series *series = data;
    g_array_unref(series->labels);
    g_array_unref(series->sums);
    interner_free(series->stacks);
}

/* A backend has no use for tiers or addresses, so frames that differ only in those become one. */
static FrameId intern_frame(Encoder *encoder, const Frame *given)
{
    size_t suffix = given->language == LANGUAGE_KERNEL ? strlen(KERNEL_SUFFIX) : 0;
    g_autofree char *name = wire_text(given->name ?: "", WIRE_MAX_NAME_BYTES - suffix);
    g_autofree char *file = wire_text(given->source_file ?: "", WIRE_MAX_NAME_BYTES);
    Frame frame = {.name = name,
                   .language = given->language,
                   .line = given->line,
                   .source_file = *file ? file : NULL};
    return recording_intern_frame(encoder->recording, &frame);
}

static FrameId translate_frame(Encoder *encoder, FrameId id)
{
    if (encoder->frames[id] == 0) {
        encoder->frames[id] = 1 + intern_frame(encoder, recording_frame(encoder->window, id));
        const Frame *frame = recording_frame(encoder->recording, encoder->frames[id] - 1);
        encoder->frame_bytes[id] =
            LOCATION_BYTES + strlen(frame->name) + strlen(frame->source_file ?: "");
    }
    return encoder->frames[id] - 1;
}

static FrameId root_frame(Encoder *encoder, const char *name)
{
    return intern_frame(encoder, &(Frame){.name = name, .language = LANGUAGE_NONE});
}

/* A stack that is too large loses its outermost frames, as one that is too deep to walk does. */
static void add_stack(Profile *to, Encoder *encoder, const Profile *from,
                      const StoredSample *sample)
{
    FrameId frames[WIRE_MAX_DEPTH];
    size_t first = WIRE_MAX_DEPTH;
    StackId rest = sample->stack;
    for (size_t bytes = 0; rest != EMPTY_STACK && first > 1;) {
        FrameId id = stack_tree_top(from->stacks, rest);
        FrameId frame = translate_frame(encoder, id);
        bytes += encoder->frame_bytes[id];
        if (bytes > WIRE_MAX_STACK_BYTES)
            break;
        frames[--first] = frame;
        rest = stack_tree_parent(from->stacks, rest);
    }
    const Labels *labels = profile_labels(from, sample);
    if (rest != EMPTY_STACK || labels->truncation != NO_NAME) {
        first = MAX(first - 1, 1); /* it replaces a frame if there is room only for the process */
        frames[first] = root_frame(encoder, PPROF_TRUNCATED);
    }
    frames[--first] = root_frame(encoder, recording_name(encoder->window, labels->process));
    Sample bare = {
        .time_ns = NO_TIME, .frames = frames + first, .frame_count = WIRE_MAX_DEPTH - first};
    profile_add_samples(to, &bare, 0);
}

/* The sum that a sample of the window belongs to. It stays in place until the next call. */
static StoredSample *find_sum(Encoder *encoder, Series *series, const Profile *profile,
                              const StoredSample *sample)
{
    add_stack(series->profile, encoder, profile, sample);
    const StoredSample *added = profile_sample(series->profile, series->profile->samples->len - 1);
    uint32_t index = interner_add(series->stacks, &added->stack, sizeof added->stack);
    if (index == series->sums->len)
        g_array_append_vals(series->sums, added, 1);
    return &g_array_index(series->sums, StoredSample, index);
}

/* The CPU's keys are in push.state from before there were other events, so they have no `kind`. */
static SeriesKey key_of(const ProfileIdentity *of, const char *kind)
{
    const char *texts[] = {of->name, of->cgroup,    of->container_id, of->container,
                           of->pod,  of->namespace, of->pod_uid};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = texts[i] ?: "";
        g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
    }
    g_checksum_update(checksum, (const guchar *)kind, -1);
    g_autofree char *digits = g_strndup(g_checksum_get_string(checksum), SERIES_KEY_DIGITS);
    return g_ascii_strtoull(digits, NULL, 16);
}

/* Returns its index. */
static uint32_t find_series(Encoder *encoder, const Profile *profile, const char *state)
{
    const ProfileIdentity *identity = &profile->identity;
    Measure measure = profile->measure;
    g_autoptr(GArray) labels = labels_of(identity, state, encoder->origin, encoder->spelling);
    g_autofree char *kind =
        g_strconcat(measure.event == EVENT_CPU ? "" : EVENTS[measure.event].name, state, NULL);
    g_autofree char *all_labels = labels_key(labels);
    g_autofree char *name = g_strconcat(all_labels, kind, NULL);
    uint32_t index = interner_add_text(encoder->names, name);
    if (index == encoder->series->len) {
        Series series = {
            .labels = g_steal_pointer(&labels),
            .name = interner_key(encoder->names, index),
            .key = key_of(identity, kind),
            .profile = recording_add_profile(encoder->recording, &(ProfileIdentity){0}, measure),
            .sums = g_array_new(false, false, sizeof(StoredSample)),
            .stacks = interner_new(),
        };
        g_array_append_val(encoder->series, series);
    }
    return index;
}

/* Such samples follow each other in a window, and need only one look-up. */
static bool look_alike(const Profile *profile, const StoredSample *a, const StoredSample *b)
{
    return a->stack == b->stack &&
           memcmp(profile_labels(profile, a)->texts, profile_labels(profile, b)->texts,
                  sizeof(NameId[LABEL_COUNT])) == 0;
}

/* Each state of wall time is a series, so that a backend can leave out idle threads. */
static void add_profile(Encoder *encoder, const Profile *profile)
{
    g_autoptr(GHashTable) by_state = g_hash_table_new(NULL, NULL); /* an index + 1 */
    bool has_states = profile->measure.event == EVENT_WALL;
    StoredSample *sum = NULL;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (!sum || !look_alike(profile, sample, profile_sample(profile, i - 1))) {
            NameId name = has_states ? profile_labels(profile, sample)->state : NO_NAME;
            const char *state = recording_name(encoder->window, name);
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(by_state, state))
                              ?: 1 + find_series(encoder, profile, state);
            g_hash_table_insert(by_state, (void *)state, GUINT_TO_POINTER(place));
            sum = find_sum(encoder, &g_array_index(encoder->series, Series, place - 1), profile,
                           sample);
        }
        sum->count += sample->count;
        sum->weight += sample->weight;
    }
}

/* A name-based UUID of version 8, as in RFC 9562. */
static void make_id(const WindowOrigin *origin, const Series *series, unsigned number, uint8_t *id)
{
    g_autofree char *name = g_strdup_printf("%s %" PRIu64 " %u %s", origin->store_id,
                                            origin->sequence, number, series->name);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, -1);
    uint8_t digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    memcpy(id, digest, PART_ID_BYTES);
    id[6] = 0x80 | (id[6] & 0x0f);
    id[8] = 0x80 | (id[8] & 0x3f);
}

/* Frames and their strings are interned, so their addresses tell whether a part has them yet. */
static size_t bytes_added(GHashTable *known, const Frame *frame)
{
    if (g_hash_table_contains(known, frame))
        return REFERENCE_BYTES;
    g_hash_table_add(known, (void *)frame);
    size_t bytes = REFERENCE_BYTES + LOCATION_BYTES;
    /* The name of a kernel frame is another string, with its suffix. */
    if (frame->language == LANGUAGE_KERNEL || g_hash_table_add(known, (void *)frame->name))
        bytes += strlen(frame->name);
    if (frame->source_file && g_hash_table_add(known, (void *)frame->source_file))
        bytes += strlen(frame->source_file);
    return bytes;
}

/* Takes as many of the `available` stacks as fit, and at least one. Returns their samples. */
static uint64_t fill_part(PlainProfile *part, size_t available)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const StackTree *stacks = part->profile->stacks;
    uint64_t samples = 0;
    size_t bytes = 0;
    do {
        const StoredSample *sample = &part->samples[part->sample_count++];
        for (StackId at = sample->stack; at != EMPTY_STACK; at = stack_tree_parent(stacks, at))
            bytes += bytes_added(known, profile_top_frame(part->profile, at));
        bytes += SAMPLE_BYTES;
        samples += sample->count;
    } while (part->sample_count < MIN(available, WIRE_MAX_PART_SAMPLES) && bytes < FULL_BYTES);
    return samples;
}

static void add_requests(const Encoder *encoder, const Series *series, PackPart pack,
                         GPtrArray *requests)
{
    const RecordingFacts *facts = &encoder->recording->facts;
    uint64_t start_ns = (uint64_t)facts->start_unix_seconds * SECOND_NS + facts->start_nanoseconds;
    uint64_t duration_ns = llround(facts->duration_seconds * SECOND_NS);
    const GArray *samples = series->sums;
    for (size_t done = 0, number = 0; done < samples->len; number++) {
        uint64_t delay_ns = number * PART_STEP_NS;
        Part part = {
            .labels = series->labels,
            .content.recording = encoder->recording,
            .content.profile = series->profile,
            .content.samples = &g_array_index(samples, StoredSample, done),
            .content.start_unix_ns = (int64_t)(start_ns + delay_ns),
            .content.duration_ns = (int64_t)(duration_ns - MIN(delay_ns, duration_ns)),
        };
        make_id(encoder->origin, series, number, part.id);
        WireRequest *request = g_new(WireRequest, 1);
        request->series = series->key;
        request->event = series->profile->measure.event;
        request->samples = fill_part(&part.content, samples->len - done);
        request->body = pack(&part);
        g_ptr_array_add(requests, request);
        done += part.content.sample_count;
    }
}

static void request_free(void *request)
{
    g_bytes_unref(((WireRequest *)request)->body);
    g_free(request);
}

GPtrArray *parts_encode(Recording *window, const WindowOrigin *origin, LabelSpelling spelling,
                        PackPart pack)
{
    g_autoptr(Recording) recording = recording_new();
    recording->facts = window->facts;
    g_autofree uint32_t *frames = g_new0(uint32_t, window->frames->len);
    g_autofree uint32_t *frame_bytes = g_new(uint32_t, window->frames->len);
    g_autoptr(Interner) names = interner_new();
    g_autoptr(GArray) series = g_array_new(false, false, sizeof(Series));
    g_array_set_clear_func(series, series_clear);
    Encoder encoder = {window, origin, spelling, recording, frames, frame_bytes, names, series};
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(window);
    for (guint i = 0; i < profiles->len; i++)
        add_profile(&encoder, profiles->pdata[i]);

    GPtrArray *requests = g_ptr_array_new_with_free_func(request_free);
    for (guint i = 0; i < series->len; i++)
        add_requests(&encoder, &g_array_index(series, Series, i), pack, requests);
    return requests;
}
