#include "report/packed_tree.h"

#include "base/hash.h"
#include "profile/origin.h"
#include "report/packed_bytes.h"

#define ROOT_FRAME 0 /* its id, and its place */
#define KNOWN_CALL_BITS 16

typedef struct {
    const char *name;
    const char *file; /* "" if unknown */
    uint16_t kind;
    uint16_t origin;
    uint32_t line;
} PageFrame;

/* Frames of one name are one method only among Java and native code, which files may confuse. */
static int family_of(const PageFrame *frame)
{
    return frame->kind < PAGE_KERNEL ? 0 : (int)frame->kind;
}

static int compare_methods(const PageFrame *a, const PageFrame *b)
{
    return strcmp(a->name, b->name) ?: family_of(a) - family_of(b);
}

static int compare_frames(const void *left, const void *right)
{
    const PageFrame *a = *(const PageFrame *const *)left;
    const PageFrame *b = *(const PageFrame *const *)right;
    return compare_methods(a, b) ?: (a->line > b->line) - (a->line < b->line) ?:
           (int)a->kind - (int)b->kind ?: strcmp(a->file, b->file);
}

static uint32_t intern_page_frame(PackedTree *tree, PageFrame frame)
{
    frame.name = interner_key(tree->texts, interner_add_text(tree->texts, frame.name));
    frame.file = interner_key(tree->texts, interner_add_text(tree->texts, frame.file ?: ""));
    return interner_add(tree->frames, &frame, sizeof frame);
}

static unsigned page_kind(const Frame *frame)
{
    static const unsigned JAVA_KINDS[TIER_COUNT] = {
        [TIER_UNKNOWN] = PAGE_JAVA,
        [TIER_INTERPRETED] = PAGE_INTERPRETED,
        [TIER_C1] = PAGE_C1,
        [TIER_C2] = PAGE_C2,
        [TIER_COMPILED] = PAGE_COMPILED,
        [TIER_INLINED] = PAGE_INLINED,
        [TIER_STUB] = PAGE_STUB,
    };
    switch (frame->language) {
    case LANGUAGE_JAVA:
        return JAVA_KINDS[frame->tier];
    case LANGUAGE_JAVASCRIPT:
        return frame->tier == TIER_STUB ? PAGE_NATIVE : PAGE_JAVASCRIPT;
    case LANGUAGE_PYTHON:
        return PAGE_PYTHON;
    case LANGUAGE_KERNEL:
        return PAGE_KERNEL;
    case LANGUAGE_NONE:
        return PAGE_ENDING;
    default:
        return PAGE_NATIVE;
    }
}

static uint32_t label_frame(void *context, const Frame *frame)
{
    PackedTree *tree = context;
    PageFrame shown = {method_names_get(tree->names, frame), frame->source_file ?: frame->binary,
                       page_kind(frame), origin_of(tree->recording, frame), frame->line};
    return intern_page_frame(tree, shown);
}

void packed_tree_init(PackedTree *tree, const Profile *const *profiles, size_t count)
{
    *tree = (PackedTree){
        .recording = profiles[0]->recording,
        .names = method_names_new(profiles, count),
        .texts = interner_new(),
        .frames = interner_new(),
        .merged = merged_tree_new(label_frame, tree),
    };
    /* Its strings are not interned, so it differs from a process that is named `all`. */
    interner_add(tree->frames, &(PageFrame){"all", "", ROW_TASK, ORIGIN_NONE, 0},
                 sizeof(PageFrame));
}

void packed_tree_clear(PackedTree *tree)
{
    merged_tree_free(tree->merged);
    method_names_free(tree->names);
    interner_free(tree->texts);
    interner_free(tree->frames);
}

Chain *packed_tree_add_row(PackedTree *tree, Chain *base, const char *name, unsigned kind)
{
    uint32_t label = intern_page_frame(tree, (PageFrame){.name = name, .kind = kind});
    return merged_tree_add_row(tree->merged, base, label);
}

/* The root is a method of its own, even beside a process that is named like it. */
static bool continues_method(const PageFrame *const *sorted, guint place)
{
    return place > ROOT_FRAME + 1 && compare_methods(sorted[place - 1], sorted[place]) == 0;
}

