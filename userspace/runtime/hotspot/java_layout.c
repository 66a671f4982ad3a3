/* Finds the way from a JVM's threads to its objects: its struct java_layout and JavaFields. */
#include "runtime/hotspot/java_objects.h"

#include <string.h>

#define FIRST_WITH_HANDLES 16
#define Z_OFFSET_MASK_OF_JDK11 ((1ULL << 42) - 1)
#define MAX_Z_HEAP_BYTES 32768

static const char *const SYNCHRONIZER_ROOT_NAMES[SYNCHRONIZER_ROOTS] = {
    "java/util/concurrent/locks/AbstractOwnableSynchronizer",
    "java/util/concurrent/locks/StampedLock",
};

/* The start of a ZGeneration, which no table describes. */
typedef struct {
    uint8_t number; /* enum z_generation */
    uint64_t allocator, page_table;
    uint64_t granules, forwardings;
} Generation;

/* Both are members of the ZHeap, and are known by pointing to two of its other members. */
static bool find_generations(const Jvm *jvm, uint64_t heap, struct z_layout *z)
{
    const HotspotLayout *layout = &jvm->layout;
    char bytes[MAX_Z_HEAP_BYTES];
    size_t size = MIN(layout->z_heap_size, sizeof bytes);
    if (!memory_read(jvm->memory, heap, bytes, size))
        return false;
    for (size_t at = 0; at + sizeof(Generation) <= size; at += WORD) {
        Generation found;
        memcpy(&found, bytes + at, sizeof found);
        if (found.number < Z_GENERATIONS && found.allocator == heap + layout->z_allocator.place &&
            found.page_table == heap + layout->z_page_table.place &&
            found.granules - 1 <= z->offset_mask >> Z_GRANULE_BITS)
            z->forwardings[found.number] = found.forwardings;
    }
    return z->forwardings[Z_YOUNG] && z->forwardings[Z_OLD];
}

/* JDK 21 to 23 have both kinds of ZGC, and name the older one's types X. */
static bool describe_z(const Jvm *jvm, uint64_t collected_heap, struct java_layout *java)
{
    const HotspotLayout *layout = &jvm->layout;
    bool is_generational = java->collector == COLLECTOR_GENERATIONAL_Z;
    const ZFields *fields = is_generational ? &layout->generational_z : &layout->z;
    uint64_t globals = vm_read(jvm->memory, 0, fields->globals);
    uint64_t heap = collected_heap + fields->heap.place;
    uint64_t offset_mask = vm_read(jvm->memory, globals, fields->offset_mask);
    struct z_layout *z = &java->z;
    *z = (struct z_layout){
        .good_mask = vm_read(jvm->memory, globals, fields->good_mask),
        .offset_mask =
            offset_mask ? memory_pointer(jvm->memory, offset_mask) : Z_OFFSET_MASK_OF_JDK11,
        .page_start = layout->z_page_start.place,
        .alignment_shift = layout->z_alignment_shift.place,
        .entry_count = layout->z_entry_count.place,
        .entries = fields->forwarding_size,
    };
    if (is_generational)
        return z->good_mask && offset_mask && z->entries && find_generations(jvm, heap, z);
    if (layout->z_forwarding_table.size)
        z->forwardings[Z_YOUNG] =
            vm_read(jvm->memory, heap + layout->z_forwarding_table.place, layout->z_map);
    else
        z->page_table = vm_read(jvm->memory, heap, layout->z_old_page_table);
    return z->good_mask && (z->forwardings[Z_YOUNG] || z->page_table);
}

static enum collector_kind find_collector(const HotspotLayout *layout, const HeapFlags *flags)
{
    if (!flags->uses_z)
        return flags->uses_shenandoah ? COLLECTOR_SHENANDOAH : COLLECTOR_PAUSING;
    return flags->z_has_generations || !layout->z.good_mask.size ? COLLECTOR_GENERATIONAL_Z
                                                                 : COLLECTOR_Z;
}

/* From JDK 27, class pointers are always compressed, and there is no flag. */
static enum header_kind find_header(const HotspotLayout *layout, const HeapFlags *flags)
{
    if (flags->has_compact_headers)
        return HEADER_COMPACT;
    return flags->has_narrow_classes || !layout->wide_class.size ? HEADER_NARROW : HEADER_WIDE;
}

