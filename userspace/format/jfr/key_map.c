#include "format/jfr/key_map.h"

#include "base/hash.h"

#define INITIAL_SLOTS 16

KeyMap key_map_make(void)
{
    return (KeyMap){
        .slots = g_new0(MapSlot, INITIAL_SLOTS),
        .mask = INITIAL_SLOTS - 1,
        .seed = (text_hash("a") * GOLDEN_RATIO_64 + text_hash("b")) | 1,
    };
}

void key_map_clear(KeyMap *map)
{
    g_clear_pointer(&map->slots, g_free);
}

static void grow(KeyMap *map)
{
    g_autofree MapSlot *old = map->slots;
    size_t old_count = map->mask + 1;
    map->slots = g_new0(MapSlot, 2 * old_count);
    map->mask = 2 * old_count - 1;
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].is_used)
            *key_map_find(map, old[i].key) = old[i];
    }
}

uint32_t key_map_add(KeyMap *map, MapKey key, uint32_t value)
{
    if (map->count > map->mask / 2)
        grow(map);
    MapSlot *slot = key_map_find(map, key);
    if (!slot->is_used) {
        *slot = (MapSlot){key, value, .is_used = true};
        map->count++;
    }
    return value;
}

Cache cache_make(size_t item_size)
{
    return (Cache){key_map_make(), g_array_new(false, false, item_size), item_size};
}

void cache_clear(Cache *cache)
{
    key_map_clear(&cache->indexes);
    g_clear_pointer(&cache->items, g_array_unref);
}

void *cache_add(Cache *cache, MapKey key, const void *item)
{
    uint32_t index = key_map_add(&cache->indexes, key, cache->items->len);
    return g_array_append_vals(cache->items, item, 1)->data + index * cache->item_size;
}
