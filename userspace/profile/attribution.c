#include "profile/attribution.h"

#include "profile/activity.h"
#include "profile/method_names.h"
#include "profile/waits.h"

#define SPECIFIC_SHARE (2.0 / 3)
#define NO_METHOD UINT32_MAX

const char *const METHOD_KIND_NAMES[] = {
    [METHOD_APPLICATION] = "application",
    [METHOD_LIBRARY] = "library",
    [METHOD_NATIVE] = "native",
    [METHOD_GC] = "gc",
    [METHOD_JIT] = "jit",
    [METHOD_ENDING] = "ending",
};

typedef struct {
    uint32_t method;
    uint8_t origin;
    bool is_known; /* false until the rest is worked out */
    bool passes_work_on, runs_stream;
} FrameMeaning;

/* All samples of one stack. */
typedef struct {
    const Profile *profile;
    StackId stack;
    uint64_t weight;
    double variance;
} WeighedStack;

/* What one call of attribution_add() gave. */
typedef struct {
    size_t side;
    MethodNames *names;
    FrameMeaning *meanings; /* by FrameId */
    GArray *stacks;         /* of WeighedStack */
} Input;

/* One stack's methods, the topmost first. */
typedef struct {
    GArray *frames; /* of FrameMeaning; it only grows, and the first `depth` count */
    guint depth;
    Origin highest;
} Reading;

static void input_free(gpointer data)
{
    Input *input = data;
    method_names_free(input->names);
    g_free(input->meanings);
    g_array_unref(input->stacks);
    g_free(input);
}

Attribution *attribution_new(void)
{
    Attribution *attribution = g_new(Attribution, 1);
    *attribution = (Attribution){
        .methods = g_array_new(false, false, sizeof(MethodAmounts)),
        .names = interner_new(),
        .inputs = g_ptr_array_new_with_free_func(input_free),
    };
    return attribution;
}

void attribution_free(Attribution *attribution)
{
    g_array_unref(attribution->methods);
    interner_free(attribution->names);
    g_ptr_array_unref(attribution->inputs);
    g_free(attribution);
}

static uint32_t find_method(Attribution *attribution, const char *name, MethodKind kind)
{
    uint32_t id = interner_add_text(attribution->names, name);
    if (id == attribution->methods->len) {
        MethodAmounts method = {.name = interner_key(attribution->names, id), .kind = kind};
        g_array_append_val(attribution->methods, method);
    }
    return id;
}

static MethodKind kind_of(const Frame *frame, Origin origin)
{
    if (origin == ORIGIN_APPLICATION)
        return METHOD_APPLICATION;
    if (frame_is_ending(frame))
        return METHOD_ENDING;
    return frame_is_managed(frame) ? METHOD_LIBRARY : METHOD_NATIVE;
}

static FrameMeaning work_out_meaning(Attribution *attribution, const Input *input,
                                     const Recording *recording, FrameId id)
{
    const Frame *frame = recording_frame(recording, id);
    Origin origin = origin_of(recording, frame);
    g_autofree char *name =
        g_strconcat(method_names_get(input->names, frame), frame_suffix(frame), NULL);
    return (FrameMeaning){
        .method = find_method(attribution, name, kind_of(frame, origin)),
        .origin = origin,
        .is_known = true,
        .passes_work_on = origin == ORIGIN_LIBRARY && frame_passes_work_on(frame),
        .runs_stream = frame_runs_stream(frame),
    };
}

/* The application's filters and aspects only wrap the rest of a request, so are no candidates. */
static void read_stack(Attribution *attribution, const Input *input, const WeighedStack *weighed,
                       Reading *reading)
{
    const StackTree *tree = weighed->profile->stacks;
    guint depth = 0;
    bool wraps = false;
    reading->highest = ORIGIN_SYSTEM;
    for (StackId at = weighed->stack; at != EMPTY_STACK; at = stack_tree_parent(tree, at)) {
        FrameId id = stack_tree_top(tree, at);
        if (!input->meanings[id].is_known)
            input->meanings[id] =
                work_out_meaning(attribution, input, weighed->profile->recording, id);
        FrameMeaning frame = input->meanings[id];
        if (frame.origin != ORIGIN_APPLICATION && frame.origin != ORIGIN_HIDDEN)
            wraps = frame.passes_work_on;
        else if (wraps)
            frame.origin = ORIGIN_HIDDEN;
        reading->highest = MAX(reading->highest, frame.origin);
        if (depth == reading->frames->len)
            g_array_set_size(reading->frames, 2 * depth + 64);
        g_array_index(reading->frames, FrameMeaning, depth++) = frame;
    }
    reading->depth = depth;
}

/*
 * A weighed sample without a time or a count is a file's sum of unknown parts. So is one of bytes
 * with a count, which in Go's heap profiles is an estimate of the objects.
 */
