#include "runtime/hotspot/positions.h"
#include "runtime/native/instruction.h"

#include <criterion/criterion.h>
#include <dlfcn.h>

/* `line` is objdump's "address:\tbytes\tmnemonic". Returns false if the decoder does not know it.
 */
static bool check_against_objdump(const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", 3);
    g_auto(GStrv) hex = g_strsplit(g_strstrip(fields[1]), " ", -1);
    uint8_t code[2 * MAX_INSTRUCTION_BYTES] = {0};
    size_t length = g_strv_length(hex);
    for (size_t i = 0; i < length; i++)
        code[i] = g_ascii_strtoull(hex[i], NULL, 16);

    Instruction instruction = instruction_decode(code, sizeof code);
    if (instruction.length == 0 || code[0] == 0x9b) /* objdump joins fwait with what follows */
        return false;
    uint64_t end = g_ascii_strtoull(fields[0], NULL, 16) + length;
    g_autofree char *target = g_strdup_printf(" %lx ", end + instruction.distance);
    bool leaves = g_str_has_prefix(fields[2], "jmp") || g_str_has_prefix(fields[2], "call") ||
                  g_str_has_prefix(fields[2], "ret");
    bool goes_on = instruction.flow == FLOW_GOES_ON || instruction.flow == FLOW_BRANCHES;
    if (instruction.length != length || (instruction.has_target && !strstr(fields[2], target)) ||
        (leaves && goes_on))
        cr_assert_fail("%s", line);
    return true;
}

/* The C library has code for SSE, AVX2 and AVX-512, as the JIT compilers do. */
Test(instruction, agrees_with_objdump_on_the_c_library)
{
    Dl_info libc;
    cr_assert(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    g_autofree char *command =
        g_strdup_printf("objdump -d --insn-width=15 -j .text %s", libc.dli_fname);
    g_autofree char *listing = NULL;
    cr_assert(g_spawn_command_line_sync(command, &listing, NULL, NULL, NULL));

    size_t all = 0;
    size_t known = 0;
    for (char *rest = listing; rest;) {
        const char *line = strsep(&rest, "\n");
        if (strchr(line, '\t') != strrchr(line, '\t')) {
            all++;
            known += check_against_objdump(line);
        }
    }
    cr_assert_gt(all, 100000);
    cr_assert_gt(known, all * 0.99);
}

Test(instruction, one_that_is_cut_off_is_unknown)
{
    const uint8_t jump[] = {0xe9, 1, 2, 3, 4};
    cr_assert_eq(instruction_decode(jump, 5).length, 5);
    cr_assert_eq(instruction_decode(jump, 4).length, 0);
}

enum {
    INNER = 11,
    OUTER = 22
};

/* clang-format off */
static const uint8_t nested_loops[] = {
    /*  0 */ 0x90,             /* nop */
    /*  1 */ 0xff, 0xc1,       /* outer: inc ecx */
    /*  3 */ 0xff, 0xc2,       /* inner: inc edx */
    /*  5 */ 0x41, 0x85, 0x02, /* poll */
    /*  8 */ 0x75, 0xf9,       /* jne inner */
    /* 10 */ 0x41, 0x85, 0x02, /* poll */
    /* 13 */ 0x75, 0xf2,       /* jne outer */
    /* 15 */ 0xc3,             /* ret */
    /* 16 */ 0xeb, 0xf1,       /* jmp inner, as from a slow path that nothing here leads to */
};
/* clang-format on */

static uint32_t sum_of_loops_at(uint32_t offset)
{
    const Position polls[] = {{.offset = 5, .scope = INNER}, {.offset = 10, .scope = OUTER}};
    g_autoptr(GArray) positions =
        g_array_append_vals(g_array_new(false, false, sizeof(Position)), polls, 2);
    g_autoptr(GArray) scopes =
        loops_around(&(CodeWindow){nested_loops, 0, sizeof nested_loops}, positions, offset);
    uint32_t sum = 0;
    for (guint i = 0; i < scopes->len; i++)
        sum += g_array_index(scopes, uint32_t, i);
    return sum;
}

Test(loops, code_in_a_loop_is_found_there)
{
    cr_assert_eq(sum_of_loops_at(3), INNER);
    cr_assert_eq(sum_of_loops_at(5), INNER);
    cr_assert_eq(sum_of_loops_at(8), INNER);
}

Test(loops, code_next_to_a_loop_is_not)
{
    const uint32_t offsets[] = {0, 1, 10, 13, 15, 16};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        cr_assert_eq(sum_of_loops_at(offsets[i]) % OUTER, 0, "offset %u", offsets[i]);
}

/* clang-format off */
static const uint8_t loops_with_leaf_calls[] = {
    /*  0 */ 0xff, 0xd0,       /* outer, which has no poll: call rax */
    /*  2 */ 0x90,             /* nop */
    /*  3 */ 0xff, 0xd0,       /* inner: call rax */
    /*  5 */ 0x90,             /* nop */
    /*  6 */ 0x41, 0x85, 0x02, /* poll */
    /*  9 */ 0x75, 0xf8,       /* jne inner */
    /* 11 */ 0x75, 0xf3,       /* jne outer */
    /* 13 */ 0xc3,             /* ret */
};
/* clang-format on */

static guint count_loops_with_calls_at(uint32_t offset, bool inner_calls_java)
{
    const Position all[] = {{.offset = 5, .scope = INNER}, {.offset = 6, .scope = INNER}};
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(Position));
    g_array_append_vals(positions, all + !inner_calls_java, 1 + inner_calls_java);
    CodeWindow code = {loops_with_leaf_calls, 0, sizeof loops_with_leaf_calls};
    g_autoptr(GArray) scopes = loops_around(&code, positions, offset);
    return scopes->len;
}

Test(loops, a_leaf_call_is_in_a_loop_only_if_each_turn_makes_it)
{
    cr_assert_eq(count_loops_with_calls_at(5, false), 1);
    cr_assert_eq(count_loops_with_calls_at(3, false), 1);
    cr_assert_eq(count_loops_with_calls_at(2, false), 0);
    cr_assert_eq(count_loops_with_calls_at(3, true), 0);
}
