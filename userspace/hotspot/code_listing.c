#include "hotspot/code_listing.h"

#include "hotspot/nmethod.h"

#include <string.h>

/* A map of the helper may hold 16 MB, and a real line has more than 32 bytes. */
#define MAX_LISTED_BLOCKS (1 << 19)
#define MAX_LISTED_NAME_BYTES (16 << 20)

#define MAX_SEGMENTS (1 << 25) /* HotSpot's largest code cache, in its smallest segments */
#define SEGMENTS_PER_READ 4096

/* Memory that the JVM has not committed reads as zeros. One such header may just be in the making.
 */
#define EMPTY_HEADERS_AT_END 16

typedef struct {
    const Jvm *jvm;
    PerfMap *map;
    unsigned blocks;
    unsigned empty_headers; /* in a row */
} Listing;

/* Nothing runs in a compiler's buffer, and its line would cast doubt on the next code there. */
static bool is_compiler_buffer(const char *name)
{
    return g_str_has_prefix(name, "Compile::") || strstr(name, "temporary CodeBuffer");
}

static void list_blob(const Jvm *jvm, uint64_t blob, PerfMap *map)
{
    const HotspotLayout *layout = &jvm->layout;
    char header[MAX_BLOB_HEADER];
    if (!memory_read(jvm->memory, blob, header, layout->nmethod_size))
        return;
    uint64_t start = blob_position(header, sizeof header, blob, layout->code_begin);
    uint64_t end = blob_position(header, sizeof header, blob, layout->code_end);
    g_autofree char *kind =
        memory_string(jvm->memory, vm_extract(header, sizeof header, layout->blob_name));
    if (!kind || is_compiler_buffer(kind))
        return;
    if (!g_str_has_suffix(kind, "nmethod")) {
        g_autofree char *name = g_strconcat(PERF_MAP_STUB_PREFIX, kind, NULL);
        perf_map_add(map, start, end - start, name);
        return;
    }
    g_autofree char *name =
        nmethod_name(jvm, blob, vm_extract(header, sizeof header, layout->compile_id));
    if (name)
        perf_map_add(map, start, end - start, name);
}

/* Returns false at the heap's end, or at a limit. */
static bool list_block(Listing *listing, uint64_t block)
{
    const Jvm *jvm = listing->jvm;
    if (listing->blocks++ >= MAX_LISTED_BLOCKS ||
        perf_map_name_bytes(listing->map) >= MAX_LISTED_NAME_BYTES)
        return false;
    bool is_used = vm_read(jvm->memory, block, jvm->layout.block_used);
    if (is_used)
        list_blob(jvm, block + jvm->layout.block_header_size, listing->map);
    bool is_empty = !is_used && !vm_read(jvm->memory, block, jvm->layout.block_length);
    listing->empty_headers = is_empty ? listing->empty_headers + 1 : 0;
    return listing->empty_headers < EMPTY_HEADERS_AT_END;
}

/*
 * The segment map has a zero where a block starts. Going by the blocks' lengths instead, one that
 * is reused meanwhile would hide all that follow it.
 */
static void list_heap(Listing *listing, const struct code_heap *heap)
{
    const Jvm *jvm = listing->jvm;
    unsigned bits = jvm->entry.segment_bits & 31;
    uint64_t segments = MIN((heap->reserved.end - heap->reserved.start) >> bits, MAX_SEGMENTS);
    listing->empty_headers = 0;
    for (uint64_t first = 0; first < segments; first += SEGMENTS_PER_READ) {
        uint8_t marks[SEGMENTS_PER_READ];
        size_t count = MIN(segments - first, sizeof marks);
        if (!memory_read(jvm->memory, heap->segment_map + first, marks, count))
            return;
        for (size_t i = 0; i < count; i++) {
            if (!marks[i] && !list_block(listing, heap->reserved.start + ((first + i) << bits)))
                return;
        }
    }
}

PerfMap *code_cache_list(const Jvm *jvm)
{
    Listing listing = {.jvm = jvm, .map = perf_map_new()};
    for (int i = 0; i < MAX_CODE_HEAPS; i++)
        list_heap(&listing, &jvm->entry.heaps[i]);
    return listing.map;
}
