#include "runtime/hotspot/java_objects.h"

#include "base/java_name.h"
#include "base/java_spelling.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/stream.h"

#include <string.h>

#define MAX_FIELD_TABLE_BYTES 4096 /* the classes that are asked about have a few dozen fields */
#define MAX_SUBCLASSES 1024
#define ACC_STATIC 8

/* A field of a class, as its table has it up to JDK 20. */
typedef struct {
    uint16_t access_flags, name_index, signature_index, initial_value_index;
    uint32_t tagged_offset;
} OldField;

#define OLD_FIELD_TAG_BITS 2

/* An array class's Klass::_layout_helper. */
typedef struct {
    uint8_t element_size_bits, element_type, header_size;
    int8_t tag; /* negative in an array's */
} ArrayShape;

#define ELEMENT_CHAR 5
#define ELEMENT_BYTE 8

/* By way of modified UTF-8, which has each UTF-16 unit by itself. */
static char *spell_units(const uint8_t *bytes, size_t count, size_t unit_size, bool is_cut)
{
    char modified[MAX_STRING_CHARACTERS * 3 + 1];
    char *end = modified;
    for (size_t i = 0; i < count; i++) {
        uint16_t unit = 0;
        memcpy(&unit, bytes + i * unit_size, unit_size);
        end += g_unichar_to_utf8(unit ?: '_', end);
    }
    *end = '\0';
    char text[sizeof modified + sizeof CUT_MARK] = {0};
    Spelling spelling = {.bytes = text, .capacity = sizeof text - 1};
    spell_text(&spelling, modified);
    spell_text(&spelling, is_cut ? CUT_MARK : "");
    return g_strdup(text);
}

static uint64_t array_length(struct heap_reader *reader, uint64_t array)
{
    static const uint8_t offsets[] = {
        [HEADER_WIDE] = 16, [HEADER_NARROW] = 12, [HEADER_COMPACT] = 8};
    return heap_number(reader, array + offsets[reader->layout->header], sizeof(uint32_t));
}

char *look_at_string(const Jvm *jvm, struct heap_reader *reader, uint64_t object)
{
    const JavaFields *fields = &jvm->fields;
    if (!object || class_of(reader, object) != fields->string_class)
        return NULL;
    uint64_t array = object_in_field(reader, object, fields->string_value);
    ArrayShape shape;
    if (!read_jvm(reader, class_of(reader, array) + jvm->layout.class_shape.place, &shape,
                  sizeof shape) ||
        shape.tag >= 0 ||
        shape.element_type != (fields->string_coder ? ELEMENT_BYTE : ELEMENT_CHAR))
        return NULL;

    bool is_utf16 = !fields->string_coder || heap_number(reader, object + fields->string_coder, 1);
    size_t unit_size = is_utf16 ? 2 : 1;
    uint64_t units = array_length(reader, array) / (fields->string_coder ? unit_size : 1);
    size_t count = MIN(units, MAX_STRING_CHARACTERS);
    uint8_t bytes[2 * MAX_STRING_CHARACTERS];
    if (count && !read_jvm(reader, array + shape.header_size, bytes, count * unit_size))
        return NULL;
    char *text = spell_units(bytes, count, unit_size, count < units);
    add_to_trail(reader, g_str_hash(text));
    return text;
}

static bool symbol_is(const Jvm *jvm, uint64_t symbol, const char *text)
{
    if (vm_read(jvm->memory, symbol, jvm->layout.symbol_length) != strlen(text))
        return false;
    g_autofree char *found = symbol_read(jvm, symbol);
    return g_strcmp0(found, text) == 0;
}

static bool is_instance_field(const Jvm *jvm, uint64_t pool, uint32_t access_flags,
                              uint64_t name_index, const char *name)
{
    uint64_t slot = pool + jvm->layout.constant_pool_size + name_index * WORD;
    return !(access_flags & ACC_STATIC) && symbol_is(jvm, memory_pointer(jvm->memory, slot), name);
}

