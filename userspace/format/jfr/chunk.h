/* One chunk in memory: its events and constants, whose fields are found by name. */
#pragma once

#include "format/jfr/metadata.h"

#define MAX_KEYS_IN_CHUNK 10000000 /* constants, and likewise what events make of them */
#define MAX_SPAN_NS 0x1p62

typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint64_t start_unix_ns, duration_ns;
    uint64_t start_ticks;
    double tick_ns;
    Metadata metadata;
    KeyMap constants;                  /* their offsets, by key and type */
    uint64_t event_counts[TYPE_COUNT]; /* TYPE_OTHER has the rest */
    GArray *descriptions;              /* of uint32_t: the offsets of settings and our own facts */
    /*
     * The bytes of constants that may still be read. A few bytes can refer to a large constant
     * again and again, so only this keeps the time in step with the size.
     */
    int64_t allowance;
} Chunk;

/* An event, a constant, or a part of one. A field that it lacks is 0. */
typedef struct {
    const JfrType *type;
    uint64_t values[FIELD_COUNT]; /* a number or a key; of anything else, the offset */
} Record;

/* `bytes` are a whole, finished chunk. Clear it even after a failure. */
bool chunk_open(Chunk *chunk, const uint8_t *bytes, size_t size, GError **error);
void chunk_clear(Chunk *chunk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chunk, chunk_clear)

static inline Cursor chunk_cursor(const Chunk *chunk, size_t offset)
{
    return (Cursor){chunk->bytes + MIN(offset, chunk->size), .end = chunk->bytes + chunk->size};
}

/* 0 for a negative span. */
static inline uint64_t chunk_span_ns(const Chunk *chunk, uint64_t ticks)
{
    int64_t span = MAX((int64_t)ticks, 0);
    /* A double would round long spans. */
    return chunk->tick_ns == 1 ? span : (int64_t)MIN((double)span * chunk->tick_ns, MAX_SPAN_NS);
}

/* Within the chunk's own time. */
static inline uint64_t chunk_unix_ns(const Chunk *chunk, uint64_t ticks)
{
    uint64_t offset_ns = chunk_span_ns(chunk, ticks - chunk->start_ticks);
    return chunk->start_unix_ns + MIN(offset_ns, chunk->duration_ns);
}

/* For a field that is not a number. */
uint64_t chunk_read_field(const Chunk *chunk, const JfrField *field, Cursor *cursor);

/* The cursor's address does not escape, so it can stay in registers. */
static inline uint64_t chunk_read_value(const Chunk *chunk, const JfrField *field, Cursor *cursor)
{
    if (G_LIKELY(field->is_number))
        return cursor_number(cursor);
    Cursor copy = *cursor;
    uint64_t value = chunk_read_field(chunk, field, &copy);
    *cursor = copy;
    return value;
}

/* Sets the fields that the record's type has, and leaves the others alone. */
static inline void chunk_read_fields(const Chunk *chunk, Record *record, Cursor *cursor)
{
    const JfrField *end = record->type->fields + record->type->field_count;
    for (const JfrField *field = record->type->fields; field < end; field++)
        record->values[field->name] = chunk_read_value(chunk, field, cursor);
}

/* Reads the constant that a field refers to. False if there is none, which stands for null. */
bool chunk_follow(Chunk *chunk, const Record *from, JfrFieldName name, Record *to);

/* A new string, or NULL: the field's, or that of a constant which is only text, such as a symbol.
 */
char *chunk_text(Chunk *chunk, const Record *from, JfrFieldName name);
