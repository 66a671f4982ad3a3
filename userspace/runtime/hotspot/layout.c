#include "runtime/hotspot/layout.h"

typedef enum {
    OPTIONAL, /* another way is taken without it */
    FOR_ANCHORS,
    FOR_NAMES,
    FOR_WALKS,
    NEED_COUNT,
} Need;

typedef struct {
    size_t at; /* in HotspotLayout */
    const char *names;
    Need need;
} Wanted;

/* clang-format off */
#define WALK(member, names) {offsetof(HotspotLayout, member), names, FOR_WALKS}
#define NAME(member, names) {offsetof(HotspotLayout, member), names, FOR_NAMES}
#define ANCHOR(member, names) {offsetof(HotspotLayout, member), names, FOR_ANCHORS}
#define WANT(member, names) {offsetof(HotspotLayout, member), names, OPTIONAL}

static const Wanted fields[] = {
    WANT(code_heap,           "CodeCache::_heap"),
    WANT(code_heaps,          "CodeCache::_heaps"),
    WALK(array_length,        "GrowableArrayBase::_len|GenericGrowableArray::_len"),
    WALK(array_data,          "GrowableArray<int>::_data"),
    WALK(heap_memory,         "CodeHeap::_memory"),
    WALK(heap_segment_map,    "CodeHeap::_segmap"),
    WALK(heap_segment_bits,   "CodeHeap::_log2_segment_size"),
    WALK(space_start,         "VirtualSpace::_low_boundary"),
    WALK(space_reserved_end,  "VirtualSpace::_high_boundary"),
    WALK(space_committed_end, "VirtualSpace::_high"),
    NAME(block_length,        "HeapBlock::Header::_length"),
    WALK(block_used,          "HeapBlock::Header::_used"),

    WALK(blob_name,           "CodeBlob::_name"),
    WALK(blob_size,           "CodeBlob::_size"),
    WANT(blob_kind,           "CodeBlob::_kind"),
    WANT(upcall_data,         "UpcallStub::_frame_data_offset"),
    WALK(code_begin,          "CodeBlob::_code_begin|CodeBlob::_code_offset"),
    NAME(code_end,            "CodeBlob::_data_offset"),
    WALK(frame_complete,      "CodeBlob::_frame_complete_offset"),
    WALK(frame_size,          "CodeBlob::_frame_size"),
    NAME(oop_maps,            "CodeBlob::_oop_maps"),
    NAME(oop_map_count,       "ImmutableOopMapSet::_count|OopMapSet::_om_count"),
    NAME(method,              "nmethod::_method|CompiledMethod::_method"),
    WALK(compile_id,          "nmethod::_compile_id"),
    WANT(compile_level,       "nmethod::_comp_level"),
    WALK(stubs_begin,         "nmethod::_stub_offset"),
    WALK(deopt_handler,       "nmethod::_deoptimize_offset|CompiledMethod::_deopt_handler_begin|"
                              "nmethod::_deopt_handler_offset|nmethod::_deopt_handler_entry_offset"),
    WANT(deopt_mh_handler,    "nmethod::_deoptimize_mh_offset|"
                              "CompiledMethod::_deopt_mh_handler_begin|"
                              "nmethod::_deopt_mh_handler_offset"),
    WALK(original_pc,         "nmethod::_orig_pc_offset"),
    NAME(scopes,              "CompiledMethod::_scopes_data_begin|nmethod::_scopes_data_offset"),
    NAME(pc_descs,            "nmethod::_scopes_pcs_offset"),
    WANT(dependencies,        "nmethod::_dependencies_offset"),
    WANT(metadata,            "nmethod::_metadata_offset"),
    WANT(immutable_data,      "nmethod::_immutable_data"),
    WANT(mutable_data,        "CodeBlob::_mutable_data"),
    WANT(relocation_size,     "CodeBlob::_relocation_size"),
    NAME(pc_desc_offset,      "PcDesc::_pc_offset"),
    NAME(pc_desc_scope,       "PcDesc::_scope_decode_offset"),

    WALK(interpreter,         "AbstractInterpreter::_code"),
    WALK(queue_buffer,        "StubQueue::_stub_buffer"),
    WALK(queue_end,           "StubQueue::_queue_end"),
    WALK(codelet_size,        "InterpreterCodelet::_size"),
    WALK(codelet_description, "InterpreterCodelet::_description"),
    WALK(call_stub_return,    "StubRoutines::_call_stub_return_address"),
    WANT(return_barrier,      "StubRoutines::_cont_returnBarrier"),

    NAME(const_method,        "Method::_constMethod"),
    NAME(constants,           "ConstMethod::_constants"),
    NAME(const_method_words,  "ConstMethod::_constMethod_size"),
    NAME(const_method_flags,  "ConstMethod::_flags|ConstMethod::_flags._flags"),
    NAME(code_size,           "ConstMethod::_code_size"),
    NAME(name_index,          "ConstMethod::_name_index"),
    NAME(pool_holder,         "ConstantPool::_pool_holder"),
    NAME(class_name,          "Klass::_name"),
    NAME(symbol_length,       "Symbol::_length|Symbol::_length_and_refcount"),
    NAME(symbol_body,         "Symbol::_body"),
    WANT(pool_length,         "ConstantPool::_length"),
    WANT(pool_source_index,   "ConstantPool::_source_file_name_index"),
    WANT(class_source_index,  "InstanceKlass::_source_file_name_index"),

    WANT(first_thread,        "Threads::_thread_list"),
    WANT(next_thread,         "JavaThread::_next"),
    WANT(thread_array,        "ThreadsSMRSupport::_java_thread_list"),
    WANT(thread_array_length, "ThreadsList::_length"),
    WANT(thread_array_data,   "ThreadsList::_threads"),
    WANT(os_thread,           "JavaThread::_osthread|Thread::_osthread"),
    WANT(pthread_id,          "OSThread::_pthread_id"),
    ANCHOR(stack_base,        "JavaThread::_stack_base|Thread::_stack_base"),
    ANCHOR(stack_size,        "JavaThread::_stack_size|Thread::_stack_size"),
    ANCHOR(thread_anchor,     "JavaThread::_anchor"),
    ANCHOR(wrapper_anchor,    "JavaCallWrapper::_anchor"),
    ANCHOR(anchor_sp,         "JavaFrameAnchor::_last_Java_sp"),
    ANCHOR(anchor_fp,         "JavaFrameAnchor::_last_Java_fp"),
    ANCHOR(anchor_pc,         "JavaFrameAnchor::_last_Java_pc"),

    WALK(thread_count,        "Threads::_number_of_threads"),
    WALK(release,             "Abstract_VM_Version::_s_vm_release"),
    WANT(security_version,    "Abstract_VM_Version::_vm_security_version"),
    WANT(vm_info,             "Abstract_VM_Version::_s_internal_vm_info_string"),
    WANT(flags,               "JVMFlag::flags|Flag::flags"),
    WANT(flag_count,          "JVMFlag::numFlags|Flag::numFlags"),
    WANT(flag_name,           "JVMFlag::_name|Flag::_name"),
    WANT(flag_value,          "JVMFlag::_addr|Flag::_addr"),
    WANT(flag_origin,         "JVMFlag::_flags|Flag::_flags"),
    NAME(collected_heap,      "Universe::_collectedHeap"),
    NAME(collection_count,    "CollectedHeap::_total_collections"),
    WANT(can_redefine,        "JvmtiExport::_can_hotswap_or_post_breakpoint"),
    WANT(counters_start,      "PerfMemory::_start"),
    WANT(counters_top,        "PerfMemory::_top"),
    WANT(first_counter,       "PerfDataPrologue::entry_offset"),
    WANT(counter_length,      "PerfDataEntry::entry_length"),
    WANT(counter_name,        "PerfDataEntry::name_offset"),
    WANT(counter_data,        "PerfDataEntry::data_offset"),
};

