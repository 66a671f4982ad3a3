/* Functions by address: those of one ELF file, or the kernel's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_SYMBOL_NAME_BYTES (16 << 10)
#define MAX_ALL_NAME_BYTES (192 << 20)

typedef struct {
    uint32_t start; /* from the file's or the kernel's base */
    uint32_t size;
    uint32_t name; /* offset in the table's names; 0 for a function without a symbol */
} Symbol;

typedef struct {
    GArray *symbols; /* of Symbol, sorted by start */
    GString *names;  /* each followed by a NUL */
} SymbolTable;

SymbolTable *symbol_table_new(void);
void symbol_table_free(SymbolTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)

/* `name` may be NULL, and is left out beyond the limits. Sort the table before a look-up. */
void symbol_table_add(SymbolTable *table, uint32_t start, uint32_t size, const char *name);
void symbol_table_sort(SymbolTable *table);

/* Whether it is sorted and its names keep to their limit, for a table from another process. */
bool symbol_table_is_sound(const SymbolTable *table);

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);

/* NULL for a function without a symbol. */
const char *symbol_table_name(const SymbolTable *table, const Symbol *symbol);

static inline Symbol *symbol_table_at(const SymbolTable *table, guint index)
{
    return &g_array_index(table->symbols, Symbol, index);
}
