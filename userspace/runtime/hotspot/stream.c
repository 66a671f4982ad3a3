#include "runtime/hotspot/stream.h"

#define FIRST_CONTINUING_BYTE 192
#define BITS_PER_CONTINUING_BYTE 6
#define FIRST_RELEASE_WITHOUT_ZERO_BYTE 20

#define LINE_TABLE_END 0
#define LINE_TABLE_WIDE_PAIR 0xff

Stream stream_over(const void *bytes, size_t size, int feature_release)
{
    const uint8_t *start = bytes;
    return (Stream){start, start + size, feature_release >= FIRST_RELEASE_WITHOUT_ZERO_BYTE};
}

/* Pack200's UNSIGNED5. */
uint32_t stream_number(Stream *stream)
{
    uint32_t sum = 0;
    for (int i = 0; i < STREAM_MAX_NUMBER_BYTES && stream->next < stream->end; i++) {
        uint32_t byte = *stream->next++;
        sum += (byte - stream->excluded) << (BITS_PER_CONTINUING_BYTE * i);
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return sum;
}

/* The sign is the lowest bit. The result is for adding, where wrapping makes it subtract. */
static uint32_t signed_step(Stream *stream)
{
    uint32_t number = stream_number(stream);
    return (number >> 1) ^ -(number & 1);
}

/* Each pair is a step in index and line. They are in the class file's order, so not sorted. */
uint32_t stream_find_line(Stream table, uint32_t bytecode_index)
{
    uint32_t index = 0;
    uint32_t line = 0;
    uint32_t best_index = 0;
    uint32_t best_line = 0;
    while (table.next < table.end && *table.next != LINE_TABLE_END) {
        uint8_t pair = *table.next++;
        index += pair == LINE_TABLE_WIDE_PAIR ? signed_step(&table) : pair >> 3U;
        line += pair == LINE_TABLE_WIDE_PAIR ? signed_step(&table) : pair & 7U;
        if (index == bytecode_index)
            return line;
        if (index < bytecode_index && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return table.next < table.end ? best_line : 0;
}
