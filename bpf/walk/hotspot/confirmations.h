/*
 * Which nmethods need no further check that they are alive. A check costs a miss in the TLB and in
 * the caches, and most frames of a stack were in the last one too.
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
