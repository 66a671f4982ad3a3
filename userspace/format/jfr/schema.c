/*
 * The types of our own files. async-profiler's converter reads known types by position, so those
 * have the usual fields in the usual order, and only a thread may have further ones.
 */
#include "base/interner.h"
#include "format/jfr/encoding.h"

#include <stdbool.h>

#define MAX_FIELDS 13

typedef enum {
    PLAIN,
    KEY,
    ARRAY,
    TIMESTAMP,
    TIMESPAN,
    BYTES
} Form;

static const struct {
    JfrTypeName type;
    const char *value;
} UNITS[] = {
    [TIMESTAMP] = {TYPE_TIMESTAMP, "TICKS"},
    [TIMESPAN] = {TYPE_TIMESPAN, "TICKS"},
    [BYTES] = {TYPE_DATA_AMOUNT, "BYTES"},
};

typedef struct {
    JfrFieldName name;
    JfrTypeName type;
    Form form;
    const char *other_name; /* for FIELD_OTHER */
} Field;

typedef struct {
    const char *label; /* of an event */
    Field fields[MAX_FIELDS];
} Type;

/* clang-format off */
#define FIELD(name, type, how) {FIELD_##name, TYPE_##type, .form = (how)}
#define UNREAD(name, type, how) {FIELD_OTHER, TYPE_##type, how, name}
#define TEXT(name) FIELD(name, STRING, PLAIN)
#define START FIELD(START_TIME, LONG, TIMESTAMP)
#define DURATION FIELD(DURATION, LONG, TIMESPAN)
#define SAMPLED FIELD(SAMPLED_THREAD, THREAD, KEY), FIELD(STACK_TRACE, STACK_TRACE, KEY), FIELD(STATE, THREAD_STATE, KEY)
#define WHERE FIELD(EVENT_THREAD, THREAD, KEY), FIELD(STACK_TRACE, STACK_TRACE, KEY)

/* Those below TYPE_STRING have no fields. Others without any are not written. */
static const Type TYPES[TYPE_COUNT] = {
    [TYPE_SYMBOL] = {NULL, {UNREAD("string", STRING, PLAIN)}},
    [TYPE_CLASS] = {NULL, {UNREAD("classLoader", CLASS_LOADER, KEY), FIELD(NAME, SYMBOL, KEY),
                           UNREAD("package", PACKAGE, KEY), FIELD(MODIFIERS, INT, PLAIN)}},
    [TYPE_CLASS_LOADER] = {NULL, {FIELD(TYPE, CLASS, KEY), FIELD(NAME, SYMBOL, KEY)}},
    [TYPE_PACKAGE] = {NULL, {FIELD(NAME, SYMBOL, KEY)}},
    [TYPE_METHOD] = {NULL, {FIELD(TYPE, CLASS, KEY), FIELD(NAME, SYMBOL, KEY), FIELD(DESCRIPTOR, SYMBOL, KEY),
                            FIELD(MODIFIERS, INT, PLAIN), UNREAD("hidden", BOOLEAN, PLAIN)}},
    [TYPE_FRAME_TYPE] = {NULL, {UNREAD("description", STRING, PLAIN)}},
    [TYPE_STACK_FRAME] = {NULL, {FIELD(METHOD, METHOD, KEY), FIELD(LINE_NUMBER, INT, PLAIN),
                                 UNREAD("bytecodeIndex", INT, PLAIN), FIELD(TYPE, FRAME_TYPE, KEY)}},
    [TYPE_STACK_TRACE] = {NULL, {FIELD(TRUNCATED, BOOLEAN, PLAIN), FIELD(FRAMES, STACK_FRAME, ARRAY)}},
    [TYPE_THREAD] = {NULL, {TEXT(OS_NAME), FIELD(OS_THREAD_ID, LONG, PLAIN), TEXT(JAVA_NAME),
                            UNREAD("javaThreadId", LONG, PLAIN), FIELD(GROUP, THREAD_GROUP, KEY),
                            FIELD(PID, LONG, PLAIN), FIELD(PROFILE, PROFILE, KEY)}},
    [TYPE_THREAD_GROUP] = {NULL, {UNREAD("parent", THREAD_GROUP, KEY), TEXT(NAME)}},
    [TYPE_THREAD_STATE] = {NULL, {TEXT(NAME)}},
    [TYPE_PROFILE] = {NULL, {TEXT(NAME), TEXT(CGROUP), TEXT(CONTAINER_ID), TEXT(CONTAINER), TEXT(IMAGE), TEXT(POD),
                             TEXT(NAMESPACE), TEXT(POD_UID), FIELD(LIMIT_MILLICORES, LONG, PLAIN),
                             FIELD(THROTTLED_TIME, LONG, TIMESPAN), FIELD(SAMPLED_TIME, LONG, TIMESPAN),
                             FIELD(LACKS_TIMES, BOOLEAN, PLAIN)}},

    [TYPE_LABEL] = {NULL, {TEXT(VALUE)}},
    [TYPE_TIMESTAMP] = {NULL, {TEXT(VALUE)}},
    [TYPE_TIMESPAN] = {NULL, {TEXT(VALUE)}},
    [TYPE_DATA_AMOUNT] = {NULL, {TEXT(VALUE)}},

    [TYPE_EXECUTION_SAMPLE] = {"Method Profiling Sample", {START, SAMPLED}},
    [TYPE_WALL_SAMPLE] = {"Wall Clock Sample", {START, SAMPLED, FIELD(SAMPLES, INT, PLAIN)}},
    [TYPE_MONITOR_ENTER] = {"Java Monitor Blocked", {START, DURATION, WHERE, FIELD(MONITOR_CLASS, CLASS, KEY),
                                                     UNREAD("previousOwner", THREAD, KEY), UNREAD("address", LONG, PLAIN)}},
    [TYPE_LOCK_HOLDER] = {"Lock Held While Others Waited", {START, DURATION, WHERE, FIELD(MONITOR_CLASS, CLASS, KEY)}},
    [TYPE_ALLOCATION_SAMPLE] = {"Object Allocation Sample", {START, WHERE, FIELD(OBJECT_CLASS, CLASS, KEY),
                                                             FIELD(WEIGHT, LONG, BYTES)}},
    [TYPE_RESIDENT_MEMORY] = {"Resident Native Memory", {START, WHERE, FIELD(WEIGHT, LONG, BYTES)}},
    [TYPE_RECORDING] = {"jprof-bpf Recording", {START, FIELD(RECORDING_ID, LONG, PLAIN), FIELD(FREQUENCY, LONG, PLAIN),
                                                FIELD(TRUNCATION_IS_UNKNOWN, BOOLEAN, PLAIN), FIELD(WHOLE_RUNS, LONG, PLAIN),
                                                FIELD(HAS_CLOSED_GAPS, BOOLEAN, PLAIN)}},
    [TYPE_LOST_SAMPLES] = {"Lost Samples", {START, TEXT(NAME), FIELD(LOST_SAMPLES, LONG, PLAIN)}},
};
/* clang-format on */

