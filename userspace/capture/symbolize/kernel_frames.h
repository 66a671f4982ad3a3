/* Names the kernel's frames. They carry no address, which would give away where the kernel lies. */
#pragma once

#include "profile/recording.h"
#include "runtime/raw_stack.h"

typedef struct KernelFrames KernelFrames;

/* Reads `proc`/kallsyms, and build ids below `sys`. NULL if the kernel hides its addresses. */
KernelFrames *kernel_frames_new(Recording *recording, const char *proc, const char *sys);
void kernel_frames_free(KernelFrames *kernel);

/* For when the recording has forgotten its frames. */
void kernel_frames_forget_ids(KernelFrames *kernel);

/* Returns false if no symbol is known there. `time_ns` is the sample's. */
bool kernel_frames_find(KernelFrames *kernel, uint64_t address, uint64_t time_ns, FrameId *id);

/*
 * Takes the hook's and the scheduler's own frames out of the named stack of a wait, and returns how
 * many frames are left. The stack is then the same as the kernel gives for a thread that sleeps.
 */
size_t kernel_frames_drop_scheduler(const KernelFrames *kernel, const struct sample_record *record,
                                    FrameId *frames, size_t count);
