/* The model's description of itself. */

#include "tests/fuzz/model/jvm.h"

#include <assert.h>
#include <stdbool.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const char *owner, *name;
    size_t place, size;
    bool is_static;
    int first_release, last_release; /* 0 if there is no bound */
} Field;

/* clang-format off */
#define IN(type, member) offsetof(type, member), sizeof(((type *)0)->member), false
#define STATIC(member) offsetof(ModelData, member), sizeof(((ModelData *)0)->member), true
#define FIRST(bytes) 0, bytes, false
#define ALL 0, 0

static const Field fields[] = {
    {"CodeCache", "_heap", STATIC(heap_address), 0, 8},
    {"CodeCache", "_heaps", STATIC(heaps), 9, 0},
    {"GrowableArrayBase", "_len", IN(Array, length), ALL},
    {"GrowableArray<int>", "_data", IN(Array, data), ALL},
    {"CodeHeap", "_memory", IN(CodeHeap, memory), ALL},
    {"CodeHeap", "_segmap", IN(CodeHeap, segment_map), ALL},
    {"CodeHeap", "_log2_segment_size", IN(CodeHeap, segment_bits), ALL},
    {"VirtualSpace", "_low_boundary", IN(VirtualSpace, start), ALL},
    {"VirtualSpace", "_high_boundary", IN(VirtualSpace, reserved_end), ALL},
    {"VirtualSpace", "_high", IN(VirtualSpace, committed_end), ALL},
    {"HeapBlock::Header", "_length", IN(HeapBlock, length), ALL},
    {"HeapBlock::Header", "_used", IN(HeapBlock, used), ALL},

    {"CodeBlob", "_name", IN(CodeBlob, name), ALL},
    {"CodeBlob", "_size", IN(CodeBlob, size), ALL},
    {"CodeBlob", "_code_begin", IN(CodeBlob, code_begin), 9, 22},
    {"CodeBlob", "_code_offset", IN(CodeBlob, code_offset), ALL},
    {"CodeBlob", "_data_offset", IN(CodeBlob, data_offset), ALL},
    {"CodeBlob", "_frame_complete_offset", IN(CodeBlob, frame_complete), ALL},
    {"CodeBlob", "_frame_size", IN(CodeBlob, frame_size), ALL},
    {"CodeBlob", "_oop_maps", IN(CodeBlob, oop_maps), ALL},
    {"CodeBlob", "_mutable_data", IN(CodeBlob, mutable_data), 25, 0},
    {"CodeBlob", "_relocation_size", IN(CodeBlob, relocation_size), 25, 0},
    {"ImmutableOopMapSet", "_count", FIRST(4), ALL},
    {"nmethod", "_method", IN(CodeBlob, method), ALL},
    {"nmethod", "_compile_id", IN(CodeBlob, compile_id), ALL},
    {"nmethod", "_comp_level", IN(CodeBlob, compile_level), ALL},
    {"nmethod", "_stub_offset", IN(CodeBlob, stub_offset), ALL},
    {"CompiledMethod", "_deopt_handler_begin", IN(CodeBlob, deopt_begin), 9, 22},
    {"CompiledMethod", "_deopt_mh_handler_begin", IN(CodeBlob, deopt_begin), 9, 22},
    {"nmethod", "_deopt_handler_offset", IN(CodeBlob, deopt_offset), ALL},
    {"nmethod", "_orig_pc_offset", IN(CodeBlob, original_pc), ALL},
    {"CompiledMethod", "_scopes_data_begin", IN(CodeBlob, scopes_begin), 9, 22},
    {"nmethod", "_scopes_data_offset", IN(CodeBlob, scopes_offset), ALL},
    {"nmethod", "_scopes_pcs_offset", IN(CodeBlob, pcs_offset), ALL},
    {"nmethod", "_dependencies_offset", IN(CodeBlob, dependencies_offset), 0, 22},
    {"nmethod", "_metadata_offset", IN(CodeBlob, metadata_offset), 0, 24},
    {"nmethod", "_immutable_data", IN(CodeBlob, immutable_data), 23, 0},
    {"PcDesc", "_pc_offset", IN(PcDesc, offset), ALL},
    {"PcDesc", "_scope_decode_offset", IN(PcDesc, scope), ALL},

    {"AbstractInterpreter", "_code", STATIC(interpreter), ALL},
    {"StubQueue", "_stub_buffer", IN(Array, data), ALL},
    {"StubQueue", "_queue_end", IN(Array, length), ALL},
    {"InterpreterCodelet", "_size", IN(Codelet, size), ALL},
    {"InterpreterCodelet", "_description", IN(Codelet, description), ALL},
    {"StubRoutines", "_call_stub_return_address", STATIC(call_stub_return), ALL},

    {"Method", "_constMethod", IN(Method, const_method), ALL},
    {"ConstMethod", "_constants", IN(ConstMethod, constants), ALL},
    {"ConstMethod", "_constMethod_size", IN(ConstMethod, words), ALL},
    {"ConstMethod", "_flags", IN(ConstMethod, flags), ALL},
    {"ConstMethod", "_code_size", IN(ConstMethod, code_size), ALL},
    {"ConstMethod", "_name_index", IN(ConstMethod, name_index), ALL},
    {"ConstMethod", "_signature_index", IN(ConstMethod, signature_index), ALL},
    {"ConstantPool", "_pool_holder", IN(ConstantPool, holder), ALL},
    {"ConstantPool", "_length", IN(ConstantPool, length), ALL},
    {"ConstantPool", "_source_file_name_index", IN(ConstantPool, source_index), 17, 0},
    {"InstanceKlass", "_source_file_name_index", IN(Klass, source_index), 0, 11},
    {"Klass", "_name", IN(Klass, name), ALL},
    {"Symbol", "_length", IN(JavaSymbol, length), ALL},
    {"Symbol", "_body", IN(JavaSymbol, body), ALL},

    {"Threads", "_thread_list", STATIC(first_thread), 0, 8},
    {"JavaThread", "_next", IN(Thread, next), 0, 8},
    {"ThreadsSMRSupport", "_java_thread_list", STATIC(threads), 9, 0},
    {"ThreadsList", "_length", IN(Array, length), 9, 0},
    {"ThreadsList", "_threads", IN(Array, data), 9, 0},
    {"JavaThread", "_osthread", IN(Thread, os_thread), ALL},
    {"OSThread", "_pthread_id", IN(Thread, pthread), ALL},
    {"JavaThread", "_stack_base", IN(Thread, stack_base), ALL},
    {"JavaThread", "_stack_size", IN(Thread, stack_size), ALL},
    {"JavaThread", "_anchor", IN(Thread, anchor), ALL},
    {"JavaCallWrapper", "_anchor", FIRST(8), ALL},
    {"JavaFrameAnchor", "_last_Java_sp", IN(Anchor, sp), ALL},
    {"JavaFrameAnchor", "_last_Java_fp", IN(Anchor, fp), ALL},
    {"JavaFrameAnchor", "_last_Java_pc", IN(Anchor, pc), ALL},

    {"Threads", "_number_of_threads", STATIC(thread_count), ALL},
    {"Abstract_VM_Version", "_s_vm_release", STATIC(release), ALL},
    {"Abstract_VM_Version", "_vm_security_version", STATIC(collections), 9, 0},
    {"JVMFlag", "flags", STATIC(flags_address), ALL},
    {"JVMFlag", "numFlags", STATIC(flag_count), ALL},
    {"JVMFlag", "_name", IN(Flag, name), ALL},
    {"JVMFlag", "_addr", IN(Flag, value), ALL},
    {"JVMFlag", "_flags", IN(Flag, origin), ALL},
    {"Universe", "_collectedHeap", STATIC(collected_heap), ALL},
    {"CollectedHeap", "_total_collections", FIRST(4), ALL},
    {"PerfMemory", "_start", STATIC(counters_start), ALL},
    {"PerfMemory", "_top", STATIC(counters_top), ALL},
    {"PerfDataPrologue", "entry_offset", FIRST(4), ALL},
    {"PerfDataEntry", "entry_length", IN(Counter, length), ALL},
    {"PerfDataEntry", "name_offset", IN(Counter, name_offset), ALL},
    {"PerfDataEntry", "data_offset", IN(Counter, data_offset), ALL},
};
/* clang-format on */

