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

static void *add_block(MessageMemory *memory, size_t size)
{
    memory->blocks = g_slist_prepend(memory->blocks, g_malloc(MAX(size, 1)));
    return memory->blocks->data;
}

/* Released memory still counts, which bounds protobuf-c's copying when a field comes many times. */
static void *allocate(void *data, size_t size)
{
    MessageMemory *memory = data;
    size_t padded = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    memory->is_spent |= padded > memory->bytes_left;
    if (memory->is_spent)
        return NULL;
    memory->bytes_left -= padded;
    if (padded > BLOCK_BYTES / 8)
        return add_block(memory, size);
    if (padded > memory->room_bytes) {
        memory->room = add_block(memory, BLOCK_BYTES);
        memory->room_bytes = BLOCK_BYTES;
    }
    memory->room += padded;
    memory->room_bytes -= padded;
    return memory->room - padded;
}

static void release(void *data, void *block)
{
}

void message_memory_init(MessageMemory *memory, size_t bytes)
{
    *memory = (MessageMemory){.allocator = {allocate, release, memory}, .bytes_left = bytes};
}

void message_memory_clear(MessageMemory *memory)
{
    g_slist_free_full(g_steal_pointer(&memory->blocks), g_free);
}
