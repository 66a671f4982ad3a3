/* Hashing by multiplication: the upper bits of the product depend on all bits of the key. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GOLDEN_RATIO_64 UINT64_C(0x9e3779b97f4a7c15)

/* A number of 1 to 64 `bits`. */
static inline uint64_t hash_number(uint64_t key, unsigned bits)
{
    return key * GOLDEN_RATIO_64 >> (64 - bits);
}

/*
 * For keys from outside: names that all collide under g_str_hash() are easy to make. These differ
 * from run to run, so no output may depend on them. The second is a GHashFunc.
 */
unsigned hash_bytes(const void *bytes, size_t size);
unsigned text_hash(const void *text);
