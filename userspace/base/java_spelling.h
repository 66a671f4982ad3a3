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

/* A longer name of a class or a method is cut, and ends in CUT_MARK. The JVM allows 65,535. */
#define MAX_JAVA_NAME_BYTES 1024
#define CUT_MARK "\xe2\x80\xa6"

/* Room for all that spell_method() makes of valid input. */
#define SPELLED_METHOD_BYTES (2 * (MAX_JAVA_NAME_BYTES + sizeof CUT_MARK))

/* Appends modified UTF-8 as UTF-8. Control characters become `_`, and invalid input U+FFFD. */
void spell_text(Spelling *out, const char *text);

/* Appends `java.util.HashMap.get`, given `java/util/HashMap` in the first `class_length` bytes. */
void spell_method(Spelling *out, const char *class_name, size_t class_length,
                  const char *method_name);

/* Appends one byte as it is. */
void spell_byte(Spelling *out, char byte);