static double variance_of(const Profile *profile, const StoredSample *sample)
{
    Unit unit = profile->measure.unit;
    bool is_sum = sample->time_ns == NO_TIME &&
                  (unit == UNIT_BYTES || (unit != UNIT_SAMPLES && sample->count == 1));
    return is_sum ? 0 : (double)sample->weight * (double)sample->weight / (double)sample->count;
}

/* The method of a sample that needs no look at its frames, or NO_METHOD. */
static uint32_t method_of_whole_stack(Attribution *attribution, const Profile *profile,
                                      const StoredSample *sample, Activity activity)
{
    if (activity == ACTIVITY_GC)
        return find_method(attribution, "[garbage collection]", METHOD_GC);
    if (activity == ACTIVITY_JIT)
        return find_method(attribution, "[JIT compiler]", METHOD_JIT);
    /* A folded line of one word has only a process. */
    NameId process = profile_labels(profile, sample)->process;
    if (sample->stack != EMPTY_STACK || process == NO_NAME)
        return NO_METHOD;
    return find_method(attribution, recording_name(profile->recording, process), METHOD_NATIVE);
}

static void add_to_stack(Input *input, GHashTable *places, WeighedStack more)
{
    gpointer key = GUINT_TO_POINTER(more.stack);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (place == 0) {
        g_array_append_val(input->stacks, more);
        g_hash_table_insert(places, key, GUINT_TO_POINTER(input->stacks->len));
        return;
    }
    WeighedStack *known = &g_array_index(input->stacks, WeighedStack, place - 1);
    known->weight += more.weight;
    known->variance += more.variance;
}

static void add_samples(Attribution *attribution, Input *input, const Profile *profile,
                        bool with_idle)
{
    size_t side = input->side;
    g_autofree uint8_t *activities =
        profile->measure.event == EVENT_CPU ? activities_of_samples(profile) : NULL;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* by StackId: an index + 1 */
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (!with_idle && state_of_stack(profile, sample->stack) == STATE_IDLE)
            continue;
        WeighedStack weighed = {profile, sample->stack, sample->weight,
                                variance_of(profile, sample)};
        attribution->total[side] += weighed.weight;
        attribution->variance[side] += weighed.variance;
        uint32_t id = method_of_whole_stack(attribution, profile, sample,
                                            activities ? activities[i] : ACTIVITY_COUNT);
        if (id == NO_METHOD) {
            add_to_stack(input, places, weighed);
            continue;
        }
        MethodAmounts *method = attribution_method(attribution, id);
        method->is_candidate = true;
        method->total[side] += weighed.weight;
        method->variance[side] += weighed.variance;
        method->own[side] += weighed.weight;
        if (method->kind == METHOD_GC || method->kind == METHOD_JIT)
            attribution->gc_and_jit[side] += weighed.weight;
    }
}

/* A recursive method counts each stack once. */
static void add_totals(Attribution *attribution, const Input *input)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameMeaning));
    g_autoptr(GArray) last_stacks = g_array_new(false, true, sizeof(guint)); /* an index + 1 */
    Reading reading = {.frames = frames};
    for (guint i = 0; i < input->stacks->len; i++) {
        const WeighedStack *weighed = &g_array_index(input->stacks, WeighedStack, i);
        read_stack(attribution, input, weighed, &reading);
        g_array_set_size(last_stacks, attribution->methods->len);
        for (guint depth = 0; depth < reading.depth; depth++) {
            FrameMeaning frame = g_array_index(frames, FrameMeaning, depth);
            MethodAmounts *method = attribution_method(attribution, frame.method);
            method->is_candidate |= frame.origin == reading.highest;
            if (g_array_index(last_stacks, guint, frame.method) == i + 1)
                continue;
            g_array_index(last_stacks, guint, frame.method) = i + 1;
            method->total[input->side] += weighed->weight;
            method->variance[input->side] += weighed->variance;
        }
    }
}

void attribution_add(Attribution *attribution, const Profile *const *profiles, size_t count,
                     size_t side, bool with_idle)
{
    Input *input = g_new(Input, 1);
    *input = (Input){
        .side = side,
        .names = method_names_new(profiles, count),
        .meanings = g_new0(FrameMeaning, profiles[0]->recording->frames->len),
        .stacks = g_array_new(false, false, sizeof(WeighedStack)),
    };
    g_ptr_array_add(attribution->inputs, input);
    for (size_t i = 0; i < count; i++)
        add_samples(attribution, input, profiles[i], with_idle);
    add_totals(attribution, input);
}

static uint32_t choose_method(const Attribution *attribution, const Reading *reading, double large,
                              double trunk)
{
    const FrameMeaning *frames = (const FrameMeaning *)reading->frames->data;
    double reached = -1;
    for (guint i = 0; i < reading->depth && reached < large; i++) {
        double size = attribution_method(attribution, frames[i].method)->size;
        if (frames[i].origin != reading->highest)
            continue;
        if (reached >= 0 && size >= trunk)
            break;
        reached = size;
    }
    for (guint i = 0; i < reading->depth; i++) {
        if (frames[i].origin == reading->highest &&
            attribution_method(attribution, frames[i].method)->size >= SPECIFIC_SHARE * reached)
            return frames[i].method;
    }
    return NO_METHOD;
}

