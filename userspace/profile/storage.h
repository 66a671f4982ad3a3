/* The steps by which a recording is filled. Only for the files of this folder. */
#pragma once

#include "profile/recording.h"

/* It takes the reference and the arrays. */
Recording *recording_new_with(Interners *interners, GPtrArray *names, GPtrArray *frames);

/* Adds one that has no identity yet. */
Profile *profile_new(Recording *recording);

NameId recording_intern_name(Recording *recording, const char *bytes);
const char *recording_intern_text(Recording *recording, const char *bytes);

/* For a name that is valid UTF-8 already. */
NameId recording_store_name(Recording *recording, const char *name);

LabelsId profile_intern_labels(Profile *profile, const Labels *labels);

/* The frame's strings are interned already. */
FrameId recording_store_frame(Recording *recording, const Frame *frame);
