/* Unwind rules that are worked out from machine code. */

#include "arch/registers.h"
#include "base/fd.h"
#include "runtime/native/elf_file.h"
#include "tests/fuzz/digests.h"
#include "tests/fuzz/fuzz.h"

#define CODE_START 0x1000

/* The input starts with this, and the rest is code. All are offsets in that. */
typedef struct {
    uint8_t entry_point, symbol, described_start, described_size;
} Hints;

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2];
    uint8_t code[];
} File;

/* The code ends where the allocation does, so that ASan sees a read beyond it. */
static File *file_new(const Hints *hints, const uint8_t *code, size_t size)
{
    File *file = g_malloc0(sizeof *file + size);
    file->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_entry = CODE_START + hints->entry_point,
        .e_shoff = offsetof(File, sections),
        .e_shnum = G_N_ELEMENTS(file->sections),
    };
    file->sections[1] = (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                     .sh_flags = SHF_EXECINSTR,
                                     .sh_addr = CODE_START,
                                     .sh_offset = offsetof(File, code),
                                     .sh_size = size};
    memcpy(file->code, code, size);
    return file;
}

/* Returns the kinds of rule, as bits. */
static unsigned check_rows(const GArray *rows, const SymbolTable *described, size_t code_size)
{
    unsigned kinds = 0;
    for (guint i = 0; i < rows->len; i++) {
        const union unwind_row *row = &g_array_index(rows, union unwind_row, i);
        g_assert(i == 0 || row[-1].address < row->address);
        uint32_t first_byte = row->address + (row->rule.kind == RULE_SIGNAL); /* it begins early */
        g_assert(first_byte >= CODE_START && first_byte <= CODE_START + code_size);
        if (row->rule.kind == RULE_NONE)
            continue;
        g_assert(i + 1 < rows->len && !symbol_table_find(described, first_byte));
        g_assert(row->rule.kind != RULE_SP || row->rule.offset > 0 || HAS_LINK_REGISTER);
        kinds |= 1 << row->rule.kind;
    }
    return kinds;
}

static void run(const uint8_t *data, size_t size)
{
    if (size < sizeof(Hints))
        return;
    const Hints *hints = (const Hints *)data;
    size -= sizeof *hints;
    g_autofree File *file = file_new(hints, data + sizeof *hints, size);
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_memory((char *)file, sizeof *file + size);
    g_autoptr(SymbolTable) described = symbol_table_new();
    g_autoptr(SymbolTable) functions = symbol_table_new();
    if (hints->described_size)
        symbol_table_add(described, CODE_START + hints->described_start, hints->described_size,
                         NULL);
    symbol_table_add(functions, CODE_START + hints->symbol, 1, NULL);

    g_autoptr(GArray) rows = inferred_rows(elf, described, functions);
    unsigned all = 1 << RULE_ROOT | 1 << RULE_SP | 1 << RULE_FP | 1 << RULE_SIGNAL;
    if (check_rows(rows, described, size) == all)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
#if HAS_LINK_REGISTER
    static const struct {
        Hints hints;
        uint32_t code[11];
    } seed = {{0, 12, 32, 4},
              {
                  0xd280001d, /* mov x29, 0 */
                  0x94000002, /* bl 12 */
                  0xd4200000, /* brk */
                  0xa9bf7bfd, /* 12: stp x29, x30, [sp, -16]! */
                  0x910003fd, /* mov x29, sp */
                  0x94000003, /* bl 32 */
                  0xa8c17bfd, /* ldp x29, x30, [sp], 16 */
                  0xd65f03c0, /* ret */
                  0xd65f03c0, /* 32: ret */
                  0xd2801168, /* mov x8, 139 */
                  0xd4000001, /* svc */
              }};
    fuzz_seed(&seed, sizeof seed);
#else
    scoped_fd int fd = sample_open("full.so");
    g_autoptr(Elf) elf = elf_file_open(fd);
    const Elf_Data *code = elf_rawdata(elf_file_section(elf, ".text"), NULL);
    g_autoptr(GByteArray) seed = g_byte_array_new();
    g_byte_array_append(seed, (const uint8_t *)&(Hints){0, 8, 20, 6}, sizeof(Hints));
    g_byte_array_append(seed, code->d_buf, code->d_size);
    fuzz_seed(seed->data, seed->len);
#endif
}

FUZZ_TARGET(inference, .ci_runs = 4000)
