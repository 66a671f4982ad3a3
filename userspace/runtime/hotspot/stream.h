/* HotSpot's compressed streams of numbers, in which it keeps inlining data and line tables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STREAM_MAX_NUMBER_BYTES 5

/* Past its end, a stream gives zeros. */
typedef struct {
    const uint8_t *next;
    const uint8_t *end;
    unsigned excluded; /* how many of the lowest byte values never occur */
} Stream;

Stream stream_over(const void *bytes, size_t size, int feature_release);
uint32_t stream_number(Stream *stream);

/* The line of a bytecode index, from a method's line table. 0 if it has none, or is cut off. */
uint32_t stream_find_line(Stream table, uint32_t bytecode_index);