static void pack_sorted_frames(GString *bytes, const PageFrame *const *sorted, guint count)
{
    g_autoptr(Interner) files = interner_new(); /* the first is the root's "" */
    guint methods = 0;
    for (guint i = 0; i < count; i++) {
        interner_add_text(files, sorted[i]->file);
        methods += !continues_method(sorted, i);
    }
    pack_strings(bytes, files);
    pack_number(bytes, methods);
    for (guint i = 0; i < count; i++) {
        if (!continues_method(sorted, i))
            pack_string(bytes, sorted[i]->name);
    }

    pack_number(bytes, count);
    for (guint i = 0; i < count; i++)
        pack_number(bytes, i != ROOT_FRAME && !continues_method(sorted, i));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, sorted[i]->kind);
    for (guint i = 0; i < count; i++)
        pack_number(bytes,
                    sorted[i]->line - (continues_method(sorted, i) ? sorted[i - 1]->line : 0));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, interner_add_text(files, sorted[i]->file));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, sorted[i]->origin);
}

/* Returns each id's place among the packed frames, as uint32_t. */
static GArray *pack_frames(const PackedTree *tree, GString *bytes)
{
    guint count = interner_count(tree->frames);
    g_autofree const PageFrame **sorted = g_new(const PageFrame *, count);
    for (guint id = 0; id < count; id++)
        sorted[id] = interner_key(tree->frames, id);
    qsort(sorted + 1, count - 1, sizeof(gpointer), compare_frames);
    pack_sorted_frames(bytes, sorted, count);

    GArray *places = g_array_set_size(g_array_new(false, false, sizeof(uint32_t)), count);
    for (guint i = 0; i < count; i++)
        g_array_index(places, uint32_t, interner_add(tree->frames, sorted[i], sizeof(PageFrame))) =
            i;
    return places;
}

typedef struct {
    uint32_t caller;
    uint32_t callee;
    StackId id; /* in the tree of pairs that finds equal calls */
} Call;

static int compare_calls(gconstpointer left, gconstpointer right)
{
    const Call *a = left;
    const Call *b = right;
    if (a->caller != b->caller)
        return a->caller < b->caller ? -1 : 1;
    return a->callee < b->callee ? -1 : 1;
}

static GArray *sorted_calls(const StackTree *pairs, const uint32_t *places)
{
    GArray *calls = g_array_new(false, false, sizeof(Call));
    for (StackId id = EMPTY_STACK + 1; id < stack_tree_size(pairs); id++) {
        StackId caller = stack_tree_parent(pairs, id);
        if (caller != EMPTY_STACK) {
            Call call = {places[stack_tree_top(pairs, caller)], places[stack_tree_top(pairs, id)],
                         id};
            g_array_append_val(calls, call);
        }
    }
    g_array_sort(calls, compare_calls);
    return calls;
}

/* Returns, for each call in `pairs`, which of its caller's calls it is. */
static uint32_t *pack_calls(GString *bytes, const StackTree *pairs, const GArray *frame_places)
{
    guint frame_count = frame_places->len;
    g_autoptr(GArray) sorted = sorted_calls(pairs, (const uint32_t *)frame_places->data);
    const Call *calls = (const Call *)sorted->data;
    g_autofree uint32_t *callee_counts = g_new0(uint32_t, frame_count);
    uint32_t *choices = g_new0(uint32_t, stack_tree_size(pairs));
    for (guint i = 0; i < sorted->len; i++)
        choices[calls[i].id] = callee_counts[calls[i].caller]++;

    for (guint frame = 0; frame < frame_count; frame++)
        pack_number(bytes, callee_counts[frame]);
    for (guint i = 0; i < sorted->len; i++)
        pack_number(bytes, calls[i].callee - (choices[calls[i].id] > 0 ? calls[i - 1].callee : 0));
    return choices;
}

