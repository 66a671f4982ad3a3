#include "format/jfr/stacks.h"

#include "base/java_name.h"
#include "format/bounds.h"
#include "profile/editing.h"
#include "profile/stable_frames.h"

#define TRUNCATED_CAUSE "cut in the JFR file"
#define MISSING_CAUSE "no stack in the JFR file"

static const Tier TIERS[FRAME_TYPE_COUNT + 1] = {
    [FRAME_INTERPRETED] = TIER_INTERPRETED,
    [FRAME_COMPILED] = TIER_COMPILED,
    [FRAME_INLINED] = TIER_INLINED,
    [FRAME_C1] = TIER_C1,
};

StackReader stack_reader_make(Chunk *chunk, Recording *recording)
{
    return (StackReader){chunk, recording, key_map_make(), key_map_make(),
                         g_array_new(false, false, sizeof(FrameId))};
}

void stack_reader_clear(StackReader *reader)
{
    key_map_clear(&reader->methods);
    key_map_clear(&reader->frames);
    g_array_unref(reader->path);
}

/* FRAME_TYPE_COUNT if it is not known. */
static JfrFrameType type_of(Chunk *chunk, const Record *frame)
{
    g_autofree char *text = chunk_text(chunk, frame, FIELD_TYPE);
    JfrFrameType type = 0;
    while (type < FRAME_TYPE_COUNT && g_strcmp0(text, JFR_FRAME_TYPES[type]) != 0)
        type++;
    return type;
}

char *class_name_read(Chunk *chunk, const Record *from, JfrFieldName field)
{
    Record class;
    chunk_follow(chunk, from, field, &class);
    char *name = chunk_text(chunk, &class, FIELD_NAME);
    /* JDK 17 puts a hash after a hidden class's address, as in `Shop$$Lambda$8+0x7f10.46141826`. */
    char *address = name ? g_strrstr(name, "+0x") : NULL;
    if (address)
        address[strcspn(address, "./")] = '\0';
    return name;
}

static Frame frame_in_library(const char *name, const char *library)
{
    for (Language language = 0; library && language < LANGUAGE_COUNT; language++) {
        if (g_strcmp0(library, JFR_PSEUDO_LIBRARIES[language]) == 0)
            return (Frame){.name = name,
                           .language = language,
                           .tier = language == LANGUAGE_JAVA ? TIER_STUB : TIER_UNKNOWN};
    }
    return (Frame){.name = name, .language = LANGUAGE_NATIVE, .binary = library};
}

/* Of code that is not Java, the class's name is that of its library. */
static FrameId intern_method(StackReader *reader, const Record *frame)
{
    Chunk *chunk = reader->chunk;
    Record method;
    chunk_follow(chunk, frame, FIELD_METHOD, &method);
    g_autofree char *name = chunk_text(chunk, &method, FIELD_NAME);
    g_autofree char *descriptor = chunk_text(chunk, &method, FIELD_DESCRIPTOR);
    g_autofree char *class_name = class_name_read(chunk, &method, FIELD_TYPE);
    JfrFrameType type = type_of(chunk, frame);
    bool has_class = class_name && *class_name;
    bool is_described = descriptor && *descriptor && !g_str_equal(descriptor, JFR_NO_DESCRIPTOR);

    Frame result = frame_in_library(name, has_class ? class_name : NULL);
    g_autofree char *java_name = NULL;
    if (!name || g_str_equal(name, UNKNOWN_JAVA_NAME)) {
        result = (Frame){.name = UNKNOWN_JAVA_NAME, .language = LANGUAGE_JAVA};
    } else if (type == FRAME_KERNEL) {
        result = (Frame){.name = name, .language = LANGUAGE_KERNEL};
    } else if (type != FRAME_CPP && (type != FRAME_NATIVE || is_described)) {
        java_name = has_class ? java_name_format(class_name, name) : NULL;
        result = (Frame){.name = java_name ?: name,
                         .language = LANGUAGE_JAVA,
                         .tier = TIERS[type],
                         .signature = is_described ? descriptor : NULL};
    }
    return stable_frame_intern(reader->recording, &result);
}

static FrameId frame_of(StackReader *reader, const Record *frame)
{
    const uint64_t *values = frame->values;
    MapKey key = {values[FIELD_METHOD], values[FIELD_TYPE], values[FIELD_LINE_NUMBER]};
    const MapSlot *slot = key_map_find(&reader->frames, key);
    if (slot->is_used)
        return slot->value;

    MapKey method_key = {key.a, key.b, 0};
    slot = key_map_find(&reader->methods, method_key);
    FrameId id = slot->is_used
                     ? slot->value
                     : key_map_add(&reader->methods, method_key, intern_method(reader, frame));
    int32_t line = (int32_t)values[FIELD_LINE_NUMBER];
    if (line > 0)
        id = recording_frame_at_line(reader->recording, id, line);
    return key_map_add(&reader->frames, key, id);
}

static bool read_frames(StackReader *reader, const Record *trace, GError **error)
{
    const JfrField *field = trace->type->named[FIELD_FRAMES];
    if (!field || !field->is_array || field->is_key || field->type->field_count == 0)
        return fail(error, "its stack traces have no list of frames");
    Cursor cursor = chunk_cursor(reader->chunk, trace->values[FIELD_FRAMES]);
    size_t depth = cursor_count(&cursor);
    if (depth > MAX_STACK_DEPTH)
        return fail(error, "a stack is deeper than %d frames", MAX_STACK_DEPTH);
    FrameId *path = (FrameId *)g_array_set_size(reader->path, depth)->data;
    Record frame = {.type = field->type};
    while (depth-- > 0) {
        chunk_read_fields(reader->chunk, &frame, &cursor);
        path[depth] = frame_of(reader, &frame);
    }
    reader->chunk->allowance -= cursor.at - (reader->chunk->bytes + trace->values[FIELD_FRAMES]);
    return reader->frames.count / 2 <= MAX_FRAME_NAMES ||
           fail(error, "the file has more than %d different frames", MAX_FRAME_NAMES);
}

/* async-profiler sets no flag. It ends a stack that it could not finish with a word for the cause.
 */
static void take_truncation_mark(const Recording *recording, Sample *sample)
{
    const Frame *root = sample->frame_count ? recording_frame(recording, sample->frames[0]) : NULL;
    if (!root || root->language != LANGUAGE_NATIVE || root->binary ||
        !(g_str_equal(root->name, "truncated") || g_str_has_prefix(root->name, "break_")))
        return;
    sample->truncation = root->name;
    sample->frames++;
    sample->frame_count--;
}

bool stack_reader_read(StackReader *reader, const Record *event, Sample *sample, GError **error)
{
    Record trace;
    if (!chunk_follow(reader->chunk, event, FIELD_STACK_TRACE, &trace)) {
        sample->frame_count = 0;
        sample->truncation = MISSING_CAUSE;
        return true;
    }
    if (!read_frames(reader, &trace, error))
        return false;
    sample->frames = (const FrameId *)reader->path->data;
    sample->frame_count = reader->path->len;
    sample->truncation = trace.values[FIELD_TRUNCATED] ? TRUNCATED_CAUSE : NULL;
    if (!reader->chunk->metadata.named[TYPE_RECORDING])
        take_truncation_mark(reader->recording, sample);
    return true;
}
