/* Native code: all that a process maps from files. Its operations are NATIVE_RUNTIME. */
#pragma once

#include "runtime/runtime.h"

/* The FrameIds of functions, which all processes share. */
typedef struct NativeFrames NativeFrames;

NativeFrames *native_frames_new(void);
void native_frames_free(NativeFrames *native);
void native_frames_forget_module(NativeFrames *native, const Module *module);

/* Returns false if no file is mapped at the address. */
bool native_frames_find(Naming *naming, const AddressSpace *space, uint64_t address, FrameId *id);
