#include "runtime/native/code_checksums.h"

#include <zlib.h>

/* The part of a page that a segment fills. Starts as all zero, before the first. */
typedef struct {
    guint segment;
    uint64_t done; /* bytes of the segment before this part */
    CodeSegment part;
} PageCursor;

static bool next_page(const GArray *segments, PageCursor *cursor)
{
    cursor->done += cursor->part.size;
    for (; cursor->segment < segments->len; cursor->segment++, cursor->done = 0) {
        const CodeSegment *segment = &g_array_index(segments, CodeSegment, cursor->segment);
        if (cursor->done >= segment->size)
            continue;
        uint64_t address = segment->address + cursor->done;
        uint64_t size =
            MIN(CHECKSUMMED_PAGE - address % CHECKSUMMED_PAGE, segment->size - cursor->done);
        cursor->part = (CodeSegment){segment->offset + cursor->done, size, address};
        return true;
    }
    return false;
}

GArray *code_checksums_make(const GArray *segments, const uint8_t *file, size_t size)
{
    GArray *checksums = g_array_new(false, false, sizeof(uint32_t));
    for (PageCursor page = {0};
         checksums->len < MAX_CHECKSUMMED_PAGES && next_page(segments, &page);) {
        if (page.part.offset > size || page.part.size > size - page.part.offset)
            break;
        uint32_t checksum = crc32(0, file + page.part.offset, page.part.size);
        g_array_append_val(checksums, checksum);
    }
    return checksums;
}

bool code_checksums_find_bias(const ElfDigest *digest, Memory *memory, uint64_t address,
                              uint64_t *bias)
{
    uint8_t bytes[CHECKSUMMED_PAGE];
    if (!memory_read(memory, address, bytes, sizeof bytes))
        return false;
    uint32_t checksum = crc32(0, bytes, sizeof bytes);
    PageCursor page = {0};
    for (guint i = 0; i < digest->checksums->len && next_page(digest->segments, &page); i++) {
        *bias = address - page.part.address;
        if (g_array_index(digest->checksums, uint32_t, i) == checksum)
            return true;
    }
    return false;
}

static void add_page(GArray *copies, CodeCopy page)
{
    CodeCopy *last = copies->len ? &g_array_index(copies, CodeCopy, copies->len - 1) : NULL;
    if (last && last->range.end == page.range.start &&
        last->offset - last->range.start == page.offset - page.range.start)
        last->range.end = page.range.end;
    else if (copies->len < MAX_CODE_COPIES)
        g_array_append_val(copies, page);
}

void code_checksums_find_copies(const ElfDigest *digest, Memory *memory, uint64_t bias,
                                struct address_range range, GArray *copies)
{
    PageCursor page = {0};
    for (guint i = 0; i < digest->checksums->len && next_page(digest->segments, &page); i++) {
        uint64_t start = page.part.address + bias;
        uint8_t bytes[CHECKSUMMED_PAGE];
        if (start < range.start || start >= range.end || page.part.size > range.end - start)
            continue;
        if (!memory_read(memory, start, bytes, page.part.size))
            return;
        if (crc32(0, bytes, page.part.size) == g_array_index(digest->checksums, uint32_t, i))
            add_page(copies, (CodeCopy){{start, start + page.part.size}, page.part.offset});
    }
}
