#include "format/wire/stacks.h"

#include "format/pprof/format.h"
#include "format/wire/text.h"

WireStacks wire_stacks_new(Recording *window)
{
    WireStacks stacks = {
        .window = window,
        .recording = recording_new(),
        .frames = g_new0(uint32_t, recording_frame_count(window)),
        .frame_bytes = g_new(uint32_t, recording_frame_count(window)),
    };
    *recording_facts(stacks.recording) = *recording_facts(window);
    return stacks;
}

void wire_stacks_clear(WireStacks *stacks)
{
    recording_free(stacks->recording);
    g_free(stacks->frames);
    g_free(stacks->frame_bytes);
}

/* A backend has no use for tiers or addresses, so frames that differ only in those become one. */
static FrameId intern_frame(WireStacks *stacks, const Frame *given)
{
    size_t suffix = given->language == LANGUAGE_KERNEL ? strlen(KERNEL_SUFFIX) : 0;
    g_autofree char *name = wire_text(given->name ?: "", WIRE_MAX_NAME_BYTES - suffix);
    g_autofree char *file = wire_text(given->source_file ?: "", WIRE_MAX_NAME_BYTES);
    Frame frame = {.name = name,
                   .language = given->language,
                   .line = given->line,
                   .source_file = *file ? file : NULL};
    return recording_intern_frame(stacks->recording, &frame);
}

static FrameId translate_frame(WireStacks *stacks, FrameId id)
{
    if (stacks->frames[id] == 0) {
        stacks->frames[id] = 1 + intern_frame(stacks, recording_frame(stacks->window, id));
        const Frame *frame = recording_frame(stacks->recording, stacks->frames[id] - 1);
        stacks->frame_bytes[id] =
            WIRE_LOCATION_BYTES + strlen(frame->name) + strlen(frame->source_file ?: "");
    }
    return stacks->frames[id] - 1;
}

static FrameId root_frame(WireStacks *stacks, const char *name)
{
    return intern_frame(stacks, &(Frame){.name = name, .language = LANGUAGE_NONE});
}

/* A stack that is too large loses its outermost frames, as one that is too deep to walk does. */
static void add_stack(Profile *to, WireStacks *stacks, const Profile *from,
                      const StoredSample *sample)
{
    FrameId frames[WIRE_MAX_DEPTH];
    size_t first = WIRE_MAX_DEPTH;
    StackId rest = sample->stack;
    for (size_t bytes = 0; rest != EMPTY_STACK && first > 1;) {
        FrameId id = stack_tree_top(profile_stacks(from), rest);
        FrameId frame = translate_frame(stacks, id);
        bytes += stacks->frame_bytes[id];
        if (bytes > WIRE_MAX_STACK_BYTES)
            break;
        frames[--first] = frame;
        rest = stack_tree_parent(profile_stacks(from), rest);
    }
    const Labels *labels = profile_labels(from, sample);
    if (rest != EMPTY_STACK || labels->truncation != NO_NAME) {
        first = MAX(first - 1, 1); /* it replaces a frame if there is room only for the process */
        frames[first] = root_frame(stacks, PPROF_TRUNCATED);
    }
    frames[--first] = root_frame(stacks, recording_name(stacks->window, labels->process));
    Sample bare = {
        .time_ns = NO_TIME, .frames = frames + first, .frame_count = WIRE_MAX_DEPTH - first};
    profile_add_samples(to, &bare, 0);
}

WireSums wire_sums_new(WireStacks *stacks, Measure measure)
{
    return (WireSums){
        .profile = recording_add_profile(stacks->recording, &(ProfileIdentity){0}, measure),
        .samples = g_array_new(false, false, sizeof(StoredSample)),
        .keys = interner_new(),
    };
}

void wire_sums_clear(WireSums *sums)
{
    g_array_unref(sums->samples);
    interner_free(sums->keys);
}

StoredSample *wire_sums_find(WireSums *sums, WireStacks *stacks, const Profile *profile,
                             const StoredSample *sample)
{
    add_stack(sums->profile, stacks, profile, sample);
    const StoredSample *added =
        profile_sample(sums->profile, profile_stored_count(sums->profile) - 1);
    uint32_t index = interner_add(sums->keys, &(uint64_t){sample_key(added)}, sizeof(uint64_t));
    if (index == sums->samples->len)
        g_array_append_vals(sums->samples, added, 1);
    return &g_array_index(sums->samples, StoredSample, index);
}
