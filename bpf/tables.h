/* What the collector tells the walker about processes, files and JVMs. */
#pragma once

#include "arch/unwind_rule.h"

#include <linux/types.h>

#define MAX_PROCESSES 16384
#define MAX_JVMS 1024

/*
 * Lists of mappings and of unwind rows live in the arena: 64-bit words, numbered across pages
 * that are BPF arrays, created as they are needed.
 */
#define ARENA_PAGE_BITS 18
#define ARENA_PAGE_WORDS (1U << ARENA_PAGE_BITS)
#define ARENA_MAX_PAGES 128
#define ARENA_SEARCH_STEPS 26 /* enough to search all of it by halves */

struct arena_span {
    __u32 first; /* word */
    __u32 count; /* of items, which may be several words each */
};

/* Who made a process's anonymous code, apart from a JVM's code cache. */
enum generator {
    GENERATOR_UNKNOWN,
    GENERATOR_V8,
    GENERATOR_CPYTHON,
};

struct process_entry {
    __u32 generation;           /* see capture/generations.h; never 0 */
    __u16 is_jvm;               /* it has a jvm_entry too */
    __u16 generator;            /* enum generator */
    struct arena_span mappings; /* sorted by address */
};

/* The words of one executable mapping. */
enum mapping_word {
    MAPPING_START,
    MAPPING_END,
    MAPPING_BIAS, /* address minus the address in the ELF file */
    MAPPING_ROWS, /* a struct arena_span: first in the low half, count in the high half */
    MAPPING_WORDS,
};

/* In place of MAPPING_ROWS: the table is not loaded yet. */
#define ROWS_PENDING (~(__u64)0)

/* Likewise: no file holds the code, so it has none. */
#define ROWS_ANONYMOUS 1

/* How to find a frame's CFA, which is its caller's stack pointer. */
enum rule_kind {
    RULE_NONE,
    RULE_ROOT,          /* the thread's first frame */
    RULE_SP,            /* CFA = sp + offset */
    RULE_FP,            /* CFA = fp + offset */
    RULE_SAVED_NEAR_SP, /* CFA = [sp + offset] + 8, in assembly that aligns its stack */
    RULE_SAVED_NEAR_FP, /* CFA = [fp + offset], in compiled code that does; fp is at [fp] */
    RULE_PLT,           /* one more word is pushed from byte `offset` of each 16-byte entry */
    RULE_SIGNAL,        /* the kernel saved all registers here */
    RULE_OTHER_STACK,   /* fp leads to the stack that was left; `offset` frames are skipped */
    RULE_COMPILED,      /* an nmethod, with CFA = sp + offset; never in a file's table */
};

/* One word. A row applies from its address to the next row's. */
union unwind_row {
    struct {
        __u32 address; /* as in the ELF file */
        struct unwind_rule rule;
    };
    __u64 word;
};

#define MAX_CODE_HEAPS 4
#define MAX_FRAMELESS_RANGES 16
#define MAX_BLOB_HEADER 512
#define MAX_SEGMENT_HOPS 128 /* each goes back up to 254 segments of 64 bytes or more */

struct address_range {
    __u64 start;
    __u64 end;
};

struct code_heap {
    struct address_range reserved; /* CodeHeap::_memory */
    __u64 segment_map;             /* CodeHeap::_segmap */
};

/* What the walker must tell apart in the code cache. */
enum blob_kind {
    BLOB_STUB, /* any other: one stub with a frame size, or many with none */
    BLOB_NMETHOD,
    BLOB_FRAMELESS, /* vtable stubs and inline caches: they only jump */
    BLOB_ADAPTER,   /* moves arguments between the interpreter's convention and the compilers' */
    BLOB_HANDLE_ADAPTER, /* likewise for method handles */
    BLOB_SAFEPOINT,      /* entered from a poll, not by a call */
    BLOB_DEOPTIMIZER,    /* replaces its caller's frame with interpreted ones */
    BLOB_UPCALL,         /* where native code calls Java through java.lang.foreign */
};

#define MAX_HOTSPOT_BLOB_KINDS 16

/* A member of CodeBlob or nmethod. Some releases hold an address, others an offset in the blob. */
struct blob_field {
    __u16 offset;
    __u16 size; /* 2 or 4 for a signed number, 8 for an address, 0 if this release lacks it */
};

/* The way to a JavaFrameAnchor, as offsets. */
struct anchor_layout {
    __s16 thread_slot;            /* from the thread pointer to the JavaThread*; 0 if unknown */
    __u16 stack_base, stack_size; /* in Thread */
    __u16 in_thread, in_wrapper;  /* JavaThread::_anchor and JavaCallWrapper::_anchor */
    __u16 sp, fp, pc;             /* in the anchor */
};

/* All are 0 without virtual threads. */
struct continuation_layout {
    struct address_range stubs; /* the blob of those that thaw frames */
    __u64 stubs_name;
    __u64 return_barrier;
    __u64 entry_in_thread; /* the offset of JavaThread::_cont_entry */
};

/* Offsets on the way from a Method to its names. All are 0 if this release lacks one. */
struct method_fields {
    __u16 const_method;                                        /* in Method */
    __u16 constants, name_index, code_size, const_method_size; /* in ConstMethod */
    __u16 pool_holder, pool_size;                              /* in ConstantPool */
    __u16 class_name;                                          /* in Klass */
    __u16 symbol_length, symbol_body;                          /* in Symbol */
};

/* Each value comes from the JVM's own tables: see runtime/hotspot/layout.c. */
struct jvm_entry {
    struct address_range code_cache;  /* spans all heaps */
    struct address_range interpreter; /* AbstractInterpreter::_code */
    __u64 call_stub_return;           /* StubRoutines::_call_stub_return_address */
    __u64 safepoint_counter;          /* address of a number that changes with the epoch, or 0 */
    __u64 nmethod_name; /* address of the constant "nmethod"; a walker notes it in its own copy */
    struct code_heap heaps[MAX_CODE_HEAPS];
    struct continuation_layout continuations;
    struct {
        __u32 start, end;              /* from the interpreter's start */
    } frameless[MAX_FRAMELESS_RANGES]; /* method entries, up to where they set fp */
    __u8 segment_bits;                 /* CodeHeap::_log2_segment_size */
    __u8 block_header_size;            /* sizeof(HeapBlock) */
    __u8 block_used_offset;            /* HeapBlock::Header::_used */
    __u8 bytecode_pointer_slot;        /* in an interpreted frame, words below fp */
    __u8 keeps_code_in_epoch;          /* it frees no nmethod in an epoch in which that ran */
    __u8 sender_sp_register; /* arm64: has a caller's sp until the interpreter stores it */
    __u16 nmethod_size;      /* sizeof(nmethod) */
    struct blob_field name, size, code_begin, frame_complete, frame_size;
    struct blob_field compile_id, stubs_begin, deopt_handler, deopt_mh_handler, original_pc;
    struct blob_field upcall_data;      /* where in its frame an upcall keeps the earlier anchor */
    struct blob_field kind;             /* before JDK 25, only a blob's name tells its kind */
    __u8 kinds[MAX_HOTSPOT_BLOB_KINDS]; /* an enum blob_kind for each of HotSpot's */
    struct anchor_layout anchors;
    struct method_fields method;
};
