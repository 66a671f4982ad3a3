/* The memory of unpacked messages. It is counted, since it can be a hundred times their input. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* Messages are many and small, so they are cut from blocks, and only ever freed together. */
typedef struct {
    ProtobufCAllocator allocator;
    size_t bytes_left;
    bool is_spent;
    GSList *blocks;
    char *room; /* in the latest of them */
    size_t room_bytes;
} MessageMemory;

/* It must not move afterwards. */
void message_memory_init(MessageMemory *memory, size_t bytes);
void message_memory_clear(MessageMemory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MessageMemory, message_memory_clear)
