#include "format/wire/stacks.h"

#include "base/hash.h"
#include "format/pprof/format.h"
#include "format/wire/numbering.h"
#include "format/wire/text.h"

typedef struct {
    uint32_t location; /* 0 until it is needed */
    uint32_t bytes;
} KnownFrame;

struct WireStacks {
    const Recording *window;
    Numbering strings, functions, locations;
    KnownFrame *frames; /* by FrameId */
    StackTree *tree;    /* of the numbers of locations */
};

static guint function_hash(const void *key)
{
    const WireFunction *function = key;
    return g_direct_hash(function->name) * 31 + g_direct_hash(function->source_file);
}

static gboolean function_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(WireFunction)) == 0;
}

static guint location_hash(const void *key)
{
    const WireLocation *location = key;
    return g_direct_hash(location->function) * 65599 + location->line;
}

static gboolean location_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(WireLocation)) == 0;
}

static Numbering owning_numbering_new(GHashFunc hash, GEqualFunc equal)
{
    Numbering numbering = numbering_new(hash, equal);
    g_ptr_array_set_free_func(numbering.keys, g_free);
    return numbering;
}

WireStacks *wire_stacks_new(const Recording *window)
{
    WireStacks *stacks = g_new(WireStacks, 1);
    *stacks = (WireStacks){
        .window = window,
        .strings = owning_numbering_new(text_hash, g_str_equal),
        .functions = owning_numbering_new(function_hash, function_equal),
        .locations = owning_numbering_new(location_hash, location_equal),
        .frames = g_new0(KnownFrame, recording_frame_count(window)),
        .tree = stack_tree_new(),
    };
    return stacks;
}

void wire_stacks_free(WireStacks *stacks)
{
    numbering_clear(&stacks->strings);
    numbering_clear(&stacks->functions);
    numbering_clear(&stacks->locations);
    g_free(stacks->frames);
    stack_tree_free(stacks->tree);
    g_free(stacks);
}

static uint32_t intern(Numbering *numbering, const void *key, size_t size)
{
    return numbering_find(numbering, key) ?: numbering_add(numbering, g_memdup2(key, size));
}

static const char *intern_text(WireStacks *stacks, const char *text)
{
    if (!text || !*text)
        return NULL;
    g_autofree char *cut = wire_text(text, WIRE_MAX_NAME_BYTES);
    return numbering_key(&stacks->strings, intern(&stacks->strings, cut, strlen(cut) + 1));
}

static KnownFrame intern_frame(WireStacks *stacks, const Frame *frame, CodeType type)
{
    g_autofree char *name =
        g_strconcat(frame->name, type == CODE_KERNEL ? KERNEL_SUFFIX : "", NULL);
    WireFunction function = {
        .name = intern_text(stacks, *name ? name : UNKNOWN_NAME),
        .source_file = intern_text(stacks, frame->source_file),
    };
    uint32_t number = intern(&stacks->functions, &function, sizeof function);
    WireLocation location = {numbering_key(&stacks->functions, number), frame->line, type};
    return (KnownFrame){
        .location = intern(&stacks->locations, &location, sizeof location),
        .bytes = WIRE_LOCATION_BYTES + strlen(function.name) + strlen(function.source_file ?: ""),
    };
}

static CodeType code_type_of(const Frame *frame)
{
    if (frame->language == LANGUAGE_KERNEL)
        return CODE_KERNEL;
    return frame->language == LANGUAGE_JAVA ? CODE_JVM : CODE_NATIVE;
}

static KnownFrame known_frame(WireStacks *stacks, FrameId id)
{
    if (stacks->frames[id].location == 0) {
        const Frame *frame = recording_frame(stacks->window, id);
        stacks->frames[id] = intern_frame(stacks, frame, code_type_of(frame));
    }
    return stacks->frames[id];
}

static uint32_t root_location(WireStacks *stacks, const char *name)
{
    return intern_frame(stacks, &(Frame){.name = name ?: UNKNOWN_NAME}, CODE_NONE).location;
}

/* A stack that is too large loses its outermost frames, as one that is too deep to walk does. */
static StackId add_stack(WireStacks *stacks, const Profile *profile, const StoredSample *sample)
{
    uint32_t locations[WIRE_MAX_DEPTH];
    size_t first = WIRE_MAX_DEPTH;
    StackId rest = sample->stack;
    for (size_t bytes = 0; rest != EMPTY_STACK && first > 1;) {
        KnownFrame frame = known_frame(stacks, stack_tree_top(profile_stacks(profile), rest));
        bytes += frame.bytes;
        if (bytes > WIRE_MAX_STACK_BYTES)
            break;
        locations[--first] = frame.location;
        rest = stack_tree_parent(profile_stacks(profile), rest);
    }
    if (rest != EMPTY_STACK || profile_labels(profile, sample)->truncation != NO_NAME) {
        first = MAX(first - 1, 1); /* in place of a frame, if only the process's place is left */
        locations[first] = root_location(stacks, PPROF_TRUNCATED);
    }
    locations[--first] = root_location(
        stacks, recording_name(stacks->window, profile_labels(profile, sample)->process));
    return stack_tree_extend(stacks->tree, EMPTY_STACK, locations + first, WIRE_MAX_DEPTH - first);
}

typedef struct {
    GArray *samples;
    Numbering places; /* by stack: its index in `samples`, + 1 */
} Totals;

static uint32_t place_of(Totals *totals, StackId stack)
{
    uint32_t place = numbering_find(&totals->places, GUINT_TO_POINTER(stack));
    if (place != 0)
        return place;
    g_array_append_vals(totals->samples, &(WireSample){.stack = stack}, 1);
    return numbering_add(&totals->places, GUINT_TO_POINTER(stack));
}

/* Samples that differ only in their time or thread have their stack walked once. */
static void add_profile(WireStacks *stacks, const Profile *profile, Totals *totals)
{
    g_autoptr(StackTree) keys = stack_tree_new();
    g_autoptr(GArray) place_of_key = g_array_new(false, true, sizeof(uint32_t));
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        uint32_t fields[] = {profile_labels(profile, sample)->process,
                             profile_labels(profile, sample)->truncation, sample->stack};
        StackId key = stack_tree_extend(keys, EMPTY_STACK, fields, G_N_ELEMENTS(fields));
        g_array_set_size(place_of_key, stack_tree_size(keys));
        uint32_t *place = &g_array_index(place_of_key, uint32_t, key);
        if (*place == 0)
            *place = place_of(totals, add_stack(stacks, profile, sample));
        g_array_index(totals->samples, WireSample, *place - 1).count += sample->count;
    }
}

GArray *wire_stacks_add(WireStacks *stacks, const GPtrArray *profiles)
{
    Totals totals = {g_array_new(false, false, sizeof(WireSample)), numbering_new(NULL, NULL)};
    for (guint i = 0; i < profiles->len; i++)
        add_profile(stacks, profiles->pdata[i], &totals);
    numbering_clear(&totals.places);
    return totals.samples;
}

const WireLocation *wire_stacks_pop(const WireStacks *stacks, StackId *stack)
{
    if (*stack == EMPTY_STACK)
        return NULL;
    uint32_t number = stack_tree_top(stacks->tree, *stack);
    *stack = stack_tree_parent(stacks->tree, *stack);
    return numbering_key(&stacks->locations, number);
}
