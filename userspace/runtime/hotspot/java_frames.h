/* Names a JVM's frames: from its memory, or if that cannot be read, from the helper's map. */
#pragma once

#include "bpf/records.h"
#include "profile/recording.h"
#include "runtime/hotspot/attach/helper.h"
#include "runtime/hotspot/jvm.h"

typedef struct JavaFrames JavaFrames;

/* Owns no argument. `helper` may be NULL. *unnamed_ns is set whenever a frame cannot be named. */
JavaFrames *java_frames_new(Recording *recording, const Jvm *jvm, Helper *helper,
                            uint64_t *unnamed_ns);
void java_frames_free(JavaFrames *java);

/* For when the recording has forgotten its frames. */
void java_frames_forget_ids(JavaFrames *java);

/* Forgets code that samples have not been in for a while. Call it with the time of each sample. */
void java_frames_age(JavaFrames *java, uint64_t now_ns);

/* Makes naming these frames faster, when the caches of the CPU have gone cold. */
void java_frames_prefetch(const JavaFrames *java, const struct raw_frame *frames, size_t count);

/*
 * For a frame that the collector's own walk found, some time after the sample: false if its code
 * may have taken the place of what was sampled.
 */
bool java_frames_was_there(const JavaFrames *java, const struct sample_record *sample,
                           const struct raw_frame *frame);

/*
 * Appends the FrameIds of a frame that is not RAW_NATIVE, innermost first. Appends nothing and
 * returns false if it is said to have called Java at a place where it cannot: the walk went astray.
 */
bool java_frames_append(JavaFrames *java, const struct sample_record *sample,
                        const struct raw_frame *frame, bool called_java, GArray *frames);
