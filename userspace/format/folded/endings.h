/* What a stack ends in that is no code: an allocated class, `[lock CLASS]` or a thread's state. */
#pragma once

#include "profile/recording.h"

/* Whether the word is a state in brackets, which `[lock]` and `[lock CLASS]` are too. */
bool ending_is_state(const char *word);
bool ending_is_lock(const char *word);

/* The last frame of a stack that allocated this class, or waited for a lock of it. */
FrameId ending_of_class(Recording *recording, Event event, const char *class_name);

/* Sets the sample's state and class from its last frame. They last until the result is freed. */
char *ending_label_sample(const Recording *recording, Sample *sample);
