#include "report/diff/lines.h"

#include "base/hash.h"
#include "base/interner.h"

/* perf takes a thread's name for that of the process, and a program may have been renamed. */
#define MOST_SHARE_UNDER_OTHER_NAMES 0.1

typedef struct {
    GHashTable *processes;
    GHashTable *threads; /* by their names in brackets */
} Tasks;

static void line_clear(gpointer line)
{
    g_slist_free(((Line *)line)->stored);
}

static Line line_without_samples(const Profile *profile, const StoredSample *sample)
{
    const Recording *recording = profile->recording;
    const Labels *labels = profile_labels(profile, sample);
    return (Line){
        .recording = recording,
        .stacks = profile->stacks,
        .stack = sample->stack,
        .process = recording_name(recording, labels->process),
        .thread = recording_name(recording, labels->thread),
        .truncation = recording_name(recording, labels->truncation),
    };
}

static void add_lines(GArray *lines, const Profile *profile)
{
    g_autoptr(Interner) keys = interner_new();
    guint first_line = lines->len;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        const Labels *labels = profile_labels(profile, sample);
        const uint32_t key[] = {labels->process, labels->thread, labels->truncation, sample->stack};
        guint place = first_line + interner_add(keys, key, sizeof key);
        if (place == lines->len) {
            Line added = line_without_samples(profile, sample);
            g_array_append_val(lines, added);
        }
        Line *line = &g_array_index(lines, Line, place);
        line->weight += sample->weight;
        line->stored = g_slist_prepend(line->stored, (gpointer)sample);
    }
}

GArray *lines_collect(const Recording *recording)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    for (guint i = 0; i < profiles->len; i++)
        add_lines(lines, g_ptr_array_index(profiles, i));
    return lines;
}

static Tasks tasks_of(const GArray *lines)
{
    Tasks tasks = {g_hash_table_new(text_hash, g_str_equal),
                   g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->process)
            g_hash_table_add(tasks.processes, (gpointer)line->process);
        if (line->thread)
            g_hash_table_insert(tasks.threads, g_strdup_printf("[%s]", line->thread),
                                (gpointer)line->thread);
    }
    return tasks;
}

static void tasks_clear(Tasks *tasks)
{
    g_hash_table_unref(tasks->processes);
    g_hash_table_unref(tasks->threads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tasks, tasks_clear)

/* If the line's first frame is a key of `names`, takes it off and returns the value. */
static const char *take_first_frame(Line *line, GHashTable *names)
{
    if (line->stack == line->base || g_hash_table_size(names) == 0)
        return NULL;
    StackId first = line->stack;
    while (stack_tree_parent(line->stacks, first) != line->base)
        first = stack_tree_parent(line->stacks, first);
    const Frame *frame = line_frame(line, first);
    const char *name =
        frame->language == LANGUAGE_NATIVE ? g_hash_table_lookup(names, frame->name) : NULL;
    if (name)
        line->base = first;
    return name;
}

static void adopt_tasks(GArray *lines, const GArray *others)
{
    g_auto(Tasks) theirs = tasks_of(others);
    for (guint i = 0; i < lines->len; i++) {
        Line *line = &g_array_index(lines, Line, i);
        if (line->thread || line->truncation)
            continue;
        line->process = line->process ?: take_first_frame(line, theirs.processes);
        line->thread = take_first_frame(line, theirs.threads);
    }
}

static const Recording *recording_of(const GArray *lines)
{
    return g_array_index(lines, Line, 0).recording;
}

/* By FrameId, whether `other` has a frame of that name. */
static bool *find_shared_frames(const Recording *recording, const Recording *other)
{
    g_autoptr(GHashTable) names = g_hash_table_new(text_hash, g_str_equal);
    for (FrameId id = 0; id < other->frames->len; id++)
        g_hash_table_add(names, (gpointer)recording_frame(other, id)->name);
    bool *is_shared = g_new(bool, recording->frames->len);
    for (FrameId id = 0; id < recording->frames->len; id++)
        is_shared[id] = g_hash_table_contains(names, recording_frame(recording, id)->name);
    return is_shared;
}

/*
 * All programs share libc's first frames. So unless `any_frame` will do, the first Java method
 * decides, or else the last function.
 */
static bool runs_shared_code(const Line *line, const bool *is_shared, bool any_frame)
{
    bool runs_it = false;
    bool is_last = true;
    for (StackId at = line->stack; at != line->base; at = stack_tree_parent(line->stacks, at)) {
        if (frame_is_ending(line_frame(line, at)))
            continue;
        bool shared = is_shared[stack_tree_top(line->stacks, at)];
        if (any_frame)
            runs_it |= shared;
        else if (is_last || frame_is_java(line_frame(line, at)))
            runs_it = shared;
        is_last = false;
    }
    return runs_it;
}

/* Whether processes were renamed. One whose code is gone too has vanished, and keeps its name. */
static bool has_code_under_other_names(const GArray *lines, const GArray *others,
                                       GHashTable *their_processes)
{
    g_autofree bool *is_shared = find_shared_frames(recording_of(lines), recording_of(others));
    bool they_have_none = g_hash_table_size(their_processes) == 0;
    double total = 0;
    double elsewhere = 0;
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        total += (double)line->weight;
        if (line->process && !g_hash_table_contains(their_processes, line->process) &&
            runs_shared_code(line, is_shared, they_have_none))
            elsewhere += (double)line->weight;
    }
    return elsewhere > total * MOST_SHARE_UNDER_OTHER_NAMES;
}

CommonTasks common_tasks_settle(GArray *before, GArray *after)
{
    adopt_tasks(before, after);
    adopt_tasks(after, before);
    g_auto(Tasks) earlier = tasks_of(before);
    g_auto(Tasks) later = tasks_of(after);
    return (CommonTasks){
        .keeps_threads = g_hash_table_size(earlier.threads) && g_hash_table_size(later.threads),
        .keeps_processes = !has_code_under_other_names(before, after, later.processes) &&
                           !has_code_under_other_names(after, before, earlier.processes),
        .both_have_processes =
            g_hash_table_size(earlier.processes) && g_hash_table_size(later.processes),
    };
}
