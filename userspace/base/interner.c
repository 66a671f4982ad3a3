#include "base/interner.h"

#include "base/hash.h"

#include <string.h>

#define INITIAL_SLOTS 4 /* each profile has an interner, and most stay small */

typedef struct {
    void *bytes;
    uint32_t size;
    uint32_t hash;
} Key;

struct Interner {
    Key *keys; /* by id, with room for half as many as there are slots */
    uint32_t count;
    uint32_t *slots; /* open addressing: an id + 1, or 0 in a free slot */
    size_t slot_count;
};

Interner *interner_new(void)
{
    return g_new0(Interner, 1);
}

void interner_free(Interner *interner)
{
    for (uint32_t id = 0; id < interner->count; id++)
        g_free(interner->keys[id].bytes);
    g_free(interner->keys);
    g_free(interner->slots);
    g_free(interner);
}

/* The slot that holds this key, or the free one where it belongs. */
static uint32_t *find_slot(const Interner *interner, Key key)
{
    for (size_t at = key.hash;; at++) {
        uint32_t *slot = &interner->slots[at & (interner->slot_count - 1)];
        const Key *known = *slot ? &interner->keys[*slot - 1] : NULL;
        if (!known || (known->hash == key.hash && known->size == key.size &&
                       (key.size == 0 || memcmp(known->bytes, key.bytes, key.size) == 0)))
            return slot;
    }
}

static void grow(Interner *interner)
{
    interner->slot_count = MAX(2 * interner->slot_count, INITIAL_SLOTS);
    interner->keys = g_renew(Key, interner->keys, interner->slot_count / 2);
    g_free(interner->slots);
    interner->slots = g_new0(uint32_t, interner->slot_count);
    for (uint32_t id = 0; id < interner->count; id++)
        *find_slot(interner, interner->keys[id]) = id + 1;
}

uint32_t interner_add(Interner *interner, const void *key, size_t size)
{
    if (interner->count == interner->slot_count / 2)
        grow(interner);
    Key given = {(void *)key, size, hash_bytes(key, size)};
    uint32_t *slot = find_slot(interner, given);
    if (*slot == 0) {
        given.bytes = g_memdup2(key, size);
        interner->keys[interner->count] = given;
        *slot = ++interner->count;
    }
    return *slot - 1;
}

uint32_t interner_add_text(Interner *interner, const char *text)
{
    return interner_add(interner, text, strlen(text) + 1);
}

uint32_t interner_count(const Interner *interner)
{
    return interner->count;
}

const void *interner_key(const Interner *interner, uint32_t id)
{
    return interner->keys[id].bytes;
}

size_t interner_key_size(const Interner *interner, uint32_t id)
{
    return interner->keys[id].size;
}
