/* One step through HotSpot's code cache: a Java method, compiled or interpreted, or a stub. */
#pragma once

#include "arch/compiled_frames.h"
#include "arch/interpreted_frames.h"
#include "arch/stub_frames.h"
#include "bpf/walk/hotspot/continuation.h"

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

/* A Java method's caller must be in the code cache too. */
WALK_INLINE bool is_hotspot_frame(struct walk *walk)
{
    return contains(&walk->jvm.code_cache, registers_of(walk)->pc) ||
           walk->sample.cursor.called_java;
}

WALK_INLINE bool step_hotspot(walk_ref ref, struct walk *walk)
{
    const struct walk_cursor *cursor = &walk->sample.cursor;
    __u64 pc = cursor->registers.pc;
    if (!contains(&walk->jvm.code_cache, pc))
        return stop(walk, WALK_BAD_JAVA_CALLER);
    if (contains(&walk->jvm.interpreter, pc))
        return cursor->called_java ? step_interpreted_frame(ref) : step_first_interpreted(ref);
    if (pc == walk->jvm.call_stub_return)
        return step_call_stub(ref);
    if (cursor->called_java && recall_compiled_rule(walk, pc))
        return step_by_compiled_rule(walk);
    return step_generated_code(ref);
}