/* Copies the start of an Array<T>. Returns how many bytes. */
static size_t read_table(const Jvm *jvm, uint64_t array, size_t item_size, void *to)
{
    uint64_t length = memory_number(jvm->memory, array, sizeof(uint32_t));
    size_t size = MIN(length * item_size, MAX_FIELD_TABLE_BYTES);
    return memory_read(jvm->memory, array + sizeof(uint32_t), to, size) ? size : 0;
}

static uint32_t find_in_old_table(const Jvm *jvm, uint64_t klass, uint64_t pool, const char *name)
{
    OldField table[MAX_FIELD_TABLE_BYTES / sizeof(OldField) + 1];
    uint64_t array = vm_read(jvm->memory, klass, jvm->layout.field_table);
    size_t count = vm_read_at_most(jvm->memory, klass, jvm->layout.field_count,
                                   read_table(jvm, array, sizeof(uint16_t), table) / sizeof *table);
    for (const OldField *field = table; field < table + count; field++) {
        if (is_instance_field(jvm, pool, field->access_flags, field->name_index, name))
            return field->tagged_offset >> OLD_FIELD_TAG_BITS;
    }
    return 0;
}

/* The stream has two counts, and then five numbers for each field, and one for some of its flags.
 */
static uint32_t find_in_stream(const Jvm *jvm, uint64_t klass, uint64_t pool, const char *name)
{
    const HotspotLayout *layout = &jvm->layout;
    uint8_t bytes[MAX_FIELD_TABLE_BYTES];
    size_t size = read_table(jvm, vm_read(jvm->memory, klass, layout->field_stream), 1, bytes);
    Stream stream = stream_over(bytes, size, layout->feature_release);
    uint32_t count = stream_number(&stream);
    stream_number(&stream); /* the fields that the JVM injects, which come last */
    for (; count > 0 && stream.next < stream.end; count--) {
        uint32_t name_index = stream_number(&stream);
        stream_number(&stream); /* the signature */
        uint32_t offset = stream_number(&stream);
        uint32_t access_flags = stream_number(&stream);
        uint32_t optional = stream_number(&stream) & layout->field_flags_with_number;
        if (is_instance_field(jvm, pool, access_flags, name_index, name))
            return offset;
        for (; optional; optional &= optional - 1)
            stream_number(&stream);
    }
    return 0;
}

uint16_t class_field_offset(const Jvm *jvm, uint64_t klass, const char *name)
{
    uint64_t pool = vm_read(jvm->memory, klass, jvm->layout.class_pool);
    uint32_t offset = jvm->layout.field_stream.size ? find_in_stream(jvm, klass, pool, name)
                                                    : find_in_old_table(jvm, klass, pool, name);
    return offset <= UINT16_MAX ? offset : 0;
}

uint64_t class_find_subclass(const Jvm *jvm, uint64_t klass, const char *name)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t each = klass ? vm_read(jvm->memory, klass, layout->first_subclass) : 0;
    for (int i = 0; each && i < MAX_SUBCLASSES; i++) {
        if (symbol_is(jvm, vm_read(jvm->memory, each, layout->class_name), name))
            return each;
        each = vm_read(jvm->memory, each, layout->next_sibling);
    }
    return 0;
}

char *awaited_class_name(const Jvm *jvm, const struct awaited *awaited)
{
    struct heap_reader reader = heap_reader_of(jvm);
    if (!awaited->klass)
        return NULL;
    uint64_t klass = KLASS_ADDRESS(awaited->klass);
    g_autofree char *internal_name = symbol_read(jvm, class_symbol(&reader, klass));
    if (!internal_name || stamp_class(&reader, klass) != (awaited->klass & ~KLASS_ITSELF))
        return NULL;
    g_autofree char *name = java_class_format(internal_name);
    return g_strconcat(awaited->klass & KLASS_ITSELF ? "java.lang.Class for " : "", name, NULL);
}