/* A branch is a run of nodes in depth-first order, each the child of the one before. */
static void pack_branches(GString *bytes, Chain *root)
{
    g_autoptr(GString) ascents = g_string_new(NULL);
    g_autoptr(GString) lengths = g_string_new(NULL);
    uint32_t count = 0;
    Chain *tip = root;
    for (Chain *chain = chain_next(root); chain; count++) {
        const Chain *fork = chain->parent;
        pack_number(ascents, tip->depth - fork->depth);
        do {
            chain->value = tip->value + chain_length(chain);
            tip = chain;
            chain = chain_next(chain);
        } while (chain && chain->parent == tip);
        pack_number(lengths, tip->depth - fork->depth);
    }
    pack_number(bytes, tip->value + 1);
    pack_number(bytes, count);
    g_string_append_len(bytes, ascents->str, (gssize)ascents->len);
    g_string_append_len(bytes, lengths->str, (gssize)lengths->len);
}

/* Goes through the nodes in depth-first order, a chain at a time. */
typedef struct {
    MergedTree *tree;
    const Chain *chain;
    GArray *frames; /* of uint32_t, by depth, up to the chain's last */
    GArray *calls;  /* of StackId in `pairs`: the call that leads to each frame of the chain */
    StackTree *pairs;
    Call *known; /* a cache before `pairs`, since each node asks twice */
} Walk;

static Walk walk_new(MergedTree *tree)
{
    Walk walk = {
        .tree = tree,
        .chain = merged_tree_root(tree),
        .frames = g_array_new(false, false, sizeof(uint32_t)),
        .calls = g_array_new(false, false, sizeof(StackId)),
        .pairs = stack_tree_new(),
        .known = g_new0(Call, 1 << KNOWN_CALL_BITS),
    };
    g_array_append_vals(walk.frames, &(uint32_t){ROOT_FRAME}, 1);
    return walk;
}

static void walk_clear(Walk *walk)
{
    g_array_unref(walk->frames);
    g_array_unref(walk->calls);
    stack_tree_free(walk->pairs);
    g_free(walk->known);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static StackId find_call(Walk *walk, const uint32_t pair[2])
{
    Call *call = &walk->known[hash_number((uint64_t)pair[0] << 32 | pair[1], KNOWN_CALL_BITS)];
    if (call->id == EMPTY_STACK || call->caller != pair[0] || call->callee != pair[1])
        *call = (Call){pair[0], pair[1], stack_tree_extend(walk->pairs, EMPTY_STACK, pair, 2)};
    return call->id;
}

/* After the last chain it returns false, and can begin again. */
static bool walk_on(Walk *walk)
{
    const Chain *chain = chain_next(walk->chain);
    walk->chain = chain ?: merged_tree_root(walk->tree);
    if (!chain)
        return false;
    g_array_set_size(walk->frames, chain->parent->depth + 1);
    g_array_append_vals(walk->frames, merged_tree_labels(walk->tree, chain), chain_length(chain));
    const uint32_t *frames = &g_array_index(walk->frames, uint32_t, chain->parent->depth);
    g_array_set_size(walk->calls, chain_length(chain));
    for (guint i = 0; i < walk->calls->len; i++)
        g_array_index(walk->calls, StackId, i) = find_call(walk, &frames[i]);
    return true;
}

/* The nodes are gone through twice, since keeping them would take more than the profile does. */
void packed_tree_write(PackedTree *tree, GzipStream *stream)
{
    merged_tree_sort(tree->merged, NULL);
    g_auto(Walk) walk = walk_new(tree->merged);
    while (walk_on(&walk))
        continue; /* finds all calls, and gives the last frames their ids */
    g_autoptr(GArray) frame_places = pack_frames(tree, gzip_stream_bytes(stream));
    g_autofree uint32_t *choices = pack_calls(gzip_stream_bytes(stream), walk.pairs, frame_places);
    pack_branches(gzip_stream_bytes(stream), merged_tree_root(tree->merged));

    while (walk_on(&walk)) {
        GString *bytes = gzip_stream_bytes(stream);
        for (guint i = 0; i < walk.calls->len; i++)
            pack_number(bytes, choices[g_array_index(walk.calls, StackId, i)]);
    }
}
