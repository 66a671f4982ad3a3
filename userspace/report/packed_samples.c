#include "report/packed_samples.h"

#include "report/packed_rows.h"
#include "report/packed_tree.h"

/* All profiles of all sides, merged. */
typedef struct {
    const PageOptions *options;
    PackedFrames *frames;
    MergedTree *tree;
    Interner *threads; /* the first is "", for unknown */
    GArray *rows;      /* of SampleRow */
} Merger;

static uint32_t add_frame(void *frames, const Frame *frame)
{
    return packed_frames_add(frames, frame);
}

static Chain *add_row(Merger *merger, Chain *base, const char *name, unsigned kind)
{
    return merged_tree_add_row(merger->tree, base,
                               packed_frames_add_row(merger->frames, name, kind));
}

/* The rows that a sample's frames stand on. */
static Chain *add_rows(Merger *merger, const Profile *profile, const StoredSample *sample)
{
    Chain *base = merged_tree_root(merger->tree);
    if (merger->options->profile_rows)
        base = add_row(merger, base, profile_identity(profile)->name, ROW_TASK);
    const char *process =
        recording_name(profile_recording(profile), profile_labels(profile, sample)->process);
    if (process)
        base = add_row(merger, base, process, ROW_TASK);
    if (profile_labels(profile, sample)->truncation != NO_NAME)
        base = add_row(merger, base, "[truncated]", ROW_TRUNCATED);
    return base;
}

static void merge_profile(Merger *merger, const Profile *profile, uint32_t side)
{
    Chain *base = NULL;
    uint32_t thread = 0;
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (i == 0 || sample->labels != profile_sample(profile, i - 1)->labels) {
            base = add_rows(merger, profile, sample);
            NameId name = profile_labels(profile, sample)->thread;
            thread = interner_add_text(merger->threads,
                                       recording_name(profile_recording(profile), name) ?: "");
        }
        SampleRow row = {
            .chain = merged_tree_add_stack(merger->tree, base, profile, sample->stack),
            .thread = thread,
            .side = side,
            .time_ns = sample->time_ns,
            .weight = sample->weight,
        };
        g_array_append_val(merger->rows, row);
    }
}

static void merger_clear(Merger *merger)
{
    packed_frames_free(merger->frames);
    interner_free(merger->threads);
    g_array_unref(merger->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merger, merger_clear)

/* Frees the tree, to make room for sorting the rows. */
static void pack_frames_and_tree(Merger *merger, PackedStream *stream)
{
    g_autoptr(MergedTree) tree = g_steal_pointer(&merger->tree);
    merged_tree_sort(tree, NULL);
    packed_tree_write(tree, merger->frames, stream);
    for (guint i = 0; i < merger->rows->len; i++) {
        SampleRow *row = &g_array_index(merger->rows, SampleRow, i);
        row->node = (uint32_t)row->chain->value;
    }
}

void packed_samples_write(FILE *out, const PageSubject *sides, size_t side_count, Event event,
                          const PageOptions *options)
{
    PackedFrames *frames = packed_frames_new();
    g_auto(Merger) merger = {
        .options = options,
        .frames = frames,
        .tree = merged_tree_new(add_frame, frames),
        .threads = interner_new(),
        .rows = g_array_new(false, false, sizeof(SampleRow)),
    };
    interner_add_text(merger.threads, "");
    for (uint32_t side = 0; side < side_count; side++) {
        for (size_t i = 0; i < sides[side].profile_count; i++) {
            if (profile_measure(sides[side].profiles[i]).event == event)
                merge_profile(&merger, sides[side].profiles[i], side);
        }
    }

    PackedStream *stream = packed_stream_new(out);
    pack_number(packed_stream_bytes(stream), options->threads);
    pack_number(packed_stream_bytes(stream), options->lines);
    pack_frames_and_tree(&merger, stream);
    pack_strings(packed_stream_bytes(stream), merger.threads);
    packed_rows_write(merger.rows, sides, side_count, packed_stream_bytes(stream));
    packed_stream_finish(stream);
}
