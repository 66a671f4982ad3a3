/* A file's unwind table: rows from .eh_frame, and the joining of rows from several sources. */
#include "runtime/native/elf_file.h"

#include "arch/registers.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* The encoding of an FDE's addresses is the data of 'R', which toolchains put last. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    const char *letter = strchr(cie->augmentation, 'R');
    if (!letter || strpbrk(letter, "PL") || cie->augmentation_data_size == 0)
        return DW_EH_PE_absptr;
    return cie->augmentation_data[cie->augmentation_data_size - 1];
}

/* `location` is the address of the FDE's first field. */
static void add_function(SymbolTable *table, const Dwarf_FDE *fde, uint8_t encoding,
                         uint64_t location)
{
    uint8_t format = encoding & 0x0f;
    size_t width = format == DW_EH_PE_sdata4 || format == DW_EH_PE_udata4 ? 4 : 8;
    size_t length = fde->end - fde->start;
    if (length < 2 * width || length > MAX_FDE_BYTES)
        return;
    /* Rows have 32-bit addresses, so the low halves are enough. */
    uint32_t start = 0;
    uint32_t size = 0;
    memcpy(&start, fde->start, sizeof start);
    memcpy(&size, fde->start + width, sizeof size);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        start += location;
    if (size)
        symbol_table_add(table, start, size, NULL);
}

/* The extent of each function in .eh_frame. libdw gives rules by address, but no such list. */
SymbolTable *eh_frame_functions(Elf *elf)
{
    SymbolTable *table = symbol_table_new();
    Elf_Scn *section = elf_file_section(elf, ".eh_frame");
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data)
        return table;

    const unsigned char *ident = elf64_getehdr(elf)->e_ident;
    g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL); /* by CIE offset */
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    for (Dwarf_Off at = 0; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            g_hash_table_insert(encodings, GSIZE_TO_POINTER(at),
                                GUINT_TO_POINTER(address_encoding(&entry.cie)));
            continue;
        }
        void *encoding = g_hash_table_lookup(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer));
        uint64_t location =
            elf64_getshdr(section)->sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
        add_function(table, &entry.fde, GPOINTER_TO_UINT(encoding), location);
    }
    symbol_table_sort(table);
    return table;
}

RegisterPlace cfi_register_place(Dwarf_Frame *frame, int number, int64_t *offset)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
        return REGISTER_ELSEWHERE;
    if (count == 0)
        return ops ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
    if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
        return REGISTER_ELSEWHERE;
    *offset = (int64_t)ops[1].number;
    return REGISTER_SAVED;
}

/* Reduces DWARF's rules to the few that the walker knows. RULE_NONE if the frame needs more. */
static struct unwind_rule cfi_rule(Dwarf_Frame *frame)
{
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (is_signal)
        return (struct unwind_rule){.kind = RULE_SIGNAL};
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (return_register != DWARF_RETURN_ADDRESS)
        return NO_RULE;
    if (cfi_register_place(frame, return_register, &(int64_t){0}) == REGISTER_UNDEFINED)
        return (struct unwind_rule){.kind = RULE_ROOT};
    return dwarf_frame_cfa(frame, &ops, &count) == 0 ? cfi_frame_rule(frame, ops, count) : NO_RULE;
}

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
