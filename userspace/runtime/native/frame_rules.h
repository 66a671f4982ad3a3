/*
 * How each architecture comes by the unwind rules of bpf/tables.h: from DWARF, from the frame sizes
 * in Go's table, and from what instructions do. The rest of this folder is the same for all.
 */
#pragma once

#include "bpf/tables.h"
#include "runtime/native/instruction.h"

#include <elfutils/libdw.h>
#include <glib.h>

#define NO_RULE ((struct unwind_rule){.kind = RULE_NONE})

static inline bool same_rule(struct unwind_rule a, struct unwind_rule b)
{
    return (union unwind_row){.rule = a}.word == (union unwind_row){.rule = b}.word;
}

typedef enum {
    REGISTER_UNDEFINED,
    REGISTER_UNCHANGED,
    REGISTER_SAVED, /* at an offset from the CFA */
    REGISTER_ELSEWHERE,
} RegisterPlace;

RegisterPlace cfi_register_place(Dwarf_Frame *frame, int number, int64_t *offset);

/* The rule of an ordinary frame, whose CFA `ops` compute. */
struct unwind_rule cfi_frame_rule(Dwarf_Frame *frame, const Dwarf_Op *ops, size_t count);

/* Code over which a Go frame keeps its size. */
typedef struct {
    uint64_t start;
    uint32_t length;
    uint32_t size;
    uint32_t size_before;
    const uint8_t *code; /* `length` bytes, or NULL if the file lacks them */
    bool is_all;         /* of its function */
} GoStretch;

static inline void go_add_row(GArray *rows, uint64_t address, struct unwind_rule rule)
{
    union unwind_row row = {.address = address, .rule = rule};
    g_array_append_val(rows, row);
}

void go_add_ordinary_rows(GArray *rows, GoStretch stretch);

/*
 * For a function that runs on another stack for a while, and keeps fp. Where asmcgocall has called
 * C, fp may be stale: a callback can move the goroutine's stack. So the rule for that one return
 * address goes by what asmcgocall itself saved, and has an fp_slot to say so.
 */
void go_add_visitor_rows(GArray *rows, GoStretch stretch);

/* What is known at an instruction, on one path to it. */
typedef struct {
    struct unwind_rule rule;
    bool may_start_thread; /* it has just called the kernel, which may have been clone */
    uint32_t frame_bytes;  /* arm64 loads the size of a large frame into a register first */
} PathState;

typedef struct {
    struct unwind_rule rule;
    uint32_t frame_bytes; /* if the instruction loads that */
    bool contradicts;     /* no function would do that under the rule before */
    bool confirms;        /* only a function with the rule before would */
    bool ends_thread;
} RuleStep;

/* What an instruction does to the rule of its frame. */
RuleStep rule_after(PathState before, Instruction instruction);

/* As same_rule(), but whether fp is intact may depend on the path. */
bool rule_agrees(struct unwind_rule rule, struct unwind_rule known);

typedef enum {
    CALL_UNKNOWN,
    CALL_PROPER,
    CALL_IMPROPER,
} CallForm;

/* Whether a frame with this rule is as the ABI wants it for a call. */
CallForm call_form(struct unwind_rule rule);
