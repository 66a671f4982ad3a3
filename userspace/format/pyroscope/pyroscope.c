#include "format/pyroscope/pyroscope.h"

#include "format/pprof/format.h"
#include "format/pyroscope/pyroscope.pb-c.c" // NOLINT(bugprone-suspicious-include)
#include "format/wire/answers.h"
#include "format/wire/message.h"
#include "format/wire/parts.h"
#include "format/wire/tables.h"

#include <jansson.h>

#define ONLY_MAPPING 1
#define CONTENT_TYPE "application/proto"

typedef struct {
    Pool *pool;
    Tables *tables;
    Pprof__Profile *file;
} Builder;

static void set_value_type(Builder *builder, Pprof__ValueType *message, const char *type,
                           const char *unit)
{
    message->type = tables_string(builder->tables, type);
    message->unit = tables_string(builder->tables, unit);
}

static void add_header(Builder *builder, const Part *part)
{
    Pprof__Profile *file = builder->file;
    file->n_sample_types = 2;
    file->sample_types = pool_messages(builder->pool, &pprof__value_type__descriptor, 2);
    set_value_type(builder, file->sample_types[0], "samples", "count");
    set_value_type(builder, file->sample_types[1], "cpu", "nanoseconds");
    file->period_type = file->sample_types[1];
    file->period = (int64_t)part->period_ns;
    file->start_unix_ns = (int64_t)part->start_unix_ns;
    file->duration_ns = (int64_t)part->duration_ns;

    /* Without has_functions, a backend would look for names itself. */
    file->n_mappings = 1;
    file->mappings = pool_messages(builder->pool, &pprof__mapping__descriptor, 1);
    file->mappings[0]->id = ONLY_MAPPING;
    file->mappings[0]->has_functions = true;
}

static ProtobufCBinaryData pack_sample(Builder *builder, const Part *part, WireSample sample)
{
    uint32_t locations[WIRE_MAX_DEPTH];
    uint64_t ids[WIRE_MAX_DEPTH];
    Pprof__Sample message = PPROF__SAMPLE__INIT;
    message.n_location_ids =
        tables_add_stack(builder->tables, part->stacks, sample.stack, locations);
    for (size_t i = 0; i < message.n_location_ids; i++)
        ids[i] = locations[i];
    message.location_ids = ids;
    message.values = (int64_t[]){(int64_t)sample.count, (int64_t)(sample.count * part->period_ns)};
    message.n_values = 2;
    uint8_t *bytes = pool_keep(builder->pool, g_malloc(pprof__sample__get_packed_size(&message)));
    return (ProtobufCBinaryData){pprof__sample__pack(&message, bytes), bytes};
}

static void add_samples(Builder *builder, const Part *part)
{
    Pprof__Profile *file = builder->file;
    file->n_samples = part->sample_count;
    file->samples = pool_keep(builder->pool, g_new(ProtobufCBinaryData, file->n_samples));
    for (size_t i = 0; i < file->n_samples; i++)
        file->samples[i] = pack_sample(builder, part, part->samples[i]);
}

static void add_locations(Builder *builder)
{
    Pprof__Profile *file = builder->file;
    file->n_locations = numbering_count(&builder->tables->locations);
    file->locations = pool_messages(builder->pool, &pprof__location__descriptor, file->n_locations);
    Pprof__Line **lines = pool_messages(builder->pool, &pprof__line__descriptor, file->n_locations);
    for (size_t i = 0; i < file->n_locations; i++) {
        const WireLocation *location = numbering_key(&builder->tables->locations, i + 1);
        lines[i]->function_id = numbering_find(&builder->tables->functions, location->function);
        lines[i]->number = location->line;
        file->locations[i]->id = i + 1;
        file->locations[i]->mapping_id = ONLY_MAPPING;
        file->locations[i]->lines = &lines[i];
        file->locations[i]->n_lines = 1;
    }
}

