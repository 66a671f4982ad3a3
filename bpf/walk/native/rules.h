/* Finds the rules for native frames, which the collector took from each file. */
#pragma once

#include "bpf/walk/rule_cache.h"

#define MAX_SWITCHER_BYTES 512 /* of a function that switches stacks */
#define GOROUTINE_STACK_TOP 8  /* g.stack.hi */

enum lookup {
    LOOKUP_FOUND,
    LOOKUP_PENDING,
    LOOKUP_NO_RULE,
    LOOKUP_ANONYMOUS,
};

/* Returns the first word of the last item that starts at or below `key`, or of the first item. */
WALK_FUNCTION search_arena(walk_ref ref, __u32 first, __u32 count, __u64 key, __u32 item_words)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return first;
    __u64 start_bits = item_words == 1 ? 0xffffffff : ~0ULL; /* a row's word holds its rule too */
    for (int step = 0; step < ARENA_SEARCH_STEPS && count > 1; step++) {
        __u32 half = count / 2;
        __u32 middle = first + half * item_words;
        if ((arena_word(walk, middle) & start_bits) <= key)
            first = middle;
        count -= half;
    }
    return first;
}

/* Returns an enum lookup. The rule is left in walk->found. */
WALK_FUNCTION look_up_native_rule(walk_ref ref, __u64 address)
{
    struct walk *walk = walk_of(ref);
    if (!walk || walk->process.mappings.count == 0)
        return LOOKUP_PENDING;

    struct arena_span mappings = walk->process.mappings;
    __u32 mapping = search_arena(ref, mappings.first, mappings.count, address, MAPPING_WORDS);
    if (address < arena_word(walk, mapping + MAPPING_START) ||
        address >= arena_word(walk, mapping + MAPPING_END))
        return LOOKUP_PENDING; /* it may have been mapped a moment ago */

    __u64 rows = arena_word(walk, mapping + MAPPING_ROWS);
    if (rows == ROWS_PENDING)
        return LOOKUP_PENDING;
    if (rows >> 32 == 0)
        return rows == ROWS_ANONYMOUS ? LOOKUP_ANONYMOUS : LOOKUP_NO_RULE;

    __u64 in_file = address - arena_word(walk, mapping + MAPPING_BIAS);
    union unwind_row row = {.word =
                                arena_word(walk, search_arena(ref, rows, rows >> 32, in_file, 1))};
    if (row.address > in_file || row.rule.kind == RULE_NONE)
        return LOOKUP_NO_RULE;
    walk->found.rule = (struct frame_rule){.unwind = row.rule};
    remember_rule(walk, address);
    return LOOKUP_FOUND;
}

/*
 * Go's asmcgocall keeps the goroutine on the thread's stack, and how deep in its own stack that is.
 * Moves sp back there.
 */
WALK_INLINE bool return_to_goroutine(struct walk *walk, __u64 goroutine_at, __u64 depth_at)
{
    __u64 goroutine = 0;
    __u64 depth = 0;
    __u64 top = 0;
    if (!read_stack(walk, goroutine_at, &goroutine) || !read_stack(walk, depth_at, &depth) ||
        !read_stack(walk, goroutine + GOROUTINE_STACK_TOP, &top))
        return stop(walk, WALK_STACK_UNREADABLE);
    registers_of(walk)->sp = top - depth;
    return true;
}

/* A return address may be just past its function's end, after a call that never returns. */
WALK_INLINE __u64 native_address(const struct walk_cursor *cursor)
{
    return cursor->registers.pc - (cursor->interrupted ? 0 : 1);
}

/* Adds the frame at the cursor, unless its table is pending. Its rule is left in walk->found. */
WALK_INLINE enum lookup emit_by_address(walk_ref ref, struct walk *walk)
{
    __u64 address = native_address(&walk->sample.cursor);
    int lookup = recall_rule(walk, address) ? LOOKUP_FOUND : look_up_native_rule(ref, address);
    /* A signal handler returns to code that made no call, so the byte before it is another's. */
    bool is_signal = lookup == LOOKUP_FOUND && walk->found.rule.unwind.kind == RULE_SIGNAL;
    if (lookup != LOOKUP_PENDING)
        emit(walk, RAW_NATIVE, is_signal ? registers_of(walk)->pc : address, 0, 0);
    return lookup;
}
