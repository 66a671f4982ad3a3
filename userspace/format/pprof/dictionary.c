#include "format/pprof/dictionary.h"

#include "format/pprof/format.h"

/* Writes one element of a repeated field of the file. */
#define WRITE_ONE(stream, field, message)                                                          \
    gzip_stream_add(                                                                               \
        stream, &(Pprof__Profile){PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor),            \
                                  .n_##field = 1, .field = (__typeof__(message) *[]){&(message)}}  \
                     .base)

/* The keys of functions and mappings, made mostly of indexes into the strings. */
typedef struct {
    uint32_t name, source_file;
    size_t plain_name_bytes; /* see profile.proto */
    const char *signature;   /* the recording's, which has each text once */
} FunctionKey;

typedef struct {
    uint32_t file, build_id, kind;
} MappingKey;

/* The id of a message is that of its key + 1, and so is the index of a string. */
struct Dictionary {
    const Recording *recording;
    bool has_signatures;
    const MethodNames *names;
    Interner *strings;
    GHashTable *indexes_by_address; /* of strings that outlast the dictionary */
    Interner *functions;
    Interner *mappings;
    Interner *locations; /* of FrameIds, leaf first. That of PPROF_TRUNCATED has none */
};

static const Frame TRUNCATED = {
    .name = PPROF_TRUNCATED,
    .language = LANGUAGE_NATIVE,
    .binary = PPROF_OWN_MAPPING,
};

int64_t dictionary_string(Dictionary *dictionary, const char *text)
{
    return text ? 1 + interner_add_text(dictionary->strings, text) : 0;
}

/* For a frame's strings, which recur too often to hash their text each time. */
static uint32_t lasting_string(Dictionary *dictionary, const char *text)
{
    void *index = text ? g_hash_table_lookup(dictionary->indexes_by_address, text) : NULL;
    if (text && !index) {
        index = GSIZE_TO_POINTER(dictionary_string(dictionary, text));
        g_hash_table_insert(dictionary->indexes_by_address, (void *)text, index);
    }
    return GPOINTER_TO_UINT(index);
}

static uint64_t function_id(Dictionary *dictionary, const Frame *frame)
{
    g_autofree char *suffixed =
        frame->language == LANGUAGE_KERNEL ? g_strconcat(frame->name, KERNEL_SUFFIX, NULL) : NULL;
    bool is_spelled = dictionary->names && frame_is_java(frame);
    const char *name = is_spelled ? method_names_get(dictionary->names, frame) : frame->name;
    FunctionKey key = {.plain_name_bytes = name == frame->name ? 0 : strlen(frame->name)};
    key.name =
        suffixed ? dictionary_string(dictionary, suffixed) : lasting_string(dictionary, name);
    key.source_file = lasting_string(dictionary, frame->source_file);
    key.signature = dictionary->has_signatures ? frame->signature : NULL;
    return 1 + interner_add(dictionary->functions, &key, sizeof key);
}

static uint64_t mapping_id(Dictionary *dictionary, const Frame *frame)
{
    const char *kind = PPROF_KIND_NAMES[frame->language][frame->tier];
    MappingKey key;
    key.file = lasting_string(dictionary, frame->binary ?: kind);
    key.build_id = lasting_string(dictionary, frame->build_id);
    key.kind = lasting_string(dictionary, frame->binary ? kind : NULL);
    return 1 + interner_add(dictionary->mappings, &key, sizeof key);
}

uint32_t dictionary_location(Dictionary *dictionary, const FrameId *frames, size_t count)
{
    g_assert(count <= MAX_LINES_IN_LOCATION);
    return 1 + interner_add(dictionary->locations, frames, count * sizeof *frames);
}

Dictionary *dictionary_new(const Recording *recording, bool has_signatures,
                           const MethodNames *names)
{
    Dictionary *dictionary = g_new(Dictionary, 1);
    *dictionary = (Dictionary){
        .recording = recording,
        .has_signatures = has_signatures,
        .names = names,
        .strings = interner_new(),
        .indexes_by_address = g_hash_table_new(NULL, NULL),
        .functions = interner_new(),
        .mappings = interner_new(),
        .locations = interner_new(),
    };
    mapping_id(dictionary, &TRUNCATED); /* so that it is the first */
    return dictionary;
}

