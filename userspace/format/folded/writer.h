/* Folded stacks: one line per distinct stack, `process;[thread];[truncated];frame;frame weight`. */
#pragma once

#include "profile/recording.h"

#include <stdio.h>

/* Lines are sorted frame by frame. A failed write shows in ferror(out). */
void folded_write(const Profile *profile, bool threads, bool lines, FILE *out);

/* The bytes that folded_write() would write, without the weights. */
uint64_t folded_size(const Profile *profile, bool threads, bool lines);
