/* Builds trees of protobuf messages, and packs them. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

/* Holds the memory of a tree's messages and arrays. */
typedef GPtrArray Pool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, g_ptr_array_unref)

Pool *pool_new(void);

/* Takes memory that g_free() frees, and returns it. */
void *pool_keep(Pool *pool, void *memory);

/* An array of pointers to `count` empty messages, as a repeated field holds it. */
void *pool_messages(Pool *pool, const ProtobufCMessageDescriptor *type, size_t count);

/* One empty message. */
void *pool_message(Pool *pool, const ProtobufCMessageDescriptor *type);

GBytes *message_pack(const ProtobufCMessage *message);

typedef void WriteBytes(const void *source, FILE *out);
GBytes *bytes_written_by(WriteBytes *write, const void *source);
