/* OpenTelemetry's profiles over HTTP: a request's profiles share one dictionary. */
#include "format/gzip_stream.h"
#include "format/otlp/otlp.pb-c.c" // NOLINT(bugprone-suspicious-include)
#include "format/pprof/format.h"
#include "format/wire/answers.h"
#include "format/wire/parts.h"

#define CONTENT_TYPE "application/x-protobuf"

/* The values of the attribute profile.frame.type. */
static const char *const FRAME_TYPES[LANGUAGE_COUNT] = {
    [LANGUAGE_NATIVE] = "native",   [LANGUAGE_KERNEL] = "kernel",  [LANGUAGE_JAVA] = "jvm",
    [LANGUAGE_JAVASCRIPT] = "v8js", [LANGUAGE_PYTHON] = "cpython",
};

typedef struct {
    int32_t name, source_file;
} FunctionKey;

/* Each table of the dictionary starts with a zero value, so an index is an interner's id + 1. */
typedef struct {
    const PlainProfile *content;
    GPtrArray *memory;     /* of all messages and arrays */
    Interner *locations;   /* of FrameId */
    Interner *functions;   /* of FunctionKey */
    Interner *frame_types; /* of text; they are all the attributes there are */
    Interner *strings;
    Otlp__Dictionary *dictionary;
} Builder;

static void *keep(Builder *builder, void *memory)
{
    g_ptr_array_add(builder->memory, memory);
    return memory;
}

/* An array of pointers to `count` empty messages, as a repeated field holds it. */
static void *messages_new(Builder *builder, const ProtobufCMessageDescriptor *type, size_t count)
{
    void **pointers = keep(builder, g_new(void *, count));
    char *messages = keep(builder, g_malloc_n(count, type->sizeof_message));
    for (size_t i = 0; i < count; i++) {
        pointers[i] = messages + i * type->sizeof_message;
        protobuf_c_message_init(type, pointers[i]);
    }
    return pointers;
}

static void *message_new(Builder *builder, const ProtobufCMessageDescriptor *type)
{
    return *(void **)messages_new(builder, type, 1);
}

static int32_t text_index(Interner *interner, const char *text)
{
    return text ? 1 + (int32_t)interner_add_text(interner, text) : 0;
}

static Otlp__Value *value_new(Builder *builder, const char *text)
{
    Otlp__Value *value = message_new(builder, &otlp__value__descriptor);
    value->text = (char *)text;
    return value;
}

static Otlp__ValueType *value_type_new(Builder *builder, SampleType type)
{
    Otlp__ValueType *message = message_new(builder, &otlp__value_type__descriptor);
    message->type = text_index(builder->strings, type.type);
    message->unit = text_index(builder->strings, type.unit);
    return message;
}

/* A profile has one type of value: the weight, or the count if that is all there is. */
static void fill_profile(Builder *builder, Otlp__Profile *profile, const Part *part)
{
    const PlainProfile *content = &part->content;
    Measure measure = content->profile->measure;
    EventTypes types = pprof_pushed_types(measure.event);
    bool is_counted = measure.unit == UNIT_SAMPLES;
    SampleType type = is_counted ? (SampleType){types.count, "count"} : types.weight;
    uint64_t factor = is_counted ? 1 : pprof_weight_factor(content->recording, measure);
    profile->sample_type = value_type_new(builder, type);
    profile->period_type = value_type_new(builder, types.period);
    profile->period = pprof_period(content->recording, measure);
    profile->start_unix_ns = content->start_unix_ns;
    profile->duration_ns = content->duration_ns;
    profile->id = (ProtobufCBinaryData){PART_ID_BYTES, (uint8_t *)part->id};
    profile->n_samples = content->sample_count;
    profile->samples = messages_new(builder, &otlp__sample__descriptor, profile->n_samples);
    int64_t *values = keep(builder, g_new(int64_t, profile->n_samples));
    for (size_t i = 0; i < profile->n_samples; i++) {
        values[i] = (int64_t)(content->samples[i].weight * factor);
        profile->samples[i]->stack = 1 + (int32_t)i; /* no two have the same */
        profile->samples[i]->values = &values[i];
        profile->samples[i]->n_values = 1;
    }
}

static Otlp__Resource *resource_new(Builder *builder, const GArray *labels)
{
    Otlp__Resource *resource = message_new(builder, &otlp__resource__descriptor);
    resource->n_labels = labels->len;
    resource->labels = messages_new(builder, &otlp__label__descriptor, labels->len);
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
    resource->scopes = messages_new(builder, &otlp__scope_profiles__descriptor, 1);
    Otlp__ScopeProfiles *scope = resource->scopes[0];
    scope->scope = message_new(builder, &otlp__scope__descriptor);
    scope->scope->name = "jprof-bpf";
    scope->scope->version = JPROF_VERSION;
    scope->n_profiles = 1;
    scope->profiles = messages_new(builder, &otlp__profile__descriptor, 1);
    fill_profile(builder, scope->profiles[0], part);
}

/* Room for the zero value and `count` entries. */
static void *table_new(Builder *builder, const ProtobufCMessageDescriptor *type, size_t count,
                       size_t *length)
{
    *length = 1 + count;
    return messages_new(builder, type, *length);
}

