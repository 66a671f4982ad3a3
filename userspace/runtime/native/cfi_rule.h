/* Reduces DWARF's call frame information to the few rules that the walker knows. */
#pragma once

#include "runtime/native/unwind_rule.h"

#include <elfutils/libdw.h>

/* RULE_NONE if the frame needs more than those rules can say. */
struct unwind_rule cfi_rule(Dwarf_Frame *frame);

typedef enum {
    REGISTER_UNDEFINED,
    REGISTER_UNCHANGED,
    REGISTER_SAVED, /* at an offset from the CFA */
    REGISTER_ELSEWHERE,
} RegisterPlace;

RegisterPlace cfi_register_place(Dwarf_Frame *frame, int number, int64_t *offset);

/* Each architecture's own part: the rule of an ordinary frame, whose CFA `ops` compute. */
struct unwind_rule cfi_frame_rule(Dwarf_Frame *frame, const Dwarf_Op *ops, size_t count);
