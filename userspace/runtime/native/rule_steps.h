/* What an instruction does to the unwind rule of its frame, on this architecture. */
#pragma once

#include "runtime/native/machine/instruction.h"
#include "runtime/native/unwind_rule.h"

/* What is known at an instruction, on one path to it. */
typedef struct {
    struct unwind_rule rule;
    bool may_start_thread; /* it has just called the kernel, which may have been clone */
    uint32_t frame_bytes;  /* arm64 loads the size of a large frame into a register first */
} PathState;

typedef struct {
    struct unwind_rule rule;
    uint32_t frame_bytes; /* if the instruction loads that */
    bool contradicts;     /* no function would do that under the rule before */
    bool confirms;        /* only a function with the rule before would */
    bool ends_thread;
} RuleStep;

RuleStep rule_after(PathState before, Instruction instruction);

/* As same_rule(), but whether fp is intact may depend on the path. */
bool rule_agrees(struct unwind_rule rule, struct unwind_rule known);

typedef enum {
    CALL_UNKNOWN,
    CALL_PROPER,
    CALL_IMPROPER,
} CallForm;

/* Whether a frame with this rule is as the ABI wants it for a call. */
CallForm call_form(struct unwind_rule rule);
