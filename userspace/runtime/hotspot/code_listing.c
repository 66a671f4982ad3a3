#include "runtime/hotspot/code_listing.h"

#include "runtime/hotspot/nmethod.h"
#include "runtime/hotspot/stubs.h"

#include <string.h>

/* A map of the helper may hold 16 MB, and a real line has more than 32 bytes. */
#define MAX_LISTED_BLOCKS (1 << 19)
#define MAX_LISTED_NAME_BYTES (16 << 20)

#define MAX_SEGMENTS (1 << 25) /* HotSpot's largest code cache, in its smallest segments */
#define SEGMENTS_PER_READ 4096

/* A run of empty headers is uncommitted memory. A single one may be a block in the making. */
#define EMPTY_HEADERS_AT_END 16

typedef struct {
    const Jvm *jvm;
    const GArray *intrinsics; /* of Stub */
    PerfMap *map;
    unsigned blocks;
    unsigned empty_headers; /* in a row */
} Listing;

/* Nothing runs in a compiler's buffer, and its line would cast doubt on the next code there. */
static bool is_compiler_buffer(const char *name)
{
    return g_str_has_prefix(name, "Compile::") || strstr(name, "temporary CodeBuffer");
}

static void list_stub(Listing *listing, struct address_range code, const char *name)
{
    g_autofree char *marked = g_strconcat(PERF_MAP_STUB_PREFIX, name, NULL);
    perf_map_add(listing->map, code.start, code.end - code.start, marked);
}

/* The blob's line comes first, so that its intrinsics' lines override their parts of it. */
static void list_stubs(Listing *listing, struct address_range blob, const char *blob_name)
{
    list_stub(listing, blob, blob_name);
    for (guint i = 0; i < listing->intrinsics->len; i++) {
        const Stub *stub = &g_array_index(listing->intrinsics, Stub, i);
        if (stub->code.start < blob.start || stub->code.end > blob.end)
            continue;
        g_autofree char *name = stub_name(listing->jvm, stub->name, BLOB_STUB);
        if (name)
            list_stub(listing, stub->code, name);
    }
}

/*
 * The JVM goes on meanwhile. A block may be in the making, or have become a part of another, whose
 * instructions then pass for a header. A line made of those could cover all other code.
 */
static bool is_real_code(const Jvm *jvm, struct address_range block, struct address_range code)
{
    return block.start < code.start && code.end <= block.end &&
           code_cache_starts_block(jvm, block.start);
}

static void list_blob(Listing *listing, struct address_range block)
{
    const Jvm *jvm = listing->jvm;
    const HotspotLayout *layout = &jvm->layout;
    uint64_t blob = block.start + layout->block_header_size;
    char header[MAX_BLOB_HEADER];
    if (!memory_read(jvm->memory, blob, header, layout->nmethod_size))
        return;
    struct address_range code = {blob_position(header, sizeof header, blob, layout->code_begin),
                                 blob_position(header, sizeof header, blob, layout->code_end)};
    if (!is_real_code(jvm, block, code))
        return;
    uint64_t number = vm_extract(header, sizeof header, layout->blob_kind);
    enum blob_kind kind =
        layout->blob_kind.size ? layout->blob_kinds[number % MAX_HOTSPOT_BLOB_KINDS] : BLOB_STUB;
    g_autofree char *name =
        stub_name(jvm, vm_extract(header, sizeof header, layout->blob_name), kind);
    if (!name || is_compiler_buffer(name))
        return;
    if (layout->blob_kind.size ? kind != BLOB_NMETHOD : !g_str_has_suffix(name, "nmethod")) {
        list_stubs(listing, code, name);
        return;
    }
    g_autofree char *method =
        nmethod_name(jvm, blob, vm_extract(header, sizeof header, layout->compile_id));
    if (method)
        perf_map_add(listing->map, code.start, code.end - code.start, method);
}

/* Returns false at the heap's end, or at a limit. */
static bool list_block(Listing *listing, uint64_t block)
{
    const Jvm *jvm = listing->jvm;
    if (listing->blocks++ >= MAX_LISTED_BLOCKS ||
        perf_map_name_bytes(listing->map) >= MAX_LISTED_NAME_BYTES)
        return false;
    bool is_used = vm_read(jvm->memory, block, jvm->layout.block_used);
    uint64_t size = vm_read(jvm->memory, block, jvm->layout.block_length)
                    << (jvm->entry.segment_bits & 31);
    if (is_used)
        list_blob(listing, (struct address_range){block, block + size});
    bool is_empty = !is_used && !size;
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
    g_auto(Stubs) stubs = stubs_of(jvm);
    Listing listing = {.jvm = jvm, .intrinsics = stubs_list(&stubs), .map = perf_map_new()};
    for (int i = 0; i < MAX_CODE_HEAPS; i++)
        list_heap(&listing, &jvm->entry.heaps[i]);
    return listing.map;
}

/* Each byte of the segment map tells how many segments to go back towards the block's start. */
static uint64_t find_block(const Jvm *jvm, const struct code_heap *heap, uint64_t address)
{
    unsigned bits = jvm->entry.segment_bits & 31;
    uint64_t segment = (address - heap->reserved.start) >> bits;
    for (unsigned hop = 0, back = 1; back && hop < MAX_SEGMENT_HOPS; hop++, segment -= back)
        back = memory_number(jvm->memory, heap->segment_map + segment, 1);
    return heap->reserved.start + (segment << bits);
}

char *code_cache_locate(const Jvm *jvm, uint64_t address, uint64_t *offset)
{
    g_autoptr(GArray) no_intrinsics = g_array_new(false, false, sizeof(Stub));
    g_autoptr(PerfMap) map = perf_map_new();
    for (const struct code_heap *heap = jvm->entry.heaps; heap < jvm->entry.heaps + MAX_CODE_HEAPS;
         heap++) {
        if (address >= heap->reserved.start && address < heap->reserved.end)
            list_block(&(Listing){.jvm = jvm, .intrinsics = no_intrinsics, .map = map},
                       find_block(jvm, heap, address));
    }
    const CodeRange *code = perf_map_line_count(map) ? perf_map_line(map, 0) : NULL;
    if (!code || address < code->start || address >= code->end)
        return NULL;
    *offset = address - code->start;
    return g_strconcat("the JVM's code of ", code->name, NULL);
}
