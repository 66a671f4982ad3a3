#include "format/jfr/chunk.h"

#include "base/clock.h"

#include <inttypes.h>

#define MAX_NESTING 8
#define ALLOWANCE_PER_BYTE 256          /* real files need less than 10 */
#define MAX_UNIX_NS (UINT64_C(1) << 62) /* the year 2116 */

static void skip_field(const JfrField *field, Cursor *cursor, unsigned depth);

/* Each value takes at least a byte, or else arrays of them could take any time. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static void skip_value(const JfrType *type, Cursor *cursor, unsigned depth)
{
    switch (type->name) {
    case TYPE_BOOLEAN:
    case TYPE_BYTE:
        cursor_skip(cursor, 1);
        break;
    case TYPE_CHAR ... TYPE_LONG:
        cursor_number(cursor);
        break;
    case TYPE_FLOAT:
        cursor_skip(cursor, sizeof(float));
        break;
    case TYPE_DOUBLE:
        cursor_skip(cursor, sizeof(double));
        break;
    case TYPE_STRING:
        cursor_skip_text(cursor);
        break;
    default:
        if (type->field_count == 0 || depth > MAX_NESTING)
            cursor_fail(cursor);
        for (size_t i = 0; i < type->field_count && !cursor->is_damaged; i++)
            skip_field(&type->fields[i], cursor, depth + 1);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static void skip_field(const JfrField *field, Cursor *cursor, unsigned depth)
{
    size_t count = field->is_array ? cursor_count(cursor) : 1;
    if (field->is_key) {
        cursor_skip_numbers(cursor, count);
    } else if (field->type->has_only_numbers) {
        cursor_skip_numbers(cursor, count * field->type->field_count);
    } else {
        for (; count > 0 && !cursor->is_damaged; count--)
            skip_value(field->type, cursor, depth);
    }
}

uint64_t chunk_read_field(const Chunk *chunk, const JfrField *field, Cursor *cursor)
{
    if (field->type->name == TYPE_BOOLEAN && !field->is_array)
        return cursor_byte(cursor);
    size_t offset = cursor->at - chunk->bytes;
    skip_field(field, cursor, 0);
    return offset;
}

static bool index_pool(Chunk *chunk, Cursor *event, GError **error)
{
    uint64_t id = cursor_number(event);
    const JfrType *type = metadata_type(&chunk->metadata, id);
    if (!type)
        return fail(error, "it has constants of type %" PRIu64 ", which its metadata lacks", id);
    for (size_t count = cursor_count(event); count > 0 && !event->is_damaged; count--) {
        MapKey key = {cursor_number(event), .b = id};
        if (type->name != TYPE_OTHER)
            key_map_add(&chunk->constants, key, event->at - chunk->bytes);
        skip_value(type, event, 0);
        if (chunk->constants.count > MAX_KEYS_IN_CHUNK)
            return fail(error, "it has more than %d constants", MAX_KEYS_IN_CHUNK);
    }
    return true;
}

static bool index_checkpoint(Chunk *chunk, Cursor event, GError **error)
{
    cursor_skip_numbers(&event, 3); /* its time, its duration, and the way to the one before */
    cursor_skip(&event, 1);         /* why it was written */
    for (size_t pools = cursor_count(&event); pools > 0 && !event.is_damaged; pools--) {
        if (!index_pool(chunk, &event, error))
            return false;
    }
    return !event.is_damaged || fail(error, "its constants are damaged");
}

static bool index_events(Chunk *chunk, GError **error)
{
    Cursor cursor = chunk_cursor(chunk, sizeof(JfrHeader));
    while (cursor_left(&cursor) > 0) {
        uint32_t offset = cursor.at - chunk->bytes;
        uint64_t id;
        Cursor event = cursor_event(&cursor, &id);
        if (event.is_damaged)
            return fail(error, "the event at byte %" PRIu32 " has a wrong size", offset);
        if (id == JFR_CHECKPOINT_ID && !index_checkpoint(chunk, event, error))
            return false;
        const JfrType *type = metadata_event_type(&chunk->metadata, id);
        JfrTypeName name = type ? type->name : TYPE_OTHER;
        chunk->event_counts[name]++;
        if (name == TYPE_SETTING || name == TYPE_RECORDING)
            g_array_append_val(chunk->descriptions, offset);
    }
    return true;
}

