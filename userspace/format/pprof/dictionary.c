#include "format/pprof/dictionary.h"

#include "base/hash.h"
#include "format/pprof/format.h"
#include "profile/model.h"

/* Messages of one type, each found by a key of a few numbers. A message's id is its place + 1. */
typedef struct {
    GPtrArray *messages;
    StackTree *keys;
    GArray *id_of_key; /* of uint32_t, by StackId */
} Table;

struct Dictionary {
    const Recording *recording;
    GPtrArray *strings;
    GHashTable *string_indexes;  /* keys belong to `strings` */
    GHashTable *lasting_indexes; /* by the addresses of strings that outlast the dictionary */
    Table functions;
    Table mappings;
    Table locations;
};

static Table table_new(void)
{
    return (Table){
        .messages = g_ptr_array_new_with_free_func(g_free),
        .keys = stack_tree_new(),
        .id_of_key = g_array_new(false, true, sizeof(uint32_t)),
    };
}

static void table_clear(Table *table)
{
    g_ptr_array_unref(table->messages);
    stack_tree_free(table->keys);
    g_array_unref(table->id_of_key);
}

/* Where the id for this key is kept. It is 0 for a new key. */
static uint32_t *table_find(Table *table, const uint32_t *key, size_t length)
{
    StackId node = stack_tree_extend(table->keys, EMPTY_STACK, key, length);
    g_array_set_size(table->id_of_key, stack_tree_size(table->keys));
    return &g_array_index(table->id_of_key, uint32_t, node);
}

static void table_add(Table *table, const ProtobufCMessage *message)
{
    g_ptr_array_add(table->messages, g_memdup2(message, message->descriptor->sizeof_message));
}

static uint32_t table_next_id(const Table *table)
{
    return table->messages->len + 1;
}

int64_t dictionary_string(Dictionary *dictionary, const char *text)
{
    if (!text)
        return 0;
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(dictionary->string_indexes, text));
    if (index == 0) {
        index = dictionary->strings->len;
        char *copy = g_strdup(text);
        g_ptr_array_add(dictionary->strings, copy);
        g_hash_table_insert(dictionary->string_indexes, copy, GUINT_TO_POINTER(index));
    }
    return index;
}

/* For a frame's strings, which recur too often to hash their text each time. */
static int64_t lasting_string(Dictionary *dictionary, const char *text)
{
    void *index = text ? g_hash_table_lookup(dictionary->lasting_indexes, text) : NULL;
    if (text && !index) {
        index = GSIZE_TO_POINTER(dictionary_string(dictionary, text));
        g_hash_table_insert(dictionary->lasting_indexes, (void *)text, index);
    }
    return (int64_t)GPOINTER_TO_SIZE(index);
}

/* Without a system name, or pprof would take the name for a mangled one and shorten it. */
static uint64_t function_id(Dictionary *dictionary, const Frame *frame)
{
    g_autofree char *suffixed =
        frame->language == LANGUAGE_KERNEL ? g_strconcat(frame->name, KERNEL_SUFFIX, NULL) : NULL;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = suffixed ? dictionary_string(dictionary, suffixed)
                             : lasting_string(dictionary, frame->name);
    function.source_file = lasting_string(dictionary, frame->source_file);

    uint32_t key[] = {function.name, function.source_file};
    uint32_t *id = table_find(&dictionary->functions, key, G_N_ELEMENTS(key));
    if (*id == 0) {
        function.id = *id = table_next_id(&dictionary->functions);
        table_add(&dictionary->functions, &function.base);
    }
    return *id;
}

/* A mapping spans all addresses, which tells pprof that they are the file's own. */
static uint64_t mapping_id(Dictionary *dictionary, const Frame *frame)
{
    const char *kind = PPROF_KIND_NAMES[frame->language][frame->tier];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.limit = UINT64_MAX;
    mapping.file = lasting_string(dictionary, frame->binary ?: kind);
    mapping.build_id = lasting_string(dictionary, frame->build_id);
    mapping.kind = lasting_string(dictionary, frame->binary ? kind : NULL);
    /* Or pprof would look for names in whatever file has that path where it runs. */
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlining = true;

    uint32_t key[] = {mapping.file, mapping.build_id, mapping.kind};
    uint32_t *id = table_find(&dictionary->mappings, key, G_N_ELEMENTS(key));
    if (*id == 0) {
        mapping.id = *id = table_next_id(&dictionary->mappings);
        table_add(&dictionary->mappings, &mapping.base);
    }
    return *id;
}

