#include "format/wire/parts.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>

/* A part is closed once it has this many bytes. That leaves room for one more stack and the labels.
 */
#define FULL_BYTES (WIRE_MAX_REQUEST_BYTES - WIRE_MAX_STACK_BYTES - 128 * 1024)
#define SAMPLE_BYTES 32      /* its values, tags and lengths */
#define REFERENCE_BYTES 2    /* to a location: a request has room for fewer than 2^14 of them */
#define SERIES_KEY_DIGITS 12 /* in hexadecimal. JSON holds such a number exactly */

/* Pyroscope keeps one of the profiles that have the same labels and millisecond. */
#define PART_STEP_NS (SECOND_NS / 1000)

/* One event under one set of labels. For the same reason, several profiles may be sent as one. */
typedef struct {
    GArray *labels;
    const char *name; /* unique to its event and labels */
    SeriesKey key;
    WireSums sums;
} Series;

typedef struct {
    const WindowOrigin *origin;
    LabelSpelling spelling;
    WireStacks *stacks;
    Interner *names; /* of the series; the ids are their indexes */
    GArray *series;
} Grouping;

static void series_clear(void *data)
{
    Series *series = data;
    g_array_unref(series->labels);
    wire_sums_clear(&series->sums);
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
static uint32_t find_series(Grouping *grouping, const Profile *profile, const char *state)
{
    const ProfileIdentity *identity = profile_identity(profile);
    Measure measure = profile_measure(profile);
    g_autoptr(GArray) labels = labels_of(identity, grouping->origin, grouping->spelling);
    labels_add_state(labels, state, grouping->spelling);
    g_autofree char *kind =
        g_strconcat(measure.event == EVENT_CPU ? "" : EVENTS[measure.event].name, state, NULL);
    g_autofree char *all_labels = labels_key(labels);
    g_autofree char *name = g_strconcat(all_labels, kind, NULL);
    uint32_t index = interner_add_text(grouping->names, name);
    if (index == grouping->series->len) {
        Series series = {g_steal_pointer(&labels), interner_key(grouping->names, index),
                         key_of(identity, kind), wire_sums_new(grouping->stacks, measure)};
        g_array_append_val(grouping->series, series);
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
static void add_profile(Grouping *grouping, const Profile *profile)
{
    g_autoptr(GHashTable) by_state = g_hash_table_new(NULL, NULL); /* an index + 1 */
    bool has_states = profile_measure(profile).event == EVENT_WALL;
    StoredSample *sum = NULL;
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (!sum || !look_alike(profile, sample, profile_sample(profile, i - 1))) {
            const char *state = has_states ? recording_name(profile_recording(profile),
                                                            profile_labels(profile, sample)->state)
                                           : NULL;
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(by_state, state))
                              ?: 1 + find_series(grouping, profile, state);
            g_hash_table_insert(by_state, (void *)state, GUINT_TO_POINTER(place));
            sum = wire_sums_find(&g_array_index(grouping->series, Series, place - 1).sums,
                                 grouping->stacks, profile, sample);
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
    size_t bytes = REFERENCE_BYTES + WIRE_LOCATION_BYTES;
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
    const StackTree *stacks = profile_stacks(part->profile);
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

static void add_requests(const Grouping *grouping, const Series *series, PackPart pack,
                         GPtrArray *requests)
{
    const RecordingFacts *facts = recording_facts(grouping->stacks->recording);
    uint64_t start_ns = (uint64_t)facts->start_unix_seconds * SECOND_NS + facts->start_nanoseconds;
    uint64_t duration_ns = llround(facts->duration_seconds * SECOND_NS);
    const GArray *samples = series->sums.samples;
    for (size_t done = 0, number = 0; done < samples->len; number++) {
        uint64_t delay_ns = number * PART_STEP_NS;
        Part part = {
            .labels = series->labels,
            .content.recording = grouping->stacks->recording,
            .content.profile = series->sums.profile,
            .content.samples = &g_array_index(samples, StoredSample, done),
            .content.start_unix_ns = (int64_t)(start_ns + delay_ns),
            .content.duration_ns = (int64_t)(duration_ns - MIN(delay_ns, duration_ns)),
        };
        make_id(grouping->origin, series, number, part.id);
        WireRequest *request = g_new(WireRequest, 1);
        request->series = series->key;
        request->event = profile_measure(series->sums.profile).event;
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
    g_auto(WireStacks) stacks = wire_stacks_new(window);
    g_autoptr(Interner) names = interner_new();
    g_autoptr(GArray) series = g_array_new(false, false, sizeof(Series));
    g_array_set_clear_func(series, series_clear);
    Grouping grouping = {origin, spelling, &stacks, names, series};
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(window);
    for (guint i = 0; i < profiles->len; i++)
        add_profile(&grouping, profiles->pdata[i]);

    GPtrArray *requests = g_ptr_array_new_with_free_func(request_free);
    for (guint i = 0; i < series->len; i++)
        add_requests(&grouping, &g_array_index(series, Series, i), pack, requests);
    return requests;
}
