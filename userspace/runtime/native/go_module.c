/*
 * An external linker, which cgo needs, puts C code before Go's, and may merge the table into
 * another section. The runtime finds both by its runtime.moduledata, which has no symbol in a
 * stripped file. So that is known by its shape: a pointer to the table, then six full slices.
 */

#include "runtime/native/go_module.h"

#include "runtime/native/elf_file.h"

/* runtime.moduledata, in words. */
enum {
    MODULE_TABLE,
    MODULE_FIRST_LENGTH = 2, /* a slice is a pointer, a length and a capacity */
    MODULE_FUNCTIONS_LENGTH = 17,
    MODULE_TEXT = 22,
};

#define SLICE_WORDS 3
#define MAX_CANDIDATES 16 /* each takes a search of the relocations */

static Table contents_of(Elf *elf, Elf_Scn *section)
{
    const Elf64_Shdr *header = section ? elf64_getshdr(section) : NULL;
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
    if (!header || !file || header->sh_type == SHT_NOBITS || header->sh_offset > size)
        return (Table){0};
    size = MIN(size - header->sh_offset, MAX_TABLE_BYTES);
    return (Table){file + header->sh_offset, MIN(header->sh_size, size)};
}

/* Up to the end of its section. */
static Table contents_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        Table all = contents_of(elf, section);
        if (header && (header->sh_flags & SHF_ALLOC) && address - header->sh_addr < all.size) {
            uint64_t skipped = address - header->sh_addr;
            return (Table){all.bytes + skipped, all.size - skipped};
        }
    }
    return (Table){0};
}

/* In code that can be loaded anywhere, a linker may leave the value to the relocation alone. */
static uint64_t pointer_at(Elf *elf, uint64_t address)
{
    Table place = contents_at(elf, address);
    if (table_word(&place, 0))
        return table_word(&place, 0);
    Table relocations =
        contents_of(elf, elf_file_section(elf, ".rela.dyn") ?: elf_file_section(elf, ".rela"));
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= relocations.size; at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, relocations.bytes + at, sizeof relocation);
        if (relocation.r_offset == address && !ELF64_R_SYM(relocation.r_info))
            return relocation.r_addend;
    }
    return 0;
}

static bool has_magic(const Table *table)
{
    uint32_t magic = table_number(table, 0, sizeof magic);
    return magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20;
}

static bool has_shape_of_module(const Table *data, uint64_t first)
{
    for (int word = MODULE_FIRST_LENGTH; word <= MODULE_FUNCTIONS_LENGTH; word += SLICE_WORDS) {
        uint64_t length = table_word(data, first + word);
        if (!length || length != table_word(data, first + word + 1))
            return false;
    }
    return table_word(data, first + MODULE_FIRST_LENGTH) !=
           table_word(data, first + MODULE_FUNCTIONS_LENGTH); /* as in data that only repeats */
}

static bool find_by_module_data(Elf *elf, GoModule *module)
{
    Elf_Scn *section = elf_file_section(elf, ".go.module") ?: elf_file_section(elf, ".noptrdata");
    Table data = contents_of(elf, section);
    unsigned tried = 0;
    for (uint64_t first = 0; first < data.size / sizeof first && tried < MAX_CANDIDATES; first++) {
        if (!has_shape_of_module(&data, first))
            continue;
        tried++;
        uint64_t address = elf64_getshdr(section)->sh_addr + first * sizeof first;
        module->table = contents_at(elf, pointer_at(elf, address + MODULE_TABLE * sizeof first));
        if (has_magic(&module->table) && table_word(&module->table, HEADER_FUNCTION_COUNT) + 1 ==
                                             table_word(&data, first + MODULE_FUNCTIONS_LENGTH)) {
            module->text = pointer_at(elf, address + MODULE_TEXT * sizeof first);
            return module->text != 0;
        }
    }
    return false;
}

bool go_module_find(Elf *elf, GoModule *module)
{
    module->table = contents_of(elf, elf_file_section(elf, ".gopclntab"));
    module->text = has_magic(&module->table) ? table_word(&module->table, HEADER_TEXT_START) : 0;
    if (!module->text && !find_by_module_data(elf, module))
        return false;
    module->code = contents_at(elf, module->text);
    return true;
}
