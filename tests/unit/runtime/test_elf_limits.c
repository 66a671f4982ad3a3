/* Each limit on an ELF file: what is just within it is read, and a little more is not. */

#include "runtime/native/elf_digest.h"

#include "base/fd.h"
#include "runtime/native/elf_file.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <zlib.h>

#define CODE 0x1000
#define SECTION_NAMES "\0.shstrtab\0.strtab\0.symtab\0.dynsym\0.dynamic\0.eh_frame\0.gnu_debuglink"

enum {
    NAMES = 1,
    STRINGS,
    MAX_SECTIONS = 8,
};

/* The file being made: its headers, and then `body`. */
static struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_CODE_SEGMENTS + 1];
    Elf64_Shdr sections[MAX_SECTIONS];
} head;
static GByteArray *body;

static Elf64_Shdr *add_section(const char *name, uint32_t type, const void *content, size_t size)
{
    static const char names[] = SECTION_NAMES;
    Elf64_Shdr *section = &head.sections[head.header.e_shnum++];
    *section = (Elf64_Shdr){
        .sh_name = (char *)memmem(names, sizeof names, name, strlen(name) + 1) - names,
        .sh_type = type,
        .sh_offset = sizeof head + body->len,
        .sh_size = size,
        .sh_link = STRINGS,
    };
    g_byte_array_append(body, content, size);
    g_byte_array_append(body, (uint8_t[8]){0}, -size % 8);
    return section;
}

/* Its one string is at index 1. */
static void begin_file(const char *string)
{
    memset(&head, 0, sizeof head);
    head.header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_X86_64,
        .e_phoff = offsetof(typeof(head), segments),
        .e_shoff = offsetof(typeof(head), sections),
        .e_shnum = 1,
        .e_shstrndx = NAMES,
    };
    body = g_byte_array_set_size(body ?: g_byte_array_new(), 0);
    add_section(".shstrtab", SHT_STRTAB, SECTION_NAMES, sizeof SECTION_NAMES);
    g_autofree char *strings = g_strconcat("-", string, NULL);
    strings[0] = '\0';
    add_section(".strtab", SHT_STRTAB, strings, strlen(string) + 2);
}

static void add_symbols(const char *section, uint32_t type, size_t count)
{
    g_autofree Elf64_Sym *symbols = g_new(Elf64_Sym, count);
    for (size_t i = 0; i < count; i++)
        symbols[i] = (Elf64_Sym){1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, CODE + i, 1};
    add_section(section, type, symbols, count * sizeof *symbols);
}

/* A hole makes up for what it lacks of `size`. */
static int end_file(off_t size)
{
    int fd = memfd_create("elf", MFD_CLOEXEC);
    cr_assert_eq(write(fd, &head, sizeof head), sizeof head);
    cr_assert_eq(write(fd, body->data, body->len), body->len);
    cr_assert_eq(ftruncate(fd, MAX(size, (off_t)sizeof head + body->len)), 0);
    return fd;
}

static ElfDigest *digest_of_file(void)
{
    scoped_fd int fd = end_file(0);
    ElfDigest *digest = elf_digest_read(fd, NULL, 0);
    cr_assert_not_null(digest);
    return digest;
}

static bool file_is_opened(void)
{
    scoped_fd int fd = end_file(2 * MAX_TABLE_BYTES);
    g_autoptr(Elf) elf = elf_file_open(fd);
    return elf != NULL;
}

static const char *first_name(const SymbolTable *functions)
{
    return symbol_table_name(functions, symbol_table_at(functions, 0));
}

Test(elf_limits, tables)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        begin_file("");
        add_section(".symtab", SHT_SYMTAB, "", 0)->sh_size =
            MAX_TABLE_BYTES - head.sections[NAMES].sh_size - head.sections[STRINGS].sh_size +
            excess;
        cr_assert_eq(file_is_opened(), !excess);
    }
}

Test(elf_limits, a_compressed_table_counts_as_inflated)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        begin_file("");
        size_t room =
            MAX_TABLE_BYTES - head.sections[NAMES].sh_size - head.sections[STRINGS].sh_size;
        Elf64_Chdr header = {.ch_type = ELFCOMPRESS_ZLIB, .ch_size = room + excess};
        add_section(".strtab", SHT_STRTAB, &header, sizeof header)->sh_flags = SHF_COMPRESSED;
        cr_assert_eq(file_is_opened(), !excess);
    }
}

Test(elf_limits, a_functions_name)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        g_autofree char *name = g_strnfill(MAX_SYMBOL_NAME_BYTES + excess, 'f');
        begin_file(name);
        add_symbols(".symtab", SHT_SYMTAB, 1);
        g_autoptr(ElfDigest) digest = digest_of_file();
        cr_assert_eq(g_strcmp0(first_name(digest->functions), excess ? NULL : name), 0);
    }
}

Test(elf_limits, a_name_that_doubles_with_each_few_bytes_stays_mangled)
{
    /* f<P<int, int>, P<the last, the last>, ...> */
    g_autoptr(GString) name = g_string_new("_Z1fI1PIiiE");
    for (int level = 1; level < 36; level++) {
        g_autofree char *whole = g_strconcat(name->str, "Evv", NULL);
        g_autofree char *demangled = demangle(whole);
        cr_assert_eq(demangled != NULL, level < 10, "level %d", level);
        char last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level];
        g_string_append_printf(name, "S0_IS%c_S%c_E", last, last);
    }
}

