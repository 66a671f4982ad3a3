/* Builds a file's unwind table: from .eh_frame, and where that is silent, from what is certain. */

#include "native/cfi_rule.h"
#include "native/elf_file.h"

#include <stdlib.h>
#include <string.h>

/* The entry point's code is short, and in some loaders and C libraries has no unwind rules. */
#define ENTRY_CODE_SIZE 64

static const struct unwind_rule NO_RULE = {.kind = RULE_NONE};

static bool can_share_row(struct unwind_rule a, struct unwind_rule b)
{
    return a.kind == b.kind && a.kind != RULE_UNDESCRIBED && a.fp_slot == b.fp_slot &&
           a.offset == b.offset;
}

/* Addresses must not decrease. A later row replaces one at the same address. */
static void add_row(GArray *rows, uint64_t address, struct unwind_rule rule)
{
    if (rows->len && g_array_index(rows, union unwind_row, rows->len - 1).address == address)
        g_array_set_size(rows, rows->len - 1);
    if (rows->len && can_share_row(g_array_index(rows, union unwind_row, rows->len - 1).rule, rule))
        return;
    union unwind_row row = {.address = address, .rule = rule};
    g_array_append_val(rows, row);
}

static void add_described(GArray *rows, Dwarf_CFI *cfi, uint64_t start, uint64_t end)
{
    for (Dwarf_Addr address = start; address < end;) {
        Dwarf_Frame *frame = NULL;
        if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0) {
            add_row(rows, address, NO_RULE);
            return;
        }
        Dwarf_Addr row_end = 0;
        dwarf_frame_info(frame, NULL, &row_end, NULL);
        add_row(rows, address, cfi_rule(frame));
        free(frame);
        address = MAX(row_end, address + 1);
    }
}

/* The functions with unwind rules, those with only a symbol, and the entry point's code. */
static SymbolTable *all_ranges(const SymbolTable *described, const SymbolTable *functions,
                               uint64_t entry_point)
{
    SymbolTable *ranges = symbol_table_new();
    g_array_append_vals(ranges->symbols, described->symbols->data, described->symbols->len);
    if (entry_point && !symbol_table_find(described, entry_point))
        symbol_table_add(ranges, entry_point, ENTRY_CODE_SIZE, NULL);
    for (guint i = 0; i < functions->symbols->len; i++) {
        const Symbol *function = symbol_table_at(functions, i);
        if (function->start != entry_point && !symbol_table_find(described, function->start))
            symbol_table_add(ranges, function->start, function->size, NULL);
    }
    symbol_table_sort(ranges);
    return ranges;
}

GArray *unwind_rows(Elf *elf, const SymbolTable *described, const SymbolTable *functions,
                    uint64_t entry_point)
{
    g_autoptr(SymbolTable) ranges = all_ranges(described, functions, entry_point);

    GArray *rows = g_array_new(false, false, sizeof(union unwind_row));
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    add_row(rows, 0, NO_RULE);
    for (guint i = 0; i < ranges->symbols->len; i++) {
        const Symbol *range = symbol_table_at(ranges, i);
        uint64_t next = i + 1 < ranges->symbols->len ? range[1].start : UINT32_MAX;
        uint64_t end = MIN((uint64_t)range->start + range->size, next);
        if (symbol_table_find(described, range->start))
            add_described(rows, cfi, range->start, end);
        else
            add_row(rows, range->start,
                    (struct unwind_rule){.kind = range->start == entry_point ? RULE_ROOT
                                                                             : RULE_UNDESCRIBED});
        add_row(rows, end, NO_RULE);
    }
    dwarf_cfi_end(cfi);
    return rows;
}
