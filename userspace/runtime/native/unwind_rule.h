/* Comparing and spelling the rules of bpf/tables.h. */
#pragma once

#include "bpf/tables.h"

#include <stdbool.h>

#define NO_RULE ((struct unwind_rule){.kind = RULE_NONE})

static inline bool same_rule(struct unwind_rule a, struct unwind_rule b)
{
    return (union unwind_row){.rule = a}.word == (union unwind_row){.rule = b}.word;
}
