/* A table from a few numbers to one. Every event and frame needs a look-up, so it is inlined. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t a, b, c;
} MapKey;

typedef struct {
    MapKey key;
    uint32_t value;
    bool is_used;
} MapSlot;

typedef struct {
    MapSlot *slots; /* open addressing, at most half full */
    size_t mask, count;
    uint64_t seed; /* so that no file can make its keys collide */
} KeyMap;

KeyMap key_map_make(void);
void key_map_clear(KeyMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyMap, key_map_clear)

/* A key that is there already keeps its value. Returns `value`. */
uint32_t key_map_add(KeyMap *map, MapKey key, uint32_t value);

static inline uint64_t key_map_mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The slot that holds the key, or the unused one where it belongs. It lasts until an addition. */
static inline MapSlot *key_map_find(const KeyMap *map, MapKey key)
{
    uint64_t hash = key_map_mix(key.a ^ map->seed, key.b + map->seed);
    for (size_t at = key_map_mix(hash ^ key.c, map->seed);; at++) {
        MapSlot *slot = &map->slots[at & map->mask];
        if (!slot->is_used ||
            (slot->key.a == key.a && slot->key.b == key.b && slot->key.c == key.c))
            return slot;
    }
}

/* The same, to structs of one size. A pointer to one lasts until an addition. */
typedef struct {
    KeyMap indexes;
    GArray *items;
    size_t item_size;
} Cache;

Cache cache_make(size_t item_size);
void cache_clear(Cache *cache);

/* The key must be new. Returns the copy. */
void *cache_add(Cache *cache, MapKey key, const void *item);

/* NULL if there is none. */
static inline void *cache_find(const Cache *cache, MapKey key)
{
    const MapSlot *slot = key_map_find(&cache->indexes, key);
    return slot->is_used ? cache->items->data + slot->value * cache->item_size : NULL;
}
