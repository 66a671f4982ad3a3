#include "runtime/native/frame_rules.h"

#include "arch/instructions.h"
#include "arch/registers.h"

#include <dwarf.h>
#include <string.h>

#define FP_SETUP_BYTES (2 * A64_SIZE) /* stur fp, [sp, -8]; sub fp, sp, 8 */
#define FRAME_REMOVAL_BYTES A64_SIZE  /* after fp was restored */

#define SIGN_RETURN_ADDRESS 0xd503233f /* paciasp */

/* An arm64 unwind rule without the limits of its encoding. All distances are in words. */
typedef struct {
    enum rule_kind kind;
    int64_t offset;       /* of the CFA from sp or fp */
    int64_t record_depth; /* below the CFA; 0 while the return address is in lr */
    enum fp_fate fp_fate;
} FrameShape;

static FrameShape shape_of_rule(struct unwind_rule rule)
{
    return (FrameShape){rule.kind, rule.offset, rule_record_depth(rule), rule.fp_fate};
}

/* NO_RULE if it does not fit. */
static struct unwind_rule rule_of_shape(FrameShape shape)
{
    bool counts_from_base = shape.record_depth >= RULE_SLOT_LIMIT;
    int64_t slot =
        counts_from_base ? shape.offset - shape.record_depth + RULE_BASE_SLOT : shape.record_depth;
    if (shape.kind == RULE_NONE || shape.offset < 0 || shape.offset >= RULE_OFFSET_LIMIT ||
        slot < counts_from_base || slot >= RULE_SLOT_LIMIT)
        return NO_RULE;
    return (struct unwind_rule){.kind = shape.kind,
                                .fp_slot = slot,
                                .counts_from_base = counts_from_base,
                                .fp_fate = shape.fp_fate,
                                .offset = shape.offset};
}

/* `link_offset` is 0 if the return address is not saved. */
static enum fp_fate fp_fate_in(Dwarf_Frame *frame, int64_t link_offset)
{
    int64_t offset = 0;
    RegisterPlace place = cfi_register_place(frame, DWARF_FP, &offset);
    if (place == REGISTER_UNDEFINED || place == REGISTER_UNCHANGED)
        return FP_KEPT;
    return place == REGISTER_SAVED && link_offset && offset == link_offset - WORD ? FP_IN_RECORD
                                                                                  : FP_GONE;
}

struct unwind_rule cfi_frame_rule(Dwarf_Frame *frame, const Dwarf_Op *ops, size_t count)
{
    int64_t link_offset = 0;
    RegisterPlace link = cfi_register_place(frame, DWARF_RETURN_ADDRESS, &link_offset);
    bool has_link = link == REGISTER_UNCHANGED ||
                    (link == REGISTER_SAVED && link_offset < 0 && link_offset % WORD == 0);
    if (!has_link || count != 1 || ops[0].atom != DW_OP_bregx || ops[0].number2 % WORD ||
        (ops[0].number != DWARF_SP && ops[0].number != DWARF_FP))
        return NO_RULE;
    return rule_of_shape((FrameShape){
        .kind = ops[0].number == DWARF_SP ? RULE_SP : RULE_FP,
        .offset = (int64_t)ops[0].number2 / WORD,
        .record_depth = link_offset ? 1 - link_offset / WORD : 0,
        .fp_fate = fp_fate_in(frame, link_offset),
    });
}

/* A Go frame has its return address at sp, and its caller's fp just below. */
static struct unwind_rule go_frame_rule(uint32_t size, enum fp_fate fp_fate)
{
    int64_t words = size / WORD;
    return rule_of_shape((FrameShape){RULE_SP, words, words ? words + 1 : 0, fp_fate});
}

void go_add_ordinary_rows(GArray *rows, GoStretch stretch)
{
    if (stretch.size && !stretch.size_before && stretch.length > A64_SIZE) {
        go_add_row(rows, stretch.start, go_frame_rule(stretch.size, FP_KEPT));
        stretch.start += A64_SIZE;
    }
    go_add_row(rows, stretch.start,
               go_frame_rule(stretch.size, stretch.size ? FP_IN_RECORD : FP_KEPT));
}

