/* Rules are inferred for real files as if they had no table, and compared with the compiler's. */

#include "arch/registers.h"
#include "runtime/native/elf_file.h"
#include "runtime/native/frame_trace.h"
#include "runtime/native/instruction.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    size_t instructions;
    size_t inferred;
    size_t compared;
    size_t wrong;
} Tally;

/* Addresses must not decrease from one call to the next. */
static struct unwind_rule rule_at(const GArray *rows, guint *next, uint32_t address)
{
    while (*next < rows->len && g_array_index(rows, union unwind_row, *next).address <= address)
        ++*next;
    return *next ? g_array_index(rows, union unwind_row, *next - 1).rule : NO_RULE;
}

#if HAS_LINK_REGISTER
/* GCC's table counts from sp where ours does from fp, and may tell of a store or a load late. */
static bool agree(struct unwind_rule given, struct unwind_rule inferred)
{
    bool have_records = given.fp_slot && inferred.fp_slot;
    bool is_fp_astray = inferred.fp_fate == FP_IN_RECORD && given.fp_fate == FP_GONE;
    if (have_records && (rule_record_depth(given) != rule_record_depth(inferred) || is_fp_astray))
        return false;
    return given.kind == inferred.kind ? given.offset == inferred.offset : have_records;
}

#define COMPILED_FILES                                                                             \
    "/usr/aarch64-linux-gnu/lib/libm.so.6", "/usr/aarch64-linux-gnu/lib/libgomp.so.1",             \
        "/usr/aarch64-linux-gnu/lib/libresolv.so.2"
#else
/* A compiler's table goes on naming fp's slot after fp is popped, and may count from either. */
static bool agree(struct unwind_rule given, struct unwind_rule inferred)
{
    if (given.kind != inferred.kind)
        return given.kind + inferred.kind == RULE_SP + RULE_FP && given.fp_slot == 2 &&
               inferred.fp_slot == 2;
    return given.offset == inferred.offset &&
           (given.fp_slot == inferred.fp_slot || !inferred.fp_slot ||
            inferred.fp_slot == RULE_FP_LOST);
}

#define COMPILED_FILES                                                                             \
    "/usr/bin/bash", "/usr/lib/x86_64-linux-gnu/libglib-2.0.so.0",                                 \
        "/usr/lib/x86_64-linux-gnu/libm.so.6", "/usr/lib/x86_64-linux-gnu/libz.so.1"
#endif

static Tally compare(Elf_Scn *text, const GArray *given_rows, const GArray *inferred_rows)
{
    Tally tally = {0};
    const Elf_Data *code = elf_rawdata(text, NULL);
    guint next_given = 0;
    guint next_inferred = 0;
    for (size_t at = 0; at < code->d_size;) {
        uint32_t address = elf64_getshdr(text)->sh_addr + at;
        Instruction instruction =
            instruction_decode((uint8_t *)code->d_buf + at, code->d_size - at);
        cr_assert_gt(instruction.length, 0, "unknown instruction at %x", address);
        at += instruction.length;
        if (instruction.is_padding)
            continue;
        struct unwind_rule given = rule_at(given_rows, &next_given, address);
        struct unwind_rule inferred = rule_at(inferred_rows, &next_inferred, address);
        bool has_both = given.kind != RULE_NONE && inferred.kind != RULE_NONE;
        tally.instructions++;
        tally.inferred += inferred.kind != RULE_NONE;
        tally.compared += has_both;
        tally.wrong += has_both && !agree(given, inferred);
        if (has_both && !agree(given, inferred))
            cr_log_info("another rule than the compiler's at %x", address);
    }
    return tally;
}

static Tally tally_of(const char *path)
{
    int fd = open(path, O_RDONLY);
    g_autoptr(Elf) elf = elf_file_open(fd);
    close(fd);
    cr_assert_not_null(elf, "%s", path);
    g_autoptr(SymbolTable) nothing = symbol_table_new();
    g_autoptr(SymbolTable) described = eh_frame_functions(elf);
    g_autoptr(SymbolTable) functions = elf_functions(elf, NULL, nothing);
    g_autoptr(GArray) given = described_rows(elf, described);
    g_autoptr(GArray) inferred = inferred_rows(elf, nothing, functions);
    return compare(elf_file_section(elf, ".text"), given, inferred);
}

