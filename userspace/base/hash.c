#include "base/hash.h"

#include <stdint.h>
#include <string.h>

static uint64_t mix(uint64_t value)
{
    unsigned __int128 product = (unsigned __int128)value * GOLDEN_RATIO_64;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The program's address is random. */
static uint64_t seed(void)
{
    return mix((uintptr_t)&hash_bytes);
}

unsigned hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    size_t left = size;
    uint64_t hash = seed();
    uint64_t word;
    for (; left >= sizeof word; left -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; left > 0; left--)
        word = word << 8 | *at++;
    return (unsigned)mix(hash ^ word);
}

unsigned text_hash(const void *text)
{
    return hash_bytes(text, strlen(text));
}
