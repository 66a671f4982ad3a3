#include "format/wire/message.h"

#include <stdlib.h>

Pool *pool_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void *pool_keep(Pool *pool, void *memory)
{
    g_ptr_array_add(pool, memory);
    return memory;
}

void *pool_messages(Pool *pool, const ProtobufCMessageDescriptor *type, size_t count)
{
    void **pointers = pool_keep(pool, g_new(void *, count));
    char *messages = pool_keep(pool, g_malloc_n(count, type->sizeof_message));
    for (size_t i = 0; i < count; i++) {
        pointers[i] = messages + i * type->sizeof_message;
        protobuf_c_message_init(type, pointers[i]);
    }
    return pointers;
}

void *pool_message(Pool *pool, const ProtobufCMessageDescriptor *type)
{
    void *message = pool_keep(pool, g_malloc(type->sizeof_message));
    protobuf_c_message_init(type, message);
    return message;
}

GBytes *message_pack(const ProtobufCMessage *message)
{
    uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(message));
    return g_bytes_new_take(bytes, protobuf_c_message_pack(message, bytes));
}

GBytes *bytes_written_by(WriteBytes *write, const void *source)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    if (out)
        write(source, out);
    if (!out || ferror(out) || fclose(out) != 0)
        g_error("out of memory for a request");
    return g_bytes_new_with_free_func(bytes, size, free, bytes);
}
