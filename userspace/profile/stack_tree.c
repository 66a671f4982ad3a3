#include "profile/stack_tree.h"

#define INITIAL_SLOT_BITS 6

typedef struct {
    StackId parent;
    uint32_t frame;
    StackId recent_child; /* most calls repeat the last one, and then need no hash look-up */
} Node;

/* Every frame of every sample passes through here, so the index is open addressing on bare ids. */
struct StackTree {
    Node *nodes; /* room for half as many as there are slots */
    uint32_t size;
    StackId *slots; /* EMPTY_STACK marks a free one */
    unsigned slot_bits;
};

static size_t node_capacity(const StackTree *tree)
{
    return (size_t)1 << (tree->slot_bits - 1);
}

/* The slot that holds this child of `parent`, or the free one where it belongs. */
static StackId *find_slot(const StackTree *tree, StackId parent, uint32_t frame)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    size_t mask = ((size_t)1 << tree->slot_bits) - 1;
    size_t slot = (((uint64_t)frame << 32 | parent) * golden_ratio) >> (64 - tree->slot_bits);

    for (; tree->slots[slot] != EMPTY_STACK; slot = (slot + 1) & mask) {
        const Node *node = &tree->nodes[tree->slots[slot]];
        if (node->parent == parent && node->frame == frame)
            break;
    }
    return &tree->slots[slot];
}

static void resize(StackTree *tree, unsigned slot_bits)
{
    tree->slot_bits = slot_bits;
    tree->nodes = g_renew(Node, tree->nodes, node_capacity(tree));
    g_free(tree->slots);
    tree->slots = g_new0(StackId, (size_t)1 << slot_bits);
    for (StackId id = EMPTY_STACK + 1; id < tree->size; id++)
        *find_slot(tree, tree->nodes[id].parent, tree->nodes[id].frame) = id;
}

StackTree *stack_tree_new(void)
{
    StackTree *tree = g_new0(StackTree, 1);
    resize(tree, INITIAL_SLOT_BITS);
    tree->nodes[tree->size++] = (Node){0};
    return tree;
}

void stack_tree_free(StackTree *tree)
{
    g_free(tree->nodes);
    g_free(tree->slots);
    g_free(tree);
}

static StackId find_or_add_child(StackTree *tree, StackId parent, uint32_t frame)
{
    if (tree->size == node_capacity(tree))
        resize(tree, tree->slot_bits + 1);

    StackId *slot = find_slot(tree, parent, frame);
    if (*slot == EMPTY_STACK) {
        *slot = tree->size++;
        tree->nodes[*slot] = (Node){.parent = parent, .frame = frame};
    }
    return *slot;
}

StackId stack_tree_extend(StackTree *tree, StackId stack, const uint32_t *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        StackId child = tree->nodes[stack].recent_child;
        if (child == EMPTY_STACK || tree->nodes[child].frame != frames[i]) {
            child = find_or_add_child(tree, stack, frames[i]);
            tree->nodes[stack].recent_child = child;
        }
        stack = child;
    }
    return stack;
}

uint32_t stack_tree_size(const StackTree *tree)
{
    return tree->size;
}

StackId stack_tree_parent(const StackTree *tree, StackId stack)
{
    return tree->nodes[stack].parent;
}

uint32_t stack_tree_top(const StackTree *tree, StackId stack)
{
    return tree->nodes[stack].frame;
}
