/* Keeps frames in replaced code out of stacks. replacements.h tells how they are found. */
#pragma once

#include "capture/process.h"

/*
 * Ends the stack, as WALK_CODE_REPLACED, at the first frame whose name or caller is in doubt. None
 * is where the same file was loaded at the same place again. Returns false if only a file that is
 * still being read can tell that, which it does only if it `may_wait`.
 */
bool cut_at_replaced_code(Process *process, const struct sample_record *record, UserStack *stack,
                          bool may_wait);