/* The rule for a return address is looked up at the call's last byte, where no pc can be. */
static void add_return_from_c(GArray *rows, GoStretch stretch)
{
    /* blr x1; mov x9, x0; ldr g, [sp] */
    static const uint32_t call[] = {0xd63f0020, 0xaa0003e9, 0xf94003fc};
    for (uint32_t at = FP_SETUP_BYTES; stretch.code && at + sizeof call <= stretch.length;
         at += A64_SIZE) {
        if (memcmp(stretch.code + at, call, sizeof call) != 0)
            continue;
        go_add_row(rows, stretch.start + at + A64_SIZE - 1,
                   (struct unwind_rule){
                       .kind = RULE_OTHER_STACK, .fp_slot = 1, .offset = stretch.size / WORD});
        go_add_row(rows, stretch.start + at + A64_SIZE,
                   (struct unwind_rule){.kind = RULE_OTHER_STACK});
        return;
    }
}

void go_add_visitor_rows(GArray *rows, GoStretch stretch)
{
    go_add_row(rows, stretch.start, stretch.size ? NO_RULE : RULE_AT_ENTRY);
    if (stretch.size && stretch.length > FP_SETUP_BYTES + FRAME_REMOVAL_BYTES) {
        go_add_row(rows, stretch.start + FP_SETUP_BYTES,
                   (struct unwind_rule){.kind = RULE_OTHER_STACK});
        add_return_from_c(rows, stretch);
        go_add_row(rows, stretch.start + stretch.length - FRAME_REMOVAL_BYTES, NO_RULE);
    }
}

static const RuleStep CONTRADICTION = {.contradicts = true};

static RuleStep step_to(FrameShape shape)
{
    return (RuleStep){.rule = rule_of_shape(shape)};
}

/* How deep below the CFA a record would be that has `number` where the access moves it. */
static int64_t record_depth_for(FrameShape shape, struct a64_access access, uint32_t number)
{
    return shape.offset - a64_place_of(access, number) / WORD + (number == A64_LR);
}

static FrameShape after_store(FrameShape shape, struct a64_access access)
{
    if (a64_moves(access, A64_LR) && !shape.record_depth)
        shape.record_depth = record_depth_for(shape, access, A64_LR);
    if (a64_moves(access, A64_FP) && shape.fp_fate == FP_KEPT) {
        bool is_in_record = shape.record_depth == record_depth_for(shape, access, A64_FP);
        shape.fp_fate = shape.record_depth && is_in_record ? FP_IN_RECORD : FP_GONE;
    }
    return shape;
}

/* Both may be loaded from other places too, as general registers. */
static FrameShape after_load(FrameShape shape, struct a64_access access)
{
    if (a64_moves(access, A64_FP) && shape.fp_fate == FP_IN_RECORD &&
        shape.record_depth == record_depth_for(shape, access, A64_FP))
        shape.fp_fate = FP_KEPT;
    if (a64_moves(access, A64_LR) &&
        shape.record_depth == record_depth_for(shape, access, A64_LR)) {
        shape.record_depth = 0;
        shape.fp_fate = shape.fp_fate == FP_KEPT ? FP_KEPT : FP_GONE;
    }
    return shape;
}

/* The CFA rests on sp. */
static RuleStep after_stack_use(FrameShape before, uint32_t code)
{
    FrameShape shape = before;
    if (a64_is_stack_access(code)) {
        struct a64_access access = a64_access_of(code);
        if (access.loads && a64_moves(access, A64_LR) && !shape.record_depth)
            return CONTRADICTION;
        shape = access.loads ? after_load(shape, access) : after_store(shape, access);
    }
    shape.offset -= a64_sp_change(code) / WORD;
    bool is_in_frame = shape.record_depth > 1 && shape.record_depth <= shape.offset + 1;
    if (shape.offset < 0 || (shape.record_depth && !is_in_frame))
        return CONTRADICTION;
    RuleStep step = a64_sp_change(code) % WORD ? (RuleStep){0} : step_to(shape);
    step.confirms = !before.record_depth && (shape.record_depth || code == SIGN_RETURN_ADDRESS);
    return step;
}

