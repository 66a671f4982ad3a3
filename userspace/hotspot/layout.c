#include "hotspot/layout.h"

#include "bpf/tables.h"

typedef struct {
    size_t at; /* in HotspotLayout */
    const char *names;
    bool optional;
} Wanted;

#define NEED(member, names)                                                                        \
    {                                                                                              \
        offsetof(HotspotLayout, member), names, false                                              \
    }
#define WANT(member, names)                                                                        \
    {                                                                                              \
        offsetof(HotspotLayout, member), names, true                                               \
    }

/* clang-format off */
static const Wanted fields[] = {
    WANT(code_heap,           "CodeCache::_heap"),
    WANT(code_heaps,          "CodeCache::_heaps"),
    NEED(array_length,        "GrowableArrayBase::_len|GenericGrowableArray::_len"),
    NEED(array_data,          "GrowableArray<int>::_data"),
    NEED(heap_memory,         "CodeHeap::_memory"),
    NEED(heap_segment_map,    "CodeHeap::_segmap"),
    NEED(heap_segment_bits,   "CodeHeap::_log2_segment_size"),
    NEED(space_start,         "VirtualSpace::_low_boundary"),
    NEED(space_reserved_end,  "VirtualSpace::_high_boundary"),
    NEED(space_committed_end, "VirtualSpace::_high"),
    NEED(block_length,        "HeapBlock::Header::_length"),
    NEED(block_used,          "HeapBlock::Header::_used"),

    NEED(blob_name,           "CodeBlob::_name"),
    NEED(blob_size,           "CodeBlob::_size"),
    NEED(code_begin,          "CodeBlob::_code_begin|CodeBlob::_code_offset"),
    NEED(code_end,            "CodeBlob::_data_offset"),
    NEED(frame_complete,      "CodeBlob::_frame_complete_offset"),
    NEED(frame_size,          "CodeBlob::_frame_size"),
    NEED(oop_maps,            "CodeBlob::_oop_maps"),
    NEED(oop_map_count,       "ImmutableOopMapSet::_count|OopMapSet::_om_count"),
    NEED(method,              "nmethod::_method|CompiledMethod::_method"),
    NEED(compile_id,          "nmethod::_compile_id"),
    NEED(stubs_begin,         "nmethod::_stub_offset"),
    NEED(deopt_handler,       "nmethod::_deoptimize_offset|CompiledMethod::_deopt_handler_begin|"
                              "nmethod::_deopt_handler_offset|nmethod::_deopt_handler_entry_offset"),
    WANT(deopt_mh_handler,    "nmethod::_deoptimize_mh_offset|"
                              "CompiledMethod::_deopt_mh_handler_begin|"
                              "nmethod::_deopt_mh_handler_offset"),
    NEED(original_pc,         "nmethod::_orig_pc_offset"),
    NEED(scopes,              "CompiledMethod::_scopes_data_begin|nmethod::_scopes_data_offset"),
    NEED(pc_descs,            "nmethod::_scopes_pcs_offset"),
    WANT(dependencies,        "nmethod::_dependencies_offset"),
    WANT(metadata,            "nmethod::_metadata_offset"),
    WANT(immutable_data,      "nmethod::_immutable_data"),
    WANT(immutable_data_size, "nmethod::_immutable_data_size"),
    WANT(mutable_data,        "CodeBlob::_mutable_data"),
    WANT(relocation_size,     "CodeBlob::_relocation_size"),
    NEED(pc_desc_offset,      "PcDesc::_pc_offset"),
    NEED(pc_desc_scope,       "PcDesc::_scope_decode_offset"),

    NEED(interpreter,         "AbstractInterpreter::_code"),
    NEED(queue_buffer,        "StubQueue::_stub_buffer"),
    NEED(queue_end,           "StubQueue::_queue_end"),
    NEED(codelet_size,        "InterpreterCodelet::_size"),
    NEED(codelet_description, "InterpreterCodelet::_description"),
    NEED(call_stub_return,    "StubRoutines::_call_stub_return_address"),

    NEED(const_method,        "Method::_constMethod"),
    NEED(constants,           "ConstMethod::_constants"),
    NEED(const_method_words,  "ConstMethod::_constMethod_size"),
    NEED(const_method_flags,  "ConstMethod::_flags|ConstMethod::_flags._flags"),
    NEED(code_size,           "ConstMethod::_code_size"),
    NEED(name_index,          "ConstMethod::_name_index"),
    NEED(pool_holder,         "ConstantPool::_pool_holder"),
    NEED(class_name,          "Klass::_name"),
    NEED(symbol_length,       "Symbol::_length|Symbol::_length_and_refcount"),
    NEED(symbol_body,         "Symbol::_body"),

    NEED(thread_count,        "Threads::_number_of_threads"),
    NEED(release,             "Abstract_VM_Version::_s_vm_release"),
    WANT(security_version,    "Abstract_VM_Version::_vm_security_version"),
    WANT(flags,               "JVMFlag::flags|Flag::flags"),
    WANT(flag_count,          "JVMFlag::numFlags|Flag::numFlags"),
    WANT(flag_name,           "JVMFlag::_name|Flag::_name"),
    WANT(flag_value,          "JVMFlag::_addr|Flag::_addr"),
    WANT(flag_origin,         "JVMFlag::_flags|Flag::_flags"),
    NEED(collected_heap,      "Universe::_collectedHeap"),
    NEED(collection_count,    "CollectedHeap::_total_collections"),
    WANT(counters_start,      "PerfMemory::_start"),
    WANT(counters_top,        "PerfMemory::_top"),
    WANT(first_counter,       "PerfDataPrologue::entry_offset"),
    WANT(counter_length,      "PerfDataEntry::entry_length"),
    WANT(counter_name,        "PerfDataEntry::name_offset"),
    WANT(counter_data,        "PerfDataEntry::data_offset"),
};

