/* Splits an x86-64 instruction into its fields. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum opcode_map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
};

#define MODE_REGISTER 3

typedef struct {
    size_t length; /* 0 if it is unknown or cut off */
    unsigned map;
    uint8_t opcode;
    bool short_operand; /* 66 */
    bool wide_operand;  /* REX.W */
    bool is_vector;     /* VEX or EVEX, whose register numbers are not decoded */
    uint8_t rex;
    bool has_modrm;
    unsigned mode;
    unsigned reg; /* for some opcodes, its low three bits are more of the opcode */
    unsigned rm;  /* a register, or the base of an address; without ModRM, the one in the opcode */
    bool has_index;
    bool is_pc_relative;
    int64_t displacement;
    int64_t immediate;
} X86Fields;

X86Fields x86_decode(const uint8_t *code, size_t size);
