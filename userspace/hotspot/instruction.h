/* Just enough of x86-64 to follow the flow of compiled Java code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_INSTRUCTION_BYTES 15

typedef struct {
    size_t length;      /* 0 if it is unknown or cut off */
    bool falls_through; /* to the next instruction, without a call in between */
    bool jumps;         /* to `distance` bytes from its end */
    int32_t distance;
    bool may_poll; /* has the form of a safepoint poll: test eax, [memory] */
} Instruction;

Instruction instruction_decode(const uint8_t *code, size_t size);
