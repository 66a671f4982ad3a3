#include "profile/merged_tree.h"

#include "base/hash.h"

#define MOST_RECENT_BITS 17

/* Where a stack on a base is known to end. Most samples so need no walk, or only a short one. */
typedef struct {
    const Chain *base;
    Chain *end;
    StackId stack;
} Recent;

/* A profile, as its frames are read. */
struct ChainSource {
    const Recording *recording;
    const StackTree *stacks;
    uint32_t *known_labels;
};

struct MergedTree {
    FrameLabeler labeler;
    void *context;
    GHashTable *known_labels; /* by Recording: an array by FrameId, of 1 + its label, or 0 */
    Chain root;
    GPtrArray *chains;    /* all others */
    GHashTable *children; /* a set of the same, by parent and label */
    GArray *path;         /* of StackId: the stack being added, and then its callers */
    GArray *labels;       /* of uint32_t: what merged_tree_labels() returns */

    GPtrArray *sources;
    const ChainSource *source; /* of the stacks that were added last */
    const Profile *profile;
    Recent *recent;
    unsigned recent_bits;
};

static uint64_t key_of(const Chain *chain, uint32_t number)
{
    return (uintptr_t)chain * GOLDEN_RATIO_64 + number;
}

static guint child_hash(gconstpointer key)
{
    const Chain *chain = key;
    return hash_number(key_of(chain->parent, chain->label), 32);
}

static gboolean child_equal(gconstpointer left, gconstpointer right)
{
    const Chain *a = left;
    const Chain *b = right;
    return a->parent == b->parent && a->label == b->label;
}

MergedTree *merged_tree_new(FrameLabeler labeler, void *context)
{
    MergedTree *tree = g_new(MergedTree, 1);
    *tree = (MergedTree){
        .labeler = labeler,
        .context = context,
        .known_labels = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .sources = g_ptr_array_new_with_free_func(g_free),
        .chains = g_ptr_array_new_with_free_func(g_free),
        .children = g_hash_table_new(child_hash, child_equal),
        .path = g_array_new(false, false, sizeof(StackId)),
        .labels = g_array_new(false, false, sizeof(uint32_t)),
    };
    return tree;
}

static void end_adding(MergedTree *tree)
{
    g_clear_pointer(&tree->children, g_hash_table_unref);
    g_clear_pointer(&tree->path, g_array_unref);
    g_clear_pointer(&tree->recent, g_free);
}

void merged_tree_free(MergedTree *tree)
{
    end_adding(tree);
    g_hash_table_unref(tree->known_labels);
    g_ptr_array_unref(tree->sources);
    g_ptr_array_unref(tree->chains);
    g_array_unref(tree->labels);
    g_free(tree);
}

Chain *merged_tree_root(MergedTree *tree)
{
    return &tree->root;
}

static uint32_t top_label(const MergedTree *tree, const ChainSource *source, StackId stack)
{
    FrameId frame = stack_tree_top(source->stacks, stack);
    uint32_t *known = &source->known_labels[frame];
    if (*known == 0)
        *known = 1 + tree->labeler(tree->context, recording_frame(source->recording, frame));
    return *known - 1;
}

const uint32_t *merged_tree_labels(MergedTree *tree, const Chain *chain)
{
    uint32_t *labels = (uint32_t *)g_array_set_size(tree->labels, chain_length(chain))->data;
    labels[0] = chain->label;
    StackId stack = chain->last;
    for (uint32_t i = chain_length(chain) - 1; i > 0; i--) {
        labels[i] = top_label(tree, chain->source, stack);
        stack = stack_tree_parent(chain->source->stacks, stack);
    }
    return labels;
}

static Chain *find_child(const MergedTree *tree, Chain *parent, uint32_t label)
{
    return g_hash_table_lookup(tree->children, &(Chain){.parent = parent, .label = label});
}

/* It takes the place of a child that has the same parent and label. */
static Chain *add_chain(MergedTree *tree, const Chain *content)
{
    Chain *chain = g_memdup2(content, sizeof *content);
    g_ptr_array_add(tree->chains, chain);
    g_hash_table_add(tree->children, chain);
    return chain;
}

static Chain *add_child(MergedTree *tree, Chain *parent, uint32_t label, uint32_t length)
{
    Chain child = {.parent = parent,
                   .depth = parent->depth + length,
                   .label = label,
                   .age = tree->chains->len};
    return add_chain(tree, &child);
}

/* Returns a chain of the first `length` frames of `chain`, which keeps the others. */
static Chain *cut(MergedTree *tree, Chain *chain, uint32_t length)
{
    if (length == chain_length(chain))
        return chain;
    const StackTree *stacks = chain->source->stacks;
    StackId first_kept = chain->last;
    for (uint32_t i = chain_length(chain) - 1; i > length; i--)
        first_kept = stack_tree_parent(stacks, first_kept);

    Chain head = *chain;
    head.depth = chain->parent->depth + length;
    head.last = stack_tree_parent(stacks, first_kept);
    head.value = 0;
    Chain *parent = add_chain(tree, &head);
    chain->parent = parent;
    chain->label = top_label(tree, chain->source, first_kept);
    g_hash_table_add(tree->children, chain);
    return parent;
}

