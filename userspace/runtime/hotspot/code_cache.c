#include "runtime/hotspot/code_cache.h"

#include "arch/registers.h"
#include "runtime/hotspot/landmarks.h"

#include <string.h>

#define MAX_CODELETS 1024
#define MAX_ENTRY_PROLOGUE 1024 /* bytes of a method entry before it makes its frame */

/* Returns how many CodeHeap addresses it stored. */
static size_t find_heaps(const Jvm *jvm, uint64_t heaps[MAX_CODE_HEAPS])
{
    const HotspotLayout *layout = &jvm->layout;
    if (layout->code_heap.size) {
        heaps[0] = vm_read(jvm->memory, 0, layout->code_heap);
        return 1;
    }
    uint64_t array = vm_read(jvm->memory, 0, layout->code_heaps);
    size_t count = vm_read_at_most(jvm->memory, array, layout->array_length, MAX_CODE_HEAPS);
    uint64_t data = vm_read(jvm->memory, array, layout->array_data);
    return memory_read(jvm->memory, data, heaps, count * sizeof *heaps) ? count : 0;
}

static uint64_t heap_bound(const Jvm *jvm, uint64_t heap, VmField bound)
{
    return vm_read(jvm->memory, heap + jvm->layout.heap_memory.place, bound);
}

double code_cache_fullness(const Jvm *jvm)
{
    uint64_t heaps[MAX_CODE_HEAPS];
    uint64_t committed = 0;
    for (size_t i = find_heaps(jvm, heaps); i-- > 0;)
        committed += heap_bound(jvm, heaps[i], jvm->layout.space_committed_end) -
                     heap_bound(jvm, heaps[i], jvm->layout.space_start);
    return (double)committed / (double)(jvm->entry.code_cache.end - jvm->entry.code_cache.start);
}

static void describe_heaps(Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    struct jvm_entry *entry = &jvm->entry;
    uint64_t heaps[MAX_CODE_HEAPS];
    size_t count = find_heaps(jvm, heaps);
    entry->code_cache = (struct address_range){UINT64_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        struct code_heap *heap = &entry->heaps[i];
        heap->reserved.start = heap_bound(jvm, heaps[i], layout->space_start);
        heap->reserved.end = heap_bound(jvm, heaps[i], layout->space_reserved_end);
        heap->segment_map =
            vm_read(jvm->memory, heaps[i] + layout->heap_segment_map.place, layout->space_start);
        entry->segment_bits = vm_read(jvm->memory, heaps[i], layout->heap_segment_bits);
        entry->code_cache.start = MIN(entry->code_cache.start, heap->reserved.start);
        entry->code_cache.end = MAX(entry->code_cache.end, heap->reserved.end);
    }
    jvm->facts.code_cache_fullness = code_cache_fullness(jvm);
}

/* How many bytes of a codelet run with the caller's fp: a method entry's, until it sets its own. */
static uint32_t frameless_size(Jvm *jvm, uint64_t codelet, uint32_t size)
{
    g_autofree char *description =
        memory_string(jvm->memory, vm_read(jvm->memory, codelet, jvm->layout.codelet_description));
    if (!description || !strstr(description, "method entry point"))
        return 0;
    char code[MAX_ENTRY_PROLOGUE];
    size_t length = MIN(size, sizeof code);
    if (!memory_read(jvm->memory, codelet, code, length))
        return size;
    return method_entry_length(code, length, &jvm->entry) ?: size;
}

static bool describe_interpreter(Jvm *jvm, GError **error)
{
    const HotspotLayout *layout = &jvm->layout;
    struct jvm_entry *entry = &jvm->entry;
    uint64_t queue = vm_read(jvm->memory, 0, layout->interpreter);
    uint64_t start = vm_read(jvm->memory, queue, layout->queue_buffer);
    uint32_t end = vm_read(jvm->memory, queue, layout->queue_end);
    entry->interpreter = (struct address_range){start, start + end};

    size_t ranges = 0;
    uint32_t offset = 0;
    for (int i = 0; i < MAX_CODELETS && offset < end; i++) {
        uint32_t size = vm_read(jvm->memory, start + offset, layout->codelet_size);
        uint32_t frameless = frameless_size(jvm, start + offset, size);
        bool extends_last = ranges && entry->frameless[ranges - 1].end == offset;
        if (frameless && !extends_last && ranges == MAX_FRAMELESS_RANGES)
            return fail(error, "its interpreter has too many method entries");
        if (frameless && !extends_last)
            entry->frameless[ranges++].start = offset;
        if (frameless)
            entry->frameless[ranges - 1].end = offset + frameless;
        offset += size;
    }
    return ranges > 0 || fail(error, "its interpreter has no method entries");
}

static struct blob_field blob_field(VmField field)
{
    return (struct blob_field){field.place, field.size};
}

bool code_cache_describe(Jvm *jvm, GError **error)
{
    const HotspotLayout *layout = &jvm->layout;
    jvm->entry = (struct jvm_entry){
        .call_stub_return = vm_read(jvm->memory, 0, layout->call_stub_return),
        .block_header_size = layout->block_header_size,
        .block_used_offset = layout->block_used.place,
        .bytecode_pointer_slot = layout->feature_release <= 8 ? INTERPRETER_BYTECODE_SLOT_JDK8
                                                              : INTERPRETER_BYTECODE_SLOT,
        .nmethod_size = layout->nmethod_size,
        .name = blob_field(layout->blob_name),
        .size = blob_field(layout->blob_size),
        .code_begin = blob_field(layout->code_begin),
        .frame_complete = blob_field(layout->frame_complete),
        .frame_size = blob_field(layout->frame_size),
        .compile_id = blob_field(layout->compile_id),
        .stubs_begin = blob_field(layout->stubs_begin),
        .deopt_handler = blob_field(layout->deopt_handler),
        .deopt_mh_handler = blob_field(layout->deopt_mh_handler),
        .original_pc = blob_field(layout->original_pc),
        .upcall_data = blob_field(layout->upcall_data),
        .kind = blob_field(layout->blob_kind),
    };
    memcpy(jvm->entry.kinds, layout->blob_kinds, sizeof jvm->entry.kinds);
    describe_heaps(jvm);
    if (jvm->entry.code_cache.end == 0)
        return fail(error, "its code cache cannot be found");
    return describe_interpreter(jvm, error);
}