Test(inferred_rows, agree_with_the_compiler)
{
    static const char *const paths[] = {COMPILED_FILES};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        Tally tally = tally_of(paths[i]);
        cr_expect_geq(tally.compared, tally.instructions * 98 / 100, "%s: %zu of %zu", paths[i],
                      tally.compared, tally.instructions);
        cr_expect_eq(tally.wrong, 0, "%s: %zu wrong", paths[i], tally.wrong);
    }
}

/* The caller may change its code, and frees `*bytes` after it. */
static Elf *load_copy(const char *path, char **bytes)
{
    size_t size = 0;
    cr_assert(g_file_get_contents(path, bytes, &size, NULL));
    elf_version(EV_CURRENT);
    return elf_memory(*bytes, size);
}

/* The sanitizers check the rest. */
Test(inferred_rows, are_sorted_for_damaged_code_too)
{
    g_autoptr(GRand) damage = g_rand_new_with_seed(1);
    g_autofree char *bytes = NULL;
    g_autoptr(Elf) elf = load_copy((const char *[]){COMPILED_FILES}[2], &bytes);
    const Elf_Data *code = elf_rawdata(elf_file_section(elf, ".text"), NULL);
    for (size_t i = 0; i < code->d_size / 8; i++)
        ((uint8_t *)code->d_buf)[g_rand_int(damage) % code->d_size] ^= 1 << i % 8;

    g_autoptr(SymbolTable) nothing = symbol_table_new();
    g_autoptr(GArray) rows = inferred_rows(elf, nothing, nothing);
    cr_assert_gt(rows->len, 10);
    for (guint i = 1; i < rows->len; i++) {
        const union unwind_row *row = &g_array_index(rows, union unwind_row, i);
        cr_assert_lt(row[-1].address, row->address);
    }
}

#if !HAS_LINK_REGISTER
Test(inferred_rows, cover_musl)
{
    Tally tally = tally_of("/usr/lib/x86_64-linux-musl/libc.so");
    cr_expect_lt(tally.compared, tally.instructions / 50, "it has a table of its own");
    cr_expect_geq(tally.inferred, tally.instructions * 995 / 1000);
    cr_expect_eq(tally.wrong, 0);
}

Test(inferred_rows, a_return_just_before_the_signal_return_keeps_its_rule)
{
    g_autofree char *bytes = NULL;
    g_autoptr(Elf) elf = load_copy("/usr/lib/x86_64-linux-musl/libc.so", &bytes);
    Elf_Scn *text = elf_file_section(elf, ".text");
    const Elf_Data *code = elf_rawdata(text, NULL);
    uint8_t *first = code->d_buf;
    size_t at = 1;
    while (at < code->d_size && !signal_return_length(first + at, code->d_size - at))
        at++;
    cr_assert_eq(first[at - 1], 0x90, "musl has a nop there");
    first[at - 1] = 0xc3;

    uint32_t address = elf64_getshdr(text)->sh_addr + at;
    g_autoptr(SymbolTable) nothing = symbol_table_new();
    g_autoptr(SymbolTable) functions = symbol_table_new();
    symbol_table_add(functions, address - 1, 1, NULL);
    g_autoptr(GArray) rows = inferred_rows(elf, nothing, functions);
    guint next = 0;
    cr_expect(same_rule(rule_at(rows, &next, address - 1), RULE_AT_ENTRY));
    cr_expect_eq(rule_at(rows, &next, address).kind, RULE_SIGNAL);
}

Test(inferred_rows, a_functions_cold_part_is_not_taken_for_a_function)
{
    /* cold: jmp back; function: push rbx; back: pop rbx; ret */
    static const uint8_t bytes[] = {0xeb, 0x01, 0x53, 0x5b, 0xc3};
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(CodeStretch));
    g_array_append_val(stretches, ((CodeStretch){100, 100 + sizeof bytes, bytes}));
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) rules = g_hash_table_new(NULL, NULL);
    TracedCode code = {stretches, none, none, rules, .steps_left = 100};
    cr_expect_not(frame_trace(&code, 100, RULE_AT_ENTRY, HINT_SYMBOL));
    cr_expect(frame_trace(&code, 102, RULE_AT_ENTRY, HINT_SYMBOL));
}
#endif
