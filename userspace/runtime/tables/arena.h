/* Memory for the walker's tables that BPF and the collector share. bpf/tables.h has its layout. */
#pragma once

#include "bpf/tables.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Arena Arena;

/* `map_fd` is the BPF array of pages; with -1 the arena serves the host's walker alone. */
Arena *arena_new(int map_fd);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Copies the words in, and tells where they are. Returns false if the arena is full. */
bool arena_store(Arena *arena, const void *words, uint32_t count, uint32_t *first);

/* A walk may still be reading these words, so they are used again only after arena_recycle(). */
void arena_release(Arena *arena, uint32_t first, uint32_t count);

/* Frees what was released before the previous call. A walk must fit between two calls. */
void arena_recycle(Arena *arena);

/*
 * The most words that one arena_store() could take, once all that is released and the `spans` (of
 * struct arena_span) were free, if `reserve` words are to be left.
 */
uint32_t arena_room_without(const Arena *arena, const GArray *spans, uint32_t reserve);

size_t arena_used_bytes(const Arena *arena);

/* 0 for a word that does not exist. */
uint64_t arena_read(const Arena *arena, uint32_t index);
