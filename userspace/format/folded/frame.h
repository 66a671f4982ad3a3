/* What one word of a folded stack stands for. */
#pragma once

#include "profile/recording.h"

/* Takes language, tier, line and source file from the word, and drops an instruction's offset. */
FrameId folded_frame_intern(Recording *recording, const char *word);

/* A new string if the word is a Java method, else NULL. */
char *folded_frame_java_name(const char *word);

typedef enum {
    SPELLED_AS_OURS,
    SPELLED_BY_ASYNC_PROFILER,
    SPELLED_BY_ANOTHER,
} WordSpelling;

WordSpelling folded_frame_spelling(const char *word);

/* Cuts `:12` off the end and returns it. 0 if there is none, or if it is 0. */
uint32_t folded_frame_take_line(char *word);
