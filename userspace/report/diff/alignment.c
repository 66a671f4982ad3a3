#include "report/diff/diff.h"

#include "base/hash.h"
#include "format/folded/frame.h"
#include "format/folded/java_names.h"
#include "profile/frame.h"
#include "report/diff/lines.h"

#define LIBRARY_ENDING ".so"

/* Where HotSpot's own threads begin. Profilers disagree about libc's frames before it. */
static const char *const JVM_THREAD_ENTRIES[] = {"thread_native_entry", "java_start", NULL};

/* By these the JVM calls a thread's first method. Without them, the callers are the program's. */
static const char *const JVM_CALLS[] = {"call_stub", "JavaCalls::call_helper", NULL};

typedef struct {
    bool lines;
    bool kernel;
    /* Whether code without a symbol is named like `libz.so+0x5a30`, and like `libz.so`. */
    bool offsets, bare_libraries;
} Traits;

/* What the two sides have in common. */
typedef struct {
    CommonTasks tasks;
    bool keeps_jvm_entries;
    bool keeps_endings;
    bool keeps_lines; /* both sides have them */
    bool drops_lines; /* only one has */
    bool keeps_offsets;
    GHashTable *kinds; /* by name: a frame that says more of it than "native" */
} Common;

/* Returns the unit of the event that is kept. */
static Unit keep_only(Recording *recording, EventSet kept)
{
    Unit unit = UNIT_SAMPLES;
    for (size_t i = 0; i < recording->profiles->len; i++) {
        Profile *profile = recording_profile(recording, i);
        if (kept & EVENT_BIT(profile->measure.event))
            unit = profile->measure.unit;
        else
            profile_drop_samples(profile);
    }
    return unit;
}

bool common_event_keep(Recording *const sides[2], const char *const names[2], EventSet wanted,
                       GError **error)
{
    EventSet common =
        recording_events(sides[0]) & recording_events(sides[1]) & (wanted ?: ALL_EVENTS);
    if (common & (EVENT_BIT(EVENT_WALL) | EVENT_BIT(EVENT_LOCK)))
        common &= ~EVENT_BIT(EVENT_HOLDER);
    if (common & EVENT_BIT(EVENT_WALL))
        common &= ~EVENT_BIT(EVENT_LOCK);
    g_autofree char *before = event_set_format(recording_events(sides[0]));
    g_autofree char *after = event_set_format(recording_events(sides[1]));
    if (__builtin_popcount(common) != 1)
        return fail(
            error, "diff compares one event with the same event, but %s has %s and %s has %s; %s",
            names[0], before, names[1], after,
            common
                ? "choose one with --event"
                : "give two profiles of one event, or say with --event what a folded file holds");

    Unit units[] = {keep_only(sides[0], common), keep_only(sides[1], common)};
    g_autofree char *event = event_set_format(common);
    return units[0] == units[1] ||
           fail(error,
                "%s has %s in %s and %s in %s, whose shares cannot be compared; record both in the "
                "same way",
                names[0], event, UNIT_NAMES[units[0]], names[1], UNIT_NAMES[units[1]]);
}

/*
 * A new `libz.so` for our `libz.so.1+0x5a30`, async-profiler's `/usr/lib/libz.so.1.2.13` and perf's
 * `[libz.so.1.2.13]`. Else NULL.
 */
static char *library_of(const char *name)
{
    const char *slash = strrchr(name, '/');
    const char *file = slash ? slash + 1 : name + (*name == '[');
    const char *ending = g_strrstr(file, LIBRARY_ENDING);
    if (!ending)
        return NULL;
    ending += strlen(LIBRARY_ENDING);
    const char *rest = ending + strspn(ending, ".0123456789");
    bool is_library = !*rest || g_str_equal(rest, "]") || g_str_has_prefix(rest, "+0x");
    return is_library ? g_strndup(file, ending - file) : NULL;
}

static Traits traits_of(const Recording *recording)
{
    Traits traits = {0};
    for (FrameId id = 0; id < recording->frames->len; id++) {
        const Frame *frame = recording_frame(recording, id);
        g_autofree char *library =
            frame->language == LANGUAGE_NATIVE ? library_of(frame->name) : NULL;
        traits.lines |= frame_is_managed(frame) && frame->line > 0;
        traits.kernel |= frame->language == LANGUAGE_KERNEL;
        traits.offsets |= library && strstr(frame->name, "+0x");
        traits.bare_libraries |= library && !strstr(frame->name, "+0x");
    }
    return traits;
}

/*
 * A folded file does not say what a function is written in, and perf and bcc mark kernel frames
 * only on request, so the other side tells. It cannot for a name that it has as native code too,
 * such as the kernel's memset or Python's read, unless that is a Java method's.
 */
static void note_languages(GHashTable *kinds, const Recording *recording, bool with_kernel)
{
    g_autoptr(GHashTable) native = g_hash_table_new(text_hash, g_str_equal);
    for (FrameId id = 0; id < recording->frames->len; id++) {
        const Frame *frame = recording_frame(recording, id);
        if (frame->language == LANGUAGE_NATIVE)
            g_hash_table_add(native, (gpointer)frame->name);
    }
    for (FrameId id = 0; id < recording->frames->len; id++) {
        const Frame *frame = recording_frame(recording, id);
        bool tells =
            frame->language == LANGUAGE_JAVA || !g_hash_table_contains(native, frame->name);
        if (tells && (with_kernel || frame->language != LANGUAGE_KERNEL))
            g_hash_table_insert(kinds, (gpointer)frame->name, (gpointer)frame);
    }
}

