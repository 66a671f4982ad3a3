/* A file's unwind table: rows from .eh_frame, and the joining of rows from several sources. */

#include "runtime/native/cfi_rule.h"
#include "runtime/native/elf_file.h"

#include <stdlib.h>

static union unwind_row *row_at(const GArray *rows, guint index)
{
    return &g_array_index(rows, union unwind_row, index);
}

void unwind_rows_append(GArray *rows, uint64_t address, struct unwind_rule rule)
{
    while (rows->len && row_at(rows, rows->len - 1)->address >= address)
        g_array_set_size(rows, rows->len - 1);
    if (rows->len && same_rule(row_at(rows, rows->len - 1)->rule, rule))
        return;
    union unwind_row row = {.address = address, .rule = rule};
    g_array_append_val(rows, row);
}

static uint64_t address_or_end(const GArray *rows, guint index)
{
    return index < rows->len ? row_at(rows, index)->address : UINT64_MAX;
}

GArray *unwind_rows_merge(const GArray *preferred, const GArray *others)
{
    GArray *rows = g_array_new(false, false, sizeof(union unwind_row));
    struct unwind_rule first = NO_RULE;
    struct unwind_rule second = NO_RULE;
    for (guint i = 0, j = 0; i < preferred->len || j < others->len;) {
        uint64_t address = MIN(address_or_end(preferred, i), address_or_end(others, j));
        if (address_or_end(preferred, i) == address)
            first = row_at(preferred, i++)->rule;
        if (address_or_end(others, j) == address)
            second = row_at(others, j++)->rule;
        unwind_rows_append(rows, address, first.kind == RULE_NONE ? second : first);
    }
    return rows;
}

static void add_described(GArray *rows, Dwarf_CFI *cfi, uint64_t start, uint64_t end)
{
    for (Dwarf_Addr address = start; address < end && rows->len <= MAX_UNWIND_ROWS;) {
        Dwarf_Frame *frame = NULL;
        if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0) {
            unwind_rows_append(rows, address, NO_RULE);
            return;
        }
        Dwarf_Addr row_end = 0;
        dwarf_frame_info(frame, NULL, &row_end, NULL);
        unwind_rows_append(rows, address, cfi_rule(frame));
        free(frame);
        address = MAX(row_end, address + 1);
    }
}

GArray *described_rows(Elf *elf, const SymbolTable *described)
{
    GArray *rows = g_array_new(false, false, sizeof(union unwind_row));
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    unwind_rows_append(rows, 0, NO_RULE);
    for (guint i = 0; i < described->symbols->len; i++) {
        const Symbol *function = symbol_table_at(described, i);
        uint64_t next = i + 1 < described->symbols->len ? function[1].start : UINT32_MAX;
        uint64_t end = MIN((uint64_t)function->start + function->size, next);
        add_described(rows, cfi, function->start, end);
        unwind_rows_append(rows, end, NO_RULE);
    }
    dwarf_cfi_end(cfi);
    return rows;
}
