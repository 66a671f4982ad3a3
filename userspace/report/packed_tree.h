/*
 * The frames of a page, which may come from two recordings, and the tree of its stacks. Packed as:
 *
 *     the files; the methods' names; the number of frames
 *     five columns by frame: the step to its method, its kind, its line, its file, its Origin
 *     by frame, its number of callees; then each frame's callees, as steps from the one before
 *     the number of nodes; the number of branches
 *     by branch, how far it starts below the tip of the one before; then by branch, its length
 *     by node after the root, in depth-first order: which of its parent's callees its frame is
 *
 * Frames are sorted by method and line, and a line counts from the one before it in its method.
 * A frame has few callees, so a node takes a bit or two once compressed.
 */
#pragma once

#include "base/interner.h"
#include "format/gzip_stream.h"
#include "profile/merged_tree.h"
#include "profile/method_names.h"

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

typedef struct {
    const Recording *recording; /* says what the application is */
    MethodNames *names;
    Interner *texts;    /* the frames' strings, so that equal ones are equal pointers */
    Interner *frames;   /* those that a page cannot tell apart have equal ids */
    MergedTree *merged; /* its labels are those ids */
} PackedTree;

/* For the stacks of these profiles. It must not move afterwards. */
void packed_tree_init(PackedTree *tree, const Profile *const *profiles, size_t count);
void packed_tree_clear(PackedTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackedTree, packed_tree_clear)

Chain *packed_tree_add_row(PackedTree *tree, Chain *base, const char *name, unsigned kind);

/* Ends the adding. Sets each chain's value to the place of its last frame among the nodes. */
void packed_tree_write(PackedTree *tree, GzipStream *stream);
