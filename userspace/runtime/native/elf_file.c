#include "runtime/native/elf_file.h"

#include "runtime/native/code_checksums.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_BYTES (64 << 10)

/* Only object files and cores need the wider counts, for which libelf would allocate at once. */
static bool has_plain_header(int fd)
{
    Elf64_Ehdr header;
    return pread(fd, &header, sizeof header, 0) == sizeof header &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
           (header.e_shnum || !header.e_shoff) && header.e_phnum != PN_XNUM;
}

/* libelf inflates a compressed string table as soon as a string is asked for. */
static uint64_t inflated_size(Elf_Scn *section, const Elf64_Shdr *header)
{
    bool is_compressed = (header->sh_flags & SHF_COMPRESSED) && header->sh_size <= MAX_TABLE_BYTES;
    GElf_Chdr compression;
    return is_compressed && gelf_getchdr(section, &compression)
               ? MAX(compression.ch_size, header->sh_size)
               : header->sh_size;
}

static bool is_read_by_type(Elf *elf, const Elf64_Shdr *header)
{
    return header->sh_type == SHT_STRTAB || header->sh_type == SHT_NOTE;
}

static bool is_read_by_name(Elf *elf, const Elf64_Shdr *header)
{
    static const char *const tables[] = {
        ".symtab",       ".dynsym",        ".dynamic",   ".eh_frame",
        ".eh_frame_hdr", ".gnu_debuglink", ".gopclntab", NULL,
    };
    size_t names = 0;
    return header->sh_type != SHT_NOBITS && elf_getshdrstrndx(elf, &names) == 0 &&
           g_strv_contains(tables, elf_strptr(elf, names, header->sh_name) ?: "");
}

static bool sections_fit(Elf *elf, bool (*is_read)(Elf *, const Elf64_Shdr *), uint64_t *room)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        uint64_t size = header && is_read(elf, header) ? inflated_size(section, header) : 0;
        if (size > *room)
            return false;
        *room -= size;
    }
    return true;
}

/* A sparse file can claim any size at no cost. Names come second, as they are in a table too. */
static bool tables_fit(Elf *elf)
{
    uint64_t room = MAX_TABLE_BYTES;
    return sections_fit(elf, is_read_by_type, &room) && sections_fit(elf, is_read_by_name, &room);
}

Elf *elf_file_open(int fd)
{
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = has_plain_header(fd) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    if (!elf || gelf_getclass(elf) != ELFCLASS64 || elf_cntl(elf, ELF_C_FDREAD) < 0 ||
        !tables_fit(elf))
        return NULL;
    return g_steal_pointer(&elf);
}

const char *elf_label(const char *text)
{
    return text && strnlen(text, MAX_LABEL_BYTES + 1) <= MAX_LABEL_BYTES ? text : NULL;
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

static GArray *segments_with(Elf *elf, uint32_t flags)
{
    GArray *segments = g_array_new(false, false, sizeof(CodeSegment));
    GElf_Phdr header;
    for (int i = 0; segments->len < MAX_CODE_SEGMENTS && gelf_getphdr(elf, i, &header); i++) {
        CodeSegment segment = {header.p_offset, header.p_filesz, header.p_vaddr};
        if (header.p_type == PT_LOAD && (header.p_flags & flags) == flags)
            g_array_append_val(segments, segment);
    }
    return segments;
}

static FileHead file_head(Elf *elf)
{
    size_t file_size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &file_size);
    size_t room = MIN(file_size, MAX_HEAD_BYTES);
    GElf_Phdr header;
    for (int i = 0; bytes && gelf_getphdr(elf, i, &header); i++) {
        uint32_t size = MIN(header.p_filesz, room);
        if (header.p_type == PT_LOAD && header.p_offset == 0 && !(header.p_flags & PF_W))
            return (FileHead){header.p_vaddr, size, crc32(0, bytes, size)};
    }
    return (FileHead){0};
}

const char *elf_file_soname(Elf *elf)
{
    Elf_Scn *section = elf_file_section(elf, ".dynamic");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag == DT_SONAME)
            return elf_label(elf_strptr(elf, elf64_getshdr(section)->sh_link, entry.d_un.d_val))
                       ?: "";
    }
    return "";
}

/* NULL if it has none. */
static char *elf_file_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return size > 0 ? build_id_format(bytes, size) : NULL;
}

/* Not through the mapping, which would fill the holes of a file on tmpfs with memory. */
static bool has_checksum(int fd, GElf_Word checksum)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_size > MAX_CHECKSUMMED_BYTES)
        return false;
    uLong sum = 0;
    for (off_t at = 0; at < status.st_size;) {
        Bytef chunk[CHUNK_BYTES];
        ssize_t length = pread(fd, chunk, sizeof chunk, at);
        if (length <= 0)
            return false;
        sum = crc32_z(sum, chunk, length);
        at += length;
    }
    return sum == checksum;
}

