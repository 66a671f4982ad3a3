#include "format/wire/parts.h"

#include "base/clock.h"
#include "base/hash.h"
#include "format/wire/tables.h"

#include <inttypes.h>
#include <math.h>

/* A part is closed once it has this much. That leaves room for one more stack and the labels. */
#define FULL_BYTES (WIRE_MAX_REQUEST_BYTES - WIRE_MAX_STACK_BYTES - 128 * 1024)
#define SERIES_KEY_DIGITS 12 /* in hexadecimal. JSON holds such a number exactly */

/* Pyroscope keeps one of the profiles that have the same labels and millisecond. */
#define PART_STEP_NS (SECOND_NS / 1000)

/* For the same reason, profiles that have the same labels are sent as one. */
typedef struct {
    GArray *labels;
    char *key;
    GPtrArray *profiles;
    GArray *samples;
} Series;

typedef struct {
    const WindowOrigin *origin;
    const WireStacks *stacks;
    uint64_t start_unix_ns, duration_ns, period_ns;
    PackPart pack;
    GPtrArray *requests;
} Splitter;

static void series_free(void *data)
{
    Series *series = data;
    g_array_unref(series->labels);
    g_free(series->key);
    g_ptr_array_unref(series->profiles);
    g_array_unref(series->samples);
    g_free(series);
}

static GPtrArray *group_by_labels(const Recording *window, const WindowOrigin *origin,
                                  LabelSpelling spelling)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(series_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(text_hash, g_str_equal);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(window);
    for (guint i = 0; i < profiles->len; i++) {
        g_autoptr(GArray) labels =
            labels_of(profile_identity(profiles->pdata[i]), origin, spelling);
        g_autofree char *key = labels_key(labels);
        Series *series = g_hash_table_lookup(by_key, key);
        if (!series) {
            series = g_new(Series, 1);
            *series = (Series){.labels = g_steal_pointer(&labels),
                               .key = g_steal_pointer(&key),
                               .profiles = g_ptr_array_new()};
            g_hash_table_insert(by_key, series->key, series);
            g_ptr_array_add(all, series);
        }
        g_ptr_array_add(series->profiles, profiles->pdata[i]);
    }
    return all;
}

/* A name-based UUID of version 8, as in RFC 9562. */
static void make_id(const WindowOrigin *origin, const Series *series, unsigned number, uint8_t *id)
{
    g_autofree char *name = g_strdup_printf("%s %" PRIu64 " %u %s", origin->store_id,
                                            origin->sequence, number, series->key);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, -1);
    uint8_t digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    memcpy(id, digest, PART_ID_BYTES);
    id[6] = 0x80 | (id[6] & 0x0f);
    id[8] = 0x80 | (id[8] & 0x3f);
}

/* All that labels are made from, so two series of a window never share a key. */
static SeriesKey key_of(const Series *series)
{
    const ProfileIdentity *of = profile_identity(series->profiles->pdata[0]);
    const char *texts[] = {of->name, of->cgroup,    of->container_id, of->container,
                           of->pod,  of->namespace, of->pod_uid};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = texts[i] ?: "";
        g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
    }
    g_autofree char *digits = g_strndup(g_checksum_get_string(checksum), SERIES_KEY_DIGITS);
    return g_ascii_strtoull(digits, NULL, 16);
}

/* Takes as many of the `available` stacks as fit, and at least one. Returns their samples. */
static uint64_t fill_part(Part *part, size_t available)
{
    g_auto(Tables) tables = tables_new();
    uint32_t locations[WIRE_MAX_DEPTH];
    uint64_t samples = 0;
    do {
        const WireSample *sample = &part->samples[part->sample_count++];
        tables_add_stack(&tables, part->stacks, sample->stack, locations);
        samples += sample->count;
    } while (part->sample_count < MIN(available, WIRE_MAX_PART_SAMPLES) &&
             tables.bytes < FULL_BYTES);
    return samples;
}

static void add_series(Splitter *splitter, const Series *series)
{
    for (size_t done = 0, number = 0; done < series->samples->len; number++) {
        uint64_t delay_ns = number * PART_STEP_NS;
        Part part = {
            .labels = series->labels,
            .stacks = splitter->stacks,
            .samples = &g_array_index(series->samples, WireSample, done),
            .start_unix_ns = splitter->start_unix_ns + delay_ns,
            .duration_ns = splitter->duration_ns - MIN(delay_ns, splitter->duration_ns),
            .period_ns = splitter->period_ns,
        };
        make_id(splitter->origin, series, number, part.id);
        WireRequest *request = g_new(WireRequest, 1);
        request->series = key_of(series);
        request->samples = fill_part(&part, series->samples->len - done);
        request->body = splitter->pack(&part);
        g_ptr_array_add(splitter->requests, request);
        done += part.sample_count;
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
    const RecordingFacts *facts = recording_facts(window);
    g_autoptr(WireStacks) stacks = wire_stacks_new(window);
    Splitter splitter = {
        .origin = origin,
        .start_unix_ns = (uint64_t)facts->start_unix_seconds * SECOND_NS + facts->start_nanoseconds,
        .duration_ns = llround(facts->duration_seconds * SECOND_NS),
        .pack = pack,
        .requests = g_ptr_array_new_with_free_func(request_free),
        .stacks = stacks,
    };
    if (facts->frequency_hz)
        splitter.period_ns = llround((double)SECOND_NS / facts->frequency_hz);

    g_autoptr(GPtrArray) all = group_by_labels(window, origin, spelling);
    for (guint i = 0; i < all->len; i++) {
        Series *series = all->pdata[i];
        series->samples = wire_stacks_add(stacks, series->profiles);
        add_series(&splitter, series);
    }
    return splitter.requests;
}
