/*
 * The memory of a tiny JVM: one of everything that the collector reads, and tables that describe
 * it as HotSpot's do. It seeds fuzz targets, and is the body of the system tests' fake libjvm.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MODEL_SEGMENT_BITS 7

/* Where a member is, if the model is at `base`. */
#define MODEL_ADDRESS(base, member) ((base) + offsetof(ModelJvm, member))

typedef struct {
    uint64_t length; /* in segments */
    uint8_t used;
} HeapBlock;

/* It has the members of all releases, and each release's tables name their own. */
typedef struct {
    uint64_t name, oop_maps, method, code_begin, deopt_begin, scopes_begin;
    uint64_t immutable_data, mutable_data;
    int32_t size, code_offset, data_offset, frame_complete, frame_size, compile_id, stub_offset;
    int32_t deopt_offset, original_pc, scopes_offset, pcs_offset, dependencies_offset;
    int32_t metadata_offset;
    uint16_t relocation_size, compile_level;
} CodeBlob;

typedef struct {
    HeapBlock header;
    CodeBlob blob;
    uint8_t code[120];
} Block;

enum {
    BLOCK_INTERPRETER,
    BLOCK_CALL_STUB,
    BLOCK_NMETHOD,
    BLOCK_RUNTIME_STUB,
    BLOCK_ADAPTER,
    BLOCK_VTABLE,
    BLOCK_SAFEPOINT,
    BLOCK_COUNT,
};

/* Places in the blocks' code. */
enum {
    NMETHOD_LOOP = 5,
    NMETHOD_POLL = 8,
    NMETHOD_AFTER_STUB_CALL = 18,
    NMETHOD_AFTER_JAVA_CALL = 23,
    NMETHOD_POP_FP = 27,
    NMETHOD_RETURN_POLL = 28,
    NMETHOD_TRAMPOLINE = 39,
    NMETHOD_DEOPT_HANDLER = 48,
    STUB_AFTER_CALL = 9,
    INTERPRETER_ENTRY = 16,
    INTERPRETER_BODY = 48,
    INTERPRETER_AFTER_LEAVE = 56,
};

typedef struct {
    int32_t size;
    uint64_t description;
    uint8_t code[16];
} Codelet;

typedef struct {
    uint64_t start, reserved_end, committed_end;
} VirtualSpace;

typedef struct {
    VirtualSpace memory, segment_map;
    int32_t segment_bits;
} CodeHeap;

/* Also a ThreadsList and a StubQueue. */
typedef struct {
    int32_t length;
    uint64_t data;
} Array;

typedef struct {
    int32_t offset, scope;
} PcDesc;

typedef struct {
    uint16_t length;
    char body[14];
} JavaSymbol;

typedef struct {
    uint64_t constants;
    int32_t words;
    uint16_t flags, code_size, name_index, signature_index;
} ConstMethod;

typedef struct {
    uint64_t const_method;
    ConstMethod header;
    uint8_t bytecodes[8], line_table[8];
} Method;

typedef struct {
    uint64_t holder;
    int32_t length;
    uint16_t source_index;
} ConstantPool;

typedef struct {
    uint64_t name;
    uint16_t source_index;
} Klass;

typedef struct {
    uint64_t sp, fp, pc;
} Anchor;

typedef struct {
    uint64_t next, os_thread, pthread, stack_base, stack_size;
    Anchor anchor;
} Thread;

typedef struct {
    uint64_t name, value;
    int32_t origin;
} Flag;

typedef struct {
    int32_t length, name_offset, data_offset;
    char name[28];
    uint64_t value;
} Counter;

typedef struct {
    Block blocks[BLOCK_COUNT];
    uint8_t segment_map[BLOCK_COUNT * sizeof(Block) >> MODEL_SEGMENT_BITS];
    PcDesc pc_descs[5];
    uint8_t scopes[16];
    uint64_t metadata[2];
    int32_t oop_map_count;

    Method methods[2]; /* Shop.sell, and Shop.count, which is inlined into it */
    ConstantPool pool;
    uint64_t pool_entries[3];
    Klass klass;
    JavaSymbol symbols[4];
    uint64_t stub_description[6];

    CodeHeap heap;
    Array heap_array, stub_queue, thread_array;
    Thread thread;
    Flag flags[3];
    uint8_t flag_values[3];
    int32_t first_counter;
    Counter counters[2];

    /* Static members */
    uint64_t heap_address, heaps, interpreter, call_stub_return, first_thread, threads, release;
    uint64_t flags_address, flag_count, collected_heap, counters_start, counters_top;
    uint64_t stub_list; /* not exported */
    int32_t thread_count, collections;
    char strings[256];
} ModelData;

typedef struct {
    uint64_t owner, name, type, place;
    int32_t is_static;
} FieldRow;

typedef struct {
    uint64_t name, number;
} NumberRow;

/* Each variable gHotSpotVM<name> of a libjvm, and its value. */
#define MODEL_EXPORTS(X)                                                                           \
    X(Structs, MODEL_ADDRESS(base, fields))                                                        \
    X(StructEntryTypeNameOffset, offsetof(FieldRow, owner))                                        \
    X(StructEntryFieldNameOffset, offsetof(FieldRow, name))                                        \
    X(StructEntryTypeStringOffset, offsetof(FieldRow, type))                                       \
    X(StructEntryIsStaticOffset, offsetof(FieldRow, is_static))                                    \
    X(StructEntryOffsetOffset, offsetof(FieldRow, place))                                          \
    X(StructEntryAddressOffset, offsetof(FieldRow, place))                                         \
    X(StructEntryArrayStride, sizeof(FieldRow))                                                    \
    X(Types, MODEL_ADDRESS(base, types))                                                           \
    X(TypeEntryTypeNameOffset, offsetof(NumberRow, name))                                          \
    X(TypeEntrySizeOffset, offsetof(NumberRow, number))                                            \
    X(TypeEntryArrayStride, sizeof(NumberRow))                                                     \
    X(IntConstants, MODEL_ADDRESS(base, constants))                                                \
    X(IntConstantEntryNameOffset, offsetof(NumberRow, name))                                       \
    X(IntConstantEntryValueOffset, offsetof(NumberRow, number))                                    \
    X(IntConstantEntryArrayStride, sizeof(NumberRow))

#define MODEL_EXPORT_MEMBER(name, value) uint64_t name;

typedef struct {
    ModelData data;
    struct {
        MODEL_EXPORTS(MODEL_EXPORT_MEMBER)
    } exports;
    FieldRow fields[92];
    NumberRow types[12], constants[4];
    char names[2368];
} ModelJvm;

/* Both take zeroed memory. Releases 8, 17, 23 and 25 each have a shape of their own. */
void model_fill_data(ModelJvm *jvm, uint64_t base, int release);
void model_fill_tables(ModelJvm *jvm, uint64_t base, int release);

/* The address of a copy of `text` among the strings in `pool`, which is at `address`. */
uint64_t model_string(char *pool, size_t size, uint64_t address, const char *text);
