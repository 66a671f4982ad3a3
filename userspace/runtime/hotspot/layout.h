/* Where one JVM keeps what the profiler reads. All that differs between releases is in layout.c. */
#pragma once

#include "base/error.h"
#include "bpf/tables.h"
#include "system/process/memory.h"

/* A member's offset, or a static member's address. */
typedef struct {
    uint64_t place;
    uint32_t size; /* 0 if this release lacks it */
} VmField;

/* What each of the two kinds of ZGC has for itself. */
typedef struct {
    VmField globals, good_mask, offset_mask, heap;
    uint32_t forwarding_size;
} ZFields;

typedef struct {
    /* The code cache */
    VmField code_heap, code_heaps, array_length, array_data;
    VmField heap_memory, heap_segment_map, heap_segment_bits;
    VmField space_start, space_reserved_end, space_committed_end;
    VmField block_length, block_used;
    uint32_t block_header_size;

    /* CodeBlob and nmethod. A position is an address if it is a word, else an offset. */
    VmField blob_name, blob_size, code_begin, code_end, frame_complete, frame_size;
    VmField blob_kind, upcall_data;
    uint8_t blob_kinds[MAX_HOTSPOT_BLOB_KINDS]; /* as in a jvm_entry */
    VmField oop_maps, oop_map_count;
    VmField method, compile_id, compile_level;
    VmField stubs_begin, deopt_handler, deopt_mh_handler, original_pc;
    VmField scopes, pc_descs, dependencies, metadata;
    VmField immutable_data, mutable_data, relocation_size;
    uint32_t nmethod_size;
    VmField pc_desc_offset, pc_desc_scope;
    uint32_t pc_desc_size;

    /* The interpreter */
    VmField interpreter, queue_buffer, queue_end, codelet_size, codelet_description;
    VmField call_stub_return, return_barrier;

    /* Methods and their names */
    VmField const_method, constants, const_method_words, const_method_flags, code_size, name_index;
    VmField signature_index;
    uint32_t const_method_size;
    uint32_t has_line_table; /* a bit of the flags */
    VmField pool_holder, class_name, symbol_length, symbol_body;
    uint32_t constant_pool_size;
    VmField pool_length, pool_source_index, class_source_index; /* a release has one index */

    /* Threads and their last Java frames */
    VmField first_thread, next_thread, thread_array, thread_array_length, thread_array_data;
    VmField os_thread, pthread_id, stack_base, stack_size;
    VmField thread_anchor, wrapper_anchor, anchor_sp, anchor_fp, anchor_pc;

    /* Objects and their classes */
    VmField is_collecting, reference_base, reference_shift, class_base, class_shift, wide_class;
    VmField thread_class, holder_class, string_class, class_class, mirrored_class;
    VmField class_shape, superclasses, first_subclass, next_sibling, class_state, class_pool;
    uint32_t initialised; /* a class's state */
    VmField field_table, field_count, field_stream;
    uint32_t field_flags_with_number; /* in the stream, a number follows for each of these bits */
    ZFields z, generational_z;
    VmField z_allocator, z_page_table, z_old_page_table, z_forwarding_table, z_map;
    VmField z_page_start, z_alignment_shift, z_entry_count;
    uint32_t z_heap_size;

    /* Threads' objects and locks */
    VmField own_tid, thread_object, running_object, pending_monitor, waiting_monitor, owner_id;
    VmField lock_stack, lock_stack_top, lock_stack_base;
    VmField monitor_object, monitor_owner, stack_locker;
    VmField tlab, tlab_start, tlab_top;

    /* The JVM as a whole */
    VmField thread_count, release, security_version, vm_info;
    VmField flags, flag_count, flag_name, flag_value, flag_origin;
    uint32_t flag_size;
    uint32_t flag_on_command_line; /* a bit of the origin */
    VmField collected_heap, collection_count, can_redefine;
    VmField counters_start, counters_top, first_counter, counter_length, counter_name, counter_data;

    const char *missing_for_names;   /* if not NULL, methods cannot be named from memory */
    const char *missing_for_objects; /* likewise for threads' names and locks */
    bool lacks_anchors;
    int feature_release; /* for the two encodings that no table tells apart */
} HotspotLayout;

/*
 * `exports` (a{st}) has the addresses of libjvm's gHotSpotVM* variables, less `bias`. Fails, naming
 * it, if a member that walking needs is missing. All others are filled in even then.
 */
bool hotspot_layout_read(HotspotLayout *layout, Memory *memory, GVariant *exports, uint64_t bias,
                         GError **error);

/* Reads a member of the object at `base`, or with a base of 0 a static one. 0 if it cannot. */
uint64_t vm_read(Memory *memory, uint64_t base, VmField field);

/* For a count or a length, which the JVM could make anything. */
uint64_t vm_read_at_most(Memory *memory, uint64_t base, VmField field, uint64_t limit);

/* As vm_read(), from a copy of the object. */
uint64_t vm_extract(const void *copy, size_t size, VmField field);

/* A position in the blob at `address`, from a copy of its header. */
uint64_t blob_position(const void *header, size_t size, uint64_t address, VmField field);
