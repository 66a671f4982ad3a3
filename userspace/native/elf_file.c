#include "native/elf_file.h"

#include "native/elf_digest.h"

#include <string.h>

Elf *elf_file_open(int fd)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (!elf || gelf_getclass(elf) != ELFCLASS64 || elf_cntl(elf, ELF_C_FDREAD) < 0)
        return NULL;
    return g_steal_pointer(&elf);
}

Elf_Scn *elf_file_section(Elf *elf, const char *name)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    }
    return NULL;
}

static GArray *code_segments(Elf *elf)
{
    GArray *segments = g_array_new(false, false, sizeof(CodeSegment));
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        CodeSegment segment = {header.p_offset, header.p_filesz, header.p_vaddr};
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            g_array_append_val(segments, segment);
    }
    return segments;
}

static const char *soname(Elf *elf)
{
    Elf_Scn *section = elf_file_section(elf, ".dynamic");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag == DT_SONAME)
            return elf_strptr(elf, elf64_getshdr(section)->sh_link, entry.d_un.d_val) ?: "";
    }
    return "";
}

/* Old linkers give libraries one too, where no thread starts: whatever function comes first. */
static uint64_t entry_point(Elf *elf)
{
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    bool is_loader = g_str_has_prefix(soname(elf), "ld-");
    return header->e_type == ET_EXEC || is_loader || elf_file_section(elf, ".interp")
               ? header->e_entry
               : 0;
}

/* Go's code is all in one stretch. Its own table replaces whatever else was found there. */
static void add_go_code(Elf *elf, ElfDigest *digest)
{
    g_autoptr(SymbolTable) functions = symbol_table_new();
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(union unwind_row));
    go_table_add(elf, functions, rows);
    if (functions->symbols->len == 0)
        return;
    uint32_t start = g_array_index(rows, union unwind_row, 0).address;
    uint32_t end = g_array_index(rows, union unwind_row, rows->len - 1).address;

    guint before = 0;
    for (guint i = 0; i < digest->rows->len; i++) {
        union unwind_row row = g_array_index(digest->rows, union unwind_row, i);
        before += row.address < start;
        if (row.address >= end)
            g_array_append_val(rows, row);
    }
    g_array_append_vals(g_array_set_size(digest->rows, before), rows->data, rows->len);

    for (guint i = 0; i < digest->functions->symbols->len; i++) {
        const Symbol *other = symbol_table_at(digest->functions, i);
        if (other->start < start || other->start >= end)
            symbol_table_add(functions, other->start, other->size,
                             symbol_table_name(digest->functions, other));
    }
    symbol_table_sort(functions);
    symbol_table_free(digest->functions);
    digest->functions = g_steal_pointer(&functions);
}

ElfDigest *elf_digest_read(int fd, const int *debug_fds, size_t debug_count)
{
    g_autoptr(Elf) elf = elf_file_open(fd);
    if (!elf)
        return NULL;
    bool is_stripped = !elf_file_section(elf, ".symtab");
    g_autoptr(Elf) debug_file = is_stripped ? debug_file_choose(elf, debug_fds, debug_count) : NULL;
    g_autoptr(SymbolTable) described = eh_frame_functions(elf);

    ElfDigest *digest = g_new(ElfDigest, 1);
    digest->soname = g_strdup(soname(elf));
    digest->build_id = (is_stripped ? elf_file_build_id(elf) : NULL) ?: g_strdup("");
    digest->debug_link = g_strdup((is_stripped ? elf_file_debug_link(elf) : NULL) ?: "");
    digest->segments = code_segments(elf);
    digest->functions = elf_functions(elf, debug_file, described);
    digest->rows = unwind_rows(elf, described, digest->functions, entry_point(elf));
    add_go_code(elf, digest);
    digest->hotspot_exports = elf_exports(elf, "gHotSpotVM");
    return digest;
}
