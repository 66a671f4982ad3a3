#include "format/jfr/series.h"

#include "base/clock.h"
#include "base/java_name.h"
#include "base/java_spelling.h"
#include "format/folded/endings.h"
#include "profile/editing.h"

#define LOCKS "java.util.concurrent.locks."
#define NO_ENDING UINT32_MAX
#define MAX_CORES 1000000
#define MAX_SECONDS 1e10

/* A thread that parks on any other class waits for a condition, a future or work. */
static const char *const PARKED_LOCKS[] = {LOCKS "ReentrantLock$", LOCKS "ReentrantReadWriteLock$",
                                           LOCKS "StampedLock", "java.util.concurrent.Semaphore$"};

/* A stack trace in one profile. */
typedef struct {
    StackId id;
    const char *truncation;
    State blocked_state; /* only in EVENT_WALL */
} KnownStack;

/* Where the events of one type, thread and ending go. */
typedef struct {
    Profile *profile; /* NULL if they are left out */
    uint32_t index;
    bool lacks_times;
} Target;

/* What those get with a stack of one truncation and state. */
typedef struct {
    FrameId ending;
    LabelsId labels;
} Marks;

void series_table_init(SeriesTable *table, Reading *reading, Chunk *chunk)
{
    *table = (SeriesTable){
        .reading = reading,
        .chunk = chunk,
        .stack_reader = stack_reader_make(chunk, reading->recording),
        .targets = cache_make(sizeof(Target)),
        .stacks = cache_make(sizeof(KnownStack)),
        .marks = cache_make(sizeof(Marks)),
        .profiles_known = key_map_make(),
    };
    for (JfrTypeName name = 0; name < TYPE_COUNT; name++) {
        if (chunk->event_counts[name] > 0)
            table->series[name] = cache_make(sizeof(Series));
    }
}

void series_table_clear(SeriesTable *table)
{
    stack_reader_clear(&table->stack_reader);
    cache_clear(&table->targets);
    cache_clear(&table->stacks);
    cache_clear(&table->marks);
    key_map_clear(&table->profiles_known);
    for (JfrTypeName name = 0; name < TYPE_COUNT; name++)
        cache_clear(&table->series[name]);
}

static double seconds_in(const SeriesTable *table, const Record *entry, JfrFieldName name)
{
    double seconds = (double)chunk_span_ns(table->chunk, entry->values[name]) / SECOND_NS;
    return MIN(seconds, MAX_SECONDS);
}

/* Files that were joined may each have the same container. */
static void add_figures(SeriesTable *table, Profile *profile, const Record *entry)
{
    MapKey key = {.a = (uintptr_t)profile};
    if (key_map_find(&table->profiles_known, key)->is_used)
        return;
    key_map_add(&table->profiles_known, key, 0);
    double limit_cores = (double)entry->values[FIELD_LIMIT_MILLICORES] / 1000;
    profile->throttling.limit_cores = MIN(limit_cores, MAX_CORES);
    profile->throttling.throttled_seconds += seconds_in(table, entry, FIELD_THROTTLED_TIME);
    profile->duration_seconds += seconds_in(table, entry, FIELD_SAMPLED_TIME);
}

/* `entry` is empty in the file of another writer, which has one profile for each event. */
static Profile *find_profile(SeriesTable *table, Event event, const Record *entry, GError **error)
{
    static const JfrFieldName FIELDS[] = {FIELD_NAME,      FIELD_CGROUP, FIELD_CONTAINER_ID,
                                          FIELD_CONTAINER, FIELD_IMAGE,  FIELD_POD,
                                          FIELD_NAMESPACE, FIELD_POD_UID};
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        g_ptr_array_add(owned, chunk_text(table->chunk, entry, FIELDS[i]));
    char **texts = (char **)owned->pdata;
    ProfileIdentity identity = {texts[0], texts[1], texts[2], texts[3],
                                texts[4], texts[5], texts[6], texts[7]};

    Profile *profile = reading_profile(table->reading, &identity, event, error);
    if (profile)
        add_figures(table, profile, entry);
    return profile;
}

