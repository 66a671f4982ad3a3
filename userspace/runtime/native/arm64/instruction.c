#include "runtime/native/instruction.h"

#include "arch/instructions.h"

#include <string.h>

#define FIRST_VENEER_REGISTER 16
#define LAST_VENEER_REGISTER 17
#define CLEAR_FP 0xd280001d       /* mov x29, 0 */
#define CLEAR_FP_BY_ZR 0xaa1f03fd /* mov x29, xzr */

static Flow flow_of(uint32_t code)
{
    if (a64_is_branch(code))
        return FLOW_BRANCHES;
    if (a64_is_direct_jump(code))
        return FLOW_JUMPS;
    if (a64_is_call(code))
        return FLOW_CALLS;
    if (a64_is_return(code))
        return FLOW_LEAVES;
    if (!a64_is_indirect_jump(code))
        return a64_is_trap(code) ? FLOW_STOPS : FLOW_GOES_ON;
    /* The PLT and tail calls go through these two. */
    uint32_t target = a64_base_register(code);
    bool leaves = target == FIRST_VENEER_REGISTER || target == LAST_VENEER_REGISTER;
    return leaves ? FLOW_LEAVES : FLOW_JUMPS_ANYWHERE;
}

bool instruction_may_poll(const uint8_t *code, size_t size)
{
    return size >= A64_SIZE &&
           (a64_instruction(code) & 0xfffffc1f) == 0xb940001f; /* ldr wzr, [xN] */
}

Instruction instruction_decode_flow(const uint8_t *code, size_t size)
{
    if (size < A64_SIZE)
        return (Instruction){0};
    uint32_t encoding = a64_instruction(code);
    bool has_target =
        a64_is_branch(encoding) || a64_is_direct_jump(encoding) || a64_is_direct_call(encoding);
    int64_t from_start =
        a64_is_branch(encoding) ? a64_branch_distance(encoding) : a64_direct_distance(encoding);
    return (Instruction){
        .length = A64_SIZE,
        .flow = flow_of(encoding),
        .has_target = has_target,
        .distance = has_target ? (int32_t)from_start - A64_SIZE : 0,
        .encoding = encoding,
        .is_padding = encoding == A64_NOP || encoding == 0,
        .may_poll = instruction_may_poll(code, size),
    };
}

/* Stores, branches and comparisons have something else in the field of the target. */
static bool writes_fp(uint32_t code)
{
    if (!a64_is_access(code)) {
        bool is_integer = (code & 0x1c000000) == 0x10000000 || (code & 0x0e000000) == 0x0a000000;
        bool is_from_vector =
            (code & 0x7f26fc00) == 0x1e260000 || (code & 0xbfe0ec00) == 0x0e002c00;
        return (is_integer || is_from_vector) && a64_target_register(code) == A64_FP;
    }
    bool steps_fp = a64_base_register(code) == A64_FP && a64_access_of(code).base_change;
    bool is_pair = (code & 0x38000000) == 0x28000000;
    bool loads = !a64_bits(code, 26, 1) && a64_bits(code, 22, is_pair ? 1 : 2);
    return steps_fp || (loads && (a64_target_register(code) == A64_FP ||
                                  (is_pair && a64_bits(code, 10, 5) == A64_FP)));
}

/* A load or a store is told no further than by what it does to fp. */
static FrameEffect effect_of(uint32_t code)
{
    if (code == A64_SVC)
        return EFFECT_CALLS_KERNEL;
    if (code == CLEAR_FP || code == CLEAR_FP_BY_ZR)
        return EFFECT_CLEARS_FP;
    if (a64_adds(code, A64_FP, A64_SP))
        return EFFECT_SETS_FP;
    if (a64_loses_sp(code) || a64_adds(code, A64_SP, A64_FP))
        return EFFECT_LOSES_SP;
    if (writes_fp(code))
        return EFFECT_LOSES_FP;
    return a64_sp_change(code) ? EFFECT_MOVES_SP : EFFECT_NONE;
}

Instruction instruction_decode(const uint8_t *code, size_t size)
{
    Instruction instruction = instruction_decode_flow(code, size);
    instruction.effect = effect_of(instruction.encoding);
    return instruction;
}

/* What follows a jump or a return counts too, since a switch's table may lead there. */
void instructions_flag_jump_targets(const uint8_t *code, size_t size, bool *flags)
{
    for (size_t end = A64_SIZE; end <= size; end += A64_SIZE) {
        Instruction instruction = instruction_decode_flow(code + end - A64_SIZE, A64_SIZE);
        size_t target = end + instruction.distance;
        if (instruction.has_target && instruction.flow != FLOW_CALLS && target < size)
            flags[target] = true;
        if (a64_ends_path(instruction.encoding) && end < size)
            flags[end] = true;
    }
}

size_t signal_return_length(const uint8_t *code, size_t size)
{
    static const uint32_t sigreturn[] = {0xd2801168, A64_SVC}; /* mov x8, 139 */
    return size >= sizeof sigreturn && !memcmp(code, sigreturn, sizeof sigreturn) ? sizeof sigreturn
                                                                                  : 0;
}
