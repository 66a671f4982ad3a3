/* What one word of a folded stack stands for. */
#pragma once

#include "profile/recording.h"

/* Takes language, tier, line and source file from the word, and drops the offset of an instruction.
 */
FrameId folded_frame_intern(Recording *recording, const char *word);

/* A new string if the word is a Java method, else NULL. */
char *folded_frame_java_name(const char *word);

/* Whether it is spelled in a way that our own files never are. */
bool folded_frame_is_foreign(const char *word);

/* Cuts `:12` off the end and returns it. 0 if there is none, or if it is 0. */
uint32_t folded_frame_take_line(char *word);
