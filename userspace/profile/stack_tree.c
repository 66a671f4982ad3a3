#include "profile/stack_tree.h"

#include "base/hash.h"

#define INITIAL_NODES 16
#define MANY_NODES                                                                                 \
    (1 << 18) /* then it grows in small steps, as resource limits count unused room */
#define INITIAL_SLOT_BITS 4

/* The slot that holds this child of `parent`, or the free one where it belongs. */
static StackId *find_slot(const StackTree *tree, StackId parent, uint32_t frame)
{
    size_t mask = ((size_t)1 << tree->slot_bits) - 1;
    size_t slot = hash_number((uint64_t)frame << 32 | parent, tree->slot_bits);

    for (; tree->slots[slot] != EMPTY_STACK; slot = (slot + 1) & mask) {
        const StackNode *node = &tree->nodes[tree->slots[slot]];
        if (node->parent == parent && node->frame == frame)
            break;
    }
    return &tree->slots[slot];
}

static void double_slots(StackTree *tree)
{
    g_autofree StackId *old = tree->slots;
    size_t old_count = (size_t)1 << tree->slot_bits++;
    tree->slots = g_new0(StackId, 2 * old_count);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i] != EMPTY_STACK)
            *find_slot(tree, tree->nodes[old[i]].parent, tree->nodes[old[i]].frame) = old[i];
    }
}

static StackId add_node(StackTree *tree, StackId parent, uint32_t frame)
{
    if (tree->size == tree->capacity) {
        tree->capacity += tree->capacity < MANY_NODES ? tree->capacity : tree->capacity / 8;
        tree->nodes = g_renew(StackNode, tree->nodes, tree->capacity);
    }
    tree->nodes[tree->size] = (StackNode){.parent = parent, .frame = frame};
    return tree->size++;
}

StackTree *stack_tree_new(void)
{
    StackTree *tree = g_new(StackTree, 1);
    *tree = (StackTree){
        .nodes = g_new(StackNode, INITIAL_NODES),
        .capacity = INITIAL_NODES,
        .slots = g_new0(StackId, 1 << INITIAL_SLOT_BITS),
        .slot_bits = INITIAL_SLOT_BITS,
    };
    add_node(tree, EMPTY_STACK, 0);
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
    StackId first = tree->nodes[parent].first_child;
    if (first == EMPTY_STACK) {
        first = add_node(tree, parent, frame);
        tree->nodes[parent].first_child = first;
    }
    if (tree->nodes[first].frame == frame)
        return first;

    if (tree->slots_in_use == (size_t)1 << (tree->slot_bits - 1))
        double_slots(tree);
    StackId *slot = find_slot(tree, parent, frame);
    if (*slot == EMPTY_STACK) {
        *slot = add_node(tree, parent, frame);
        tree->slots_in_use++;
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
