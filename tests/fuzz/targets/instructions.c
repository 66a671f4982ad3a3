/* Machine code: single instructions, and the search for loops. */

#include "arch/registers.h"
#include "runtime/hotspot/positions.h"
#include "runtime/native/instruction.h"
#include "tests/fuzz/fuzz.h"

#define MAX_CODE_BYTES 128
#define CODE_START 1000

/* An instruction depends on no byte after it, and is unknown without its last one. */
static void check_instruction(const uint8_t *code, size_t size)
{
    Instruction whole = instruction_decode(code, size);
    g_assert(whole.length <= MIN(size, MAX_INSTRUCTION_BYTES));
    if (!whole.length) {
        g_assert(whole.flow == FLOW_STOPS && !whole.has_target && !whole.is_padding);
        return;
    }
    Instruction exact = instruction_decode(code, whole.length);
    g_assert(exact.length == whole.length && exact.distance == whole.distance);
    g_assert(exact.flow == whole.flow && exact.effect == whole.effect &&
             exact.words == whole.words);
    g_assert(instruction_decode(code, whole.length - 1).length == 0);
}

static void run(const uint8_t *data, size_t size)
{
    size = MIN(size, MAX_CODE_BYTES);
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(Position));
    for (uint32_t at = 0; at < size; at++) {
        check_instruction(data + at, size - at);
        Position position = {.offset = CODE_START + at, .scope = at + 1};
        g_array_append_val(positions, position);
    }
    g_autofree bool *are_targets = g_new0(bool, size);
    instructions_flag_jump_targets(data, size, are_targets);
    g_autoptr(GArray) loops =
        loops_around(&(CodeWindow){data, CODE_START, size}, positions, CODE_START);
    for (guint i = 0; i < loops->len; i++) {
        uint32_t poll = g_array_index(loops, uint32_t, i) - 1;
        g_assert(poll < size && instruction_decode(data + poll, size - poll).may_poll);
        fuzz_reached_depth();
    }
}

static void write_seeds(void)
{
#if HAS_LINK_REGISTER
    static const uint32_t loop[] = {
        0xf94007e0, /* ldr x0, [sp, 8] */
        0x54000060, /* b.eq to the end */
        0xb940015f, /* ldr wzr, [x10] */
        0x17fffffd, /* b to the start */
        0xd65f03c0, /* ret */
    };
    fuzz_seed(loop, sizeof loop);
#else
    FUZZ_SEED_TEXT("\x48\x8b\x44\x24\x08"     /* mov rax, [rsp + 8] */
                   "\xc5\xf8\x77"             /* vzeroupper */
                   "\x66\x0f\x3a\x0f\xc1\x04" /* palignr xmm0, xmm1, 4 */
                   "\x0f\x84\x05\x00\x00\x00" /* je to the end */
                   "\x41\x85\x02"             /* test [r10], eax */
                   "\xeb\xe7"                 /* jmp to the start */
                   "\xc3");
#endif
}

FUZZ_TARGET(instructions, .ci_runs = 10000)
