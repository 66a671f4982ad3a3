#include "runtime/native/symbol_table.h"

#include <string.h>

SymbolTable *symbol_table_new(void)
{
    SymbolTable *table = g_new(SymbolTable, 1);
    table->symbols = g_array_new(false, false, sizeof(Symbol));
    table->names = g_string_new_len("", 1);
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    g_array_unref(table->symbols);
    g_string_free(table->names, true);
    g_free(table);
}

void symbol_table_add(SymbolTable *table, uint32_t start, uint32_t size, const char *name)
{
    bool has_room = name && table->names->len < MAX_ALL_NAME_BYTES;
    size_t length = has_room ? strnlen(name, MAX_SYMBOL_NAME_BYTES + 1) : 0;
    bool is_named = length > 0 && length <= MAX_SYMBOL_NAME_BYTES;
    Symbol symbol = {start, size, is_named ? table->names->len : 0};
    if (is_named)
        g_string_append_len(table->names, name, (gssize)length + 1);
    g_array_append_val(table->symbols, symbol);
}

static int by_start(const void *a, const void *b)
{
    uint32_t first = ((const Symbol *)a)->start;
    uint32_t second = ((const Symbol *)b)->start;
    return (first > second) - (first < second);
}

void symbol_table_sort(SymbolTable *table)
{
    g_array_sort(table->symbols, by_start);
}

bool symbol_table_is_sound(const SymbolTable *table)
{
    for (guint i = 1; i < table->symbols->len; i++) {
        if (symbol_table_at(table, i - 1)->start > symbol_table_at(table, i)->start)
            return false;
    }
    for (size_t at = 0, length = 0; at < table->names->len; at += length + 1) {
        length = strlen(table->names->str + at);
        if (length > MAX_SYMBOL_NAME_BYTES)
            return false;
    }
    return true;
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    guint above = 0;
    for (guint high = table->symbols->len; above < high;) {
        guint middle = (above + high) / 2;
        if (symbol_table_at(table, middle)->start > address)
            high = middle;
        else
            above = middle + 1;
    }
    const Symbol *symbol = above ? symbol_table_at(table, above - 1) : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

const char *symbol_table_name(const SymbolTable *table, const Symbol *symbol)
{
    return symbol->name && symbol->name < table->names->len ? table->names->str + symbol->name
                                                            : NULL;
}
