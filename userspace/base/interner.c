#include "base/interner.h"

#include "base/hash.h"

#include <string.h>

/* A stored one is followed by its bytes. */
typedef struct {
    const void *bytes;
    uint32_t size;
    uint32_t id;
} Key;

struct Interner {
    GHashTable *keys;
    GPtrArray *keys_by_id;
};

static guint key_hash(gconstpointer data)
{
    const Key *key = data;
    return hash_bytes(key->bytes, key->size);
}

static gboolean key_equal(gconstpointer left, gconstpointer right)
{
    const Key *a = left;
    const Key *b = right;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

Interner *interner_new(void)
{
    Interner *interner = g_new(Interner, 1);
    interner->keys = g_hash_table_new(key_hash, key_equal);
    interner->keys_by_id = g_ptr_array_new_with_free_func(g_free);
    return interner;
}

void interner_free(Interner *interner)
{
    g_hash_table_unref(interner->keys);
    g_ptr_array_unref(interner->keys_by_id);
    g_free(interner);
}

uint32_t interner_add(Interner *interner, const void *key, size_t size)
{
    const Key *known = g_hash_table_lookup(interner->keys, &(Key){.bytes = key, .size = size});
    if (known)
        return known->id;
    Key *copy = g_malloc(sizeof *copy + size);
    *copy = (Key){memcpy(copy + 1, key, size), size, interner_count(interner)};
    g_hash_table_add(interner->keys, copy);
    g_ptr_array_add(interner->keys_by_id, copy);
    return copy->id;
}

uint32_t interner_count(const Interner *interner)
{
    return interner->keys_by_id->len;
}

const void *interner_key(const Interner *interner, uint32_t id)
{
    return (const Key *)g_ptr_array_index(interner->keys_by_id, id) + 1;
}
