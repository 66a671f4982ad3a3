#include "system/process/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_SNAPSHOT_BLOCKS 2048
#define MAX_STRING 256

struct Memory {
    int fd;
    Guard *guard;
    GHashTable *snapshot; /* block address to its bytes; NULL outside a snapshot */
    size_t block_size;
};

static Memory *open_memory(Guard *guard, int proc_fd, int flags)
{
    guard_review(guard, proc_fd);
    int fd = guard_open_proc(guard, proc_fd, "mem", flags);
    /* Only its owner may write to it, and the agent usually runs without CAP_DAC_OVERRIDE. */
    if (fd < 0 && errno == EACCES && flags == O_RDWR)
        fd = guard_open_proc_as_owner(guard, proc_fd, "mem", flags);
    Memory *memory = fd < 0 ? NULL : memory_from_fd(fd);
    if (memory)
        memory->guard = guard;
    return memory;
}

Memory *memory_open(Guard *guard, int proc_fd)
{
    return open_memory(guard, proc_fd, O_RDONLY);
}

Memory *memory_open_writable(Guard *guard, int proc_fd)
{
    return open_memory(guard, proc_fd, O_RDWR);
}

Memory *memory_from_fd(int fd)
{
    static Guard none;
    Memory *memory = g_new0(Memory, 1);
    memory->guard = &none;
    memory->fd = fd;
    memory->block_size = MAX_SNAPSHOT_BLOCK_BYTES;
    return memory;
}

void memory_free(Memory *memory)
{
    memory_end_snapshot(memory);
    close(memory->fd);
    g_free(memory);
}

static bool read_live(const Memory *memory, uint64_t address, void *to, size_t size)
{
    return guard_read_proc(memory->guard, memory->fd, to, size, (off_t)address) == (ssize_t)size;
}

bool memory_write_byte(Memory *memory, uint64_t address, uint8_t byte)
{
    return guard_write_proc(memory->guard, memory->fd, byte, (off_t)address);
}

/* A read gives end of file once the program is gone. Before, an unmapped address is an error. */
bool memory_is_gone(Memory *memory)
{
    return guard_read_proc(memory->guard, memory->fd, &(char){0}, 1, 0) == 0;
}

bool memory_is_paused(Memory *memory)
{
    return guard_is_paused(memory->guard);
}

static const char *snapshot_block(Memory *memory, uint64_t start)
{
    const char *known = g_hash_table_lookup(memory->snapshot, GSIZE_TO_POINTER(start));
    if (known)
        return known;
    if (g_hash_table_size(memory->snapshot) == MAX_SNAPSHOT_BLOCKS)
        g_hash_table_remove_all(memory->snapshot);
    g_autofree char *block = g_malloc(memory->block_size);
    if (!read_live(memory, start, block, memory->block_size))
        return NULL;
    g_hash_table_insert(memory->snapshot, GSIZE_TO_POINTER(start), block);
    return g_steal_pointer(&block);
}

bool memory_read(Memory *memory, uint64_t address, void *to, size_t size)
{
    size_t offset = address % memory->block_size;
    if (!memory->snapshot || offset + size > memory->block_size)
        return read_live(memory, address, to, size);
    const char *block = snapshot_block(memory, address - offset);
    if (block && size) /* `to` may be an empty array's NULL */
        memcpy(to, block + offset, size);
    return block != NULL;
}

uint64_t memory_number(Memory *memory, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return size <= sizeof number && memory_read(memory, address, &number, size) ? number : 0;
}

uint64_t memory_pointer(Memory *memory, uint64_t address)
{
    return memory_number(memory, address, sizeof(uint64_t));
}

char *memory_string(Memory *memory, uint64_t address)
{
    char text[MAX_STRING];
    for (size_t length = 0; length < sizeof text;) {
        size_t size =
            MIN(sizeof text - length, memory->block_size - (address + length) % memory->block_size);
        if (!memory_read(memory, address + length, text + length, size))
            return NULL;
        length += size;
        if (memchr(text, '\0', length))
            return g_strdup(text);
    }
    return NULL;
}

void memory_begin_snapshot(Memory *memory, size_t block_size)
{
    memory->block_size = block_size;
    memory->snapshot = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void memory_end_snapshot(Memory *memory)
{
    g_clear_pointer(&memory->snapshot, g_hash_table_unref);
    memory->block_size = MAX_SNAPSHOT_BLOCK_BYTES;
}
