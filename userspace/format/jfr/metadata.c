/* The event is a list of strings, and then a tree of elements, like XML, that refers to them. */
#include "format/jfr/metadata.h"

#include <string.h>

#define MAX_METADATA_MIB 16 /* the JDK's has about 100 KB */
#define MAX_TYPES 65536
#define MAX_KNOWN_FIELDS 64 /* of a type that is read */
#define MAX_ELEMENT_DEPTH 16
#define MAX_ID_DIGITS 20

typedef struct {
    Cursor cursor;
    GPtrArray *strings;
    Metadata *metadata;
} Parser;

/* With the attributes that a `class` or a `field` needs. */
typedef struct {
    const char *tag, *name, *id, *type_id, *constant_pool, *dimension;
} Element;

static const char *read_string(Parser *parser)
{
    uint64_t index = cursor_number(&parser->cursor);
    if (index < parser->strings->len)
        return parser->strings->pdata[index] ?: "";
    cursor_fail(&parser->cursor);
    return "";
}

static Element read_attributes(Parser *parser)
{
    Element element = {read_string(parser), "", "", "", "", ""};
    for (size_t count = cursor_count(&parser->cursor); count > 0; count--) {
        const char *key = read_string(parser);
        const char *value = read_string(parser);
        if (g_str_equal(key, "name"))
            element.name = value;
        else if (g_str_equal(key, "id"))
            element.id = value;
        else if (g_str_equal(key, "class"))
            element.type_id = value;
        else if (g_str_equal(key, "constantPool"))
            element.constant_pool = value;
        else if (g_str_equal(key, "dimension"))
            element.dimension = value;
    }
    return element;
}

static uint64_t number_in(const char *text)
{
    return strnlen(text, MAX_ID_DIGITS + 1) <= MAX_ID_DIGITS ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* 0 for any other name. */
static unsigned index_of(const char *name, const char *const *names, unsigned count)
{
    while (--count > 0 && !g_str_equal(name, names[count]))
        continue;
    return count;
}

static void add_type(Metadata *metadata, const Element *element, GArray *fields)
{
    JfrType *type = g_new0(JfrType, 1);
    type->id = number_in(element->id);
    type->name = index_of(element->name, JFR_TYPE_NAMES, TYPE_COUNT);
    type->fields = g_array_steal(fields, &type->field_count);
    key_map_add(&metadata->indexes, (MapKey){.a = type->id}, metadata->types->len);
    g_ptr_array_add(metadata->types, type);
    metadata->named[type->name] = type;
    if (type->id > JFR_CHECKPOINT_ID && type->id < SMALL_IDS)
        metadata->by_small_id[type->id] = type;
}

/* `siblings` gets the element if it is a field. It is NULL unless the parent is a class. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static void read_element(Parser *parser, GArray *siblings, unsigned depth)
{
    if (depth > MAX_ELEMENT_DEPTH || parser->metadata->types->len > MAX_TYPES)
        cursor_fail(&parser->cursor);
    Element element = read_attributes(parser);
    bool is_class = g_str_equal(element.tag, "class");
    g_autoptr(GArray) fields =
        is_class ? g_array_sized_new(false, false, sizeof(JfrField), 1) : NULL;
    for (size_t n = cursor_count(&parser->cursor); n > 0 && !parser->cursor.is_damaged; n--)
        read_element(parser, fields, depth + 1);
    if (is_class && *element.name)
        add_type(parser->metadata, &element, fields);
    if (!siblings || !g_str_equal(element.tag, "field"))
        return;
    JfrField field = {
        .name = index_of(element.name, JFR_FIELD_NAMES, FIELD_COUNT),
        .type_id = number_in(element.type_id),
        .is_key = g_str_equal(element.constant_pool, "true"),
        .is_array = number_in(element.dimension) > 0,
    };
    g_array_append_val(siblings, field);
}

const JfrType *metadata_type(const Metadata *metadata, uint64_t id)
{
    const MapSlot *slot = key_map_find(&metadata->indexes, (MapKey){.a = id});
    return slot->is_used ? metadata->types->pdata[slot->value] : NULL;
}

static bool link_fields(const Metadata *metadata, JfrType *type)
{
    if (type->name != TYPE_OTHER &&
        type->field_count > (type->name <= TYPE_STRING ? 0 : MAX_KNOWN_FIELDS))
        return false;
    type->has_only_numbers = type->field_count > 0;
    for (size_t i = 0; i < type->field_count; i++) {
        JfrField *field = &type->fields[i];
        if (!(field->type = metadata_type(metadata, field->type_id)))
            return false;
        bool is_integer = field->type->name >= TYPE_CHAR && field->type->name <= TYPE_LONG;
        field->is_number = !field->is_array && (field->is_key || is_integer);
        type->has_only_numbers &= field->is_number;
        type->named[field->name] = field;
    }
    return true;
}

static void type_free(gpointer type)
{
    g_free(((JfrType *)type)->fields);
    g_free(type);
}

bool metadata_read(Metadata *metadata, Cursor event, GError **error)
{
    *metadata = (Metadata){g_ptr_array_new_with_free_func(type_free), .indexes = key_map_make()};
    if (cursor_left(&event) > MAX_METADATA_MIB << 20)
        return fail(error, "its metadata takes more than %d MiB", MAX_METADATA_MIB);
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Parser parser = {event, strings, metadata};
    cursor_skip_numbers(&parser.cursor, 3); /* its time, duration and version */
    for (size_t count = cursor_count(&parser.cursor); count > 0; count--)
        g_ptr_array_add(strings, cursor_text(&parser.cursor));
    read_element(&parser, NULL, 0);

    bool is_sound = !parser.cursor.is_damaged;
    for (guint i = 0; i < metadata->types->len && is_sound; i++)
        is_sound = link_fields(metadata, metadata->types->pdata[i]);
    return is_sound || fail(error, "its metadata is damaged");
}

void metadata_clear(Metadata *metadata)
{
    g_clear_pointer(&metadata->types, g_ptr_array_unref);
    key_map_clear(&metadata->indexes);
}
