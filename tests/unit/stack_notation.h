/* Lets a test write a stack as text: "N:start|C:Shop.main:12|I:Cart.add|K:vfs_read". */
#pragma once

#include "profile/recording.h"

#include <stdlib.h>

/* For Java, by Tier: Java, T for interpreted, C1, C2, Compiled, Inlined, Stub. */
#define TIER_LETTERS "JT12CIS"
/* By Language: Native, Kernel, Java, V for JavaScript, Python, O for an object's class. */
#define LANGUAGE_LETTERS "NKJVPO"

static inline char frame_letter(const Frame *frame)
{
    return frame->language == LANGUAGE_JAVA ? TIER_LETTERS[frame->tier]
                                            : LANGUAGE_LETTERS[frame->language];
}

static inline void set_frame_letter(Frame *frame, char letter)
{
    const char *tier = strchr(TIER_LETTERS, letter);
    frame->language = tier ? LANGUAGE_JAVA : strcspn(LANGUAGE_LETTERS, (char[]){letter, '\0'});
    frame->tier = tier ? strcspn(TIER_LETTERS, (char[]){letter, '\0'}) : TIER_UNKNOWN;
}

static inline FrameId intern_written_frame(Recording *recording, char *text)
{
    char *name = text + strlen("C:");
    char *colon = strrchr(name, ':');
    uint32_t line = 0;
    if (colon && g_ascii_isdigit(colon[1])) {
        line = strtoul(colon + 1, NULL, 10);
        *colon = '\0';
    }
    Frame frame = {.name = name, .line = line};
    set_frame_letter(&frame, text[0]);
    return recording_intern_frame(recording, &frame);
}

/* Adds `count` samples that are `sample` with these frames. */
static inline void add_samples(Recording *recording, Profile *profile, Sample sample,
                               const char *frames, uint64_t count)
{
    g_auto(GStrv) texts = g_strsplit(frames, "|", 0);
    sample.frame_count = g_strv_length(texts);
    g_autofree FrameId *ids = g_new(FrameId, sample.frame_count);
    for (size_t i = 0; i < sample.frame_count; i++)
        ids[i] = intern_written_frame(recording, texts[i]);
    sample.frames = ids;
    profile_add_samples(profile, &sample, count);
}

static inline Profile *add_named_profile(Recording *recording, const char *name)
{
    return recording_add_profile(recording, &(ProfileIdentity){.name = name},
                                 measure_of(EVENT_CPU));
}
