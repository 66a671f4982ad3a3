#include "runtime/hotspot/vm_tables.h"

#include <string.h>

#define MAX_ENTRIES 8192 /* the largest table has about 1,000 */

typedef struct {
    uint64_t place;
    char *type; /* NULL for the few members whose type is not given */
} FieldEntry;

/* Trees, since names can be chosen to collide in a hash table. */
struct VmTables {
    GTree *fields;     /* "Type::member" to FieldEntry */
    GTree *type_sizes; /* name to number */
    GTree *constants;  /* name to number */
};

/* One of the tables. Its own layout is exported too, as gHotSpotVM<entry><column>Offset. */
typedef struct {
    Memory *memory;
    GVariant *exports;
    uint64_t bias;
    const char *entry;
} Table;

static int compare_names(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

static uint64_t exported_value(const Table *table, const char *middle, const char *suffix)
{
    g_autofree char *name = g_strconcat("gHotSpotVM", middle, suffix, NULL);
    guint64 address = 0;
    if (!g_variant_lookup(table->exports, name, "t", &address))
        return 0;
    return memory_pointer(table->memory, table->bias + address);
}

static uint64_t column(const Table *table, const char *name)
{
    return exported_value(table, table->entry, name);
}

static char *string_at(const Table *table, uint64_t address)
{
    uint64_t text = memory_pointer(table->memory, address);
    return text ? memory_string(table->memory, text) : NULL;
}

static void free_field_entry(void *entry)
{
    g_free(((FieldEntry *)entry)->type);
    g_free(entry);
}

static void read_fields(const Table *table, GTree *fields)
{
    uint64_t owner_at = column(table, "TypeNameOffset");
    uint64_t name_at = column(table, "FieldNameOffset");
    uint64_t type_at = column(table, "TypeStringOffset");
    uint64_t is_static_at = column(table, "IsStaticOffset");
    uint64_t offset_at = column(table, "OffsetOffset");
    uint64_t address_at = column(table, "AddressOffset");
    uint64_t stride = column(table, "ArrayStride");

    uint64_t row = exported_value(table, "Structs", "");
    for (int i = 0; i < MAX_ENTRIES; i++, row += stride) {
        g_autofree char *owner = string_at(table, row + owner_at);
        g_autofree char *name = string_at(table, row + name_at);
        if (!owner || !name)
            return;
        bool is_static = memory_number(table->memory, row + is_static_at, sizeof(int32_t));
        FieldEntry *entry = g_new(FieldEntry, 1);
        entry->place = memory_pointer(table->memory, row + (is_static ? address_at : offset_at));
        entry->type = string_at(table, row + type_at);
        g_tree_insert(fields, g_strconcat(owner, "::", name, NULL), entry);
    }
}

static GTree *read_numbers(const Table *table, const char *array, const char *name_column,
                           const char *value_column)
{
    GTree *numbers = g_tree_new_full(compare_names, NULL, g_free, NULL);
    uint64_t name_at = column(table, name_column);
    uint64_t value_at = column(table, value_column);
    uint64_t stride = column(table, "ArrayStride");

    uint64_t row = exported_value(table, array, "");
    char *name = NULL;
    for (int i = 0; i < MAX_ENTRIES && (name = string_at(table, row + name_at));
         i++, row += stride) {
        uint32_t value = memory_number(table->memory, row + value_at, sizeof value);
        g_tree_insert(numbers, name, GUINT_TO_POINTER(value));
    }
    return numbers;
}

VmTables *vm_tables_read(Memory *memory, GVariant *exports, uint64_t bias)
{
    VmTables *tables = g_new(VmTables, 1);
    Table table = {memory, exports, bias, "StructEntry"};
    tables->fields = g_tree_new_full(compare_names, NULL, g_free, free_field_entry);
    read_fields(&table, tables->fields);
    table.entry = "TypeEntry";
    tables->type_sizes = read_numbers(&table, "Types", "TypeNameOffset", "SizeOffset");
    table.entry = "IntConstantEntry";
    tables->constants = read_numbers(&table, "IntConstants", "NameOffset", "ValueOffset");
    return tables;
}

void vm_tables_free(VmTables *tables)
{
    g_tree_unref(tables->fields);
    g_tree_unref(tables->type_sizes);
    g_tree_unref(tables->constants);
    g_free(tables);
}

static void *look_up_first(GTree *table, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names, "|", -1);
    void *value = NULL;
    for (char **name = choices; *name && !value; name++)
        value = g_tree_lookup(table, *name);
    return value;
}

/* Pointers and untyped members count as words. */
static uint32_t size_of_type(const VmTables *tables, const char *type)
{
    if (!type || strchr(type, '*'))
        return sizeof(uint64_t);
    return GPOINTER_TO_UINT(g_tree_lookup(tables->type_sizes, type)) ?: sizeof(uint64_t);
}

VmField vm_tables_field(const VmTables *tables, const char *names)
{
    const FieldEntry *entry = look_up_first(tables->fields, names);
    return entry ? (VmField){entry->place, size_of_type(tables, entry->type)} : (VmField){0};
}

uint32_t vm_tables_type_size(const VmTables *tables, const char *names)
{
    return GPOINTER_TO_UINT(look_up_first(tables->type_sizes, names));
}

int32_t vm_tables_constant(const VmTables *tables, const char *names)
{
    return GPOINTER_TO_INT(look_up_first(tables->constants, names));
}

uint64_t vm_read(Memory *memory, uint64_t base, VmField field)
{
    return field.size ? memory_number(memory, base + field.place, field.size) : 0;
}

uint64_t vm_read_at_most(Memory *memory, uint64_t base, VmField field, uint64_t limit)
{
    uint64_t number = vm_read(memory, base, field);
    return MIN(number, limit);
}

uint64_t vm_extract(const void *copy, size_t size, VmField field)
{
    uint64_t number = 0;
    if (field.size <= sizeof number && field.place <= size && field.size <= size - field.place)
        memcpy(&number, (const char *)copy + field.place, field.size);
    return number;
}
