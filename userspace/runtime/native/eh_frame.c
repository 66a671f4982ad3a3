/* The extent of each function in .eh_frame. libdw gives rules by address, but no such list. */

#include "runtime/native/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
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