static uint32_t find_ending(const Attribution *attribution, const Reading *reading)
{
    uint32_t top =
        reading->depth ? g_array_index(reading->frames, FrameMeaning, 0).method : NO_METHOD;
    bool is_ending =
        top != NO_METHOD && attribution_method(attribution, top)->kind == METHOD_ENDING;
    return is_ending ? top : NO_METHOD;
}

/* What the topmost candidate calls. A stream's step says more than the stream. */
static uint32_t find_callee(const Reading *reading)
{
    const FrameMeaning *frames = (const FrameMeaning *)reading->frames->data;
    uint32_t callee = NO_METHOD;
    for (guint i = 0; i < reading->depth && frames[i].origin != reading->highest; i++) {
        if (frames[i].origin > ORIGIN_HIDDEN && (!frames[i].runs_stream || callee == NO_METHOD))
            callee = frames[i].method;
    }
    return callee;
}

typedef struct {
    uint32_t method, destination;
} Call;

/* The weight of each Call, by its id. */
typedef struct {
    Interner *ids;
    GArray *weights;
} Calls;

static void calls_add(Calls *calls, Call call, uint64_t weight)
{
    uint32_t id = interner_add(calls->ids, &call, sizeof call);
    g_array_set_size(calls->weights, interner_count(calls->ids));
    g_array_index(calls->weights, uint64_t, id) += weight;
}

static void note_main_calls(Attribution *attribution, const Calls *calls)
{
    for (uint32_t id = 0; id < interner_count(calls->ids); id++) {
        const Call *call = interner_key(calls->ids, id);
        MethodAmounts *method = attribution_method(attribution, call->method);
        uint64_t weight = g_array_index(calls->weights, uint64_t, id);
        if (call->destination == NO_METHOD || weight <= method->destination_weight)
            continue;
        method->destination = attribution_method(attribution, call->destination)->name;
        method->destination_weight = weight;
    }
}

void attribution_assign(Attribution *attribution, double large, double trunk)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameMeaning));
    g_autoptr(Interner) call_ids = interner_new();
    g_autoptr(GArray) call_weights = g_array_new(false, true, sizeof(uint64_t));
    Calls calls = {call_ids, call_weights};
    Reading reading = {.frames = frames};
    for (guint i = 0; i < attribution->inputs->len; i++) {
        const Input *input = attribution->inputs->pdata[i];
        for (guint j = 0; j < input->stacks->len; j++) {
            const WeighedStack *weighed = &g_array_index(input->stacks, WeighedStack, j);
            read_stack(attribution, input, weighed, &reading);
            uint32_t id = choose_method(attribution, &reading, large, trunk);
            if (id == NO_METHOD)
                continue;
            attribution_method(attribution, id)->own[input->side] += weighed->weight;
            uint32_t ending = find_ending(attribution, &reading);
            calls_add(&calls, (Call){id, ending != NO_METHOD ? ending : find_callee(&reading)},
                      weighed->weight);
        }
    }
    note_main_calls(attribution, &calls);
}

static void extend_path(GArray *path, uint32_t method)
{
    if (method != NO_METHOD)
        g_array_append_val(path, method);
}

void attribution_visit_paths(Attribution *attribution, PathVisitor visit, void *context)
{
    /* So far, only the methods that stand for whole stacks have weight of their own. */
    for (uint32_t id = 0; id < attribution->methods->len; id++) {
        if (attribution_method(attribution, id)->own[0] > 0)
            visit(context, &id, 1, attribution_method(attribution, id)->own[0]);
    }
    const Input *input = attribution->inputs->pdata[0];
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(FrameMeaning));
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    Reading reading = {.frames = frames};
    for (guint i = 0; i < input->stacks->len; i++) {
        const WeighedStack *weighed = &g_array_index(input->stacks, WeighedStack, i);
        read_stack(attribution, input, weighed, &reading);
        g_array_set_size(path, 0);
        for (guint depth = reading.depth; depth-- > 0;) {
            FrameMeaning frame = g_array_index(frames, FrameMeaning, depth);
            extend_path(path, frame.origin == reading.highest ? frame.method : NO_METHOD);
        }
        /* An ending says more than the native code that leads to it. */
        uint32_t callee = find_callee(&reading);
        uint32_t ending = find_ending(attribution, &reading);
        if (callee != NO_METHOD &&
            (ending == NO_METHOD || attribution_method(attribution, callee)->kind != METHOD_NATIVE))
            extend_path(path, callee);
        extend_path(path, ending);
        visit(context, (const uint32_t *)path->data, path->len, weighed->weight);
    }
}
