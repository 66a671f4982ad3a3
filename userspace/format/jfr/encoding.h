/* Appends JFR's numbers, strings and events to a buffer. */
#pragma once

#include "format/jfr/format.h"

#include <glib.h>

/* In our own files. The lower ids are those of the metadata and of checkpoints. */
static inline uint64_t own_type_id(JfrTypeName name)
{
    return JFR_CHECKPOINT_ID + name;
}

void put_number(GString *out, uint64_t number);

#define put_numbers(out, ...)                                                                      \
    put_number_array(out, (const uint64_t[]){__VA_ARGS__},                                         \
                     sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void put_number_array(GString *out, const uint64_t *numbers, size_t count);

/* It may be NULL. */
void put_text(GString *out, const char *text);

/* Makes an event of what has been appended since `start`, by putting its size before it. */
void end_event(GString *out, size_t start);

/* The metadata event of our own files. */
void put_metadata(GString *out);