static Pprof__Line describe_line(Dictionary *dictionary, const Frame *frame)
{
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = function_id(dictionary, frame);
    line.number = frame->line;
    line.unnamed_cause = lasting_string(dictionary, frame->unnamed_cause);
    line.is_coarse = frame->is_coarse;
    return line;
}

/* Its lines, and the pointers to them, follow it in the same block of memory. */
static uint32_t add_location(Dictionary *dictionary, const Frame *const *frames, size_t count)
{
    const Frame *outermost = frames[count - 1];
    Pprof__Location *location =
        g_malloc(sizeof *location + count * (sizeof(Pprof__Line) + sizeof(Pprof__Line *)));
    Pprof__Line *lines = (Pprof__Line *)(location + 1);
    *location = (Pprof__Location)PPROF__LOCATION__INIT;
    location->id = table_next_id(&dictionary->locations);
    location->mapping_id = mapping_id(dictionary, outermost);
    location->address = outermost->address;
    location->n_lines = count;
    location->lines = (Pprof__Line **)(lines + count);
    for (size_t i = 0; i < count; i++) {
        lines[i] = describe_line(dictionary, frames[i]);
        location->lines[i] = &lines[i];
    }
    g_ptr_array_add(dictionary->locations.messages, location);
    return location->id;
}

bool shares_location(const Frame *frame, const Frame *caller)
{
    return frame->tier == TIER_INLINED && frame_is_java(frame) && frame_is_java(caller) &&
           !frame->binary && !frame->build_id && !frame->address;
}

uint64_t dictionary_location(Dictionary *dictionary, const FrameId *frames, size_t count)
{
    uint32_t *id = table_find(&dictionary->locations, frames, count);
    if (*id == 0) {
        const Frame *lines[MAX_LINES_IN_LOCATION];
        g_assert(count > 0 && count <= G_N_ELEMENTS(lines));
        for (size_t i = 0; i < count; i++)
            lines[i] = recording_frame(dictionary->recording, frames[i]);
        *id = add_location(dictionary, lines, count);
    }
    return *id;
}

static const Frame TRUNCATED = {
    .name = PPROF_TRUNCATED,
    .language = LANGUAGE_NATIVE,
    .binary = PPROF_OWN_MAPPING,
};

uint64_t dictionary_truncated_location(Dictionary *dictionary)
{
    uint32_t *id = table_find(&dictionary->locations, NULL, 0);
    if (*id == 0)
        *id = add_location(dictionary, (const Frame *[]){&TRUNCATED}, 1);
    return *id;
}

Dictionary *dictionary_new(const Recording *recording)
{
    Dictionary *dictionary = g_new(Dictionary, 1);
    *dictionary = (Dictionary){
        .recording = recording,
        .strings = g_ptr_array_new_with_free_func(g_free),
        .string_indexes = g_hash_table_new(text_hash, g_str_equal),
        .lasting_indexes = g_hash_table_new(NULL, NULL),
        .functions = table_new(),
        .mappings = table_new(),
        .locations = table_new(),
    };
    g_ptr_array_add(dictionary->strings, g_strdup(""));
    mapping_id(dictionary, &TRUNCATED); /* so that it is the first */
    return dictionary;
}

void dictionary_free(Dictionary *dictionary)
{
    g_hash_table_unref(dictionary->string_indexes);
    g_hash_table_unref(dictionary->lasting_indexes);
    g_ptr_array_unref(dictionary->strings);
    table_clear(&dictionary->functions);
    table_clear(&dictionary->mappings);
    table_clear(&dictionary->locations);
    g_free(dictionary);
}

void dictionary_write(const Dictionary *dictionary, GzipStream *stream)
{
    Pprof__Profile file = PPROF__PROFILE__INIT;
    file.n_mappings = dictionary->mappings.messages->len;
    file.mappings = (Pprof__Mapping **)dictionary->mappings.messages->pdata;
    file.n_locations = dictionary->locations.messages->len;
    file.locations = (Pprof__Location **)dictionary->locations.messages->pdata;
    file.n_functions = dictionary->functions.messages->len;
    file.functions = (Pprof__Function **)dictionary->functions.messages->pdata;
    file.n_strings = dictionary->strings->len;
    file.strings = (char **)dictionary->strings->pdata;
    gzip_stream_add(stream, &file.base);
}
