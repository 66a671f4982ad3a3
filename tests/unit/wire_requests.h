/* For the tests of wire/: what the requests of either format hold, in one shape. */
#pragma once

#include "format/otlp/otlp.pb-c.h"
#include "format/pprof/format.h"
#include "format/pyroscope/pyroscope.pb-c.h"
#include "format/wire/format.h"
#include "tests/unit/pprof_files.h"

typedef struct {
    char *labels; /* " KEY=VALUE" for each */
    char *id;
    uint64_t start_unix_ns, duration_ns, period_ns;
    size_t sample_count;
    char types[128];  /* "TYPE/UNIT ... by TYPE/UNIT" */
    int64_t last_sum; /* of the values of the last type */
} PushedPart;

typedef struct {
    GArray *parts;         /* of PushedPart */
    GHashTable *counts;    /* by "ROOT;...;LEAF", where a frame is NAME or NAME:LINE */
    GHashTable *languages; /* by name: the mapping in pprof, the frame type in OTLP, or "" */
    uint64_t samples;      /* the sum of the first values */
    size_t request_count;
    size_t largest_request; /* in bytes, uncompressed */
} Pushed;

static inline void pushed_clear(Pushed *pushed)
{
    for (guint i = 0; i < pushed->parts->len; i++) {
        g_free(g_array_index(pushed->parts, PushedPart, i).labels);
        g_free(g_array_index(pushed->parts, PushedPart, i).id);
    }
    g_array_unref(pushed->parts);
    g_hash_table_unref(pushed->counts);
    g_hash_table_unref(pushed->languages);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pushed, pushed_clear)

static inline PushedPart *pushed_part(const Pushed *pushed, guint index)
{
    g_assert(index < pushed->parts->len);
    return &g_array_index(pushed->parts, PushedPart, index);
}

static inline size_t pushed_count(const Pushed *pushed, const char *stack)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(pushed->counts, stack));
}

static inline void append_frame(GString *stack, const char *name, int64_t line)
{
    g_assert(g_utf8_validate(name, -1, NULL));
    g_string_append(g_string_append(stack, stack->len ? ";" : ""), name);
    if (line)
        g_string_append_printf(stack, ":%" PRId64, line);
}

static inline void append_type(PushedPart *part, const char *before, const char *type,
                               const char *unit)
{
    size_t used = strlen(part->types);
    g_snprintf(part->types + used, sizeof part->types - used, "%s%s/%s", used ? before : "", type,
               unit);
}

static inline void count_stack(Pushed *pushed, GString *stack, int64_t count)
{
    size_t total = pushed_count(pushed, stack->str) + count;
    g_hash_table_insert(pushed->counts, g_string_free(stack, false), GSIZE_TO_POINTER(total));
    pushed->samples += count;
}

static inline void read_pprof_sample(Pushed *pushed, const Pprof__Profile *file,
                                     ProtobufCBinaryData bytes)
{
    Pprof__Sample *sample = pprof__sample__unpack(NULL, bytes.len, bytes.data);
    PushedPart *part = pushed_part(pushed, pushed->parts->len - 1);
    g_assert(sample->n_values == file->n_sample_types && sample->n_labels == 0);
    g_assert(!strstr(part->types, "cpu") || sample->values[1] == sample->values[0] * file->period);
    part->last_sum += sample->values[sample->n_values - 1];
    GString *stack = g_string_new(NULL);
    for (size_t i = sample->n_location_ids; i-- > 0;) {
        const Pprof__Location *location = file->locations[sample->location_ids[i] - 1];
        const Pprof__Function *function = file->functions[location->lines[0]->function_id - 1];
        g_assert(location->id == sample->location_ids[i]);
        g_assert(function->id == location->lines[0]->function_id);
        append_frame(stack, file->strings[function->name], location->lines[0]->number);
        g_hash_table_insert(
            pushed->languages, g_strdup(file->strings[function->name]),
            g_strdup(file->strings[file->mappings[location->mapping_id - 1]->file]));
    }
    count_stack(pushed, stack, sample->values[0]);
    pprof__sample__free_unpacked(sample, NULL);
}

