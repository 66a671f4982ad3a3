/* Walks a mixed stack of native and HotSpot frames, from walk->sample.cursor to the root. */
#pragma once

#include "arch/compiled_frames.h"
#include "arch/interpreted_frames.h"
#include "arch/native_frames.h"
#include "arch/stub_frames.h"
#include "arch/v8_frames.h"
#include "bpf/walk/hotspot/anchor.h"
#include "bpf/walk/hotspot/continuation.h"

#define STEPS_PER_CALL 16

WALK_INLINE bool step_native(walk_ref ref, struct walk *walk)
{
    __u64 address = native_address(&walk->sample.cursor);
    int lookup = recall_rule(walk, address) ? LOOKUP_FOUND : look_up_native_rule(ref, address);
    if (lookup == LOOKUP_PENDING)
        return stop(walk, WALK_PENDING);

    /* No call leads to the code that a signal handler returns to. */
    bool is_signal = lookup == LOOKUP_FOUND && walk->found.rule.unwind.kind == RULE_SIGNAL;
    emit(walk, RAW_NATIVE, is_signal ? registers_of(walk)->pc : address, 0, 0);
    if (lookup == LOOKUP_FOUND)
        return follow_rule(ref, walk, walk->found.rule.unwind);
    return walk->process.runs_v8 ? leave_v8_frame(ref, lookup == LOOKUP_ANONYMOUS)
                                 : stop(walk, WALK_NO_UNWIND_RULE);
}

/* The stub is in walk->current. */
WALK_FUNCTION step_stub(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct walk_cursor *cursor = &walk->sample.cursor;
    enum blob_kind kind = walk->current.kind;
    if (cursor->called_java && kind != BLOB_UPCALL)
        return stop(walk, WALK_BAD_JAVA_CALLER);
    emit_stub(walk, walk->current.name, kind);
    if (cursor->called_java)
        return leave_upcall(ref);
    if (!cursor->interrupted && kind == BLOB_SAFEPOINT)
        return leave_safepoint_handler(walk);
    /* These two rebuild the stack as they go, and it is in order only while they call the JVM. */
    if (cursor->interrupted && (kind == BLOB_SAFEPOINT || kind == BLOB_DEOPTIMIZER))
        return stop(walk, WALK_LOST_IN_STUB);
    return leave_stub(ref, walk);
}

/* Any frame in the code cache that the rule cache does not know. */
WALK_FUNCTION step_generated_code(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct walk_cursor *cursor = &walk->sample.cursor;
    if (contains(&walk->jvm.continuations.stubs, cursor->registers.pc))
        return step_frozen_frames(ref);
    if (!find_blob(ref, cursor->registers.pc))
        return stop(walk, WALK_NO_CODE_BLOB);

    walk->current = walk->blob;
    if (walk->current.kind != BLOB_NMETHOD)
        return step_stub(ref);
    return cursor->interrupted ? step_interrupted_nmethod(ref, walk)
                               : step_calling_nmethod(ref, walk);
}

/* Adds the frame at the cursor and moves to its caller. Returns false at the walk's end. */
WALK_INLINE bool walk_step(walk_ref ref, struct walk *walk)
{
    const struct walk_cursor *cursor = &walk->sample.cursor;
    __u64 pc = cursor->registers.pc;
    if (walk->sample.user_frame_count >= MAX_USER_FRAMES)
        return stop(walk, WALK_TOO_DEEP);
    if (!contains(&walk->jvm.code_cache, pc))
        return cursor->called_java ? stop(walk, WALK_BAD_JAVA_CALLER) : step_native(ref, walk);
    if (contains(&walk->jvm.interpreter, pc))
        return cursor->called_java ? step_interpreted_frame(ref) : step_first_interpreted(ref);
    if (pc == walk->jvm.call_stub_return)
        return step_call_stub(ref);
    if (cursor->called_java && recall_compiled_rule(walk, pc))
        return step_by_compiled_rule(walk);
    return step_generated_code(ref);
}

/* Against Spectre, many CPUs mispredict every return. So one call takes several steps. */
WALK_FUNCTION take_steps(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
#pragma GCC unroll 1
    for (int step = 0; step < STEPS_PER_CALL; step++) {
        if (!walk_step(ref, walk))
            return resume_at_anchor(ref);
    }
    return true;
}

/* One exit from the loop: each further one makes verification several times slower. */
WALK_INLINE void walk_stack(walk_ref ref, struct walk *walk)
{
    walk->sample.end = WALK_TOO_DEEP;
    walk->code_address = 0;
    walk->segment_hops = 0;
    begin_confirmations(walk);
    for (int call = 0; call <= MAX_USER_FRAMES / STEPS_PER_CALL && take_steps(ref); call++)
        ;
}