Chain *merged_tree_add_row(MergedTree *tree, Chain *base, uint32_t label)
{
    Chain *child = find_child(tree, base, label);
    return child ? cut(tree, child, 1) : add_child(tree, base, label, 1);
}

/* How many of the chain's frames, whose first is known to fit, begin the rest of the path. */
static uint32_t count_shared(MergedTree *tree, const Chain *chain, uint32_t rest)
{
    const StackId *path = (const StackId *)tree->path->data;
    uint32_t length = chain_length(chain);
    if (length <= rest && chain->source == tree->source && chain->last == path[rest - length])
        return length;

    const uint32_t *labels = merged_tree_labels(tree, chain);
    uint32_t shared = 1;
    while (shared < MIN(length, rest) &&
           labels[shared] == top_label(tree, tree->source, path[rest - 1 - shared]))
        shared++;
    return shared;
}

/* A stack's callers mostly have the ids just below its own, and so are near it here too. */
static Recent *recent_place(const MergedTree *tree, const Chain *base, StackId stack)
{
    uint64_t offset = hash_number((uintptr_t)base, 32);
    return &tree->recent[(stack + offset) & ((1U << tree->recent_bits) - 1)];
}

/* Returns where the longest known start of the stack ends, and leaves the rest in `path`. */
static Chain *trace_path(MergedTree *tree, Chain *base, StackId stack, uint32_t *length)
{
    for (*length = 0; stack != EMPTY_STACK;
         stack = stack_tree_parent(tree->source->stacks, stack)) {
        const Recent *recent = recent_place(tree, base, stack);
        if (recent->stack == stack && recent->base == base)
            return recent->end;
        if (*length == tree->path->len)
            g_array_set_size(tree->path, *length + 1);
        g_array_index(tree->path, StackId, (*length)++) = stack;
    }
    return base;
}

/* Follows the last `rest` stacks of the path for one chain. */
static Chain *step(MergedTree *tree, Chain *parent, uint32_t rest)
{
    const StackId *path = (const StackId *)tree->path->data;
    uint32_t label = top_label(tree, tree->source, path[rest - 1]);
    Chain *child = find_child(tree, parent, label);
    if (child)
        return cut(tree, child, count_shared(tree, child, rest));
    child = add_child(tree, parent, label, rest);
    child->source = tree->source;
    child->last = path[0];
    return child;
}

static void begin_profile(MergedTree *tree, const Profile *profile)
{
    const Recording *recording = profile->recording;
    ChainSource source = {recording, profile->stacks,
                          g_hash_table_lookup(tree->known_labels, recording)};
    if (!source.known_labels) {
        source.known_labels = g_new0(uint32_t, recording->frames->len + 1);
        g_hash_table_insert(tree->known_labels, (gpointer)recording, source.known_labels);
    }
    tree->profile = profile;
    tree->source = g_memdup2(&source, sizeof source);
    g_ptr_array_add(tree->sources, (gpointer)tree->source);

    tree->recent_bits = MIN(g_bit_storage(stack_tree_size(source.stacks)), MOST_RECENT_BITS);
    g_free(tree->recent);
    tree->recent = g_new0(Recent, 1U << tree->recent_bits);
}

Chain *merged_tree_add_stack(MergedTree *tree, Chain *base, const Profile *profile, StackId stack)
{
    if (profile != tree->profile)
        begin_profile(tree, profile);
    uint32_t rest;
    Chain *end = trace_path(tree, base, stack, &rest);
    while (rest > 0) {
        end = step(tree, end, rest);
        rest -= chain_length(end);
        StackId reached = g_array_index(tree->path, StackId, rest);
        *recent_place(tree, base, reached) = (Recent){.base = base, .end = end, .stack = reached};
    }
    return end;
}

typedef struct {
    LabelOrder order;
    void *context;
} Sorting;

static int compare_siblings(gconstpointer left, gconstpointer right, gpointer data)
{
    const Sorting *sorting = data;
    const Chain *a = *(Chain *const *)left;
    const Chain *b = *(Chain *const *)right;
    if (sorting->order)
        return sorting->order(sorting->context, a->label, b->label);
    return (a->age > b->age) - (a->age < b->age);
}

static void adopt(Chain *child)
{
    child->next_sibling = child->parent->first_child;
    child->parent->first_child = child;
}

static void sort_children(Chain *parent, Sorting *sorting, GPtrArray *children)
{
    g_ptr_array_set_size(children, 0);
    for (Chain *child = parent->first_child; child; child = child->next_sibling)
        g_ptr_array_add(children, child);
    g_ptr_array_sort_with_data(children, compare_siblings, sorting);
    parent->first_child = NULL;
    for (guint i = children->len; i > 0; i--)
        adopt(children->pdata[i - 1]);
}

void merged_tree_sort(MergedTree *tree, LabelOrder order)
{
    end_adding(tree);
    for (guint i = 0; i < tree->chains->len; i++)
        adopt(tree->chains->pdata[i]);
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (Chain *chain = &tree->root; chain; chain = chain_next(chain))
        sort_children(chain, &(Sorting){order, tree->context}, children);
}

Chain *chain_next(const Chain *chain)
{
    if (chain->first_child)
        return chain->first_child;
    while (chain && !chain->next_sibling)
        chain = chain->parent;
    return chain ? chain->next_sibling : NULL;
}
