/* One spelling and one kind for frames that two profilers write differently. */
#pragma once

#include "profile/recording.h"

typedef struct CommonFrames CommonFrames;

/* The recordings must outlive it. */
CommonFrames *common_frames_new(Recording *const sides[2]);
void common_frames_free(CommonFrames *common);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommonFrames, common_frames_free)

/* Interns a frame of either side in `aligned`. */
FrameId common_frames_intern(const CommonFrames *common, const Frame *given, Recording *aligned);

/* Whether a frame from common_frames_intern() stands for all unnamed code of a library. */
bool common_frames_is_library(const Frame *frame);
