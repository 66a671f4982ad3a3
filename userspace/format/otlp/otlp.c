#include "format/otlp/otlp.h"

#include "format/otlp/otlp.pb-c.c" // NOLINT(bugprone-suspicious-include)
#include "format/wire/answers.h"
#include "format/wire/message.h"
#include "format/wire/parts.h"
#include "format/wire/tables.h"
#include "format/wire/text.h"

#define CONTENT_TYPE "application/x-protobuf"

/* The values of the attribute profile.frame.type. */
static const char *const FRAME_TYPES[CODE_TYPE_COUNT] = {
    [CODE_JVM] = "jvm",
    [CODE_NATIVE] = "native",
    [CODE_KERNEL] = "kernel",
};

typedef struct {
    const Part *part;
    Pool *pool;
    Tables *tables;
    Numbering *stacks;      /* of StackId */
    Numbering *frame_types; /* of FRAME_TYPES, which are all the attributes there are */
    Otlp__Dictionary *dictionary;
} Builder;

static int32_t number_of(Numbering *numbering, const void *key)
{
    return (int32_t)(numbering_find(numbering, key) ?: numbering_add(numbering, key));
}

static int32_t string_index(Builder *builder, const char *text)
{
    return (int32_t)tables_string(builder->tables, text);
}

static Otlp__Value *value_new(Builder *builder, const char *text)
{
    Otlp__Value *value = pool_message(builder->pool, &otlp__value__descriptor);
    value->text = (char *)text;
    return value;
}

static Otlp__ValueType *value_type_new(Builder *builder, const char *type, const char *unit)
{
    Otlp__ValueType *message = pool_message(builder->pool, &otlp__value_type__descriptor);
    message->type = string_index(builder, type);
    message->unit = string_index(builder, unit);
    return message;
}

static void fill_profile(Builder *builder, Otlp__Profile *profile, const Part *part)
{
    profile->sample_type = value_type_new(builder, "samples", "count");
    profile->period_type = value_type_new(builder, "cpu", "nanoseconds");
    profile->period = (int64_t)part->period_ns;
    profile->start_unix_ns = part->start_unix_ns;
    profile->duration_ns = part->duration_ns;
    profile->id = (ProtobufCBinaryData){PART_ID_BYTES, (uint8_t *)part->id};
    profile->n_samples = part->sample_count;
    profile->samples = pool_messages(builder->pool, &otlp__sample__descriptor, profile->n_samples);
    for (size_t i = 0; i < profile->n_samples; i++) {
        Otlp__Sample *sample = profile->samples[i];
        sample->stack = number_of(builder->stacks, GUINT_TO_POINTER(part->samples[i].stack));
        sample->values = (int64_t *)&part->samples[i].count;
        sample->n_values = 1;
    }
}

static Otlp__Resource *resource_new(Builder *builder, const GArray *labels)
{
    Otlp__Resource *resource = pool_message(builder->pool, &otlp__resource__descriptor);
    resource->n_labels = labels->len;
    resource->labels = pool_messages(builder->pool, &otlp__label__descriptor, labels->len);
    for (guint i = 0; i < labels->len; i++) {
        resource->labels[i]->name = g_array_index(labels, Label, i).name;
        resource->labels[i]->value = value_new(builder, g_array_index(labels, Label, i).value);
    }
    return resource;
}

static void fill_resource(Builder *builder, Otlp__ResourceProfiles *resource, const Part *part)
{
    resource->resource = resource_new(builder, part->labels);
    resource->n_scopes = 1;
    resource->scopes = pool_messages(builder->pool, &otlp__scope_profiles__descriptor, 1);
    Otlp__ScopeProfiles *scope = resource->scopes[0];
    scope->scope = pool_message(builder->pool, &otlp__scope__descriptor);
    scope->scope->name = "jprof-bpf";
    scope->scope->version = JPROF_VERSION;
    scope->n_profiles = 1;
    scope->profiles = pool_messages(builder->pool, &otlp__profile__descriptor, 1);
    fill_profile(builder, scope->profiles[0], part);
}

/* With its zero value first, so that a key's number is its index. */
static void *table_new(Builder *builder, const ProtobufCMessageDescriptor *type,
                       const Numbering *keys, size_t *count)
{
    *count = 1 + (keys ? numbering_count(keys) : 0);
    return pool_messages(builder->pool, type, *count);
}

static void add_stacks(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->stacks =
        table_new(builder, &otlp__stack__descriptor, builder->stacks, &dictionary->n_stacks);
    for (size_t i = 1; i < dictionary->n_stacks; i++) {
        StackId stack = GPOINTER_TO_UINT(numbering_key(builder->stacks, i));
        uint32_t locations[WIRE_MAX_DEPTH];
        size_t depth = tables_add_stack(builder->tables, builder->part->stacks, stack, locations);
        dictionary->stacks[i]->n_locations = depth;
        dictionary->stacks[i]->locations =
            pool_keep(builder->pool, g_memdup2(locations, depth * sizeof *locations));
    }
}

