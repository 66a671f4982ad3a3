#include "hotspot/code_listing.h"

#include "hotspot/nmethod.h"

#define MAX_LISTED_BLOCKS (1 << 20)
#define MAX_LISTED_NAME_BYTES (64 << 20)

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
    if (!kind)
        return;
    if (!g_str_has_suffix(kind, "nmethod")) {
        g_autofree char *name = g_strconcat("[stub] ", kind, NULL); /* as the helper spells it */
        perf_map_add(map, start, end - start, name);
        return;
    }
    g_autofree char *name =
        nmethod_name(jvm, blob, vm_extract(header, sizeof header, layout->compile_id));
    if (name)
        perf_map_add(map, start, end - start, name);
}

PerfMap *code_cache_list(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    PerfMap *map = perf_map_new();
    int blocks = 0;
    for (int i = 0; i < MAX_CODE_HEAPS; i++) {
        const struct code_heap *heap = &jvm->entry.heaps[i];
        uint64_t block = heap->reserved.start;
        uint64_t segments = 0;
        while (block < heap->reserved.end && blocks++ < MAX_LISTED_BLOCKS &&
               perf_map_name_bytes(map) < MAX_LISTED_NAME_BYTES &&
               (segments = vm_read(jvm->memory, block, layout->block_length))) {
            unsigned bits = jvm->entry.segment_bits & 31;
            if (segments > (heap->reserved.end - block) >> bits)
                break; /* a length that wraps around would lead to the same blocks again */
            if (vm_read(jvm->memory, block, layout->block_used))
                list_blob(jvm, block + layout->block_header_size, map);
            block += segments << bits;
        }
    }
    return map;
}
