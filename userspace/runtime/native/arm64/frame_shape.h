/* An arm64 unwind rule without the limits of its encoding. All distances are in words. */
#pragma once

#include "arch/registers.h"
#include "runtime/native/unwind_rule.h"

#include <stdint.h>

typedef struct {
    enum rule_kind kind;
    int64_t offset;       /* of the CFA from sp or fp */
    int64_t record_depth; /* below the CFA; 0 while the return address is in lr */
    enum fp_fate fp_fate;
} FrameShape;

static inline FrameShape shape_of_rule(struct unwind_rule rule)
{
    return (FrameShape){rule.kind, rule.offset, rule_record_depth(rule), rule.fp_fate};
}

/* NO_RULE if it does not fit. */
static inline struct unwind_rule rule_of_shape(FrameShape shape)
{
    bool counts_from_base = shape.record_depth >= RULE_SLOT_LIMIT;
    int64_t slot =
        counts_from_base ? shape.offset - shape.record_depth + RULE_BASE_SLOT : shape.record_depth;
    if (shape.kind == RULE_NONE || shape.offset < 0 || shape.offset >= RULE_OFFSET_LIMIT ||
        slot < counts_from_base || slot >= RULE_SLOT_LIMIT)
        return NO_RULE;
    return (struct unwind_rule){.kind = shape.kind,
                                .fp_slot = slot,
                                .counts_from_base = counts_from_base,
                                .fp_fate = shape.fp_fate,
                                .offset = shape.offset};
}
