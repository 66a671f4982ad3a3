/* Frames that are the same in every run, whether they were just sampled or come from a file. */
#pragma once

#include "profile/recording.h"

/* As recording_intern_frame(), but without the counters and random parts of base/stable_names.h. */
FrameId stable_frame_intern(Recording *recording, const Frame *given);
