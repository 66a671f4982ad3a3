#include "format/jfr/cursor.h"

#include "format/jfr/format.h"

#include <string.h>

#define HIGH_BITS UINT64_C(0x8080808080808080)
#define LOW_BITS UINT64_C(0x0101010101010101)

/* Stacks are most of many files, and are all skipped once. So this takes 8 bytes at a time. */
void cursor_skip_numbers(Cursor *cursor, size_t count)
{
    while (count >= sizeof(uint64_t) && cursor_left(cursor) >= sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, cursor->at, sizeof word);
        uint64_t last_bytes = ~GUINT64_FROM_LE(word) & HIGH_BITS;
        if (last_bytes) {
            cursor->at += sizeof word - __builtin_clzll(last_bytes) / 8;
            count -= (last_bytes >> 7) * LOW_BITS >> 56; /* adds up the bytes */
        } else {
            cursor_skip(cursor, MAX_NUMBER_BYTES);
            count--;
        }
    }
    for (; count > 0 && !cursor->is_damaged; count--)
        cursor_number(cursor);
}

void cursor_skip_text(Cursor *cursor)
{
    JfrEncoding encoding = cursor_byte(cursor);
    if (encoding == JFR_POOLED)
        cursor_number(cursor);
    else if (encoding == JFR_UTF16)
        cursor_skip_numbers(cursor, cursor_count(cursor));
    else if (encoding == JFR_UTF8 || encoding == JFR_LATIN1)
        cursor_skip(cursor, cursor_count(cursor));
    else if (encoding != JFR_NULL && encoding != JFR_EMPTY)
        cursor_fail(cursor);
}

static char *decode_characters(Cursor *cursor, size_t length, JfrEncoding encoding)
{
    g_autofree gunichar2 *units = g_new0(gunichar2, length + 1);
    for (size_t i = 0; i < length; i++)
        units[i] = encoding == JFR_LATIN1 ? cursor_byte(cursor) : cursor_number(cursor);
    /* Half a surrogate pair ends the text. */
    glong valid_length = 0;
    return g_utf16_to_utf8(units, -1, &valid_length, NULL, NULL)
               ?: g_utf16_to_utf8(units, valid_length, &valid_length, NULL, NULL);
}

char *cursor_text(Cursor *cursor)
{
    Cursor text = *cursor;
    cursor_skip_text(cursor);
    JfrEncoding encoding = cursor_byte(&text);
    if (cursor->is_damaged || encoding == JFR_NULL || encoding == JFR_POOLED)
        return NULL;
    size_t length = encoding == JFR_EMPTY ? 0 : cursor_count(&text);
    length = MIN(length, MAX_TEXT_LENGTH);
    return encoding == JFR_UTF8 ? g_strndup((const char *)text.at, length)
                                : decode_characters(&text, length, encoding);
}