static void add_functions(Builder *builder)
{
    Pprof__Profile *file = builder->file;
    file->n_functions = numbering_count(&builder->tables->functions);
    file->functions = pool_messages(builder->pool, &pprof__function__descriptor, file->n_functions);
    for (size_t i = 0; i < file->n_functions; i++) {
        const WireFunction *function = numbering_key(&builder->tables->functions, i + 1);
        file->functions[i]->id = i + 1;
        file->functions[i]->name = tables_string(builder->tables, function->name);
        file->functions[i]->source_file = tables_string(builder->tables, function->source_file);
    }
}

static GBytes *pack_pprof(const Part *part)
{
    g_autoptr(Pool) pool = pool_new();
    g_auto(Tables) tables = tables_new();
    Pprof__Profile file = PPROF__PROFILE__INIT;
    Builder builder = {pool, &tables, &file};
    add_header(&builder, part);
    add_samples(&builder, part);
    add_locations(&builder);
    add_functions(&builder);
    file.strings = pool_keep(pool, tables_list_strings(&tables, &file.n_strings));
    return message_pack_gzipped(&file.base);
}

static char *uuid_text(const uint8_t id[PART_ID_BYTES])
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < PART_ID_BYTES; i++)
        g_string_append_printf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", id[i]);
    return g_string_free(text, false);
}

static void fill_series(Pool *pool, Pyroscope__Series *series, const Part *part)
{
    series->n_labels = part->labels->len + 1;
    series->labels = pool_messages(pool, &pyroscope__label__descriptor, series->n_labels);
    series->labels[0]->name = "__name__";
    series->labels[0]->value = "process_cpu";
    for (guint i = 0; i < part->labels->len; i++) {
        series->labels[i + 1]->name = g_array_index(part->labels, Label, i).name;
        series->labels[i + 1]->value = g_array_index(part->labels, Label, i).value;
    }
    series->n_profiles = 1;
    series->profiles = pool_messages(pool, &pyroscope__profile__descriptor, 1);
    ProtobufCBinaryData *pprof = &series->profiles[0]->pprof;
    pprof->data = pool_keep(pool, g_bytes_unref_to_data(pack_pprof(part), &pprof->len));
    series->profiles[0]->id = pool_keep(pool, uuid_text(part->id));
}

static GBytes *pack(const Part *part)
{
    g_autoptr(Pool) pool = pool_new();
    Pyroscope__Request request = PYROSCOPE__REQUEST__INIT;
    request.n_series = 1;
    request.series = pool_messages(pool, &pyroscope__series__descriptor, 1);
    fill_series(pool, request.series[0], part);
    return message_pack(&request.base);
}

static GPtrArray *encode(Recording *window, const WindowOrigin *origin)
{
    return parts_encode(window, origin, SPELLING_PYROSCOPE, pack);
}

static bool is_success(const WireReply *reply)
{
    g_autoptr(ProtobufCMessage) response =
        answer_unpack(reply, CONTENT_TYPE, &pyroscope__response__descriptor);
    return reply->status == 200 && response;
}

/* Whether Connect's code says that the request itself is at fault. Each has its one status. */
static bool is_rejection(unsigned status, const char *code)
{
    if (status == 400)
        return g_str_equal(code, "invalid_argument") || g_str_equal(code, "out_of_range");
    return status == 409 && g_str_equal(code, "already_exists");
}

/* Connect gives an error as JSON. A proxy in between gives what it likes. */
static Answer judge(const WireReply *reply, char **why)
{
    if (is_success(reply))
        return ANSWER_ACCEPTED;
    g_autofree char *body = answer_as_text(reply->body);
    json_auto_t *error = json_loads(body, 0, NULL);
    const char *code = json_string_value(json_object_get(error, "code"));
    const char *text = json_string_value(json_object_get(error, "message")) ?: body;
    bool is_final =
        code && answer_has_type(reply, "application/json") && is_rejection(reply->status, code);
    *why = answer_explain(reply, text);
    return is_final ? answer_of_rejection(text) : answer_of_failure(reply->status, text);
}

const WireFormat PYROSCOPE_FORMAT = {
    .name = "pyroscope",
    .path = "/push.v1.PusherService/Push",
    .headers =
        (const char *const[]){"Content-Type: " CONTENT_TYPE, "Connect-Protocol-Version: 1", NULL},
    .encode = encode,
    .judge = judge,
};