static bool changes_fp(FrameEffect effect)
{
    return effect == EFFECT_SETS_FP || effect == EFFECT_CLEARS_FP || effect == EFFECT_LOSES_FP;
}

static RuleStep after_frameless(FrameShape shape, Instruction instruction)
{
    uint32_t code = instruction.encoding;
    if (instruction.effect == EFFECT_LOSES_SP)
        return (RuleStep){0};
    if (instruction.effect == EFFECT_SETS_FP && shape.fp_fate == FP_IN_RECORD &&
        shape.offset - a64_added_constant(code) / WORD == shape.record_depth)
        return step_to((FrameShape){RULE_FP, shape.record_depth, shape.record_depth, FP_IN_RECORD});
    if (changes_fp(instruction.effect) && shape.fp_fate == FP_KEPT)
        shape.fp_fate = FP_GONE;
    return after_stack_use(shape, code);
}

/* The load of the record tells where sp is again. */
static RuleStep after_in_frame(FrameShape shape, Instruction instruction)
{
    if ((instruction.encoding & A64_RECORD_MASK) == A64_LOAD_RECORD) {
        shape.kind = RULE_SP;
        shape.offset += a64_access_of(instruction.encoding).offset / WORD;
        return after_stack_use(shape, instruction.encoding);
    }
    return changes_fp(instruction.effect) ? (RuleStep){0} : step_to(shape);
}

/* A new thread clears fp, or pops what its parent has put on its stack. */
static bool starts_thread(struct unwind_rule rule, Instruction instruction)
{
    return same_rule(rule, RULE_AT_ENTRY) &&
           (instruction.effect == EFFECT_CLEARS_FP || a64_sp_change(instruction.encoding) > 0);
}

/* GCC's way with a frame of more than 4 KB: mov x12, N; sub sp, sp, x12. Older ones use x16. */
static bool is_size_register(uint32_t number)
{
    return number == 12 || number == 16;
}

static bool loads_frame_size(uint32_t code)
{
    return (code & 0xffe00000) == 0xd2800000 && is_size_register(a64_target_register(code));
}

static bool moves_sp_by_frame_size(uint32_t code)
{
    return (code & 0xbfe0ffff) == 0x8b2063ff && is_size_register(a64_bits(code, 16, 5));
}

static RuleStep after_large_move(FrameShape shape, uint32_t code, uint32_t bytes)
{
    bool grows = a64_bits(code, 30, 1);
    shape.offset += (grows ? 1 : -1) * (int64_t)(bytes / WORD);
    return shape.offset < 0 ? CONTRADICTION : step_to(shape);
}

RuleStep rule_after(PathState before, Instruction instruction)
{
    struct unwind_rule rule = before.rule;
    uint32_t code = instruction.encoding;
    if (before.may_start_thread && starts_thread(rule, instruction))
        return (RuleStep){.rule = {.kind = RULE_ROOT}};
    if (instruction.flow == FLOW_CALLS && call_form(rule) == CALL_IMPROPER)
        return (RuleStep){0};
    if (loads_frame_size(code))
        return (RuleStep){.rule = rule, .frame_bytes = a64_bits(code, 5, 16)};
    if (rule.kind == RULE_SP && before.frame_bytes && moves_sp_by_frame_size(code))
        return after_large_move(shape_of_rule(rule), code, before.frame_bytes);
    if (rule.kind == RULE_SP)
        return after_frameless(shape_of_rule(rule), instruction);
    if (rule.kind == RULE_FP)
        return after_in_frame(shape_of_rule(rule), instruction);
    /* Nothing follows the call of exit in musl's clone. */
    return (RuleStep){.rule = rule, .ends_thread = rule.kind == RULE_ROOT && code == A64_SVC};
}

bool rule_agrees(struct unwind_rule rule, struct unwind_rule known)
{
    if (rule.fp_fate == FP_GONE && known.fp_fate == FP_KEPT)
        rule.fp_fate = FP_KEPT;
    return same_rule(rule, known);
}

/* A call overwrites lr. */
CallForm call_form(struct unwind_rule rule)
{
    if (rule.kind != RULE_SP && rule.kind != RULE_FP)
        return CALL_UNKNOWN;
    return rule.fp_slot ? CALL_PROPER : CALL_IMPROPER;
}
