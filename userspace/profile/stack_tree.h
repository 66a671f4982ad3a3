/* Stacks as a prefix tree: a stack is the id of its last node, and shares all nodes before it. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Ids count up from EMPTY_STACK and exceed their parent's, so a plain loop can walk the tree. */
typedef uint32_t StackId;
#define EMPTY_STACK 0

typedef struct {
    StackId parent;
    uint32_t frame;
    StackId first_child;  /* most nodes have no other, so only later ones are in the index */
    StackId recent_child; /* most calls repeat the last one, and then need no look-up */
} StackNode;

/* Private, but here so that walks are inlined: every frame of every sample passes through it. */
typedef struct {
    StackNode *nodes;
    uint32_t size;
    size_t capacity;
    StackId *slots; /* open addressing, in which EMPTY_STACK marks a free one */
    unsigned slot_bits;
    uint32_t slots_in_use;
} StackTree;

StackTree *stack_tree_new(void);
void stack_tree_free(StackTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTree, stack_tree_free)

/* The stack that is `stack` with `frames` on top, root first. Equal stacks get equal ids. */
StackId stack_tree_extend(StackTree *tree, StackId stack, const uint32_t *frames, size_t count);

/* The number of ids in use, EMPTY_STACK included. */
static inline uint32_t stack_tree_size(const StackTree *tree)
{
    return tree->size;
}

/* How many stacks are not the first child of their parent. */
static inline uint32_t stack_tree_fork_count(const StackTree *tree)
{
    return tree->slots_in_use;
}

/* The stack without its top frame, and that frame. Neither is defined for EMPTY_STACK. */
static inline StackId stack_tree_parent(const StackTree *tree, StackId stack)
{
    return tree->nodes[stack].parent;
}

static inline uint32_t stack_tree_top(const StackTree *tree, StackId stack)
{
    return tree->nodes[stack].frame;
}