/* Returns the uncompressed size, as do the functions that read a request. */
static inline size_t read_series(Pushed *pushed, const Pyroscope__Series *series)
{
    const Pyroscope__Profile *profile = series->profiles[0];
    g_assert(g_uuid_string_is_valid(profile->id));
    g_autoptr(GByteArray) plain = gunzip(profile->pprof.data, profile->pprof.len);
    Pprof__Profile *file = pprof__profile__unpack(NULL, plain->len, plain->data);
    GString *labels = g_string_new(NULL);
    for (size_t i = 0; i < series->n_labels; i++)
        g_string_append_printf(labels, " %s=%s", series->labels[i]->name, series->labels[i]->value);
    size_t size = plain->len + labels->len;
    PushedPart part = {.labels = g_string_free(labels, false),
                       .id = g_strdup(profile->id),
                       .start_unix_ns = file->start_unix_ns,
                       .duration_ns = file->duration_ns,
                       .period_ns = file->period,
                       .sample_count = file->n_samples};
    for (size_t i = 0; i < file->n_sample_types; i++)
        append_type(&part, " ", file->strings[file->sample_types[i]->type],
                    file->strings[file->sample_types[i]->unit]);
    append_type(&part, " by ", file->strings[file->period_type->type],
                file->strings[file->period_type->unit]);
    g_array_append_val(pushed->parts, part);
    for (size_t i = 0; i < file->n_samples; i++)
        read_pprof_sample(pushed, file, file->samples[i]);
    pprof__profile__free_unpacked(file, NULL);
    return size;
}

static inline size_t read_pyroscope_request(Pushed *pushed, GBytes *body)
{
    Pyroscope__Request *request =
        pyroscope__request__unpack(NULL, g_bytes_get_size(body), g_bytes_get_data(body, NULL));
    size_t size = 0;
    for (size_t i = 0; i < request->n_series; i++)
        size += read_series(pushed, request->series[i]);
    pyroscope__request__free_unpacked(request, NULL);
    return size;
}

static inline void read_otlp_sample(Pushed *pushed, const Otlp__Dictionary *dictionary,
                                    const Otlp__Sample *sample)
{
    const Otlp__Stack *indexes = dictionary->stacks[sample->stack];
    GString *stack = g_string_new(NULL);
    for (size_t i = indexes->n_locations; i-- > 0;) {
        const Otlp__Location *location = dictionary->locations[indexes->locations[i]];
        const char *name =
            dictionary->strings[dictionary->functions[location->lines[0]->function]->name];
        append_frame(stack, name, location->lines[0]->number);
        g_hash_table_insert(
            pushed->languages, g_strdup(name),
            g_strdup(location->n_attributes
                         ? dictionary->attributes[location->attributes[0]]->value->text
                         : ""));
    }
    pushed_part(pushed, pushed->parts->len - 1)->last_sum += sample->values[0];
    count_stack(pushed, stack, sample->values[0]);
}

static inline void read_resource(Pushed *pushed, const Otlp__Dictionary *dictionary,
                                 const Otlp__ResourceProfiles *resource)
{
    const Otlp__Profile *profile = resource->scopes[0]->profiles[0];
    GString *labels = g_string_new(NULL);
    for (size_t i = 0; i < resource->resource->n_labels; i++) {
        const Otlp__Label *label = resource->resource->labels[i];
        g_string_append_printf(labels, " %s=%s", label->name, label->value->text);
    }
    g_assert(profile->id.len == 16);
    PushedPart part = {.labels = g_string_free(labels, false),
                       .id = g_base64_encode(profile->id.data, 16),
                       .start_unix_ns = profile->start_unix_ns,
                       .duration_ns = profile->duration_ns,
                       .period_ns = profile->period,
                       .sample_count = profile->n_samples};
    char **strings = dictionary->strings;
    append_type(&part, "", strings[profile->sample_type->type],
                strings[profile->sample_type->unit]);
    append_type(&part, " by ", strings[profile->period_type->type],
                strings[profile->period_type->unit]);
    g_array_append_val(pushed->parts, part);
    for (size_t i = 0; i < profile->n_samples; i++)
        read_otlp_sample(pushed, dictionary, profile->samples[i]);
}

static inline size_t read_otlp_request(Pushed *pushed, GBytes *body)
{
    g_autoptr(GByteArray) plain = gunzip(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    Otlp__Request *request = otlp__request__unpack(NULL, plain->len, plain->data);
    for (size_t i = 0; i < request->n_resources; i++)
        read_resource(pushed, request->dictionary, request->resources[i]);
    otlp__request__free_unpacked(request, NULL);
    return plain->len;
}

static inline Pushed push_window(const char *format, Recording *window, const WindowOrigin *origin)
{
    g_autoptr(GPtrArray) requests = wire_format_find(format)->encode(window, origin);
    Pushed pushed = {
        .parts = g_array_new(false, false, sizeof(PushedPart)),
        .counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .languages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .request_count = requests->len,
    };
    for (guint i = 0; i < requests->len; i++) {
        const WireRequest *request = requests->pdata[i];
        uint64_t before = pushed.samples;
        size_t size = g_str_equal(format, "otlp") ? read_otlp_request(&pushed, request->body)
                                                  : read_pyroscope_request(&pushed, request->body);
        pushed.largest_request = MAX(pushed.largest_request, size);
        bool has_counts =
            request->event == EVENT_CPU ||
            (EVENTS[request->event].unit == UNIT_BYTES && !g_str_equal(format, "otlp"));
        g_assert(!has_counts || request->samples == pushed.samples - before);
    }
    return pushed;
}