static const Wanted type_sizes[] = {
    NEED(block_header_size,   "HeapBlock"),
    NEED(nmethod_size,        "nmethod"),
    NEED(pc_desc_size,        "PcDesc"),
    NEED(const_method_size,   "ConstMethod"),
    NEED(constant_pool_size,  "ConstantPool"),
    WANT(flag_size,           "JVMFlag|Flag"),
};

static const Wanted constants[] = {
    WANT(has_line_table,       "ConstMethod::_has_linenumber_table|"
                               "ConstMethodFlags::_misc_has_linenumber_table"),
    WANT(flag_on_command_line, "JVMFlag::WAS_SET_ON_COMMAND_LINE"),
};
/* clang-format on */

static void *member(HotspotLayout *layout, const Wanted *wanted)
{
    return (char *)layout + wanted->at;
}

bool hotspot_layout_resolve(HotspotLayout *layout, const VmTables *tables, GError **error)
{
    const char *missing = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        VmField *field = member(layout, &fields[i]);
        *field = vm_tables_field(tables, fields[i].names);
        missing = field->size || fields[i].optional ? missing : fields[i].names;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(type_sizes); i++) {
        uint32_t *size = member(layout, &type_sizes[i]);
        *size = vm_tables_type_size(tables, type_sizes[i].names);
        missing = *size || type_sizes[i].optional ? missing : type_sizes[i].names;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        *(uint32_t *)member(layout, &constants[i]) = vm_tables_constant(tables, constants[i].names);

    /* Where the length shares a member with the reference count, it is the upper half. */
    if (layout->symbol_length.size == 4)
        layout->symbol_length = (VmField){layout->symbol_length.place + 2, 2};

    if (missing)
        return fail(error, "this JVM release has no %s", missing);
    if ((uint64_t)layout->block_header_size + layout->nmethod_size > MAX_BLOB_HEADER)
        return fail(error, "this JVM's nmethod is larger than %d bytes", MAX_BLOB_HEADER);
    return true;
}

uint64_t blob_position(const void *header, size_t size, uint64_t address, VmField field)
{
    return vm_extract(header, size, field) + (field.size == sizeof address ? 0 : address);
}