void dictionary_free(Dictionary *dictionary)
{
    interner_free(dictionary->strings);
    g_hash_table_unref(dictionary->indexes_by_address);
    interner_free(dictionary->functions);
    interner_free(dictionary->mappings);
    interner_free(dictionary->locations);
    g_free(dictionary);
}

static void write_location(Dictionary *dictionary, uint32_t index, GzipStream *stream)
{
    const FrameId *frames = interner_key(dictionary->locations, index);
    size_t count = interner_key_size(dictionary->locations, index) / sizeof *frames;
    Pprof__Line lines[MAX_LINES_IN_LOCATION];
    Pprof__Line *pointers[MAX_LINES_IN_LOCATION];
    Pprof__Location location = PPROF__LOCATION__INIT;
    const Frame *frame;
    do {
        size_t i = location.n_lines++;
        frame = count ? recording_frame(dictionary->recording, frames[i]) : &TRUNCATED;
        pprof__line__init(pointers[i] = &lines[i]);
        lines[i].function_id = function_id(dictionary, frame);
        lines[i].number = frame->line;
        lines[i].unnamed_cause = lasting_string(dictionary, frame->unnamed_cause);
        lines[i].is_coarse = frame->is_coarse;
    } while (location.n_lines < count);
    location.id = index + 1;
    location.lines = pointers;
    location.mapping_id = mapping_id(dictionary, frame);
    location.address = frame->address;
    WRITE_ONE(stream, locations, location);
}

/* Descriptors share their classes, so with a string for each class they take half the room. */
static GArray *split_signature(Dictionary *dictionary, const char *rest)
{
    GArray *parts = g_array_new(false, false, sizeof(int64_t));
    while (rest) {
        size_t length = *rest == 'L' ? strcspn(rest, ";") + 1 : strcspn(rest, "L");
        g_autofree char *part = g_strndup(rest, length);
        g_array_append_vals(parts, &(int64_t){dictionary_string(dictionary, part)}, 1);
        rest = strnlen(rest, length + 1) > length ? rest + length : NULL;
    }
    return parts;
}

/* Without a system name, or pprof would take the name for a mangled one and shorten it. */
static void write_function(Dictionary *dictionary, uint32_t index, GzipStream *stream)
{
    const FunctionKey *key = interner_key(dictionary->functions, index);
    g_autoptr(GArray) signature = split_signature(dictionary, key->signature);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = index + 1;
    function.name = key->name;
    function.source_file = key->source_file;
    function.signature = (int64_t *)signature->data;
    function.n_signature = signature->len;
    function.plain_name_bytes = key->plain_name_bytes;
    WRITE_ONE(stream, functions, function);
}

static void write_mapping(const MappingKey *key, uint32_t index, GzipStream *stream)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = index + 1;
    mapping.limit = UINT64_MAX; /* tells pprof that the addresses are the file's own */
    mapping.file = key->file;
    mapping.build_id = key->build_id;
    mapping.kind = key->kind;
    /* Or pprof would look for names in whatever file has that path where it runs. */
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlining = true;
    WRITE_ONE(stream, mappings, mapping);
}

/* In this order, since writing one table fills the later ones. */
void dictionary_write(Dictionary *dictionary, GzipStream *stream)
{
    for (uint32_t i = 0; i < interner_count(dictionary->locations); i++)
        write_location(dictionary, i, stream);
    for (uint32_t i = 0; i < interner_count(dictionary->functions); i++)
        write_function(dictionary, i, stream);
    for (uint32_t i = 0; i < interner_count(dictionary->mappings); i++)
        write_mapping(interner_key(dictionary->mappings, i), i, stream);

    Pprof__Profile file = PPROF__PROFILE__INIT;
    g_autofree char **strings = pprof_string_table(dictionary->strings, &file.n_strings);
    file.strings = strings;
    gzip_stream_add(stream, &file.base);
}
