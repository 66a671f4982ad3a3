#include "report/diff/alignment.h"

#include "format/folded/lines.h"
#include "profile/frame_roles.h"
#include "report/diff/common_frames.h"
#include "report/diff/common_tasks.h"

/* Where HotSpot's own threads begin. Profilers disagree about libc's frames before it. */
static const char *const JVM_THREAD_ENTRIES[] = {"thread_native_entry", "java_start", NULL};

/* By these the JVM calls a thread's first method. Without them, the callers are the program's. */
static const char *const JVM_CALLS[] = {"call_stub", "JavaCalls::call_helper", NULL};

typedef struct {
    CommonTasks tasks;
    bool keeps_jvm_entries;
    bool keeps_endings;
    const CommonFrames *frames;
} Common;

/* async-profiler and JFR begin a Java thread at its first method. */
static bool begins_in_java(const GArray *lines)
{
    uint64_t with_java = 0;
    uint64_t from_java = 0;
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        bool is_java = false;
        bool has_java = false;
        for (StackId at = line->stack; at != line->base; at = stack_tree_parent(line->stacks, at)) {
            is_java = frame_is_java(line_frame(line, at));
            has_java |= is_java;
        }
        if (!line->truncation) {
            with_java += has_java ? line->weight : 0;
            from_java += is_java ? line->weight : 0;
        }
    }
    return from_java > with_java / 2;
}

static bool has_endings(const GArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->stack != line->base && frame_is_ending(line_frame(line, line->stack)))
            return true;
    }
    return false;
}

static size_t count_entry_frames(const Recording *recording, const FrameId *frames, size_t count)
{
    size_t before_entry = 0;
    bool calls_java = false;
    for (size_t i = 0; i < count; i++) {
        const Frame *frame = recording_frame(recording, frames[i]);
        if (frame_is_java(frame))
            return calls_java ? i : before_entry;
        calls_java |= g_strv_contains(JVM_CALLS, frame->name);
        if (g_strv_contains(JVM_THREAD_ENTRIES, frame->name))
            before_entry = i;
    }
    return before_entry;
}

/* Root first. Profilers split a library without symbols differently, so its frames become one. */
static GArray *align_stack(const Recording *aligned, const FrameId *aligned_ids, const Line *line)
{
    GArray *frames = g_array_sized_new(false, false, sizeof(FrameId), 1);
    for (StackId at = line->stack; at != line->base; at = stack_tree_parent(line->stacks, at)) {
        FrameId id = aligned_ids[stack_tree_top(line->stacks, at)];
        bool repeats = frames->len > 0 && g_array_index(frames, FrameId, frames->len - 1) == id;
        if (!repeats || !common_frames_is_library(recording_frame(aligned, id)))
            g_array_append_val(frames, id);
    }
    for (guint i = 0; i < frames->len / 2; i++) {
        FrameId inner = g_array_index(frames, FrameId, i);
        g_array_index(frames, FrameId, i) = g_array_index(frames, FrameId, frames->len - 1 - i);
        g_array_index(frames, FrameId, frames->len - 1 - i) = inner;
    }
    return frames;
}

static void add_aligned_line(Profile *profile, const Common *common, const FrameId *aligned_ids,
                             const Line *line)
{
    g_autoptr(GArray) stack = align_stack(profile_recording(profile), aligned_ids, line);
    const FrameId *frames = (const FrameId *)stack->data;
    size_t depth = stack->len;
    if (!common->keeps_endings && depth > 1)
        depth -= frame_is_ending(recording_frame(profile_recording(profile), frames[depth - 1]));
    bool keeps_all = common->keeps_jvm_entries || line->truncation;
    size_t skipped = keeps_all ? 0 : count_entry_frames(profile_recording(profile), frames, depth);
    Sample sample = {
        .process = common->tasks.keeps_processes || depth == 0 ? line->process : NULL,
        .thread = common->tasks.keeps_threads ? line->thread : NULL,
        .truncation = line->truncation,
        .frames = frames + skipped,
        .frame_count = depth - skipped,
    };
    for (const GSList *at = line->stored; at; at = at->next) {
        const StoredSample *stored = at->data;
        sample.time_ns = stored->time_ns;
        sample.weight = stored->weight;
        if (at == line->stored)
            profile_add_samples(profile, &sample, stored->count);
        else
            profile_repeat_sample(profile, stored->time_ns, stored->count, stored->weight);
    }
}

static Recording *align(Recording *side, const GArray *lines, const Common *common)
{
    Recording *aligned = recording_new();
    *recording_facts(aligned) = *recording_facts(side);
    g_autofree FrameId *aligned_ids = g_new(FrameId, recording_frame_count(side));
    for (FrameId id = 0; id < recording_frame_count(side); id++)
        aligned_ids[id] = common_frames_intern(common->frames, recording_frame(side, id), aligned);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(side);
    Profile *profile =
        recording_add_profile(aligned, &(ProfileIdentity){0}, profile_measure(profiles->pdata[0]));
    for (guint i = 0; i < lines->len; i++)
        add_aligned_line(profile, common, aligned_ids, &g_array_index(lines, Line, i));
    return aligned;
}

const char *alignment_apply(Recording *const sides[2], Recording *aligned[2])
{
    g_autoptr(GArray) before = lines_collect(sides[0]);
    g_autoptr(GArray) after = lines_collect(sides[1]);
    g_autoptr(CommonFrames) frames = common_frames_new(sides);
    CommonTasks tasks = common_tasks_settle(before, after);
    Common common = {
        .tasks = tasks,
        .keeps_jvm_entries = begins_in_java(before) == begins_in_java(after),
        .keeps_endings = has_endings(before) == has_endings(after),
        .frames = frames,
    };
    aligned[0] = align(sides[0], before, &common);
    aligned[1] = align(sides[1], after, &common);
    if (tasks.keeps_processes || !tasks.both_have_processes)
        return NULL;
    return "the names of processes are left out, as the sides run the same code under different "
           "ones";
}
