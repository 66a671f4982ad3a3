#include "profile/editing.h"

#include "profile/stack_copier.h"
#include "profile/storage.h"

struct Transfer {
    Recording *to;
    const Recording *from;
    GHashTable *known;
    uint32_t *frames; /* by a FrameId of `from`: that in `to` + 1, or 0 */
};

/* The string of another recording. `known` spares hashing a long one over and over. */
static NameId copy_name(Recording *recording, GHashTable *known, const char *name)
{
    NameId id = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));
    if (id == NO_NAME && name) {
        id = recording_intern_name(recording, name);
        g_hash_table_insert(known, (gpointer)name, GUINT_TO_POINTER(id));
    }
    return id;
}

static FrameId copy_frame(Recording *recording, GHashTable *known, Frame frame)
{
    const char **strings[] = {&frame.name, &frame.source_file, &frame.unnamed_cause, &frame.binary,
                              &frame.build_id};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = recording_name(recording, copy_name(recording, known, *strings[i]));
    return recording_store_frame(recording, &frame);
}

static LabelsId copy_labels(Profile *to, GHashTable *known, const Profile *from,
                            const StoredSample *sample)
{
    Labels labels = *profile_labels(from, sample);
    for (size_t i = 0; i < LABEL_COUNT; i++)
        labels.texts[i] =
            copy_name(to->recording, known, recording_name(from->recording, labels.texts[i]));
    return profile_intern_labels(to, &labels);
}

void profile_copy_samples(Profile *profile, const Profile *from)
{
    Recording *recording = profile->recording;
    const Recording *source = from->recording;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    /* A table, since one profile may have few of its recording's frames. */
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    g_autofree StackId *stacks = g_new0(StackId, stack_tree_size(from->stacks));
    for (StackId id = EMPTY_STACK + 1; id < stack_tree_size(from->stacks); id++) {
        const Frame *frame = recording_frame(source, stack_tree_top(from->stacks, id));
        gpointer copy;
        if (!g_hash_table_lookup_extended(frames, frame, NULL, &copy)) {
            copy = GUINT_TO_POINTER(copy_frame(recording, known, *frame));
            g_hash_table_insert(frames, (gpointer)frame, copy);
        }
        stacks[id] = stack_tree_extend(profile->stacks, stacks[stack_tree_parent(from->stacks, id)],
                                       &(FrameId){GPOINTER_TO_UINT(copy)}, 1);
    }

    for (guint i = 0; i < from->samples->len; i++) {
        StoredSample sample = *profile_sample(from, i);
        sample.stack = stacks[sample.stack];
        sample.labels = copy_labels(profile, known, from, &sample);
        profile_store_sample(profile, &sample);
    }
}

Transfer *transfer_new(Recording *to, const Recording *from)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){
        .to = to,
        .from = from,
        .known = g_hash_table_new(NULL, NULL),
        .frames = g_new0(uint32_t, recording_frame_count(from)),
    };
    return transfer;
}

void transfer_free(Transfer *transfer)
{
    g_hash_table_unref(transfer->known);
    g_free(transfer->frames);
    g_free(transfer);
}

static FrameId transfer_frame(void *context, FrameId id)
{
    Transfer *transfer = context;
    if (transfer->frames[id] == 0)
        transfer->frames[id] =
            1 + copy_frame(transfer->to, transfer->known, *recording_frame(transfer->from, id));
    return transfer->frames[id] - 1;
}

void transfer_samples(Transfer *transfer, Profile *to, const Profile *from,
                      const StoredSample *samples, size_t count)
{
    g_autoptr(StackCopier) copier =
        stack_copier_new(from->stacks, to->stacks, transfer_frame, transfer);
    for (size_t i = 0; i < count; i++) {
        StoredSample sample = samples[i];
        sample.stack = stack_copier_copy(copier, sample.stack, EMPTY_STACK);
        sample.labels = copy_labels(to, transfer->known, from, &sample);
        profile_store_sample(to, &sample);
    }
}

static FrameId same_frame(void *unused, FrameId id)
{
    return id;
}

void profile_replace_samples(Profile *profile, const StoredSample *samples, size_t count)
{
    g_autoptr(StackTree) old_stacks = profile->stacks;
    profile->stacks = stack_tree_new();
    g_autoptr(Interner) old_labels = profile->labels;
    profile->labels = interner_new();
    profile_drop_samples(profile);
    g_free(g_array_steal(profile->samples, NULL));
    g_autoptr(StackCopier) copier = stack_copier_new(old_stacks, profile->stacks, same_frame, NULL);
    for (size_t i = 0; i < count; i++) {
        StoredSample sample = samples[i];
        sample.stack = stack_copier_copy(copier, sample.stack, EMPTY_STACK);
        sample.labels = profile_intern_labels(profile, interner_key(old_labels, sample.labels));
        profile_store_sample(profile, &sample);
    }
}

void profile_adjust_samples(Profile *profile, size_t first, size_t end, uint64_t delay_ns,
                            double factor)
{
    double owed = 0.5; /* what rounding leaves over goes to the next sample, so sums stay right */
    for (size_t i = first; i < end; i++) {
        StoredSample *sample = &g_array_index(profile->samples, StoredSample, i);
        if (sample->time_ns != NO_TIME)
            sample->time_ns += delay_ns;
        owed += (double)sample->count * (factor - 1);
        uint64_t more = (uint64_t)owed;
        owed -= (double)more;
        sample->count += more;
        sample->weight += more;
        profile->totals.count += more;
        profile->totals.weight += more;
        profile->recording->totals[EVENT_CPU].count += more;
        profile->recording->totals[EVENT_CPU].weight += more;
    }
}
