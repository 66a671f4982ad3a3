/* Tells of lost samples. */
#pragma once

#include "profile/recording.h"

/* Adds a warning for each cause that `lost` has and `earlier` has not. */
void losses_warn(const uint64_t lost[LOSS_CAUSE_COUNT], const uint64_t earlier[LOSS_CAUSE_COUNT],
                 GPtrArray *warnings);
