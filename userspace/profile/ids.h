/* Ids that are made from other things. Files hold them, so they are the same in every run. */
#pragma once

#include "profile/recording.h"

uint64_t id_combine(uint64_t id, uint64_t number);
uint64_t id_combine_text(uint64_t id, const char *text);

/* Gives an id to what was read from a file of another profiler, or of release 0.2.0. */
void recording_ensure_id(Recording *recording);
