/*
 * Finds where generated code has its return address, by following it to where it loads that. Any
 * path to a return gives the same answer, so a conditional branch is taken only as a last resort.
 */
#pragma once

#include "arch/instructions.h"
#include "bpf/walk/code_window.h"
#include "bpf/walk/hotspot/code_blob.h"

#define NEAR_INSTRUCTIONS (CODE_BEHIND / A64_SIZE - 1) /* one is left to look ahead */
#define MAX_SCANNED_WINDOWS 24
#define HOPS_PER_WINDOW 16 /* about what it costs, for the limit on a whole walk */

/* The instruction that is `index` after the one around which the code was read. */
WALK_INLINE __u32 instruction_at(const struct walk *walk, int index)
{
    return code_at(walk, index * A64_SIZE, A64_SIZE);
}

/* The same from the scan's pc. */
WALK_INLINE __u32 scanned_instruction(const struct walk *walk, int index)
{
    return code_at(walk, (int)(walk->scan.pc - walk->code_address) + index * A64_SIZE, A64_SIZE);
}

WALK_INLINE void scan_stack_access(struct code_scan *scan, __u32 code)
{
    struct a64_access access = a64_access_of(code);
    if (!access.loads && a64_moves(access, A64_LR) && !scan->has_called && !scan->return_place) {
        scan->sp += access.base_change ? 0 : a64_place_of(access, A64_LR) + WORD;
        scan->end = SCAN_IN_PROLOGUE;
        return;
    }
    if (access.loads && a64_moves(access, A64_LR))
        scan->return_place = scan->sp + a64_place_of(access, A64_LR);
    if (access.loads && a64_moves(access, A64_FP))
        scan->fp_place = scan->sp + a64_place_of(access, A64_FP);
    scan->sp += access.base_change;
}

/* If lr was loaded, a further call needs it saved once more, which is not followed. */
WALK_INLINE void scan_flow(struct code_scan *scan, __u32 code)
{
    if (a64_is_call(code)) {
        scan->has_called = true;
        scan->end = scan->return_place ? SCAN_LOST : SCAN_GOES_ON;
    } else if (a64_is_return(code)) {
        scan->end = a64_base_register(code) == A64_LR ? SCAN_AT_RETURN : SCAN_AT_JUMP;
    } else if (a64_ends_path(code)) {
        scan->end = a64_is_trap(code) ? SCAN_LOST : SCAN_AT_JUMP;
    } else if (a64_is_branch(code) && !scan->return_place && !scan->fp_place &&
               scan->pc + a64_branch_distance(code) > scan->detour) {
        scan->detour = scan->pc + a64_branch_distance(code);
        scan->detour_sp = scan->sp;
    }
}

/* `code` is the instruction at the scan's pc. */
WALK_FUNCTION scan_instruction(walk_ref ref, __u32 code)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct code_scan *scan = &walk->scan;
    if (a64_loses_sp(code)) {
        scan->end = SCAN_LOST;
    } else if (a64_is_stack_access(code)) {
        scan_stack_access(scan, code);
    } else if (a64_adds(code, A64_SP, A64_SP)) {
        scan->sp += a64_added_constant(code);
    } else if (a64_adds(code, A64_SP, A64_FP) &&
               a64_is_indirect_jump(scanned_instruction(walk, 1))) {
        scan->end = SCAN_AT_JUMP; /* JDK 8 does that only for an exception from a method handle */
    } else if (a64_adds(code, A64_SP, A64_FP)) {
        scan->sp = registers_of(walk)->fp + a64_added_constant(code);
    } else if (a64_adds(code, A64_FP, A64_SP)) {
        scan->fp_place = scan->sp + a64_added_constant(code);
        scan->return_place = scan->fp_place + WORD;
        scan->sp = scan->return_place + WORD;
        scan->end = scan->has_called ? SCAN_LOST : SCAN_IN_PROLOGUE;
    } else {
        scan_flow(scan, code);
    }
    if (scan->end == SCAN_GOES_ON && scan->sp > scan->highest_sp)
        scan->highest_sp = scan->sp;
    return scan->end == SCAN_GOES_ON;
}

/* False for most instructions, which then cost no call. */
WALK_INLINE bool may_matter_to_frame(__u32 code)
{
    return a64_base_register(code) == A64_SP || a64_target_register(code) == A64_SP ||
           (code & 0x1c000000) == 0x14000000 || code >> 16 == 0;
}

/* Scans the code window, and leaves the scan's pc at the instruction that ended it, or past all. */
WALK_FUNCTION scan_window(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    walk->segment_hops += HOPS_PER_WINDOW;
    if (walk->segment_hops >= MAX_HOPS_PER_WALK || !read_code_around(walk, walk->scan.pc)) {
        walk->scan.end = SCAN_LOST;
        return false;
    }
#pragma GCC unroll 1
    for (int i = 0; i < NEAR_INSTRUCTIONS; i++) {
        __u32 code = instruction_at(walk, i);
        if (may_matter_to_frame(code) && !scan_instruction(ref, code))
            return false;
        walk->scan.pc += A64_SIZE;
    }
    return true;
}

WALK_INLINE void begin_scan(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    walk->scan = (struct code_scan){.pc = regs->pc,
                                    .sp = regs->sp,
                                    .highest_sp = regs->sp,
                                    .has_called = !walk->sample.cursor.interrupted};
}

/* Returns whether the scan goes on, at the target of a jump that had ended it. */
WALK_FUNCTION follow_jump(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || walk->scan.end != SCAN_AT_JUMP)
        return false;
    __u32 code = scanned_instruction(walk, 0);
    __u64 target = walk->scan.pc + a64_direct_distance(code);
    if (!a64_is_direct_jump(code) || !contains(&walk->current.range, target))
        return false;
    walk->scan.pc = target;
    walk->scan.end = SCAN_GOES_ON;
    return true;
}

/* Leads out of an endless loop, and past a trap. */
WALK_FUNCTION take_detour(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct code_scan *scan = &walk->scan;
    __u32 code = scanned_instruction(walk, 0);
    bool loops = a64_is_direct_jump(code) && a64_direct_distance(code) < 0 &&
                 contains(&walk->current.range, scan->pc + a64_direct_distance(code));
    if (!(loops || a64_is_trap(code)) || scan->detour <= scan->pc || scan->return_place)
        return false;
    scan->pc = scan->detour;
    scan->sp = scan->detour_sp;
    scan->end = SCAN_GOES_ON;
    return true;
}

/* A function of its own, as Linux 5.10 refuses some shapes of a loop with several calls. */
WALK_FUNCTION scan_further(walk_ref ref)
{
    return scan_window(ref) || take_detour(ref) || follow_jump(ref);
}

/* Scans from the cursor to where the code leaves walk->current. Returns an enum scan_end. */
WALK_FUNCTION run_ahead(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return SCAN_LOST;
    begin_scan(walk);
    for (int i = 0; i < MAX_SCANNED_WINDOWS && scan_further(ref); i++)
        ;
    return walk->scan.end;
}
