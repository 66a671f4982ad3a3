/*
 * Walks a stack from walk->sample.cursor to its root. Each runtime has a folder here that knows how
 * to leave its frames, and walk_step() picks one for each frame.
 */
#pragma once

#include "arch/cpython_frames.h"
#include "arch/native_frames.h"
#include "arch/v8_frames.h"
#include "bpf/walk/hotspot/step.h"

#define STEPS_PER_CALL 16

/* Adds the frame at the cursor and moves to its caller. Returns false at the walk's end. */
WALK_INLINE bool walk_step(walk_ref ref, struct walk *walk)
{
    if (walk->sample.user_frame_count >= MAX_USER_FRAMES)
        return stop(walk, WALK_TOO_DEEP);
    if (is_hotspot_frame(walk))
        return step_hotspot(ref, walk);

    /* All other frames are named by their address. */
    enum lookup lookup = emit_by_address(ref, walk);
    if (lookup == LOOKUP_PENDING)
        return stop(walk, WALK_PENDING);
    if (lookup == LOOKUP_FOUND)
        return follow_rule(ref, walk, walk->found.rule.unwind);
    if (walk->process.generator == GENERATOR_V8)
        return leave_v8_frame(ref, lookup == LOOKUP_ANONYMOUS);
    if (walk->process.generator == GENERATOR_CPYTHON && lookup == LOOKUP_ANONYMOUS)
        return leave_cpython_trampoline(ref);
    return stop(walk, WALK_NO_UNWIND_RULE);
}

/* Spectre mitigations make each return slow on many CPUs, so one call takes several steps. */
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