bool chunk_open(Chunk *chunk, const uint8_t *bytes, size_t size, GError **error)
{
    const JfrHeader *header = (const JfrHeader *)bytes;
    uint64_t ticks_per_second = GUINT64_FROM_BE(header->ticks_per_second);
    *chunk = (Chunk){
        .bytes = bytes,
        .size = size,
        .start_unix_ns = GUINT64_FROM_BE(header->start_unix_ns),
        .duration_ns = GUINT64_FROM_BE(header->duration_ns),
        .start_ticks = GUINT64_FROM_BE(header->start_ticks),
        .tick_ns = (double)SECOND_NS / (double)MAX(ticks_per_second, 1),
        .constants = key_map_make(),
        .descriptions = g_array_new(false, false, sizeof(uint32_t)),
        .allowance = (int64_t)size * ALLOWANCE_PER_BYTE,
    };
    /* The clock was set back meanwhile. */
    if ((int64_t)chunk->duration_ns < 0)
        chunk->duration_ns = 0;
    if (ticks_per_second == 0 || MAX(chunk->start_unix_ns, chunk->duration_ns) >= MAX_UNIX_NS)
        return fail(error, "the times in its header are out of range");
    if (!(header->flags & JFR_HAS_SHORT_NUMBERS))
        return fail(error, "its integers are not compressed, as those of every JDK are");

    uint64_t id;
    Cursor cursor = chunk_cursor(chunk, GUINT64_FROM_BE(header->metadata_offset));
    Cursor event = cursor_event(&cursor, &id);
    if (event.is_damaged || id != JFR_METADATA_ID)
        return fail(error, "its metadata is not where its header says");
    return metadata_read(&chunk->metadata, event, error) && index_events(chunk, error);
}

void chunk_clear(Chunk *chunk)
{
    metadata_clear(&chunk->metadata);
    key_map_clear(&chunk->constants);
    g_clear_pointer(&chunk->descriptions, g_array_unref);
}

/* At the end of the chunk if there is no such constant. */
static Cursor find_constant(const Chunk *chunk, const JfrType *type, uint64_t key)
{
    const MapSlot *slot = key_map_find(&chunk->constants, (MapKey){key, .b = type->id});
    return chunk_cursor(chunk, slot->is_used && chunk->allowance > 0 ? slot->value : chunk->size);
}

bool chunk_follow(Chunk *chunk, const Record *from, JfrFieldName name, Record *to)
{
    const JfrField *field = from->type ? from->type->named[name] : NULL;
    *to = (Record){0};
    if (!field || !field->is_key || field->is_array || field->type->name <= TYPE_STRING)
        return false;
    Cursor cursor = find_constant(chunk, field->type, from->values[name]);
    const uint8_t *start = cursor.at;
    if (cursor_left(&cursor) == 0)
        return false;
    to->type = field->type;
    /* A stack's frames come last, and need not be skipped. */
    for (size_t i = 0; i < to->type->field_count; i++) {
        const JfrField *part = &to->type->fields[i];
        bool is_last_array = part->is_array && i + 1 == to->type->field_count;
        to->values[part->name] = is_last_array ? (size_t)(cursor.at - chunk->bytes)
                                               : chunk_read_value(chunk, part, &cursor);
    }
    chunk->allowance -= cursor.at - start;
    return true;
}

static char *read_text(Chunk *chunk, Cursor cursor)
{
    Cursor reference = cursor;
    const JfrType *pool = chunk->metadata.named[TYPE_STRING];
    if (cursor_byte(&reference) == JFR_POOLED && pool)
        cursor = find_constant(chunk, pool, cursor_number(&reference));
    const uint8_t *start = cursor.at;
    char *text = cursor_text(&cursor);
    chunk->allowance -= cursor.at - start;
    return text;
}

static bool is_text(const JfrField *field)
{
    return field->type->name == TYPE_STRING && !field->is_key && !field->is_array;
}

char *chunk_text(Chunk *chunk, const Record *from, JfrFieldName name)
{
    const JfrField *field = from->type ? from->type->named[name] : NULL;
    if (!field || field->is_array)
        return NULL;
    if (is_text(field))
        return read_text(chunk, chunk_cursor(chunk, from->values[name]));
    const JfrType *type = field->type;
    bool is_only_text =
        type->name == TYPE_STRING || (type->field_count == 1 && is_text(type->fields));
    return field->is_key && is_only_text
               ? read_text(chunk, find_constant(chunk, type, from->values[name]))
               : NULL;
}