/* From JDK 19, a platform thread keeps some of its fields in a holder. */
static JavaFields find_fields(const Jvm *jvm, uint64_t thread)
{
    uint64_t string = vm_read(jvm->memory, 0, jvm->layout.string_class);
    uint64_t holder = vm_read(jvm->memory, 0, jvm->layout.holder_class) ?: thread;
    return (JavaFields){
        .string_class = string,
        .string_value = class_field_offset(jvm, string, "value"),
        .string_coder = class_field_offset(jvm, string, "coder"),
        .name = class_field_offset(jvm, thread, "name"),
        .id = class_field_offset(jvm, thread, "tid"),
        .holder = class_field_offset(jvm, thread, "holder"),
        .is_daemon = class_field_offset(jvm, holder, "daemon"),
        .priority = class_field_offset(jvm, holder, "priority"),
        .status = class_field_offset(jvm, holder, "threadStatus"),
    };
}

static bool has_all_fields(const JavaFields *fields, const struct java_layout *java)
{
    return fields->string_value && fields->name && fields->id && fields->is_daemon &&
           fields->priority && fields->status && java->java_thread && java->park_blocker;
}

static uint64_t hash_text(const char *name)
{
    __u64 end[HASHED_NAME_BYTES / WORD] = {0};
    size_t length = strlen(name);
    size_t size = MIN(length, sizeof end);
    memcpy(end, name + length - size, size);
    return hash_name(end, length);
}

static bool describe(Jvm *jvm, const HeapFlags *flags, struct java_layout *java)
{
    const HotspotLayout *layout = &jvm->layout;
    Memory *memory = jvm->memory;
    uint64_t heap = vm_read(memory, 0, layout->collected_heap);
    uint64_t thread = vm_read(memory, 0, layout->thread_class);
    uint64_t mirror_offset = vm_read(memory, 0, layout->mirrored_class);
    *java = (struct java_layout){
        .is_collecting = heap + layout->is_collecting.place,
        .collection_count = heap + layout->collection_count.place,
        .references = {vm_read(memory, 0, layout->reference_base),
                       vm_read(memory, 0, layout->reference_shift)},
        .classes = {vm_read(memory, 0, layout->class_base),
                    vm_read(memory, 0, layout->class_shift)},
        .class_class = vm_read(memory, 0, layout->class_class),
        .collector = find_collector(layout, flags),
        .header = find_header(layout, flags),
        .has_narrow_references = flags->has_narrow_references,
        .has_handles = layout->feature_release >= FIRST_WITH_HANDLES,
        .thread_slot = jvm->entry.anchors.thread_slot,
        .os_thread = layout->os_thread.place,
        .pending_monitor = layout->pending_monitor.place,
        .thread_object = layout->thread_object.place,
        .running_object = layout->running_object.place,
        .pthread_id = layout->pthread_id.place,
        .monitor_object = layout->monitor_object.place,
        .class_name = layout->class_name.place,
        .root_class = layout->superclasses.place + WORD,
        .symbol_length = layout->symbol_length.place,
        .symbol_body = layout->symbol_body.place,
        .java_thread = class_field_offset(jvm, thread, "eetop"),
        .park_blocker = class_field_offset(jvm, thread, "parkBlocker"),
        .mirrored_class = mirror_offset,
    };
    for (int i = 0; i < SYNCHRONIZER_ROOTS; i++)
        java->synchronizer_roots[i] = hash_text(SYNCHRONIZER_ROOT_NAMES[i]);
    jvm->fields = find_fields(jvm, thread);
    return has_all_fields(&jvm->fields, java) && (!flags->uses_z || describe_z(jvm, heap, java));
}

void jvm_describe_objects(Jvm *jvm, const HeapFlags *flags)
{
    const HotspotLayout *layout = &jvm->layout;
    if (layout->missing_for_names || layout->missing_for_objects || !jvm->facts.known ||
        !describe(jvm, flags, &jvm->java))
        jvm->java = (struct java_layout){0};
}
