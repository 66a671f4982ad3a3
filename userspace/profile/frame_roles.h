/* The groups of frames that outputs treat alike. */
#pragma once

#include "profile/frame.h"

/* A function of a language that a runtime executes: Java, JavaScript or Python. */
static inline bool frame_is_managed(const Frame *frame)
{
    return frame->language != LANGUAGE_NATIVE && frame->language != LANGUAGE_KERNEL &&
           frame->language != LANGUAGE_NONE && frame->tier != TIER_STUB;
}

/* An ending is no code, but what a stack ends in: an allocated class, a lock or a state. */
static inline bool frame_is_ending(const Frame *frame)
{
    return frame->language == LANGUAGE_NONE;
}

/* What text outputs add to its name. */
static inline const char *frame_suffix(const Frame *frame)
{
    return frame->language == LANGUAGE_KERNEL ? KERNEL_SUFFIX : "";
}
