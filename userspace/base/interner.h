/* Gives equal keys equal ids. Ids count up from 0, so they can index an array. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Interner Interner;

Interner *interner_new(void);
void interner_free(Interner *interner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interner, interner_free)

/* A key is any bytes, so a struct must have no padding. A new one is copied. */
uint32_t interner_add(Interner *interner, const void *key, size_t size);
uint32_t interner_add_text(Interner *interner, const char *text);

uint32_t interner_count(const Interner *interner);

/* The copy, which lasts as long as the interner. */
const void *interner_key(const Interner *interner, uint32_t id);
size_t interner_key_size(const Interner *interner, uint32_t id);
