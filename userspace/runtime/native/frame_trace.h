/*
 * Works out unwind rules by following machine code from one instruction, whose rule is assumed,
 * along all paths. Compiled code has one rule per instruction however it is reached, and returns
 * with its frame gone, so a wrong assumption tends to contradict itself.
 */
#pragma once

#include "runtime/native/frame_rules.h"
#include "runtime/native/instruction.h"

#include <glib.h>

/* Code that no table describes. */
typedef struct {
    uint32_t start;
    uint32_t end;
    const uint8_t *bytes;
} CodeStretch;

/* What suggests that a function starts at an address, from the weakest. */
typedef enum {
    HINT_NONE,
    HINT_ADDRESS_TAKEN,
    HINT_SYMBOL,
    HINT_CALLED,
} StartHint;

typedef struct {
    GArray *stretches;     /* of CodeStretch, sorted */
    GHashTable *hints;     /* address to StartHint */
    GHashTable *dead_ends; /* the addresses of functions that may never return */
    GHashTable *rules; /* address to a union unwind_row, which holds its trace's number instead */
    uint32_t traces;
    int64_t steps_left;
} TracedCode;

/* NULL if the address is in none. */
const CodeStretch *traced_code_stretch(const TracedCode *code, uint32_t address);

/* Its length is 0 outside the stretches. */
Instruction traced_code_instruction(const TracedCode *code, uint32_t address);

StartHint traced_code_hint(const TracedCode *code, uint32_t address);

/* The first address from this one that has a hint, or no padding. */
uint32_t traced_code_skip_padding(const TracedCode *code, uint32_t address);

/* Returns false if the instruction there has not been reached. */
bool traced_code_rule(const TracedCode *code, uint32_t address, struct unwind_rule *rule);

/* Keeps the rules that follow from `rule` at `address`, if they hold up as well as `hint` needs. */
bool frame_trace(TracedCode *code, uint32_t address, struct unwind_rule rule, StartHint hint);
