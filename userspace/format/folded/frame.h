/* What one word of a folded stack stands for. */
#pragma once

#include "profile/recording.h"

/* Takes the suffixes of kernel frames and of Java's tiers, and a Java frame's line number. */
FrameId folded_frame_intern(Recording *recording, const char *word);

/* Cuts `:12` off the end and returns it. 0 if there is none, or if it is 0. */
uint32_t folded_frame_take_line(char *word);
