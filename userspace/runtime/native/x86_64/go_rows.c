#include "runtime/native/go_rows.h"

#include "arch/registers.h"
#include "runtime/native/machine/instruction.h"

#include <string.h>

#define SET_FP_TO_SP "\x48\x89\xe5"
#define SET_FP_NEAR_SP "\x48\x8d\x6c\x24" /* lea rbp, [rsp + N], after mov [rsp + N], rbp */
#define SAVE_FP_BYTES 5
#define POP_FP "\x5d"
#define ADD_TO_SP "\x48\x83\xc4"
#define LOAD_GOROUTINE "\x48\x8b\x7c\x24" /* mov rdi, [rsp + N] */
#define LOAD_STACK_TOP "\x48\x8b\x77\x08" /* mov rsi, [rdi + 8] */

/* Each frame holds its caller's fp, though before Go 1.21 only from its second instruction on. */
void go_add_ordinary_rows(GArray *rows, GoStretch stretch)
{
    struct unwind_rule rule = {.kind = RULE_SP, .offset = (int)(stretch.size / WORD) + 1};
    if (stretch.size && !stretch.size_before && stretch.length > 1) {
        rule.fp_slot = RULE_FP_LOST;
        go_add_row(rows, stretch.start++, rule);
    }
    rule.fp_slot = stretch.size ? FP_BELOW_RETURN : 0;
    go_add_row(rows, stretch.start, rule);
}

static bool has_at(GoStretch stretch, uint32_t offset, const char *code)
{
    return offset <= stretch.length && strlen(code) <= stretch.length - offset &&
           memcmp(stretch.code + offset, code, strlen(code)) == 0;
}

/* The bytes at the start of the stretch in which fp is still the caller's. */
static uint32_t setup_length(GoStretch stretch)
{
    if (!stretch.size_before && has_at(stretch, 0, SET_FP_TO_SP))
        return strlen(SET_FP_TO_SP);
    bool is_near_sp = !stretch.size_before && has_at(stretch, SAVE_FP_BYTES, SET_FP_NEAR_SP);
    return is_near_sp ? SAVE_FP_BYTES + sizeof SET_FP_NEAR_SP : 0;
}

/* The bytes at its end that remove the frame. sp is back on its own stack by then. */
static uint32_t removal_length(GoStretch stretch)
{
    if (has_at(stretch, stretch.length - sizeof ADD_TO_SP, ADD_TO_SP))
        return sizeof ADD_TO_SP; /* with its operand */
    return stretch.size == WORD && has_at(stretch, stretch.length - 1, POP_FP);
}

/* The rule for a return address is looked up at the call's last byte, where no pc can be. */
static void add_return_from_c(GArray *rows, GoStretch stretch, uint32_t from, uint32_t to,
                              struct unwind_rule otherwise)
{
    uint32_t after_call = 0;
    for (uint32_t at = from; at < to;) {
        if (after_call && has_at(stretch, at, LOAD_GOROUTINE) &&
            has_at(stretch, at + sizeof LOAD_GOROUTINE, LOAD_STACK_TOP)) {
            struct unwind_rule rule = {.kind = RULE_OTHER_STACK,
                                       .fp_slot = stretch.code[at + strlen(LOAD_GOROUTINE)] / WORD,
                                       .offset = (int)(stretch.size / WORD)};
            go_add_row(rows, stretch.start + after_call - 1, rule);
            go_add_row(rows, stretch.start + after_call, otherwise);
            return;
        }
        Instruction instruction = instruction_decode_flow(stretch.code + at, to - at);
        at = instruction.length ? at + instruction.length : to;
        after_call = instruction.flow == FLOW_CALLS ? at : after_call;
    }
}

/* Without a frame, as before Go 1.21, fp is the caller's own, and leads past it. */
void go_add_visitor_rows(GArray *rows, GoStretch stretch)
{
    if (!stretch.code || (!stretch.size && !stretch.is_all)) {
        go_add_row(rows, stretch.start, stretch.code ? RULE_AT_ENTRY : NO_RULE);
        return;
    }
    struct unwind_rule by_sp = {.kind = RULE_SP, .offset = (int)(stretch.size / WORD) + 1};
    struct unwind_rule by_fp = {.kind = RULE_OTHER_STACK, .offset = !stretch.size};
    uint32_t from = stretch.size ? setup_length(stretch) : 0;
    uint32_t to = stretch.length - (stretch.size ? removal_length(stretch) : 0);
    if (from)
        go_add_row(rows, stretch.start, by_sp);
    if (from < to) {
        go_add_row(rows, stretch.start + from, by_fp);
        add_return_from_c(rows, stretch, from, to, by_fp);
    }
    by_sp.fp_slot = FP_BELOW_RETURN;
    if (from <= to && to < stretch.length)
        go_add_row(rows, stretch.start + to, by_sp);
}
