/* Finds Go's function table, and the code that it describes, however the program was linked. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* The table's header (runtime.pcHeader), in words. */
enum {
    HEADER_FUNCTION_COUNT = 1,
    HEADER_TEXT_START = 3, /* 0 from Go 1.26 on, and where it is left to a relocation */
    HEADER_NAMES,
    HEADER_VALUE_TABLES = 7,
    HEADER_FUNCTIONS,
};

/* A part of the file. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} Table;

/* Past the end, a table reads as zeros. */
static inline uint64_t table_number(const Table *table, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset < table->size && size <= table->size - offset)
        memcpy(&value, table->bytes + offset, size);
    return value;
}

static inline uint64_t table_word(const Table *table, uint64_t index)
{
    return table_number(table, index * sizeof(uint64_t), sizeof(uint64_t));
}

typedef struct {
    Table table;
    uint64_t text; /* the address from which the table counts */
    Table code;    /* from there on; empty if the file lacks it */
} GoModule;

/* Returns false unless it is a Go program or library, of Go 1.18 or later. */
bool go_module_find(Elf *elf, GoModule *module);
