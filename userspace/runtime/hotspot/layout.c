#include "runtime/hotspot/layout.h"

#include <string.h>

#define MAX_ENTRIES 8192 /* the largest of HotSpot's tables has about 1,000 */

typedef enum {
    OPTIONAL, /* another way is taken without it */
    FOR_ANCHORS,
    FOR_OBJECTS,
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
#define OBJECT(member, names) {offsetof(HotspotLayout, member), names, FOR_OBJECTS}
#define WANT(member, names) {offsetof(HotspotLayout, member), names, OPTIONAL}

#define KNOWN_CLASS(name) "vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]|" \
                          "SystemDictionary::_well_known_klasses[SystemDictionary::" name "_klass_knum]"
#define X_OR_Z(rest) "X" rest "|Z" rest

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
    WANT(signature_index,     "ConstMethod::_signature_index"),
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

    OBJECT(is_collecting,     "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active"),
    OBJECT(reference_base,    "CompressedOops::_base|CompressedOops::_narrow_oop._base|"
                              "Universe::_narrow_oop._base"),
    OBJECT(reference_shift,   "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|"
                              "Universe::_narrow_oop._shift"),
    OBJECT(class_base,        "CompressedKlassPointers::_base|Universe::_narrow_klass._base|"
                              "CompressedKlassPointers::_narrow_klass._base"),
    OBJECT(class_shift,       "CompressedKlassPointers::_shift|Universe::_narrow_klass._shift|"
                              "CompressedKlassPointers::_narrow_klass._shift"),
    WANT(wide_class,          "oopDesc::_metadata._klass"),
    OBJECT(thread_class,      KNOWN_CLASS("Thread")),
    WANT(holder_class,        KNOWN_CLASS("Thread_FieldHolder")),
    OBJECT(string_class,      KNOWN_CLASS("String")),
    OBJECT(class_class,       KNOWN_CLASS("Class")),
    OBJECT(mirrored_class,    "java_lang_Class::_klass_offset"),
    OBJECT(class_shape,       "Klass::_layout_helper"),
    OBJECT(superclasses,      "Klass::_primary_supers[0]"),
    WANT(first_subclass,      "Klass::_subklass"),
    WANT(next_sibling,        "Klass::_next_sibling"),
    OBJECT(class_state,       "InstanceKlass::_init_state"),
    OBJECT(class_pool,        "InstanceKlass::_constants"),
    WANT(field_table,         "InstanceKlass::_fields"),
    WANT(field_count,         "InstanceKlass::_java_fields_count"),
    WANT(field_stream,        "InstanceKlass::_fieldinfo_stream"),

    WANT(z.globals,           X_OR_Z("GlobalsForVMStructs::_instance_p")),
    WANT(z.good_mask,         "XGlobalsForVMStructs::_XAddressGoodMask|"
                              "ZGlobalsForVMStructs::_ZAddressGoodMask"),
    WANT(z.offset_mask,       "XGlobalsForVMStructs::_XAddressOffsetMask|"
                              "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
    WANT(z.heap,              X_OR_Z("CollectedHeap::_heap")),
    WANT(generational_z.globals,     "ZGlobalsForVMStructs::_instance_p"),
    WANT(generational_z.good_mask,   "ZGlobalsForVMStructs::_ZPointerLoadGoodMask"),
    WANT(generational_z.offset_mask, "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
    WANT(generational_z.heap,        "ZCollectedHeap::_heap"),
    WANT(z_allocator,         "ZHeap::_page_allocator"),
    WANT(z_page_table,        "ZHeap::_page_table"),
    WANT(z_old_page_table,    "ZHeap::_pagetable"),
    WANT(z_forwarding_table,  X_OR_Z("Heap::_forwarding_table")),
    WANT(z_map,               "ZGranuleMapForForwarding::_map"),
    WANT(z_page_start,        "ZForwarding::_virtual"),
    WANT(z_alignment_shift,   "ZForwarding::_object_alignment_shift"),
    WANT(z_entry_count,       "ZForwarding::_entries"),

    OBJECT(own_tid,           "OSThread::_thread_id"),
    OBJECT(thread_object,     "JavaThread::_threadObj"),
    WANT(running_object,      "JavaThread::_vthread"),
    OBJECT(pending_monitor,   "JavaThread::_current_pending_monitor|"
                              "Thread::_current_pending_monitor"),
    OBJECT(waiting_monitor,   "JavaThread::_current_waiting_monitor|"
                              "Thread::_current_waiting_monitor"),
    WANT(owner_id,            "JavaThread::_monitor_owner_id"),
    WANT(lock_stack,          "JavaThread::_lock_stack"),
    WANT(lock_stack_top,      "LockStack::_top"),
    WANT(lock_stack_base,     "LockStack::_base[0]"),
    OBJECT(monitor_object,    "ObjectMonitor::_object"),
    OBJECT(monitor_owner,     "ObjectMonitor::_owner"),
    WANT(stack_locker,        "ObjectMonitor::_stack_locker"),
    WANT(tlab,                "Thread::_tlab"),
    WANT(tlab_start,          "ThreadLocalAllocBuffer::_start"),
    WANT(tlab_top,            "ThreadLocalAllocBuffer::_top"),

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
    WANT(z_heap_size,         "ZHeap"),
    WANT(z.forwarding_size,   X_OR_Z("Forwarding")),
    WANT(generational_z.forwarding_size, "ZForwarding"),
};

static const Wanted constants[] = {
    WANT(has_line_table,       "ConstMethod::_has_linenumber_table|"
                               "ConstMethodFlags::_misc_has_linenumber_table"),
    WANT(flag_on_command_line, "JVMFlag::WAS_SET_ON_COMMAND_LINE"),
    WANT(initialised,          "InstanceKlass::fully_initialized"),
};

/* Each is a bit's number. One that a release lacks reads as 0, which is the first one's there. */
static const char *const field_flags_with_number[] = {
    "FieldInfo::FieldFlags::_ff_initialized", "FieldInfo::FieldFlags::_ff_generic",
    "FieldInfo::FieldFlags::_ff_contended",   "FieldInfo::FieldFlags::_ff_flat",
    "FieldInfo::FieldFlags::_ff_null_marker",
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

typedef struct {
    uint64_t place;
    char *type; /* NULL for the few members whose type is not given */
} FieldEntry;

/*
 * The tables in which HotSpot describes its own structures, for debuggers. They are kept in trees,
 * since names can be chosen to collide in a hash table.
 */
typedef struct {
    GTree *fields;     /* "Type::member" to FieldEntry */
    GTree *type_sizes; /* name to number */
    GTree *constants;  /* name to number */
} VmTables;

/* One of the tables. Its own layout is exported too, as gHotSpotVM<entry><column>Offset. */
typedef struct {
    Memory *memory;
    GVariant *exports;
    uint64_t bias;
    const char *entry;
} Table;

static int compare_names(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

static uint64_t exported_value(const Table *table, const char *middle, const char *suffix)
{
    g_autofree char *name = g_strconcat("gHotSpotVM", middle, suffix, NULL);
    guint64 address = 0;
    if (!g_variant_lookup(table->exports, name, "t", &address))
        return 0;
    return memory_pointer(table->memory, table->bias + address);
}

static uint64_t column(const Table *table, const char *name)
{
    return exported_value(table, table->entry, name);
}

static char *string_at(const Table *table, uint64_t address)
{
    uint64_t text = memory_pointer(table->memory, address);
    return text ? memory_string(table->memory, text) : NULL;
}

static void free_field_entry(void *entry)
{
    g_free(((FieldEntry *)entry)->type);
    g_free(entry);
}

static void read_fields(const Table *table, GTree *found)
{
    uint64_t owner_at = column(table, "TypeNameOffset");
    uint64_t name_at = column(table, "FieldNameOffset");
    uint64_t type_at = column(table, "TypeStringOffset");
    uint64_t is_static_at = column(table, "IsStaticOffset");
    uint64_t offset_at = column(table, "OffsetOffset");
    uint64_t address_at = column(table, "AddressOffset");
    uint64_t stride = column(table, "ArrayStride");

    uint64_t row = exported_value(table, "Structs", "");
    for (int i = 0; i < MAX_ENTRIES; i++, row += stride) {
        g_autofree char *owner = string_at(table, row + owner_at);
        g_autofree char *name = string_at(table, row + name_at);
        if (!owner || !name)
            return;
        bool is_static = memory_number(table->memory, row + is_static_at, sizeof(int32_t));
        FieldEntry *entry = g_new(FieldEntry, 1);
        entry->place = memory_pointer(table->memory, row + (is_static ? address_at : offset_at));
        entry->type = string_at(table, row + type_at);
        g_tree_insert(found, g_strconcat(owner, "::", name, NULL), entry);
    }
}

static GTree *read_numbers(const Table *table, const char *array, const char *name_column,
                           const char *value_column)
{
    GTree *numbers = g_tree_new_full(compare_names, NULL, g_free, NULL);
    uint64_t name_at = column(table, name_column);
    uint64_t value_at = column(table, value_column);
    uint64_t stride = column(table, "ArrayStride");

    uint64_t row = exported_value(table, array, "");
    char *name = NULL;
    for (int i = 0; i < MAX_ENTRIES && (name = string_at(table, row + name_at));
         i++, row += stride) {
        uint32_t value = memory_number(table->memory, row + value_at, sizeof value);
        g_tree_insert(numbers, name, GUINT_TO_POINTER(value));
    }
    return numbers;
}

static void vm_tables_read(VmTables *tables, Memory *memory, GVariant *exports, uint64_t bias)
{
    Table table = {memory, exports, bias, "StructEntry"};
    tables->fields = g_tree_new_full(compare_names, NULL, g_free, free_field_entry);
    read_fields(&table, tables->fields);
    table.entry = "TypeEntry";
    tables->type_sizes = read_numbers(&table, "Types", "TypeNameOffset", "SizeOffset");
    table.entry = "IntConstantEntry";
    tables->constants = read_numbers(&table, "IntConstants", "NameOffset", "ValueOffset");
}

static void vm_tables_clear(VmTables *tables)
{
    g_tree_unref(tables->fields);
    g_tree_unref(tables->type_sizes);
    g_tree_unref(tables->constants);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VmTables, vm_tables_clear)

static void *look_up_first(GTree *table, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names, "|", -1);
    void *value = NULL;
    for (char **name = choices; *name && !value; name++)
        value = g_tree_lookup(table, *name);
    return value;
}

/* Pointers and untyped members count as words. */
static uint32_t size_of_type(const VmTables *tables, const char *type)
{
    if (!type || strchr(type, '*'))
        return sizeof(uint64_t);
    return GPOINTER_TO_UINT(g_tree_lookup(tables->type_sizes, type)) ?: sizeof(uint64_t);
}

/* `names` is like "nmethod::_method|CompiledMethod::_method": the first that exists counts. */
static VmField vm_tables_field(const VmTables *tables, const char *names)
{
    const FieldEntry *entry = look_up_first(tables->fields, names);
    return entry ? (VmField){entry->place, size_of_type(tables, entry->type)} : (VmField){0};
}

/* 0 for what does not exist. */
static uint32_t number_in(GTree *table, const char *names)
{
    return GPOINTER_TO_UINT(look_up_first(table, names));
}

static void *member(HotspotLayout *layout, const Wanted *wanted)
{
    return (char *)layout + wanted->at;
}

/* HotSpot's kind 0 is that of no blob, so it can take those that a build leaves out. */
static void resolve_blob_kinds(HotspotLayout *layout, const VmTables *tables)
{
    for (size_t i = 0; i < G_N_ELEMENTS(blob_kinds); i++) {
        uint32_t number = number_in(tables->constants, blob_kinds[i].name);
        layout->blob_kinds[number % MAX_HOTSPOT_BLOB_KINDS] = blob_kinds[i].kind;
    }
    layout->blob_kinds[0] = BLOB_STUB;
    bool has_numbers = number_in(tables->constants, blob_kinds[0].name);
    layout->blob_kind.size = has_numbers ? MIN(layout->blob_kind.size, 1) : 0;
    layout->upcall_data.size = MIN(layout->upcall_data.size, sizeof(int32_t));
}

static bool resolve(HotspotLayout *layout, const VmTables *tables, GError **error)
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
        *size = number_in(tables->type_sizes, type_sizes[i].names);
        if (!*size)
            missing[type_sizes[i].need] = type_sizes[i].names;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        *(uint32_t *)member(layout, &constants[i]) =
            number_in(tables->constants, constants[i].names);
    resolve_blob_kinds(layout, tables);
    layout->field_flags_with_number = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(field_flags_with_number); i++)
        layout->field_flags_with_number |=
            1U << number_in(tables->constants, field_flags_with_number[i]) % 32;

    /* Where the length shares a member with the reference count, it is the upper half. */
    if (layout->symbol_length.size == 4)
        layout->symbol_length = (VmField){layout->symbol_length.place + 2, 2};

    layout->lacks_anchors = missing[FOR_ANCHORS];
    layout->missing_for_names = missing[FOR_NAMES];
    layout->missing_for_objects = missing[FOR_OBJECTS];
    if (missing[FOR_WALKS])
        return fail(error, "its release has no %s", missing[FOR_WALKS]);
    if ((uint64_t)layout->block_header_size + layout->nmethod_size > MAX_BLOB_HEADER)
        return fail(error, "its nmethod is larger than %d bytes", MAX_BLOB_HEADER);
    return true;
}

bool hotspot_layout_read(HotspotLayout *layout, Memory *memory, GVariant *exports, uint64_t bias,
                         GError **error)
{
    g_auto(VmTables) tables;
    vm_tables_read(&tables, memory, exports, bias);
    return resolve(layout, &tables, error);
}

uint64_t vm_read(Memory *memory, uint64_t base, VmField field)
{
    return field.size ? memory_number(memory, base + field.place, field.size) : 0;
}

uint64_t vm_read_at_most(Memory *memory, uint64_t base, VmField field, uint64_t limit)
{
    uint64_t number = vm_read(memory, base, field);
    return MIN(number, limit);
}

uint64_t vm_extract(const void *copy, size_t size, VmField field)
{
    uint64_t number = 0;
    if (field.size <= sizeof number && field.place <= size && field.size <= size - field.place)
        memcpy(&number, (const char *)copy + field.place, field.size);
    return number;
}

uint64_t blob_position(const void *header, size_t size, uint64_t address, VmField field)
{
    return vm_extract(header, size, field) + (field.size == sizeof address ? 0 : address);
}
