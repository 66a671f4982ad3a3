/*
 * A capture is gzipped text, with one of these on each line. Numbers are hexadecimal, bytes base64.
 *
 *     jvm 0 BYTES            a struct jvm_entry
 *     memory ADDRESS BYTES   holds until a later line covers it
 *     name KEY NAME          of a Method* or a compile id
 *     sample 0 BYTES         a struct registers
 */
#pragma once

#include "capture/unwind/host_walk.h"

#define CAPTURED_STACK_BYTES 4096

typedef struct {
    struct sample_record record;
    char stack[CAPTURED_STACK_BYTES];
} CapturedSample;

/* All native code counts as a thread's first frame, so a walk is whole as soon as it gets there. */
static inline HostWalker *captured_walker_new(void)
{
    static Arena *arena;
    if (!arena) {
        const uint64_t words[MAPPING_WORDS + 1] = {
            [MAPPING_END] = UINT64_MAX,
            [MAPPING_ROWS] = 1ULL << 32 | MAPPING_WORDS,
            [MAPPING_WORDS] = (union unwind_row){.rule.kind = RULE_ROOT}.word,
        };
        uint32_t first = 0;
        arena = arena_new(-1);
        arena_store(arena, words, G_N_ELEMENTS(words), &first);
    }
    return host_walker_new(arena);
}

static inline UserStack walk_captured(HostWalker *walker, const struct jvm_entry *jvm,
                                      Memory *memory, struct registers registers)
{
    static CapturedSample sample;
    static const struct process_entry process = {
        .generation = 1, .is_jvm = true, .mappings.count = 1};
    sample.record = (struct sample_record){
        .stack_address = registers.sp - RED_ZONE,
        .cursor = {.registers = registers, .interrupted = true},
    };
    if (memory_read(memory, sample.record.stack_address, sample.stack, sizeof sample.stack))
        sample.record.stack_size = sizeof sample.stack;
    return host_walker_resume(walker, &sample.record, &(WalkedProcess){&process, jvm, memory});
}

/* 0 unless it is a Java method's. */
static inline uint64_t captured_name_key(const struct raw_frame *frame)
{
    if (frame->kind == RAW_INTERPRETED)
        return frame->address;
    return frame->kind >= RAW_COMPILED_CALL && frame->kind <= RAW_COMPILED_EDGE ? frame->detail : 0;
}
