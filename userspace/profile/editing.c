#include "profile/editing.h"

#include "profile/storage.h"

GArray *profile_edit_samples(Profile *profile)
{
    return profile->samples;
}

void profile_recount(Profile *profile)
{
    g_autoptr(GArray) samples = profile->samples;
    profile->samples = g_array_sized_new(false, false, sizeof(StoredSample), samples->len);
    profile_drop_samples(profile);
    for (guint i = 0; i < samples->len; i++)
        profile_store_sample(profile, &g_array_index(samples, StoredSample, i));
}

GArray *profile_edit_jvms(Profile *profile)
{
    return profile->jvms;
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
    copier_copy_samples(&(Copier){.to = old.recording, .from = old.recording}, profile, &old);
    stack_tree_free(old.stacks);
    interner_free(old.labels);
    g_array_unref(old.samples);
}

Copier copier_make(Recording *to, const Recording *from)
{
    return (Copier){to, from, g_hash_table_new(NULL, NULL),
                    g_new0(FrameId, recording_frame_count(from))};
}

void copier_clear(Copier *copier)
{
    g_hash_table_unref(copier->names);
    g_free(copier->frames);
}

static NameId copy_name(Copier *copier, const char *name)
{
    NameId id = GPOINTER_TO_UINT(g_hash_table_lookup(copier->names, name));
    if (id == NO_NAME && name) {
        id = recording_intern_name(copier->to, name);
        g_hash_table_insert(copier->names, (gpointer)name, GUINT_TO_POINTER(id));
    }
    return id;
}

static FrameId copy_frame(Copier *copier, FrameId id)
{
    if (copier->to == copier->from)
        return id;
    if (copier->frames[id] == 0) {
        Frame frame = *recording_frame(copier->from, id);
        const char **strings[] = {&frame.name, &frame.source_file, &frame.unnamed_cause,
                                  &frame.binary, &frame.build_id};
        for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
            *strings[i] = recording_name(copier->to, copy_name(copier, *strings[i]));
        copier->frames[id] = 1 + recording_store_frame(copier->to, &frame);
    }
    return copier->frames[id] - 1;
}

static LabelsId copy_labels(Copier *copier, Profile *to, Labels labels)
{
    for (size_t i = 0; i < LABEL_COUNT && copier->to != copier->from; i++)
        labels.texts[i] = copy_name(copier, recording_name(copier->from, labels.texts[i]));
    return profile_intern_labels(to, &labels);
}

/* A new array: by each StackId that a sample of `from` has, that in `to`. */
static StackId *copy_stacks(Copier *copier, Profile *to, const Profile *from)
{
    const StackTree *tree = from->stacks;
    StackId *copies = g_new0(StackId, stack_tree_size(tree));
    for (guint i = 0; i < from->samples->len; i++) {
        StackId id = profile_sample(from, i)->stack;
        for (; id != EMPTY_STACK && !copies[id]; id = stack_tree_parent(tree, id))
            copies[id] = id; /* only marks it as needed */
    }
    for (StackId id = EMPTY_STACK + 1; id < stack_tree_size(tree); id++) {
        if (!copies[id])
            continue;
        FrameId frame = copy_frame(copier, stack_tree_top(tree, id));
        copies[id] = stack_tree_extend(to->stacks, copies[stack_tree_parent(tree, id)], &frame, 1);
    }
    return copies;
}

void copier_copy_samples(Copier *copier, Profile *to, const Profile *from)
{
    g_autofree StackId *stacks = copy_stacks(copier, to, from);
    g_autofree LabelsId *labels = g_new0(LabelsId, profile_labels_count(from)); /* + 1, or 0 */
    for (guint i = 0; i < from->samples->len; i++) {
        StoredSample sample = *profile_sample(from, i);
        if (labels[sample.labels] == 0)
            labels[sample.labels] = 1 + copy_labels(copier, to, *profile_labels(from, &sample));
        sample.labels = labels[sample.labels] - 1;
        sample.stack = stacks[sample.stack];
        profile_store_sample(to, &sample);
    }
}