static void add_locations(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->locations = table_new(builder, &otlp__location__descriptor,
                                      &builder->tables->locations, &dictionary->n_locations);
    size_t count = dictionary->n_locations;
    Otlp__Line **lines = pool_messages(builder->pool, &otlp__line__descriptor, count);
    int32_t *types = pool_keep(builder->pool, g_new(int32_t, count));
    for (size_t i = 1; i < count; i++) {
        const WireLocation *location = numbering_key(&builder->tables->locations, i);
        lines[i]->function = number_of(&builder->tables->functions, location->function);
        lines[i]->number = location->line;
        dictionary->locations[i]->lines = &lines[i];
        dictionary->locations[i]->n_lines = 1;
        if (location->type != CODE_NONE) {
            types[i] = number_of(builder->frame_types, FRAME_TYPES[location->type]);
            dictionary->locations[i]->attributes = &types[i];
            dictionary->locations[i]->n_attributes = 1;
        }
    }
}

static void add_functions(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->functions = table_new(builder, &otlp__function__descriptor,
                                      &builder->tables->functions, &dictionary->n_functions);
    for (size_t i = 1; i < dictionary->n_functions; i++) {
        const WireFunction *function = numbering_key(&builder->tables->functions, i);
        dictionary->functions[i]->name = string_index(builder, function->name);
        dictionary->functions[i]->source_file = string_index(builder, function->source_file);
    }
}

static void add_attributes(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->attributes = table_new(builder, &otlp__attribute__descriptor, builder->frame_types,
                                       &dictionary->n_attributes);
    for (size_t i = 1; i < dictionary->n_attributes; i++) {
        dictionary->attributes[i]->name = string_index(builder, "profile.frame.type");
        dictionary->attributes[i]->value =
            value_new(builder, numbering_key(builder->frame_types, i));
    }
}

static void add_unused_tables(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->mappings =
        table_new(builder, &otlp__mapping__descriptor, NULL, &dictionary->n_mappings);
    dictionary->links = table_new(builder, &otlp__link__descriptor, NULL, &dictionary->n_links);
    /* Some decoders insist on the ids' lengths. */
    static uint8_t zeros[16];
    dictionary->links[0]->trace_id = (ProtobufCBinaryData){16, zeros};
    dictionary->links[0]->span_id = (ProtobufCBinaryData){8, zeros};
}

static GBytes *pack(const Part *part)
{
    g_autoptr(Pool) pool = pool_new();
    g_auto(Tables) tables = tables_new();
    g_auto(Numbering) stacks = numbering_new(NULL, NULL);
    g_auto(Numbering) frame_types = numbering_new(NULL, NULL);
    Otlp__Dictionary dictionary = OTLP__DICTIONARY__INIT;
    Builder builder = {part, pool, &tables, &stacks, &frame_types, &dictionary};

    Otlp__Request request = OTLP__REQUEST__INIT;
    request.dictionary = &dictionary;
    request.n_resources = 1;
    request.resources = pool_messages(pool, &otlp__resource_profiles__descriptor, 1);
    fill_resource(&builder, request.resources[0], part);
    /* Each table refers to those after it. */
    add_stacks(&builder);
    add_locations(&builder);
    add_functions(&builder);
    add_attributes(&builder);
    add_unused_tables(&builder);
    dictionary.strings = pool_keep(pool, tables_list_strings(&tables, &dictionary.n_strings));
    return message_pack_gzipped(&request.base);
}

static GPtrArray *encode(Recording *window, const WindowOrigin *origin)
{
    return parts_encode(window, origin, SPELLING_OTEL, pack);
}

/* A mere warning has a count of 0. */
static Answer judge_response(const Otlp__Response *response, char **why)
{
    const Otlp__PartialSuccess *partial = response->partial_success;
    if (!partial || partial->rejected_profiles <= 0)
        return ANSWER_ACCEPTED;
    *why = wire_text(partial->message, MAX_WHY_BYTES);
    return ANSWER_REJECTED;
}

/* The protocol takes 500 for final too. Any other status is about the URL, or will pass. */
static bool is_final(unsigned status)
{
    return status == 400 || status == 409 || status == 413 || status == 422 || status == 500;
}

/* Pyroscope sends plain text in place of a Status, so it is known by its words. */
static Answer judge_text(unsigned status, const char *text)
{
    bool is_of_series = g_str_has_prefix(text, "failed to make a GRPC request: ");
    if ((status == 400 && is_of_series) ||
        (status == 413 && strstr(text, "profile payload size exceeds limit of")) ||
        (status == 500 && g_str_has_prefix(text, "rpc error: code = InvalidArgument")))
        return answer_of_rejection(text);
    /* Pyroscope 1 answers 500 at a limit. */
    bool is_limit = status == 500 && is_of_series && strstr(text, "resource_exhausted: ");
    return answer_of_failure(is_limit ? 429 : status, text);
}

static Answer judge(const WireReply *reply, char **why)
{
    bool is_ok = reply->status == 200;
    g_autoptr(ProtobufCMessage) message = answer_unpack(
        reply, CONTENT_TYPE, is_ok ? &otlp__response__descriptor : &otlp__status__descriptor);
    if (message && is_ok)
        return judge_response((Otlp__Response *)message, why);

    g_autofree char *text =
        message ? g_strdup(((Otlp__Status *)message)->message) : answer_as_text(reply->body);
    *why = answer_explain(reply, text);
    if (!message)
        return judge_text(reply->status, text);
    return is_final(reply->status) ? answer_of_rejection(text)
                                   : answer_of_failure(reply->status, text);
}

const WireFormat OTLP_FORMAT = {
    .name = "otlp",
    .path = "/v1development/profiles",
    .headers = (const char *const[]){"Content-Type: " CONTENT_TYPE, "Content-Encoding: gzip", NULL},
    .encode = encode,
    .judge = judge,
};