/* A tree of elements, which refers to its strings by number. */
typedef struct {
    Interner *strings;
    GString *elements;
} Tree;

/* `attributes` are pairs of key and value. A pair without a value is left out. */
static void put_element(Tree *tree, const char *tag, const char *const *attributes, size_t children)
{
    size_t count = 0;
    for (const char *const *pair = attributes; *pair; pair += 2)
        count += pair[1] != NULL;
    put_numbers(tree->elements, interner_add_text(tree->strings, tag), count);
    for (const char *const *pair = attributes; *pair; pair += 2) {
        for (size_t i = 0; i < 2 && pair[1]; i++)
            put_number(tree->elements, interner_add_text(tree->strings, pair[i]));
    }
    put_number(tree->elements, children);
}

#define ATTRIBUTES(...) ((const char *const[]){__VA_ARGS__, NULL})

static char *id_text(JfrTypeName name)
{
    return g_strdup_printf("%u", (unsigned)own_type_id(name));
}

static void put_annotation(Tree *tree, JfrTypeName type, const char *value)
{
    g_autofree char *id = id_text(type);
    put_element(tree, "annotation", ATTRIBUTES("class", id, "value", value), 0);
}

static void put_field(Tree *tree, const Field *field)
{
    g_autofree char *id = id_text(field->type);
    const char *name = field->other_name ?: JFR_FIELD_NAMES[field->name];
    bool has_unit = field->form >= TIMESTAMP;
    put_element(tree, "field",
                ATTRIBUTES("name", name, "class", id, "constantPool",
                           field->form == KEY ? "true" : NULL, "dimension",
                           field->form == ARRAY ? "1" : NULL),
                has_unit);
    if (has_unit)
        put_annotation(tree, UNITS[field->form].type, UNITS[field->form].value);
}

static bool is_written(JfrTypeName name)
{
    return name <= TYPE_STRING || name == TYPE_CONTENT_TYPE || TYPES[name].fields[0].type;
}

static void put_type(Tree *tree, JfrTypeName name)
{
    const Type *type = &TYPES[name];
    size_t field_count = 0;
    while (type->fields[field_count].type)
        field_count++;
    bool is_annotation = name >= TYPE_LABEL && name <= TYPE_DATA_AMOUNT;
    bool is_unit = is_annotation && name >= TYPE_TIMESTAMP;
    bool is_text = name == TYPE_SYMBOL || name == TYPE_FRAME_TYPE || name == TYPE_THREAD_STATE;
    const char *super_type = type->label     ? "jdk.jfr.Event"
                             : is_annotation ? "java.lang.annotation.Annotation"
                                             : NULL;
    g_autofree char *id = id_text(name);
    put_element(tree, "class",
                ATTRIBUTES("name", JFR_TYPE_NAMES[name], "id", id, "superType", super_type,
                           "simpleType", is_text ? "true" : NULL),
                field_count + (type->label || is_unit));
    for (size_t i = 0; i < field_count; i++)
        put_field(tree, &type->fields[i]);
    if (type->label || is_unit)
        put_annotation(tree, is_unit ? TYPE_CONTENT_TYPE : TYPE_LABEL, type->label);
}

void put_metadata(GString *out)
{
    g_autoptr(Interner) strings = interner_new();
    g_autoptr(GString) elements = g_string_new(NULL);
    Tree tree = {strings, elements};
    size_t type_count = 0;
    for (JfrTypeName name = TYPE_OTHER + 1; name < TYPE_COUNT; name++)
        type_count += is_written(name);
    put_element(&tree, "root", ATTRIBUTES(NULL), 2);
    put_element(&tree, "metadata", ATTRIBUTES(NULL), type_count);
    for (JfrTypeName name = TYPE_OTHER + 1; name < TYPE_COUNT; name++) {
        if (is_written(name))
            put_type(&tree, name);
    }
    put_element(&tree, "region", ATTRIBUTES("locale", "en_US", "gmtOffset", "0"), 0);

    size_t start = out->len;
    put_numbers(out, JFR_METADATA_ID, /* time */ 0, /* duration */ 0, /* version */ 1,
                interner_count(strings));
    for (uint32_t id = 0; id < interner_count(strings); id++)
        put_text(out, interner_key(strings, id));
    g_string_append_len(out, elements->str, (gssize)elements->len);
    end_event(out, start);
}
