/* Reads another process's memory. Its contents are untrusted, and change while they are read. */
#pragma once

#include "system/process/guard.h"

#include <glib.h>
#include <stdint.h>

/* A block's size is a power of two. Within a page, it is readable whole or not at all. */
#define MAX_SNAPSHOT_BLOCK_BYTES 4096

typedef struct Memory Memory;

/* Stays with the program that runs now: after an exec or exit, every read fails. */
Memory *memory_open(Guard *guard, int proc_fd);

/* Likewise, for memory_write_byte() too. On failure, errno is set. */
Memory *memory_open_writable(Guard *guard, int proc_fd);

/* For memory in a file, where offsets are addresses. Takes over the descriptor. */
Memory *memory_from_fd(int fd);

void memory_free(Memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Memory, memory_free)

/* All of it or nothing. */
bool memory_read(Memory *memory, uint64_t address, void *to, size_t size);

/* This also overrides a page's protection, so the caller must be sure of the address. */
bool memory_write_byte(Memory *memory, uint64_t address, uint8_t byte);

/* Whether its program has ended or was replaced, which a failed read alone does not show. */
bool memory_is_gone(Memory *memory);

/* Whether reads are refused just now, after one of them stalled. */
bool memory_is_paused(Memory *memory);

/* An unsigned number of up to 8 bytes. 0 if it is unreadable, which ends a chain of pointers. */
uint64_t memory_number(Memory *memory, uint64_t address, size_t size);
uint64_t memory_pointer(Memory *memory, uint64_t address);

/* NULL if it is unreadable, or longer than 255 bytes. */
char *memory_string(Memory *memory, uint64_t address);

/* Between these two, blocks are read once and kept: for many small reads of constant data. */
void memory_begin_snapshot(Memory *memory, size_t block_size);
void memory_end_snapshot(Memory *memory);
