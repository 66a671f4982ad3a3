/* Reads JFR's numbers and strings. Past the end it gives zeros, so one check at last suffices. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_NUMBER_BYTES 9    /* the last gives all of its 8 bits */
#define MAX_TEXT_LENGTH 16384 /* a longer string is cut */

typedef struct {
    const uint8_t *at, *end;
    bool is_damaged;
} Cursor;

static inline size_t cursor_left(const Cursor *cursor)
{
    return cursor->end - cursor->at;
}

static inline uint64_t cursor_fail(Cursor *cursor)
{
    cursor->is_damaged = true;
    cursor->at = cursor->end;
    return 0;
}

static inline uint8_t cursor_byte(Cursor *cursor)
{
    return G_LIKELY(cursor->at < cursor->end) ? *cursor->at++ : cursor_fail(cursor);
}

static inline uint64_t cursor_number(Cursor *cursor)
{
    uint64_t number = 0;
#pragma GCC unroll 8
    for (unsigned shift = 0; shift < 7 * (MAX_NUMBER_BYTES - 1); shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return number | (uint64_t)cursor_byte(cursor) << 7 * (MAX_NUMBER_BYTES - 1);
}

/* Of things that follow, each of at least one byte. */
static inline size_t cursor_count(Cursor *cursor)
{
    uint64_t count = cursor_number(cursor);
    return count <= cursor_left(cursor) ? count : cursor_fail(cursor);
}

static inline void cursor_skip(Cursor *cursor, size_t bytes)
{
    if (bytes <= cursor_left(cursor))
        cursor->at += bytes;
    else
        cursor_fail(cursor);
}

/* Moves past an event. Returns a cursor for its fields, which is damaged if the event is. */
static inline Cursor cursor_event(Cursor *cursor, uint64_t *type_id)
{
    Cursor event = *cursor;
    uint64_t size = cursor_number(&event);
    if (size > cursor_left(cursor) || cursor->at + size <= event.at)
        cursor_fail(&event);
    else
        event.end = cursor->at + size;
    cursor->at = event.end;
    *type_id = cursor_number(&event);
    cursor->is_damaged |= event.is_damaged;
    return event;
}

void cursor_skip_numbers(Cursor *cursor, size_t count);
void cursor_skip_text(Cursor *cursor);

/* A new string, or NULL for null and for one that refers to a constant. It may be no valid UTF-8.
 */
char *cursor_text(Cursor *cursor);
