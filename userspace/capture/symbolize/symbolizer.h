/* Turns a sample's raw frames into the recording's named ones. */
#pragma once

#include "runtime/hotspot/java_frames.h"
#include "runtime/native/module.h"
#include "runtime/perf_map/code_map.h"
#include "runtime/raw_stack.h"

typedef struct Symbolizer Symbolizer;

Symbolizer *symbolizer_new(Recording *recording);
void symbolizer_free(Symbolizer *symbolizer);

/* Call this before the module is freed. */
void symbolizer_forget_module(Symbolizer *symbolizer, const Module *module);

/* For when the recording has forgotten its frames. Each JavaFrames must be told, too. */
void symbolizer_forget_ids(Symbolizer *symbolizer);

/* True if the kernel hides its addresses. */
bool symbolizer_lacks_kernel_names(const Symbolizer *symbolizer);

typedef struct {
    const Mappings *mappings;
    uint32_t generation; /* of those; never 0 */
    JavaFrames *java;    /* may be NULL */
    Share *share;        /* that pays for the work */
    V8CodeMap *v8;       /* may be NULL */
} NameSources;

/* Sets the frames and the truncation of `named`. The frames are valid until the next call. */
void symbolizer_name(Symbolizer *symbolizer, const struct sample_record *sample,
                     const UserStack *stack, const NameSources *sources, Sample *named);
