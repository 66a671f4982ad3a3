/*
 * The state of one walk, and what the walker needs from its surroundings. The walker is plain C
 * that compiles both for BPF (bpf/walk_environment.bpf.h) and for the host
 * (capture/unwind/host_walk.c).
 *
 * Linux 5.10 verifies a global function once, however often it is called, but passes it only
 * numbers. So the larger steps are WALK_FUNCTIONs, which take a walk_ref and keep all in the walk.
 * The rest is inlined, since BPF calls nest at most eight deep.
 */
#pragma once

#include "arch/code_scan.h"
#include "bpf/records.h"
#include "bpf/tables.h"

#include <stdbool.h>

#define WALK_INLINE static inline __attribute__((always_inline))

#ifdef __bpf__
typedef __u32 walk_ref;
typedef __u64 __attribute__((may_alias)) unaligned_word; /* aligned(1) would load byte by byte */
#define WALK_FUNCTION __attribute__((noinline)) int
#else
typedef struct walk *walk_ref;
typedef __u64 __attribute__((may_alias, aligned(1))) unaligned_word;
#define WALK_FUNCTION static int
#endif

/* Stops the compiler from dropping or moving a bounds check that the verifier must see. */
#define KEEP_FOR_VERIFIER(variable) __asm__ volatile("" : "+r"(variable))

#define CODE_BEHIND 64 /* bytes of machine code that are looked at before a pc, and after it */
#define CODE_WINDOW (2 * CODE_BEHIND)

/* The facts of one CodeBlob. Members from compile_id on are set only for an nmethod. */
struct blob {
    struct address_range range;
    __u64 name;
    __u64 code_begin;
    __u64 frame_complete; /* the address from which its frame has its full size */
    __u32 frame_words;
    __u16 kind;        /* enum blob_kind */
    __u8 block_length; /* its low byte; a compiled rule keeps it in place of an fp_slot */
    __u32 compile_id;
    __s32 original_pc_offset;
    __u64 stubs_begin;
    __u64 deopt_handler;
    __u64 deopt_mh_handler;
};

/* All that is needed to name and leave the frame at one address. */
struct frame_rule {
    struct unwind_rule unwind;
    __u32 compile_id; /* RULE_COMPILED only */
    __u32 distance;   /* of the address from its nmethod */
    __u32 generation;
};

union rule_words {
    struct frame_rule rule;
    __u64 words[2];
};

struct cached_rule {
    __u64 address;
    __u64 words[2]; /* a union rule_words */
    __u64 checksum; /* CPUs share the cache without a lock, so an entry may be torn */
};

#define CONFIRMED_SLOTS 256

/* See hotspot/confirmations.h. A slot has a round in its upper half, and a compile id. */
struct confirmations {
    __u32 walk_round, epoch_round;
    __u32 generation, epoch; /* of the last walk */
    __u64 slots[CONFIRMED_SLOTS];
};

struct walk {
    struct process_entry process;
    struct jvm_entry jvm;
    union rule_words found; /* the result of the last rule look-up */
    struct blob blob;       /* the result of the last blob look-up */
    struct blob current;    /* the blob of the frame being left */
    __u64 call_target;      /* of the call last checked; 0 if it is indirect */
    struct code_scan scan;
    __u64 segment_hops; /* counts this walk's steps in segment maps and its scans, to bound them */
    __u64 code_address; /* the pc around which `code` was read */
    struct confirmations confirmed;
    __u8 code[CODE_WINDOW + WORD];
    __u8 blob_header[MAX_BLOB_HEADER + WORD];
    /* These two are sent as one record, so nothing may come between them. */
    struct sample_record sample;
    struct raw_frame frames[MAX_USER_FRAMES];
};

/* NULL never happens, but the verifier cannot know that. */
WALK_INLINE struct walk *walk_of(walk_ref ref);

/* Reads code, or the JVM's own data. */
WALK_INLINE bool read_memory(struct walk *walk, __u64 address, void *to, __u32 size);

/* Reads a word of the stack as it was at the time of the sample. */
WALK_INLINE bool read_stack(struct walk *walk, __u64 address, __u64 *word);

/* The sampled thread's pthread_t, or 0 if the thread has moved on since. */
WALK_INLINE __u64 thread_pointer(struct walk *walk);

/* Returns 0 for a word that does not exist. */
WALK_INLINE __u64 arena_word(struct walk *walk, __u32 index);

/* Both pick by the upper bits of the hash, and may return NULL. The near cache is tried first. */
WALK_INLINE struct cached_rule *near_rule_slot(struct walk *walk, __u64 hash);
WALK_INLINE struct cached_rule *rule_cache_slot(struct walk *walk, __u64 hash);

/* A step returns true if there is a next frame, and else says why not with this. */
WALK_INLINE bool stop(struct walk *walk, enum walk_end end)
{
    walk->sample.end = end;
    return false;
}

WALK_INLINE bool contains(const struct address_range *range, __u64 address)
{
    return address >= range->start && address < range->end;
}

WALK_INLINE struct registers *registers_of(struct walk *walk)
{
    return &walk->sample.cursor.registers;
}

WALK_INLINE void emit(struct walk *walk, enum raw_frame_kind kind, __u64 address, __u32 detail,
                      __u32 blob_offset)
{
    __u64 index = walk->sample.user_frame_count;
    if (index >= MAX_USER_FRAMES)
        return;
    walk->frames[index] = (struct raw_frame){address, detail, kind, blob_offset};
    walk->sample.user_frame_count = index + 1;
}

WALK_INLINE bool enter_caller(struct walk *walk, __u64 pc, __u64 sp, __u64 fp)
{
    struct walk_cursor *cursor = &walk->sample.cursor;
    if (sp < cursor->registers.sp)
        return stop(walk, WALK_STACK_NOT_GROWING);
    cursor->registers.pc = unsigned_address(&cursor->registers, pc);
    cursor->registers.sp = sp;
    cursor->registers.fp = fp;
    cursor->interrupted = false;
    return true;
}

/* The frame that was just entered did not stop at a call, but its other registers are unknown. */
WALK_INLINE void resume_without_call(struct walk *walk)
{
    walk->sample.cursor.interrupted = true;
#if HAS_LINK_REGISTER
    registers_of(walk)->lr = 0;
#endif
}

/* Reads a return address from the stack. */
WALK_INLINE bool read_return_address(struct walk *walk, __u64 address, __u64 *pc)
{
    if (!read_stack(walk, address, pc))
        return false;
    *pc = unsigned_address(registers_of(walk), *pc);
    return true;
}

/*
 * Leaves a frame whose return address is just below `cfa`. The caller's fp is `fp_slot` words below
 * that, or is FP_UNCHANGED or RULE_FP_LOST.
 */
WALK_INLINE bool return_through(struct walk *walk, __u64 cfa, __u32 fp_slot)
{
    __u64 pc = 0;
    __u64 fp = fp_slot == RULE_FP_LOST ? 0 : registers_of(walk)->fp;
    if (fp_slot && fp_slot != RULE_FP_LOST && !read_stack(walk, cfa - fp_slot * WORD, &fp))
        return stop(walk, WALK_STACK_UNREADABLE);
    if (!read_stack(walk, cfa - WORD, &pc))
        return stop(walk, WALK_STACK_UNREADABLE);
    return enter_caller(walk, pc, cfa, fp);
}

#define FP_UNCHANGED 0