static void add_stacks(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    const StackTree *stacks = builder->content->profile->stacks;
    dictionary->stacks = table_new(builder, &otlp__stack__descriptor,
                                   builder->content->sample_count, &dictionary->n_stacks);
    for (size_t i = 1; i < dictionary->n_stacks; i++) {
        uint32_t locations[WIRE_MAX_DEPTH];
        size_t depth = 0;
        for (StackId at = builder->content->samples[i - 1].stack; at != EMPTY_STACK;
             at = stack_tree_parent(stacks, at))
            locations[depth++] =
                1 + interner_add(builder->locations, &(FrameId){stack_tree_top(stacks, at)},
                                 sizeof(FrameId));
        dictionary->stacks[i]->n_locations = depth;
        dictionary->stacks[i]->locations =
            keep(builder, g_memdup2(locations, depth * sizeof *locations));
    }
}

static int32_t function_index(Builder *builder, const Frame *frame)
{
    g_autofree char *name =
        g_strconcat(frame->name, frame->language == LANGUAGE_KERNEL ? KERNEL_SUFFIX : "", NULL);
    FunctionKey key;
    key.name = text_index(builder->strings, name);
    key.source_file = text_index(builder->strings, frame->source_file);
    return 1 + (int32_t)interner_add(builder->functions, &key, sizeof key);
}

static void add_locations(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->locations = table_new(builder, &otlp__location__descriptor,
                                      interner_count(builder->locations), &dictionary->n_locations);
    size_t count = dictionary->n_locations;
    Otlp__Line **lines = messages_new(builder, &otlp__line__descriptor, count);
    int32_t *types = keep(builder, g_new(int32_t, count));
    for (size_t i = 1; i < count; i++) {
        const FrameId *id = interner_key(builder->locations, i - 1);
        const Frame *frame = recording_frame(builder->content->recording, *id);
        lines[i]->function = function_index(builder, frame);
        lines[i]->number = frame->line;
        types[i] = text_index(builder->frame_types, FRAME_TYPES[frame->language]);
        dictionary->locations[i]->lines = &lines[i];
        dictionary->locations[i]->n_lines = 1;
        dictionary->locations[i]->attributes = &types[i];
        dictionary->locations[i]->n_attributes = types[i] != 0;
    }
}

static void add_functions(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->functions = table_new(builder, &otlp__function__descriptor,
                                      interner_count(builder->functions), &dictionary->n_functions);
    for (size_t i = 1; i < dictionary->n_functions; i++) {
        const FunctionKey *function = interner_key(builder->functions, i - 1);
        dictionary->functions[i]->name = function->name;
        dictionary->functions[i]->source_file = function->source_file;
    }
}

static void add_attributes(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->attributes =
        table_new(builder, &otlp__attribute__descriptor, interner_count(builder->frame_types),
                  &dictionary->n_attributes);
    for (size_t i = 1; i < dictionary->n_attributes; i++) {
        dictionary->attributes[i]->name = text_index(builder->strings, "profile.frame.type");
        dictionary->attributes[i]->value =
            value_new(builder, interner_key(builder->frame_types, i - 1));
    }
}

static void add_unused_tables(Builder *builder)
{
    Otlp__Dictionary *dictionary = builder->dictionary;
    dictionary->mappings =
        table_new(builder, &otlp__mapping__descriptor, 0, &dictionary->n_mappings);
    dictionary->links = table_new(builder, &otlp__link__descriptor, 0, &dictionary->n_links);
    /* Some decoders insist on the ids' lengths. */
    static uint8_t zeros[16];
    dictionary->links[0]->trace_id = (ProtobufCBinaryData){16, zeros};
    dictionary->links[0]->span_id = (ProtobufCBinaryData){8, zeros};
}

static GBytes *pack(const Part *part)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Interner) locations = interner_new();
    g_autoptr(Interner) functions = interner_new();
    g_autoptr(Interner) frame_types = interner_new();
    g_autoptr(Interner) strings = interner_new();
    Otlp__Dictionary dictionary = OTLP__DICTIONARY__INIT;
    Builder builder = {&part->content, memory,  locations,  functions,
                       frame_types,    strings, &dictionary};

    Otlp__Request request = OTLP__REQUEST__INIT;
    request.dictionary = &dictionary;
    request.n_resources = 1;
    request.resources = messages_new(&builder, &otlp__resource_profiles__descriptor, 1);
    fill_resource(&builder, request.resources[0], part);
    /* Each table refers to those after it. */
    add_stacks(&builder);
    add_locations(&builder);
    add_functions(&builder);
    add_attributes(&builder);
    add_unused_tables(&builder);
    dictionary.strings = keep(&builder, pprof_string_table(strings, &dictionary.n_strings));

    GzipStream *stream = gzip_stream_new(NULL, GZIP_QUICK);
    gzip_stream_add(stream, &request.base);
    return gzip_stream_finish(stream);
}

static GPtrArray *encode(Recording *window, const WindowOrigin *origin)
{
    return parts_encode(window, origin, SPELLING_OTEL, pack);
}

/* A partial success that rejects no profile is only a warning. */
static Answer judge_response(const Otlp__Response *response, char **why)
{
    const Otlp__PartialSuccess *partial = response->partial_success;
    if (!partial || partial->rejected_profiles <= 0)
        return ANSWER_ACCEPTED;
    *why = wire_text(partial->message, MAX_WHY_BYTES);
    return ANSWER_REJECTED;
}

/* OTLP forbids a retry after 500 too. Any other status means a wrong URL or a passing failure. */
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
