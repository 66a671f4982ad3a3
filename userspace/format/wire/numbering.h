/* Numbers distinct keys from 1, in the order in which they come. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GHashTable *numbers;
    GPtrArray *keys;
} Numbering;

/* Keys are not copied. With NULL for both functions, they are compared as pointers. */
static inline Numbering numbering_new(GHashFunc hash, GEqualFunc equal)
{
    return (Numbering){g_hash_table_new(hash, equal), g_ptr_array_new()};
}

static inline void numbering_clear(Numbering *numbering)
{
    g_hash_table_unref(numbering->numbers);
    g_ptr_array_unref(numbering->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)

static inline uint32_t numbering_count(const Numbering *numbering)
{
    return numbering->keys->len;
}

/* 0 for a key that has not been added. */
static inline uint32_t numbering_find(const Numbering *numbering, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbering->numbers, key));
}

/* The key must be new. */
static inline uint32_t numbering_add(Numbering *numbering, const void *key)
{
    g_ptr_array_add(numbering->keys, (void *)key);
    g_hash_table_insert(numbering->numbers, (void *)key, GUINT_TO_POINTER(numbering->keys->len));
    return numbering->keys->len;
}

static inline const void *numbering_key(const Numbering *numbering, uint32_t number)
{
    return numbering->keys->pdata[number - 1];
}
