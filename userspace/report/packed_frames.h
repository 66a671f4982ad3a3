/*
 * The frames of a page, which may come from two recordings. They are packed as:
 *
 *     the files; the methods' names; the number of frames
 *     four columns by frame: the step to its method, its kind, its line, its file
 *
 * Frames are sorted by method and line, and a line counts from the one before it in its method.
 */
#pragma once

#include "profile/recording.h"

/* The kinds of frames and of the rows before them, as viewer/common/kinds.js numbers them. */
enum {
    PAGE_INTERPRETED,
    PAGE_C1,
    PAGE_C2,
    PAGE_COMPILED,
    PAGE_INLINED,
    PAGE_JAVA,
    PAGE_STUB,
    PAGE_NATIVE = 9, /* the viewer tells two more kinds of native code by their names */
    PAGE_KERNEL,
    ROW_TASK, /* the root, a profile or a process */
    ROW_TRUNCATED,
    PAGE_JAVASCRIPT,
    PAGE_PYTHON,
    PAGE_ENDING,
};

/* The id of the root's frame, and its place. */
#define ROOT_FRAME 0

typedef struct PackedFrames PackedFrames;

PackedFrames *packed_frames_new(void);
void packed_frames_free(PackedFrames *frames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackedFrames, packed_frames_free)

/* Frames that a page cannot tell apart get equal ids. */
uint32_t packed_frames_add(PackedFrames *frames, const Frame *frame);
uint32_t packed_frames_add_row(PackedFrames *frames, const char *name, unsigned kind);

/* Returns each id's place among the packed frames, as uint32_t. */
GArray *packed_frames_write(const PackedFrames *frames, GString *bytes);
