/* The rules behind java_name.h. Free of libc, since the JVMTI helper spells names with them too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Text in a buffer of the caller's. Not terminated. */
typedef struct {
    char *bytes;
    size_t capacity;
    size_t length;
    bool overflowed; /* something did not fit, and the text is of no use */
} Spelling;

/* One byte of input never gives more than this many of output. */
#define SPELLING_MAX_GROWTH 3

/* Appends modified UTF-8 as UTF-8. Control characters become `_`, and invalid input U+FFFD. */
void spell_text(Spelling *out, const char *text);

/* Appends `java.util.HashMap.get`, given `java/util/HashMap` in the first `class_length` bytes. */
void spell_method(Spelling *out, const char *class_name, size_t class_length,
                  const char *method_name);

/* Appends one byte as it is. */
void spell_byte(Spelling *out, char byte);