Test(elf_limits, all_names)
{
    g_autofree char *name = g_strnfill(MAX_SYMBOL_NAME_BYTES - 1, 'f');
    g_autoptr(SymbolTable) table = symbol_table_new();
    size_t fitting = MAX_ALL_NAME_BYTES / MAX_SYMBOL_NAME_BYTES;
    for (size_t i = 0; i <= fitting; i++)
        symbol_table_add(table, i, 1, name);
    cr_assert_not_null(symbol_table_name(table, symbol_table_find(table, fitting - 1)));
    cr_assert_null(symbol_table_name(table, symbol_table_find(table, fitting)));
}

Test(elf_limits, a_soname_and_a_debug_link)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        char label[2 * MAX_LABEL_BYTES] = {0};
        memset(label, 'l', MAX_LABEL_BYTES + excess);
        begin_file(label);
        add_section(".dynamic", SHT_DYNAMIC, &(Elf64_Dyn){DT_SONAME, {1}}, sizeof(Elf64_Dyn));
        add_section(".gnu_debuglink", SHT_PROGBITS, label, sizeof label);
        g_autoptr(ElfDigest) digest = digest_of_file();
        cr_assert_str_eq(digest->soname, excess ? "" : label);
        cr_assert_str_eq(digest->debug_link, excess ? "" : label);
    }
}

Test(elf_limits, segments_and_exports)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        begin_file("gHotSpotVMStructs");
        add_symbols(".dynsym", SHT_DYNSYM, MAX_EXPORTS + excess);
        while (head.header.e_phnum < MAX_CODE_SEGMENTS + excess)
            head.segments[head.header.e_phnum++] = (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = PF_X};
        g_autoptr(ElfDigest) digest = digest_of_file();
        cr_assert_eq(digest->segments->len, MAX_CODE_SEGMENTS);
        cr_assert_eq(g_variant_n_children(digest->exports), MAX_EXPORTS);
    }
}

Test(elf_limits, code_that_no_table_describes)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        g_autofree uint8_t *code = g_malloc(MAX_INFERRED_BYTES + 1);
        memset(code, 0x81, MAX_INFERRED_BYTES + 1); /* a 10-byte add, as few are quick to read */
        code[0] = 0xc3;                             /* ret */
        begin_file("");
        Elf64_Shdr *text = add_section("", SHT_PROGBITS, code, MAX_INFERRED_BYTES + excess);
        text->sh_flags = SHF_EXECINSTR;
        text->sh_addr = CODE;
        g_autoptr(ElfDigest) digest = digest_of_file();
        cr_assert_eq(digest->rows->len > 1, !excess);
    }
}

Test(elf_limits, the_unwind_rules_of_one_function)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        static struct {
            uint32_t cie_length, cie_id;
            uint8_t cie[8];
            uint32_t length, to_cie;
            uint64_t start, size;
            uint8_t nops[MAX_FDE_BYTES];
        } frame = {12, 0, {1, 0, 1, 0x78, 16}, .to_cie = 20, .start = CODE, .size = 1};
        frame.length = sizeof frame.to_cie + MAX_FDE_BYTES + excess;
        begin_file("");
        add_section(".eh_frame", SHT_PROGBITS, &frame, sizeof frame);
        g_autoptr(ElfDigest) digest = digest_of_file();
        cr_assert_eq(digest->functions->symbols->len, !excess);
    }
}

/* Of a file of this size that has only zeros after `head` and `body`. */
static uint32_t checksum_of_file(off_t size)
{
    uLong sum = crc32(crc32(0, (Bytef *)&head, sizeof head), body->data, body->len);
    return ~crc32_combine(~sum & UINT32_MAX, 0, size - (off_t)sizeof head - body->len);
}

Test(elf_limits, a_debug_file_without_a_build_id)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        begin_file("private");
        add_symbols(".symtab", SHT_SYMTAB, 1);
        scoped_fd int debug_fd = end_file(MAX_CHECKSUMMED_BYTES + excess);
        const uint32_t link[] = {'d', checksum_of_file(MAX_CHECKSUMMED_BYTES + excess)};
        begin_file("");
        add_section(".gnu_debuglink", SHT_PROGBITS, link, sizeof link);
        scoped_fd int fd = end_file(0);
        g_autoptr(ElfDigest) digest = elf_digest_read(fd, &debug_fd, 1);
        cr_assert_eq(digest->functions->symbols->len, !excess);
    }
}

Test(elf_limits, the_rows_that_a_worker_hands_over)
{
    begin_file("");
    g_autoptr(ElfDigest) digest = digest_of_file();
    for (unsigned excess = 0; excess <= 1; excess++) {
        g_array_set_size(digest->rows, MAX_UNWIND_ROWS + excess);
        memset(digest->rows->data, 0, digest->rows->len * sizeof(union unwind_row));
        g_autoptr(GBytes) bytes = elf_digest_serialize(digest);
        g_autoptr(ElfDigest) received = elf_digest_deserialize(bytes);
        cr_assert_eq(received != NULL, !excess);
    }
}