/* A file left over from another build would give wrong names. */
static bool belongs_to(Elf *candidate, int fd, const char *id, GElf_Word checksum)
{
    g_autofree char *candidate_id = elf_file_build_id(candidate);
    return id ? g_strcmp0(candidate_id, id) == 0 : has_checksum(fd, checksum);
}

/* The first of these files that holds the symbols of this very build, or NULL. */
static Elf *debug_file_choose(Elf *elf, const int *fds, size_t count)
{
    g_autofree char *id = elf_file_build_id(elf);
    GElf_Word checksum = 0;
    dwelf_elf_gnu_debuglink(elf, &checksum);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Elf) candidate = elf_file_open(fds[i]);
        if (candidate && elf_file_section(candidate, ".symtab") &&
            belongs_to(candidate, fds[i], id, checksum))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

/* Go's code is all in one stretch. Its own table replaces whatever else was found there. */
static void add_go_code(Elf *elf, ElfDigest *digest, SymbolTable *described)
{
    g_autoptr(SymbolTable) functions = symbol_table_new();
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(union unwind_row));
    if (!go_table_add(elf, functions, rows))
        return;
    uint32_t start = g_array_index(rows, union unwind_row, 0).address;
    uint32_t end = g_array_index(rows, union unwind_row, rows->len - 1).address;
    symbol_table_add(described, start, end - start, NULL);
    symbol_table_sort(described);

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

/* Without a table or a symbol, nothing else says that a function starts at the entry point. */
static void add_entry_function(SymbolTable *functions, const GArray *inferred, uint64_t entry)
{
    for (guint i = 0; i + 1 < inferred->len; i++) {
        const union unwind_row *row = &g_array_index(inferred, union unwind_row, i);
        if (row->address == entry && row->rule.kind == RULE_ROOT &&
            !symbol_table_find(functions, entry)) {
            symbol_table_add(functions, entry, row[1].address - entry, NULL);
            symbol_table_sort(functions);
        }
    }
}

static void add_inferred_rows(Elf *elf, ElfDigest *digest, const SymbolTable *described)
{
    g_autoptr(GArray) given = digest->rows;
    g_autoptr(GArray) inferred = inferred_rows(elf, described, digest->functions);
    digest->rows = unwind_rows_merge(given, inferred);
    add_entry_function(digest->functions, inferred, elf64_getehdr(elf)->e_entry);
}

/* Leaves the functions, the rows and what concerns debug files to the caller. */
static ElfDigest *begin_digest(Elf *elf, bool with_checksums)
{
    size_t size = 0;
    const uint8_t *bytes = with_checksums ? (const uint8_t *)elf_rawfile(elf, &size) : NULL;
    ElfDigest *digest = g_new0(ElfDigest, 1);
    digest->soname = g_strdup(elf_file_soname(elf));
    digest->head = file_head(elf);
    digest->segments = segments_with(elf, PF_X);
    digest->loads = bytes ? segments_with(elf, 0) : g_array_new(false, false, sizeof(CodeSegment));
    digest->checksums = bytes ? code_checksums_make(digest->segments, bytes, size)
                              : g_array_new(false, false, sizeof(uint32_t));
    digest->exports = elf_exports(elf);
    return digest;
}

ElfDigest *elf_digest_read_outline(int fd, bool with_checksums)
{
    g_autoptr(Elf) elf = elf_file_open(fd);
    if (!elf || (with_checksums && !elf_rawfile(elf, NULL)))
        return NULL;
    ElfDigest *digest = begin_digest(elf, with_checksums);
    digest->build_id = g_strdup("");
    digest->debug_link = g_strdup("");
    digest->functions = symbol_table_new();
    digest->rows = g_array_new(false, false, sizeof(union unwind_row));
    return digest;
}

ElfDigest *elf_digest_read(int fd, const int *debug_fds, size_t debug_count)
{
    g_autoptr(Elf) elf = elf_file_open(fd);
    if (!elf)
        return NULL;
    bool is_stripped = !elf_file_section(elf, ".symtab");
    g_autoptr(Elf) debug_file = is_stripped ? debug_file_choose(elf, debug_fds, debug_count) : NULL;
    g_autoptr(SymbolTable) described = eh_frame_functions(elf);

    ElfDigest *digest = begin_digest(elf, false);
    digest->is_stripped = is_stripped;
    digest->has_debug_file = debug_file != NULL;
    digest->build_id = elf_file_build_id(elf) ?: g_strdup("");
    digest->debug_link = g_strdup(elf_label(dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0})) ?: "");
    digest->functions = elf_functions(elf, debug_file, described);
    digest->rows = described_rows(elf, described);
    add_go_code(elf, digest, described);
    add_inferred_rows(elf, digest, described);
    if (digest->rows->len > MAX_UNWIND_ROWS)
        g_clear_pointer(&digest, elf_digest_free);
    return digest;
}