static void settle_frames(Common *common, Recording *const sides[2])
{
    Traits before = traits_of(sides[0]);
    Traits after = traits_of(sides[1]);
    common->keeps_lines = before.lines && after.lines;
    common->drops_lines = before.lines != after.lines;
    common->keeps_offsets =
        (before.offsets || !before.bare_libraries) && (after.offsets || !after.bare_libraries);
    note_languages(common->kinds, sides[0], !after.kernel);
    note_languages(common->kinds, sides[1], !before.kernel);
}

/* A folded file leaves the line in the name of a function whose language it could not tell. */
static uint32_t take_line_of_method(const Common *common, char *name)
{
    g_autofree char *bare = g_strdup(name);
    folded_frame_take_line(bare);
    g_autofree char *method = java_names_recognize(bare, true);
    const Frame *known = g_hash_table_lookup(common->kinds, bare);
    return method || (known && frame_is_managed(known)) ? folded_frame_take_line(name) : 0;
}

static FrameId intern_native(const Common *common, const Frame *native, Recording *aligned)
{
    const char *given = native->name;
    g_autofree char *library = common->keeps_offsets ? NULL : library_of(given);
    g_autofree char *name = g_strdup(given);
    uint32_t line = take_line_of_method(common, name);
    const Frame *known = library ? NULL : g_hash_table_lookup(common->kinds, name);
    if (known && native->binary && frame_is_managed(known))
        known = NULL; /* a frame that names its binary is native for certain */

    Frame frame = {.name = library ?: (known || common->drops_lines ? name : given),
                   .language = LANGUAGE_NATIVE};
    if (known) {
        frame.language = known->language;
        frame.tier = frame_is_managed(known) ? TIER_UNKNOWN : known->tier;
    }
    if (frame_is_managed(&frame) && common->keeps_lines)
        frame.line = line;
    return recording_intern_frame(aligned, &frame);
}

/* Gives one spelling and one kind to frames that two profilers write differently. */
static FrameId intern_aligned(const Common *common, const Frame *given, Recording *aligned)
{
    if (given->language == LANGUAGE_NATIVE)
        return intern_native(common, given, aligned);
    Frame frame = {.name = given->name, .language = given->language, .tier = given->tier};
    if (frame_is_managed(given) && common->keeps_lines)
        frame.line = given->line;
    return recording_intern_frame(aligned, &frame);
}

/* Whether an aligned frame stands for all unnamed code of a library. */
static bool is_whole_library(const Frame *frame)
{
    return frame->language == LANGUAGE_NATIVE && g_str_has_suffix(frame->name, LIBRARY_ENDING);
}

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
        if (!repeats || !is_whole_library(recording_frame(aligned, id)))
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
    g_autoptr(GArray) stack = align_stack(profile->recording, aligned_ids, line);
    const FrameId *frames = (const FrameId *)stack->data;
    size_t depth = stack->len;
    if (!common->keeps_endings && depth > 1)
        depth -= frame_is_ending(recording_frame(profile->recording, frames[depth - 1]));
    bool keeps_all = common->keeps_jvm_entries || line->truncation;
    size_t skipped = keeps_all ? 0 : count_entry_frames(profile->recording, frames, depth);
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

/* The time over which all their weight gives the sum of their rates. 0 if it is not known. */
static double joint_duration_seconds(const GPtrArray *profiles)
{
    double weight = 0;
    double rate = 0;
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        if (profile_duration_seconds(profile) == 0)
            return 0;
        weight += (double)profile->totals.weight;
        rate += (double)profile->totals.weight / profile_duration_seconds(profile);
    }
    return weight / rate;
}

static Recording *align(Recording *side, const GArray *lines, const Common *common)
{
    Recording *aligned = recording_new();
    aligned->facts = side->facts;
    aligned->application = side->application;
    g_autofree FrameId *aligned_ids = g_new(FrameId, side->frames->len);
    for (FrameId id = 0; id < side->frames->len; id++)
        aligned_ids[id] = intern_aligned(common, recording_frame(side, id), aligned);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(side);
    Profile *profile = recording_add_profile(aligned, &(ProfileIdentity){0},
                                             ((Profile *)profiles->pdata[0])->measure);
    profile->duration_seconds = joint_duration_seconds(profiles);
    for (guint i = 0; i < lines->len; i++)
        add_aligned_line(profile, common, aligned_ids, &g_array_index(lines, Line, i));
    return aligned;
}

const char *alignment_apply(Recording *const sides[2], Recording *aligned[2])
{
    g_autoptr(GArray) before = lines_collect(sides[0]);
    g_autoptr(GArray) after = lines_collect(sides[1]);
    g_autoptr(GHashTable) kinds = g_hash_table_new(text_hash, g_str_equal);
    CommonTasks tasks = common_tasks_settle(before, after);
    Common common = {
        .tasks = tasks,
        .keeps_jvm_entries = begins_in_java(before) == begins_in_java(after),
        .keeps_endings = has_endings(before) == has_endings(after),
        .kinds = kinds,
    };
    settle_frames(&common, sides);
    aligned[0] = align(sides[0], before, &common);
    aligned[1] = align(sides[1], after, &common);
    if (tasks.keeps_processes || !tasks.both_have_processes)
        return NULL;
    return "the names of processes are left out, as the sides run the same code under different "
           "ones";
}
