#include "format/pprof/message_memory.h"

#include <stdalign.h>
#include <stddef.h>

/* Where a sanitizer watches, each message has a block of its own, so that it sees any overrun. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define BLOCK_BYTES 0
#else
#define BLOCK_BYTES 65536
#endif

static void *add_block(Allowance *allowance, size_t size)
{
    allowance->blocks = g_slist_prepend(allowance->blocks, g_malloc(MAX(size, 1)));
    return allowance->blocks->data;
}

/* Nothing is given back on release, which also limits the copying that repeated messages cause. */
static void *allocate(void *data, size_t size)
{
    Allowance *allowance = data;
    size_t padded = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    allowance->is_spent |= padded > allowance->bytes_left;
    if (allowance->is_spent)
        return NULL;
    allowance->bytes_left -= padded;
    if (padded > BLOCK_BYTES / 8)
        return add_block(allowance, size);
    if (padded > allowance->room_bytes) {
        allowance->room = add_block(allowance, BLOCK_BYTES);
        allowance->room_bytes = BLOCK_BYTES;
    }
    allowance->room += padded;
    allowance->room_bytes -= padded;
    return allowance->room - padded;
}

static void release(void *data, void *memory)
{
}

void allowance_init(Allowance *allowance, size_t bytes)
{
    *allowance = (Allowance){.allocator = {allocate, release, allowance}, .bytes_left = bytes};
}

void allowance_clear(Allowance *allowance)
{
    g_slist_free_full(g_steal_pointer(&allowance->blocks), g_free);
}
