#include "format/jfr/encoding.h"

#include "format/jfr/cursor.h"

#include <string.h>

static size_t encode(uint64_t number, char bytes[MAX_NUMBER_BYTES])
{
    size_t length = 0;
    for (; number >= 0x80 && length < MAX_NUMBER_BYTES - 1; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    return length;
}

void put_number(GString *out, uint64_t number)
{
    char bytes[MAX_NUMBER_BYTES];
    for (size_t i = 0, length = encode(number, bytes); i < length; i++)
        g_string_append_c(out, bytes[i]);
}

void put_number_array(GString *out, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_number(out, numbers[i]);
}

void put_text(GString *out, const char *text)
{
    put_number(out, text ? JFR_UTF8 : JFR_NULL);
    if (text) {
        put_number(out, strlen(text));
        g_string_append(out, text);
    }
}

/* The size counts its own bytes too. */
void end_event(GString *out, size_t start)
{
    char bytes[MAX_NUMBER_BYTES];
    size_t length = 1;
    while (encode(out->len - start + length, bytes) > length)
        length++;
    g_string_insert_len(out, (gssize)start, bytes, (gssize)length);
}