static const Wanted type_sizes[] = {
    WALK(block_header_size,   "HeapBlock"),
    WALK(nmethod_size,        "nmethod"),
    NAME(pc_desc_size,        "PcDesc"),
    NAME(const_method_size,   "ConstMethod"),
    NAME(constant_pool_size,  "ConstantPool"),
    WANT(flag_size,           "JVMFlag|Flag"),
};

static const Wanted constants[] = {
    WANT(has_line_table,       "ConstMethod::_has_linenumber_table|"
                               "ConstMethodFlags::_misc_has_linenumber_table"),
    WANT(flag_on_command_line, "JVMFlag::WAS_SET_ON_COMMAND_LINE"),
};

static const struct {
    const char *name;
    enum blob_kind kind;
} blob_kinds[] = {
    {"CodeBlobKind::Nmethod",        BLOB_NMETHOD},
    {"CodeBlobKind::Vtable",         BLOB_FRAMELESS},
    {"CodeBlobKind::Adapter",        BLOB_ADAPTER},
    {"CodeBlobKind::MHAdapter",      BLOB_HANDLE_ADAPTER},
    {"CodeBlobKind::Safepoint",      BLOB_SAFEPOINT},
    {"CodeBlobKind::Deoptimization", BLOB_DEOPTIMIZER},
    {"CodeBlobKind::UncommonTrap",   BLOB_DEOPTIMIZER},
    {"CodeBlobKind::Upcall",         BLOB_UPCALL},
};
/* clang-format on */

