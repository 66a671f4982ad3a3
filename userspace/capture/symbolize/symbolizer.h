/* Turns a sample's raw frames into the recording's named ones. */
#pragma once

#include "capture/symbolize/kernel_frames.h"
#include "runtime/runtime.h"

typedef struct {
    Naming naming;
    KernelFrames *kernel; /* NULL if the kernel hides its addresses, or is not to be named */
} Symbolizer;

Symbolizer *symbolizer_new(Recording *recording, bool names_kernel);
void symbolizer_free(Symbolizer *symbolizer);

/* For when the recording has forgotten its frames. */
void symbolizer_forget_ids(Symbolizer *symbolizer);

/*
 * Sets the frames, the truncation and the thread of `named`, which are valid until the next call.
 * `runtimes` are the process's, and `share` pays for the work. Both may be NULL if the stack is
 * empty.
 */
void symbolizer_name(Symbolizer *symbolizer, const struct sample_record *sample,
                     const UserStack *stack, Runtime *runtimes, Share *share, Sample *named);
