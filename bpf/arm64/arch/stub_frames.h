/* Leaves HotSpot's arm64 stubs. */
#pragma once

#include "arch/link.h"

#define MAX_STUB_PUSHES 24

/*
 * A stub that sets no fp leaves an older frame's there, and following that would skip callers
 * unnoticed. So fp is believed only with more evidence. Returns the words from fp to the CFA, or 0.
 */
WALK_FUNCTION words_above_own_fp(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return 0;
    const struct registers *regs = registers_of(walk);
    __u64 below_fp = regs->fp - regs->sp;
    if (below_fp > MAX_STUB_FRAME)
        return 0;
    if (called_current_blob(ref, regs->fp + 2 * WORD))
        return 2;
    if (called_current_blob(ref, regs->fp + 3 * WORD)) /* the entry barrier pushes a word first */
        return 3;

    /* Stubs are also jumped to, and called through pointers by the JVM's native code. */
    enum caller_kind caller = caller_below(ref, walk, regs->fp + 2 * WORD);
    bool within_frame =
        (__s64)below_fp + 2 * WORD <= (__s64)(__s32)walk->current.frame_words * WORD;
    bool from_native =
        caller == CALLER_OTHER && !walk->current.frame_words && below_fp <= MAX_STUB_PUSHES * WORD;
    return (caller != CALLER_NONE && (within_frame || below_fp == 0)) || from_native ? 2 : 0;
}

/*
 * An adapter to the interpreter saves its caller's sp, moves sp and copies the arguments.
 * Before that it may call the JVM, in a frame of its own.
 */
WALK_INLINE bool leave_adapter(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    __u32 save = 0x910003e0 | walk->jvm.sender_sp_register; /* mov REGISTER, sp */
    if (caller_at(ref, link_address(walk)) != CALLER_COMPILED || !read_code_around(walk, regs->pc))
        return return_to_java_by_link(ref, 0, WALK_LOST_IN_STUB);
    if (instruction_at(walk, -1) == A64_PUSH_RECORD)
        return return_to_java_by_link(ref, regs->sp + 2 * WORD, WALK_LOST_IN_STUB);
    bool has_saved = find_ahead(ref, EXACTLY(save)) == NOT_FOUND &&
                     (find_behind(ref, EXACTLY(save)) != NOT_FOUND ||
                      find_behind(ref, STORE_OF_ARGUMENT) != NOT_FOUND);
    return return_to_java_by_link(ref, has_saved ? sender_sp(walk) : regs->sp, WALK_LOST_IN_STUB);
}

/* Tells whether `pc` can be where the stub in walk->current returns to. */
WALK_FUNCTION can_be_stubs_caller(walk_ref ref, __u64 pc)
{
    struct walk *walk = walk_of(ref);
    return walk && !contains(&walk->current.range, pc) && caller_at(ref, pc) != CALLER_NONE;
}

/* Stubs call each other too, but lr is also left from such a call. Only a return proves it. */
WALK_INLINE bool scan_has_found_caller(walk_ref ref, struct walk *walk, int end)
{
    __u64 pc = scanned_return_address(walk);
    if (end == SCAN_AT_RETURN)
        return caller_at(ref, pc) != CALLER_NONE;
    return end != SCAN_LOST && end != SCAN_GOES_ON && can_be_stubs_caller(ref, pc);
}

WALK_INLINE bool leave_any_stub(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    int end = run_ahead(ref);
    if (walk->scan.fp_place && !walk->scan.return_place) /* the exception blob pops it elsewhere */
        walk->scan.return_place = walk->scan.fp_place + WORD;
    if (end != SCAN_AT_JUMP || walk->scan.return_place) {
        if (scan_has_found_caller(ref, walk, end))
            return leave_as_scanned(walk, scanned_return_address(walk));
    }
    int words = words_above_own_fp(ref);
    if (words)
        return leave_by_own_fp(walk, words);
    __u64 cfa = regs->sp + walk->current.frame_words * WORD;
    if (end != SCAN_AT_JUMP && (__s32)walk->current.frame_words > 0)
        return caller_below(ref, walk, cfa) != CALLER_NONE
                   ? return_through(walk, cfa, FP_BELOW_RETURN)
                   : stop(walk, WALK_LOST_IN_STUB);
    if (walk->scan.has_called || !can_be_stubs_caller(ref, link_address(walk)))
        return stop(walk, WALK_LOST_IN_STUB);
    if (end == SCAN_AT_JUMP)
        return enter_caller(walk, regs->lr, walk->scan.highest_sp, regs->fp);
    /* It is too long to scan, so what it has pushed is unknown. Only a compiled caller minds. */
    return caller_at(ref, link_address(walk)) == CALLER_WITH_FP
               ? enter_caller(walk, regs->lr, regs->sp, regs->fp)
               : stop(walk, WALK_LOST_IN_STUB);
}

WALK_INLINE bool leave_stub(walk_ref ref, struct walk *walk)
{
    bool only_jumps = walk->current.kind == BLOB_FRAMELESS;
    if (!walk->sample.cursor.interrupted)
        return only_jumps || is_adapter(&walk->current) ? stop(walk, WALK_LOST_IN_STUB)
                                                        : leave_any_stub(ref, walk);
    if (only_jumps)
        return return_to_java_by_link(ref, registers_of(walk)->sp, WALK_LOST_IN_STUB);
    if (fp_has_link(walk) && follows_call(ref, link_address(walk)) &&
        can_be_stubs_caller(ref, link_address(walk)))
        return leave_by_own_fp(walk, FP_BELOW_RETURN);
    return is_adapter(&walk->current) ? leave_adapter(ref, walk) : leave_any_stub(ref, walk);
}