typedef struct {
    const char *name;
    uint64_t number;
} Number;

static const Number types[] = {
    {"u1", 1},
    {"u2", 2},
    {"u4", 4},
    {"HeapBlock", sizeof(HeapBlock)},
    {"nmethod", sizeof(CodeBlob)},
    {"PcDesc", sizeof(PcDesc)},
    {"ConstMethod", sizeof(ConstMethod)},
    {"ConstantPool", sizeof(ConstantPool)},
    {"JVMFlag", sizeof(Flag)},
};

static const Number constants[] = {
    {"ConstMethod::_has_linenumber_table", 1},
    {"JVMFlag::WAS_SET_ON_COMMAND_LINE", 1},
};

/* An empty row ends each table. */
_Static_assert(COUNT(fields) < COUNT(((ModelJvm *)0)->fields), "too many fields");
_Static_assert(COUNT(types) < COUNT(((ModelJvm *)0)->types), "too many types");
_Static_assert(COUNT(constants) < COUNT(((ModelJvm *)0)->constants), "too many constants");

uint64_t model_string(char *pool, size_t size, uint64_t address, const char *text)
{
    size_t at = 0;
    while (pool[at] && strcmp(pool + at, text) != 0)
        at += strlen(pool + at) + 1;
    assert(at + strlen(text) + 1 < size);
    memcpy(pool + at, text, strlen(text) + 1);
    return address + at;
}

static uint64_t name(ModelJvm *jvm, uint64_t base, const char *text)
{
    return model_string(jvm->names, sizeof jvm->names, MODEL_ADDRESS(base, names), text);
}

static const char *type_of_size(size_t size)
{
    return size <= 4 ? types[size / 2].name : "void*";
}

void model_fill_tables(ModelJvm *jvm, uint64_t base, int release)
{
#define SET_EXPORT(name, value) jvm->exports.name = (value);
    MODEL_EXPORTS(SET_EXPORT)

    FieldRow *row = jvm->fields;
    for (const Field *field = fields; field < fields + COUNT(fields); field++) {
        if (release < field->first_release || release > (field->last_release ?: release))
            continue;
        row->owner = name(jvm, base, field->owner);
        row->name = name(jvm, base, field->name);
        row->type = name(jvm, base, type_of_size(field->size));
        row->place = field->place + (field->is_static ? MODEL_ADDRESS(base, data) : 0);
        row++->is_static = field->is_static;
    }
    for (size_t i = 0; i < COUNT(types); i++)
        jvm->types[i] = (NumberRow){name(jvm, base, types[i].name), types[i].number};
    for (size_t i = 0; i < COUNT(constants); i++)
        jvm->constants[i] = (NumberRow){name(jvm, base, constants[i].name), constants[i].number};
}
