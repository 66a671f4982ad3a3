/* A sample's stacks before they are named. */
#pragma once

#include "bpf/records.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The parts that follow a record. */
static inline const struct raw_frame *record_user_frames(const struct sample_record *record)
{
    return (const struct raw_frame *)(record + 1);
}

static inline const uint64_t *record_kernel_frames(const struct sample_record *record)
{
    return (const uint64_t *)(record_user_frames(record) + record->user_frame_count);
}

static inline const char *record_stack_copy(const struct sample_record *record)
{
    return (const char *)(record_kernel_frames(record) + record->kernel_frame_count);
}

static inline size_t record_size(const struct sample_record *record)
{
    return record_stack_copy(record) + record->stack_size - (const char *)record;
}

static inline bool raw_frame_is_native(const struct raw_frame *frame)
{
    return frame->kind == RAW_NATIVE || frame->kind == RAW_NATIVE_GAP ||
           frame->kind == RAW_V8_MAYBE;
}

/* The user frames of a walk, leaf first. */
typedef struct {
    const struct raw_frame *frames;
    uint32_t count;
    enum walk_end end;
    uint64_t end_address; /* of the code at which it ended, or 0 */
} UserStack;

/* Keeps only the frames before this one. */
static inline void user_stack_cut(UserStack *stack, const struct raw_frame *frame,
                                  enum walk_end end)
{
    stack->count = frame - stack->frames;
    stack->end = end;
    stack->end_address =
        raw_frame_is_native(frame) || frame->kind == RAW_COMPILED_CALL ? frame->address : 0;
}

/* The cause of a truncated stack, as reports give it. NULL for WALK_WHOLE. */
const char *walk_end_cause(enum walk_end end);