static void *member(HotspotLayout *layout, const Wanted *wanted)
{
    return (char *)layout + wanted->at;
}

/* HotSpot's kind 0 is that of no blob, so it can take those that a build leaves out. */
static void resolve_blob_kinds(HotspotLayout *layout, const VmTables *tables)
{
    for (size_t i = 0; i < G_N_ELEMENTS(blob_kinds); i++) {
        uint32_t number = vm_tables_constant(tables, blob_kinds[i].name);
        layout->blob_kinds[number % MAX_HOTSPOT_BLOB_KINDS] = blob_kinds[i].kind;
    }
    layout->blob_kinds[0] = BLOB_STUB;
    bool has_numbers = vm_tables_constant(tables, blob_kinds[0].name);
    layout->blob_kind.size = has_numbers ? MIN(layout->blob_kind.size, 1) : 0;
    layout->upcall_data.size = MIN(layout->upcall_data.size, sizeof(int32_t));
}

bool hotspot_layout_resolve(HotspotLayout *layout, const VmTables *tables, GError **error)
{
    const char *missing[NEED_COUNT] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        VmField *field = member(layout, &fields[i]);
        *field = vm_tables_field(tables, fields[i].names);
        if (!field->size)
            missing[fields[i].need] = fields[i].names;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(type_sizes); i++) {
        uint32_t *size = member(layout, &type_sizes[i]);
        *size = vm_tables_type_size(tables, type_sizes[i].names);
        if (!*size)
            missing[type_sizes[i].need] = type_sizes[i].names;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        *(uint32_t *)member(layout, &constants[i]) = vm_tables_constant(tables, constants[i].names);
    resolve_blob_kinds(layout, tables);

    /* Where the length shares a member with the reference count, it is the upper half. */
    if (layout->symbol_length.size == 4)
        layout->symbol_length = (VmField){layout->symbol_length.place + 2, 2};

    layout->lacks_anchors = missing[FOR_ANCHORS];
    layout->missing_for_names = missing[FOR_NAMES];
    if (missing[FOR_WALKS])
        return fail(error, "its release has no %s", missing[FOR_WALKS]);
    if ((uint64_t)layout->block_header_size + layout->nmethod_size > MAX_BLOB_HEADER)
        return fail(error, "its nmethod is larger than %d bytes", MAX_BLOB_HEADER);
    return true;
}

uint64_t blob_position(const void *header, size_t size, uint64_t address, VmField field)
{
    return vm_extract(header, size, field) + (field.size == sizeof address ? 0 : address);
}
