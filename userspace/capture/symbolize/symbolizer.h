/* Turns a sample's raw frames into the recording's named ones. */
#pragma once

#include "runtime/runtime.h"

typedef struct Symbolizer Symbolizer;

Symbolizer *symbolizer_new(Recording *recording);
void symbolizer_free(Symbolizer *symbolizer);

/* Call this before the module is freed. */
void symbolizer_forget_module(Symbolizer *symbolizer, const Module *module);

/* For when the recording has forgotten its frames. */
void symbolizer_forget_ids(Symbolizer *symbolizer);

/* True if the kernel hides its addresses. */
bool symbolizer_lacks_kernel_names(const Symbolizer *symbolizer);

/*
 * Sets the frames and the truncation of `named`, which are valid until the next call. `runtimes`
 * are the process's, and `share` pays for the work. Both may be NULL if the stack is empty.
 */
void symbolizer_name(Symbolizer *symbolizer, const struct sample_record *sample,
                     const UserStack *stack, Runtime *runtimes, Share *share, Sample *named);
