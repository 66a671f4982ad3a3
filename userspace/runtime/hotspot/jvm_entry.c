/* Finds what the walker must know of a JVM: its struct jvm_entry. */
#include "runtime/hotspot/jvm.h"

#include "arch/registers.h"
#include "runtime/hotspot/landmarks.h"

#include <string.h>

#define MAX_CODELETS 1024
#define MAX_ENTRY_PROLOGUE 1024 /* bytes of a method entry before it makes its frame */

#define THREADS_TO_ASK 8
#define SEARCHED_WORDS 256 /* glibc and musl both keep a thread's first keys within 2 KB */

#define FIRST_WITH_CONTINUATIONS 19
#define STUBS_NAME "StubRoutines (continuation" /* later releases drop the space that follows */
#define EARLY_BLOCKS 256                        /* the JVM makes these stubs among its first code */
#define MAX_STUBS_BYTES 16384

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

bool code_cache_starts_block(const Jvm *jvm, uint64_t address)
{
    const struct jvm_entry *entry = &jvm->entry;
    for (const struct code_heap *heap = entry->heaps; heap < entry->heaps + MAX_CODE_HEAPS;
         heap++) {
        if (address < heap->reserved.start || address >= heap->reserved.end)
            continue;
        uint64_t segment = (address - heap->reserved.start) >> (entry->segment_bits & 31);
        uint8_t back = 0;
        return memory_read(jvm->memory, heap->segment_map + segment, &back, 1) && !back;
    }
    return false;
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

/*
 * HotSpot keeps each JavaThread under a pthread key, which is at one distance from every thread's
 * pthread_t. The word that most threads agree on is taken: a thread that the JVM started also has
 * it as its start argument, but the first thread and those that attach have not.
 */
static int find_thread_slot(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    g_autoptr(GArray) list = jvm_list_threads(jvm, THREADS_TO_ASK);
    const uint64_t *threads = (const uint64_t *)list->data;
    unsigned votes[SEARCHED_WORDS] = {0};
    int64_t to_pointer = 0; /* from a pthread_t to the thread pointer */
    for (size_t i = list->len; i-- > 0;) {
        uint64_t os_thread = vm_read(jvm->memory, threads[i], layout->os_thread);
        uint64_t pthread = vm_read(jvm->memory, os_thread, layout->pthread_id);
        uint64_t pointer = pthread ? thread_pointer_of(jvm->memory, pthread) : 0;
        to_pointer = pointer ? (int64_t)(pointer - pthread) : to_pointer;
        for (uint32_t word = 1; pointer && word < SEARCHED_WORDS; word++)
            votes[word] += memory_pointer(jvm->memory, pthread + word * WORD) == threads[i];
    }
    uint32_t best = 0;
    for (uint32_t word = 1; word < SEARCHED_WORDS; word++)
        best = votes[word] > votes[best] ? word : best;
    return best ? (int)((int64_t)best * WORD - to_pointer) : 0;
}

/* Where threads note their last Java frame. All zero if the release does not export enough. */
static struct anchor_layout describe_anchors(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    if (layout->lacks_anchors)
        return (struct anchor_layout){0};
    return (struct anchor_layout){
        .thread_slot = (int16_t)find_thread_slot(jvm),
        .stack_base = layout->stack_base.place,
        .stack_size = layout->stack_size.place,
        .in_thread = layout->thread_anchor.place,
        .in_wrapper = layout->wrapper_anchor.place,
        .sp = layout->anchor_sp.place,
        .fp = layout->anchor_fp.place,
        .pc = layout->anchor_pc.place,
    };
}

/* The barrier is the first stub to take its sp from the thread. JDK 21 exports neither. */
static struct continuation_layout describe_stubs(const Jvm *jvm, uint64_t blob, uint64_t name)
{
    char code[MAX_STUBS_BYTES];
    size_t size = vm_read_at_most(jvm->memory, blob, jvm->layout.blob_size, sizeof code);
    uint32_t displacement = 0;
    const char *barrier = memory_read(jvm->memory, blob, code, size)
                              ? find_load_of_sp_from_thread(code, size, &displacement)
                              : NULL;
    if (!barrier)
        return (struct continuation_layout){0};
    return (struct continuation_layout){
        .stubs = {blob, blob + size},
        .stubs_name = name,
        .return_barrier = blob + (barrier - code),
        .entry_in_thread = displacement,
    };
}

/* With an AOT cache, JDK 27 leaves the blob of that name empty, but exports the barrier. */
static bool holds_stubs(const Jvm *jvm, uint64_t blob, uint64_t name)
{
    const HotspotLayout *layout = &jvm->layout;
    if (layout->return_barrier.size)
        return vm_read(jvm->memory, 0, layout->return_barrier) - blob <
               vm_read(jvm->memory, blob, layout->blob_size);
    g_autofree char *text = memory_string(jvm->memory, name);
    return text && g_str_has_prefix(text, STUBS_NAME);
}

/* The way past a virtual thread's frozen frames, or all zero. The heaps must be described. */
static struct continuation_layout describe_continuations(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    for (int i = 0; i < MAX_CODE_HEAPS && layout->feature_release >= FIRST_WITH_CONTINUATIONS;
         i++) {
        uint64_t block = jvm->entry.heaps[i].reserved.start;
        for (int count = 0; block && count < EARLY_BLOCKS; count++) {
            uint64_t blob = block + layout->block_header_size;
            uint64_t name = vm_read(jvm->memory, blob, layout->blob_name);
            if (holds_stubs(jvm, blob, name))
                return describe_stubs(jvm, blob, name);
            block += vm_read(jvm->memory, block, layout->block_length)
                     << (jvm->entry.segment_bits & 31);
        }
    }
    return (struct continuation_layout){0};
}

static struct method_fields describe_methods(const HotspotLayout *layout)
{
    if (layout->missing_for_names)
        return (struct method_fields){0};
    return (struct method_fields){
        .const_method = layout->const_method.place,
        .constants = layout->constants.place,
        .name_index = layout->name_index.place,
        .code_size = layout->code_size.place,
        .const_method_size = layout->const_method_size,
        .pool_holder = layout->pool_holder.place,
        .pool_size = layout->constant_pool_size,
        .class_name = layout->class_name.place,
        .symbol_length = layout->symbol_length.place,
        .symbol_body = layout->symbol_body.place,
    };
}

static struct blob_field blob_field(VmField field)
{
    return (struct blob_field){field.place, field.size};
}

bool jvm_fill_entry(Jvm *jvm, GError **error)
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
        .method = describe_methods(layout),
    };
    memcpy(jvm->entry.kinds, layout->blob_kinds, sizeof jvm->entry.kinds);
    describe_heaps(jvm);
    if (jvm->entry.code_cache.end == 0)
        return fail(error, "its code cache cannot be found");
    if (!describe_interpreter(jvm, error))
        return false;
    jvm->entry.anchors = describe_anchors(jvm);
    jvm->entry.continuations = describe_continuations(jvm);
    return true;
}
