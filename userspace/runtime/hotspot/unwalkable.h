/* Tells which JVM it is whose Java frames cannot be walked. */
#pragma once

#include "system/process/mappings.h"
#include "system/process/memory.h"

typedef enum {
    UNWALKABLE_OTHER, /* such as a HotSpot that lacks a field */
    UNWALKABLE_OPENJ9,
    UNWALKABLE_ZERO,
    UNWALKABLE_32_BIT,
    UNWALKABLE_KIND_COUNT,
} UnwalkableKind;

typedef struct {
    const char *key;   /* in metrics and JSON */
    const char *title; /* in a table; NULL for UNWALKABLE_OTHER, as is `cause` */
    const char *cause;
} UnwalkableWords;

const UnwalkableWords *unwalkable_words(UnwalkableKind kind);

/* OpenJ9 loads its libraries a moment after its libjvm.so, so a later look may tell more. */
UnwalkableKind unwalkable_kind_by_files(Guard *guard, int proc_fd);

/* `exports` and `bias` are those of its libjvm. */
bool unwalkable_is_zero(Memory *memory, GVariant *exports, uint64_t bias);
