#include "runtime/native/arm64/frame_shape.h"
#include "runtime/native/cfi_rule.h"

#include <dwarf.h>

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
