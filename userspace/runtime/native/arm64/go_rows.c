/* A Go frame has its return address at sp, and its caller's fp just below. */

#include "runtime/native/go_rows.h"

#include "arch/instructions.h"
#include "runtime/native/arm64/frame_shape.h"

#include <string.h>

#define FP_SETUP_BYTES (2 * A64_SIZE) /* stur fp, [sp, -8]; sub fp, sp, 8 */
#define FRAME_REMOVAL_BYTES A64_SIZE  /* after fp was restored */

static struct unwind_rule frame_rule(uint32_t size, enum fp_fate fp_fate)
{
    int64_t words = size / WORD;
    return rule_of_shape((FrameShape){RULE_SP, words, words ? words + 1 : 0, fp_fate});
}

void go_add_ordinary_rows(GArray *rows, GoStretch stretch)
{
    if (stretch.size && !stretch.size_before && stretch.length > A64_SIZE) {
        go_add_row(rows, stretch.start, frame_rule(stretch.size, FP_KEPT));
        stretch.start += A64_SIZE;
    }
    go_add_row(rows, stretch.start,
               frame_rule(stretch.size, stretch.size ? FP_IN_RECORD : FP_KEPT));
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
