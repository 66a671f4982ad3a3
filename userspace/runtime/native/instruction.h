/* Just enough of machine code to follow its flow, and what it does to its frame. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_INSTRUCTION_BYTES 15

typedef enum {
    FLOW_STOPS, /* a trap, or an unknown instruction */
    FLOW_GOES_ON,
    FLOW_BRANCHES, /* to its target, or on */
    FLOW_JUMPS,
    FLOW_JUMPS_ANYWHERE, /* as a switch does, or a tail call through a pointer */
    FLOW_CALLS,
    FLOW_LEAVES, /* returns, or makes a tail call through the GOT */
} Flow;

typedef enum {
    EFFECT_NONE,
    EFFECT_MOVES_SP, /* down by `words` */
    EFFECT_LOSES_SP, /* any other change */
    EFFECT_PUSHES_FP,
    EFFECT_POPS_FP,
    EFFECT_SETS_FP,    /* to sp */
    EFFECT_ENDS_FRAME, /* sets sp to fp, and pops fp */
    EFFECT_CLEARS_FP,  /* which is how the ABI marks a thread's first frame */
    EFFECT_LOSES_FP,   /* any other change */
    EFFECT_CALLS_KERNEL,
} FrameEffect;

typedef struct {
    size_t length; /* 0 if it is unknown or cut off */
    Flow flow;
    bool has_target; /* it jumps to, calls or takes the address `distance` bytes from its end */
    int32_t distance;
    FrameEffect effect;
    int32_t words;
    uint32_t encoding; /* arm64's, where one instruction can have several effects */
    bool is_padding;
    bool may_poll; /* has the form of HotSpot's safepoint poll: a load that is not kept */
} Instruction;

Instruction instruction_decode(const uint8_t *code, size_t size);

/* Leaves out its effect, which takes half of the time. */
Instruction instruction_decode_flow(const uint8_t *code, size_t size);

/* The same as the member of that name, but quick where it is false. */
bool instruction_may_poll(const uint8_t *code, size_t size);

/*
 * Sets the flag of each offset that may be reached other than from the instruction before it. It
 * goes by bytes without decoding, so it sets a few too many. `flags` has `size` of them.
 */
void instructions_flag_jump_targets(const uint8_t *code, size_t size, bool *flags);

/* The length of the code that a signal handler returns to, or 0 if this is other code. */
size_t signal_return_length(const uint8_t *code, size_t size);
