#include "profile/editing.h"

#include "profile/storage.h"

StoredSample *profile_edit_samples(Profile *profile)
{
    return (StoredSample *)profile->samples->data;
}

void profile_recount(Profile *profile, size_t stored_count)
{
    g_array_set_size(profile->samples, stored_count);
    SampleTotals totals = {0};
    for (size_t i = 0; i < stored_count; i++) {
        totals.count += profile_edit_samples(profile)[i].count;
        totals.weight += profile_edit_samples(profile)[i].weight;
    }
    SampleTotals *all = &profile->recording->totals[profile->measure.event];
    all->count += totals.count - profile->totals.count;
    all->weight += totals.weight - profile->totals.weight;
    profile->totals = totals;
}

/* A new array: by StackId, the place of the stack's first sample. A parent's id is the lower. */
static uint32_t *place_depth_first(const Profile *profile)
{
    const StackTree *tree = profile->stacks;
    uint32_t *own = g_new0(uint32_t, stack_tree_size(tree));
    for (guint i = 0; i < profile->samples->len; i++)
        own[profile_sample(profile, i)->stack]++;
    g_autofree uint32_t *total = g_memdup2(own, stack_tree_size(tree) * sizeof *own);
    for (StackId id = stack_tree_size(tree) - 1; id != EMPTY_STACK; id--)
        total[stack_tree_parent(tree, id)] += total[id];

    /* Each count is read once, and its room is then used for a place. */
    uint32_t *first = own, *next_callee = total;
    next_callee[EMPTY_STACK] = own[EMPTY_STACK];
    first[EMPTY_STACK] = 0;
    for (StackId id = EMPTY_STACK + 1; id < stack_tree_size(tree); id++) {
        uint32_t place = next_callee[stack_tree_parent(tree, id)];
        next_callee[stack_tree_parent(tree, id)] += total[id];
        next_callee[id] = place + own[id];
        first[id] = place;
    }
    return first;
}

void profile_sort_by_stack(Profile *profile)
{
    size_t count = profile->samples->len;
    g_autofree uint32_t *places = place_depth_first(profile);
    StoredSample *samples = profile_edit_samples(profile);
    g_autofree StoredSample *unsorted = g_memdup2(samples, count * sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[places[unsorted[i].stack]++] = unsorted[i];
}

bool profile_forget_tids(Profile *profile)
{
    bool had_any = false;
    for (guint i = 0; i < profile->samples->len; i++) {
        StoredSample *sample = &g_array_index(profile->samples, StoredSample, i);
        Labels labels = *profile_labels(profile, sample);
        if (labels.tid == 0)
            continue;
        had_any = true;
        labels.tid = 0;
        sample->labels = profile_intern_labels(profile, &labels);
    }
    return had_any;
}

void profile_compact(Profile *profile)
{
    Profile old = *profile;
    profile->stacks = stack_tree_new();
    profile->labels = interner_new();
    profile->samples = g_array_sized_new(false, false, sizeof(StoredSample), old.samples->len);
    profile_drop_samples(profile);
    profile_copy_samples(profile, &old, NULL);
    stack_tree_free(old.stacks);
    interner_free(old.labels);
    g_array_unref(old.samples);
}

/* An entry of `frames` is the frame's id in `to` + 1. */
static FrameId copy_frame(Recording *to, const Recording *from, FrameId id, FrameId *frames)
{
    if (!frames)
        return id;
    if (frames[id] == 0) {
        Frame frame = *recording_frame(from, id);
        const char **strings[] = {&frame.name,          &frame.signature, &frame.source_file,
                                  &frame.unnamed_cause, &frame.binary,    &frame.build_id};
        for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
            *strings[i] = recording_name(to, recording_store_name(to, *strings[i]));
        frames[id] = 1 + recording_store_frame(to, &frame);
    }
    return frames[id] - 1;
}

static LabelsId copy_labels(Profile *to, const Recording *from, Labels labels)
{
    for (size_t i = 0; i < LABEL_COUNT && to->recording != from; i++)
        labels.texts[i] =
            recording_store_name(to->recording, recording_name(from, labels.texts[i]));
    return profile_intern_labels(to, &labels);
}

/* A new array: by each StackId that a sample of `from` has, that in `to`. */
static StackId *copy_stacks(Profile *to, const Profile *from, FrameId *frames)
{
    const StackTree *tree = from->stacks;
    StackId *copies = g_new0(StackId, stack_tree_size(tree));
    g_autofree StackId *missing = g_new(StackId, stack_tree_size(tree)); /* the topmost first */
    for (guint i = 0; i < from->samples->len; i++) {
        StackId id = profile_sample(from, i)->stack;
        size_t count = 0;
        for (; id != EMPTY_STACK && !copies[id]; id = stack_tree_parent(tree, id))
            missing[count++] = id;
        for (StackId copy = copies[id]; count > 0;) {
            id = missing[--count];
            FrameId frame =
                copy_frame(to->recording, from->recording, stack_tree_top(tree, id), frames);
            copy = copies[id] = stack_tree_extend(to->stacks, copy, &frame, 1);
        }
    }
    return copies;
}

void profile_copy_samples(Profile *to, const Profile *from, FrameId *frames)
{
    g_autofree StackId *stacks = copy_stacks(to, from, frames);
    g_autofree LabelsId *labels = g_new0(LabelsId, interner_count(from->labels)); /* + 1, or 0 */
    for (guint i = 0; i < from->samples->len; i++) {
        StoredSample sample = *profile_sample(from, i);
        if (labels[sample.labels] == 0)
            labels[sample.labels] =
                1 + copy_labels(to, from->recording, *profile_labels(from, &sample));
        sample.labels = labels[sample.labels] - 1;
        sample.stack = stacks[sample.stack];
        profile_store_sample(to, &sample);
    }
}
