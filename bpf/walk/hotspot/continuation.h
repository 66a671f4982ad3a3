/*
 * Virtual threads. A mounted one runs on its carrier's stack, below the ContinuationEntry that
 * Continuation.enterSpecial keeps in its frame. Older frames may still be frozen in the heap; the
 * oldest one on the stack then returns to a barrier, which thaws more.
 */
#pragma once

#include "bpf/walk/hotspot/anchor.h"
#include "bpf/walk/hotspot/stub.h"

#define MAX_ENTRY_WORDS 16 /* JDK 21 does not export the size of a ContinuationEntry */

/* Tells whether the frame of enterSpecial ends `words` above the entry, whose padding is stale. */
WALK_FUNCTION entry_frame_has_size(walk_ref ref, __u64 entry, __u32 words)
{
    struct walk *walk = walk_of(ref);
    __u64 cfa = entry + words * WORD;
    __u64 pc = 0;
    __u64 fp = 0;
    if (!walk || !read_return_address(walk, cfa - WORD, &pc) ||
        !read_stack(walk, cfa - FP_BELOW_RETURN * WORD, &fp))
        return false;
    if (contains(&walk->jvm.interpreter, pc))
        return fp - cfa < MAX_STUB_FRAME;
    return contains(&walk->jvm.code_cache, pc) && follows_call(ref, pc) &&
           find_blob(ref, walk->call_target) && walk->blob.frame_words == words;
}

/* The pc is in the stubs that thaw. They move sp as they like, but the thread knows its entry. */
WALK_FUNCTION step_frozen_frames(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct continuation_layout *layout = &walk->jvm.continuations;
    if (!walk->sample.cursor.called_java)
        emit_stub(walk, layout->stubs_name, BLOB_STUB);
    __u64 thread = current_java_thread(walk);
    __u64 entry = 0;
    if (!thread || !read_memory(walk, thread + layout->entry_in_thread, &entry, WORD) ||
        entry < registers_of(walk)->sp)
        return stop(walk, WALK_LOST_IN_STUB);

    for (__u32 words = 4; words <= MAX_ENTRY_WORDS; words += 2) {
        if (entry_frame_has_size(ref, entry, words)) {
            emit(walk, RAW_FROZEN, 0, 0, 0);
            walk->sample.cursor.called_java = true;
            return return_through(walk, entry + words * WORD, FP_BELOW_RETURN);
        }
    }
    return stop(walk, WALK_LOST_IN_STUB);
}
