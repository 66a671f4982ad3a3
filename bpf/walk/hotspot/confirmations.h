/*
 * Confirmations save checks that a cached rule's nmethod still exists.
 *
 * The rule cache maps a return address to its frame's size and its nmethod's compile id. The JVM
 * reuses the addresses of freed code at once, so a hit counts only if the nmethod's header still
 * has that id. Reading the header misses the TLB and the caches, and most frames of a stack were in
 * the last stack too. So each CPU notes the ids that it has checked in a small table: it confirms
 * them.
 *
 * An id that was only checked is confirmed for this walk. One that was found on the stack is
 * confirmed for the rest of the epoch (epoch.h), if the JVM keeps code that long. The table is
 * never cleared. Each entry has the number of a round, and counts only while that is the current
 * `walk_round` (even, and new for each walk) or `epoch_round` (odd, and new when the epoch or the
 * process's generation changes).
 */
#pragma once

#include "bpf/walk/state.h"

WALK_INLINE void begin_confirmations(struct walk *walk)
{
    struct confirmations *known = &walk->confirmed;
    __u32 epoch = walk->sample.epoch;
    bool still_hold = walk->jvm.keeps_code_in_epoch && epoch & EPOCH_COUNTED &&
                      known->epoch == epoch && known->generation == walk->process.generation;
    known->walk_round += 2;
    if (!still_hold)
        known->epoch_round = known->walk_round - 1;
    known->epoch = epoch;
    known->generation = walk->process.generation;
}

WALK_INLINE __u64 *confirmation_slot(struct walk *walk, __u64 compile_id)
{
    KEEP_FOR_VERIFIER(compile_id);
    return &walk->confirmed.slots[compile_id % CONFIRMED_SLOTS];
}

WALK_INLINE void confirm(struct walk *walk, __u32 compile_id, __u64 round)
{
    *confirmation_slot(walk, compile_id) = round << 32 | compile_id;
}

WALK_INLINE bool is_confirmed(struct walk *walk, __u32 compile_id)
{
    const struct confirmations *known = &walk->confirmed;
    __u64 slot = *confirmation_slot(walk, compile_id);
    __u32 round = slot >> 32;
    return (__u32)slot == compile_id && compile_id &&
           (round == known->epoch_round || round == known->walk_round);
}
