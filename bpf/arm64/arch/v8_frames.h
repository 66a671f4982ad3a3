/* Leaves V8's arm64 frames. While the top one is missing, its caller is in lr. */
#pragma once

#include "arch/link.h"
#include "bpf/walk/perf_map/v8.h"

/* Leaves code that V8 generated, or else a builtin or other code for which no rule was found. */
WALK_FUNCTION leave_v8_frame(walk_ref ref, __u32 is_generated)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    __u64 link = link_address(walk);
    __u64 saved = 0;
    registers_of(walk)->sp_is_lower = true; /* arguments and saved registers lie above a record */
    if (!is_generated || !link ||
        !read_return_address(walk, registers_of(walk)->fp + WORD, &saved) || saved == link)
        return leave_v8_frame_by_fp(ref, walk, !is_generated);
    bool is_called = follows_call(ref, link); /* never in a late walk, which cannot read code */
    if (is_called)
        emit(walk, RAW_V8_MAYBE, link - 1, 0, 0);
    return leave_v8_frame_by_fp(ref, walk, !is_called);
}
