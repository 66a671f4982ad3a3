/* A pprof file that is being read: its tables, and checked ways into them. */
#pragma once

#include "base/error.h"
#include "format/pprof/format.h"

/*
 * The memory of unpacked messages. It is counted, since it can be a hundred times their input.
 * Messages are many and small, so they are cut from blocks, and only ever freed together.
 */
typedef struct {
    ProtobufCAllocator allocator;
    size_t bytes_left;
    bool is_spent;
    GSList *blocks;
    char *room; /* in the latest of them */
    size_t room_bytes;
} MessageMemory;

typedef struct {
    Pprof__Profile *message;
    MessageMemory memory;
    Pprof__Sample **kept_samples; /* NULL for a large file */
    GHashTable *mappings;         /* these three by id */
    GHashTable *functions;
    GHashTable *locations;      /* their places in the message */
    bool has_counted_locations; /* each id is the index + 1 */
    GHashTable *signatures;     /* by the address of a function */
    int text_limit_gib;
    uint64_t text_bytes; /* that unpacked_text() has handed out */
    int64_t bad_index;   /* into the strings, or 0 */
} Unpacked;

Unpacked *unpacked_new(const uint8_t *bytes, size_t length, GError **error);
void unpacked_free(Unpacked *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpacked, unpacked_free)

#define NO_LOCATION SIZE_MAX

/* An index into the message's locations, or NO_LOCATION. */
size_t unpacked_location_index(const Unpacked *file, uint64_t id);

/* A mapping or a function, or NULL if there is none with that id. */
const void *unpacked_find(GHashTable *table, uint64_t id);

/*
 * The string at an index, or NULL for 0. Also NULL if there is none, or if too much text has been
 * asked for: unpacked_check_texts() then fails.
 */
const char *unpacked_text(Unpacked *file, int64_t index);
bool unpacked_check_texts(const Unpacked *file, GError **error);

/* As unpacked_text(), for a function's parts of a signature. */
const char *unpacked_signature(Unpacked *file, const Pprof__Function *function);

typedef bool SampleVisitor(const Pprof__Sample *sample, void *context, GError **error);

/* Each sample has a value for each type. An error gains the sample's number. */
bool unpacked_visit_samples(Unpacked *file, SampleVisitor *visit, void *context, GError **error);