static const KnownStack *find_stack(SeriesTable *table, Profile *profile, const Record *event,
                                    GError **error)
{
    MapKey key = {event->values[FIELD_STACK_TRACE], .b = (uintptr_t)profile};
    const KnownStack *known = cache_find(&table->stacks, key);
    if (known)
        return known;

    Sample sample = {0};
    if (!stack_reader_read(&table->stack_reader, event, &sample, error))
        return NULL;
    KnownStack stack = {
        .id = stack_tree_extend(profile->stacks, EMPTY_STACK, sample.frames, sample.frame_count),
        .truncation = sample.truncation,
    };
    if (profile->measure.event == EVENT_WALL)
        stack.blocked_state = reasons_blocked_state(table->reading->reasons, &sample,
                                                    (WaitClues){.lacks_kernel_frames = true});
    return cache_add(&table->stacks, key, &stack);
}

/* A new string, or NULL: the state's name, or the class's as we spell it. */
static char *read_ending(Chunk *chunk, const SampleType *type, const Record *event)
{
    if (type->ending == FIELD_OTHER)
        return NULL;
    if (type->ending == FIELD_STATE)
        return chunk_text(chunk, event, FIELD_STATE);
    g_autofree char *name = class_name_read(chunk, event, type->ending);
    return name && *name ? java_class_format(name) : NULL;
}

static bool is_parked_lock(const char *class_name)
{
    for (size_t i = 0; class_name && i < G_N_ELEMENTS(PARKED_LOCKS); i++) {
        if (g_str_has_prefix(class_name, PARKED_LOCKS[i]))
            return true;
    }
    return false;
}

/* EVENT_COUNT if it is none of ours. */
static Event event_of(Reading *reading, const SampleType *type, JfrTypeName name,
                      const char *ending)
{
    if (name == TYPE_THREAD_PARK && !is_parked_lock(ending))
        return EVENT_COUNT;
    if (name != TYPE_EXECUTION_SAMPLE)
        return type->event;
    const Settings *settings = &reading->settings;
    if (settings->has_wall && g_strcmp0(ending, JFR_CPU_STATE) != 0)
        return EVENT_WALL;
    if (*settings->other_event)
        memcpy(reading->other_event, settings->other_event, sizeof reading->other_event);
    return settings->has_cpu ? EVENT_CPU : EVENT_COUNT;
}

/* Ours are such as `STATE_IDLE` and `STATE_LOCK shop.Ledger`. STATE_COUNT for any other text. */
static State parse_own_state(const char *text, const char **class_name)
{
    if (!text || !g_str_has_prefix(text, JFR_STATE_PREFIX))
        return STATE_COUNT;
    text += strlen(JFR_STATE_PREFIX);
    size_t length = strcspn(text, " ");
    g_autofree char *word = g_ascii_strdown(text, (gssize)length);
    *class_name = text[length] ? text + length + 1 : NULL;
    return state_named(word);
}

/* async-profiler says only whether a thread sleeps in a system call. Its stack tells why. */
static State state_of(const Reading *reading, const char *text, const KnownStack *stack,
                      const char **class_name)
{
    if (reading->settings.writer == WRITER_OURS)
        return parse_own_state(text, class_name);
    return g_strcmp0(text, "STATE_RUNNABLE") == 0 ? STATE_RUNNING : stack->blocked_state;
}

/* Returns the last frame or NO_ENDING, and gives the sample the labels that go with it. */
static FrameId find_ending(const Reading *reading, Event event, const KnownStack *stack,
                           const char *text, Sample *sample)
{
    State state = STATE_COUNT;
    if (event == EVENT_WALL)
        state = state_of(reading, text, stack, &sample->class_name);
    else if (event != EVENT_CPU)
        sample->class_name = text;
    if (event == EVENT_LOCK || event == EVENT_HOLDER)
        state = STATE_LOCK;
    if (state == STATE_COUNT)
        return event == EVENT_ALLOC && text ? ending_of_class(reading->recording, event, text)
                                            : NO_ENDING;
    sample->state = STATE_NAMES[state];
    return state_ending(reading->recording, state, sample->class_name);
}

/* A virtual thread may have no name. async-profiler calls a thread `[tid=12]` if it knows none. */
static char *read_thread_name(Chunk *chunk, const Record *thread)
{
    g_autofree char *name = chunk_text(chunk, thread, FIELD_JAVA_NAME);
    if (!name || !*name) {
        g_free(name);
        name = chunk_text(chunk, thread, FIELD_OS_NAME);
    }
    bool is_known = name && *name && !g_str_has_prefix(name, "[tid=");
    return is_known ? g_strndup(name, MIN(strlen(name), MAX_JAVA_NAME_BYTES)) : NULL;
}

