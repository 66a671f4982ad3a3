#include "report/call_tree.h"

#include "profile/attribution.h"

#define LEAST_SHARE 0.01
/* A method with this much of its weight in one callee only leads to that. */
#define PASSED_ON_SHARE 0.9
/* Such methods are shown only if they are the application's, and in so many first levels. */
#define LEVELS_WITH_CHAINS 3

typedef struct {
    const Attribution *attribution;
    StackTree *stacks;    /* whose frames are the attribution's methods */
    GArray *weights;      /* of uint64_t, by StackId */
    GHashTable *children; /* by StackId: a GSList of those above LEAST_SHARE, the heaviest first */
    double least_weight;
    guint most_lines;
    GArray *lines;
} Tree;

static uint64_t *weight_of(const Tree *tree, StackId stack)
{
    return &g_array_index(tree->weights, uint64_t, stack);
}

static const MethodAmounts *method_of(const Tree *tree, StackId stack)
{
    return attribution_method(tree->attribution, stack_tree_top(tree->stacks, stack));
}

static void add_path(void *context, const uint32_t *methods, size_t count, uint64_t weight)
{
    Tree *tree = context;
    StackId stack = stack_tree_extend(tree->stacks, EMPTY_STACK, methods, count);
    g_array_set_size(tree->weights, stack_tree_size(tree->stacks));
    *weight_of(tree, stack) += weight;
}

static int compare_children(gconstpointer left, gconstpointer right, gpointer tree)
{
    StackId a = GPOINTER_TO_UINT(left);
    StackId b = GPOINTER_TO_UINT(right);
    if (*weight_of(tree, a) != *weight_of(tree, b))
        return *weight_of(tree, a) > *weight_of(tree, b) ? -1 : 1;
    return strcmp(method_of(tree, a)->name, method_of(tree, b)->name);
}

static GSList *children_of(const Tree *tree, StackId stack)
{
    return g_hash_table_lookup(tree->children, GUINT_TO_POINTER(stack));
}

/* Callees have the higher ids, so each weight is whole when its turn comes. */
static void link_children(Tree *tree)
{
    for (StackId stack = stack_tree_size(tree->stacks) - 1; stack != EMPTY_STACK; stack--) {
        StackId parent = stack_tree_parent(tree->stacks, stack);
        *weight_of(tree, parent) += *weight_of(tree, stack);
        if ((double)*weight_of(tree, stack) < tree->least_weight)
            continue;
        GSList *siblings = children_of(tree, parent);
        g_hash_table_steal(tree->children, GUINT_TO_POINTER(parent));
        g_hash_table_insert(tree->children, GUINT_TO_POINTER(parent),
                            g_slist_insert_sorted_with_data(siblings, GUINT_TO_POINTER(stack),
                                                            compare_children, tree));
    }
}

/* The callee that it only leads to, or EMPTY_STACK. A chain ends with its kind of code. */
static StackId next_in_chain(const Tree *tree, StackId stack)
{
    const GSList *children = children_of(tree, stack);
    StackId first = children ? GPOINTER_TO_UINT(children->data) : EMPTY_STACK;
    bool leads =
        first && children_of(tree, first) &&
        method_of(tree, first)->kind == method_of(tree, stack)->kind &&
        (double)*weight_of(tree, first) >= PASSED_ON_SHARE * (double)*weight_of(tree, stack);
    return leads ? first : EMPTY_STACK;
}

static void add_line(Tree *tree, StackId stack, unsigned depth, bool skips_callers)
{
    CallLine line = {g_strdup(method_of(tree, stack)->name), *weight_of(tree, stack), depth,
                     skips_callers};
    g_array_append_val(tree->lines, line);
}

/* It stops once the lines are too many, so it goes no deeper than their number. */
static void add_callees(Tree *tree, StackId caller, unsigned depth) // NOLINT(misc-no-recursion)
{
    for (const GSList *child = children_of(tree, caller); child; child = child->next) {
        StackId stack = GPOINTER_TO_UINT(child->data);
        if ((double)*weight_of(tree, stack) < tree->least_weight ||
            tree->lines->len > tree->most_lines)
            return;
        unsigned shown = 0;
        bool has_skipped = false;
        for (StackId next; (next = next_in_chain(tree, stack)); stack = next) {
            has_skipped = has_skipped || depth + shown >= LEVELS_WITH_CHAINS ||
                          method_of(tree, stack)->kind != METHOD_APPLICATION;
            if (!has_skipped)
                add_line(tree, stack, depth + shown++, false);
        }
        add_line(tree, stack, depth + shown, has_skipped);
        add_callees(tree, stack, depth + shown + 1);
    }
}

static void line_clear(gpointer line)
{
    g_free(((CallLine *)line)->name);
}

GArray *call_tree_prune(const Profile *profile, bool with_idle, guint most_lines)
{
    g_autoptr(Attribution) attribution = attribution_new();
    attribution_add(attribution, &profile, 1, 0, with_idle);
    g_autoptr(StackTree) stacks = stack_tree_new();
    g_autoptr(GArray) weights = g_array_new(false, true, sizeof(uint64_t));
    g_autoptr(GHashTable) children =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    Tree tree = {attribution,
                 stacks,
                 weights,
                 children,
                 MAX(LEAST_SHARE * (double)attribution->total[0], 1),
                 most_lines,
                 g_array_new(false, false, sizeof(CallLine))};
    g_array_set_clear_func(tree.lines, line_clear);
    attribution_visit_paths(attribution, add_path, &tree);
    link_children(&tree);
    for (;; tree.least_weight *= 1.2) {
        add_callees(&tree, EMPTY_STACK, 0);
        if (tree.lines->len <= most_lines)
            return tree.lines;
        g_array_set_size(tree.lines, 0);
    }
}