/* What the event's type, thread and ending lead to. NULL on failure. */
static const Target *find_target(SeriesTable *table, const SampleType *type, const Record *event,
                                 GError **error)
{
    MapKey key = {event->type->name, event->values[type->thread],
                  type->ending ? event->values[type->ending] : 0};
    const Target *known = cache_find(&table->targets, key);
    if (known)
        return known;
    g_autofree char *ending = read_ending(table->chunk, type, event);
    Event measured = event_of(table->reading, type, event->type->name, ending);
    Record thread, entry;
    chunk_follow(table->chunk, event, type->thread, &thread);
    chunk_follow(table->chunk, &thread, FIELD_PROFILE, &entry);
    Target target = {.index = table->targets.indexes.count,
                     .lacks_times = entry.values[FIELD_LACKS_TIMES]};
    if (measured != EVENT_COUNT && !(target.profile = find_profile(table, measured, &entry, error)))
        return NULL;
    return cache_add(&table->targets, key, &target);
}

static const Marks *find_marks(SeriesTable *table, const SampleType *type, const Record *event,
                               const Target *target, const KnownStack *stack)
{
    MapKey key = {target->index, (uintptr_t)stack->truncation, stack->blocked_state};
    const Marks *known = cache_find(&table->marks, key);
    if (known)
        return known;
    Chunk *chunk = table->chunk;
    Record thread, group;
    chunk_follow(chunk, event, type->thread, &thread);
    /* In our files, a thread's group is its process, and that of the process is its container. */
    chunk_follow(chunk, &thread, FIELD_GROUP, &group);
    bool is_ours = table->reading->settings.writer == WRITER_OURS;
    g_autofree char *process = is_ours ? chunk_text(chunk, &group, FIELD_NAME) : NULL;
    g_autofree char *thread_name = read_thread_name(chunk, &thread);
    g_autofree char *ending = read_ending(chunk, type, event);
    Sample sample = {.pid = thread.values[FIELD_PID], .tid = thread.values[FIELD_OS_THREAD_ID]};
    sample.process = process && *process ? process : NULL;
    sample.thread = thread_name;
    sample.truncation = stack->truncation;
    Marks marks;
    marks.ending =
        find_ending(table->reading, target->profile->measure.event, stack, ending, &sample);
    marks.labels = profile_intern_labels_of(target->profile, &sample);
    return cache_add(&table->marks, key, &marks);
}

static bool fill_series(SeriesTable *table, const SampleType *type, const Record *event,
                        Series *series, GError **error)
{
    const Target *target = find_target(table, type, event, error);
    if (!target || !target->profile)
        return target;
    StackTree *tree = target->profile->stacks;
    uint32_t nodes_before = stack_tree_size(tree);
    const KnownStack *stack = find_stack(table, target->profile, event, error);
    if (!stack)
        return false;
    const Marks *marks = find_marks(table, type, event, target, stack);
    *series = (Series){
        .profile = target->profile,
        .event = target->profile->measure.event,
        .lacks_times = target->lacks_times,
        .sum.stack = stack_tree_extend(tree, stack->id, &marks->ending, marks->ending != NO_ENDING),
        .sum.labels = marks->labels,
    };
    table->reading->stack_nodes += stack_tree_size(tree) - nodes_before;
    return true;
}

static bool check_limits(SeriesTable *table, GError **error)
{
    if (!reading_check_limits(table->reading, error))
        return false;
    if (++table->series_count > MAX_KEYS_IN_CHUNK)
        return fail(error, "it has more than %d different samples", MAX_KEYS_IN_CHUNK);
    return table->chunk->allowance > 0 ||
           fail(error, "its events refer to far more text and frames than real ones do");
}

Series *series_add(SeriesTable *table, const SampleType *type, const Record *event, GError **error)
{
    Series series = {0};
    if (!fill_series(table, type, event, &series, error) || !check_limits(table, error))
        return NULL;
    return cache_add(&table->series[event->type->name], series_key(type, event), &series);
}
