/*
 * Frames decide where they can, since any thread may take any name, and OpenJDK 8 leaves its own
 * unnamed. Thread names decide where libjvm has no symbols or the stack lacks its root.
 */
#include "profile/activity.h"

#define LIBJVM "libjvm.so"

/* What a frame shows about its thread. A stack has the clues of all its frames. */
enum {
    CLUE_JAVA = 1 << 0,
    CLUE_LIBJVM = 1 << 1,
    CLUE_NO_SYMBOL = 1 << 2, /* in libjvm */
    CLUE_COMPILER_THREAD = 1 << 3,
    CLUE_GC_THREAD = 1 << 4,
    CLUE_VM_THREAD = 1 << 5,
    CLUE_JAVA_THREAD = 1 << 6, /* which HotSpot's compiler and service threads are, too */
    CLUE_GC_CODE = 1 << 7,
    CLUE_OTHER_OPERATION = 1 << 8, /* such as a heap dump, which calls the collector's code */
    CLUE_PYTHON = 1 << 9,
};
typedef uint16_t Clues;

#define GC_OPERATION "VM_(G1|Gen|Serial|Parallel|CMS|CGC|Shenandoah|[XZ][A-Z]|CollectFor)"
#define GC_CLASS "(G1|PS[A-Z]|[XZ][A-Z]|Shenandoah|CMS|DefNew|ParNew|Tenured|GenMarkSweep|Serial)"

typedef struct {
    const char *pattern; /* for the start of a name; the first that matches counts */
    Clues clues;
} Rule;

/* JDK 8 to 27. Other programs have such names too, so only CLUE_LIBJVM makes them count. */
static const Rule FRAME_RULES[] = {
    {"(thread_native_entry|java_start)$", CLUE_LIBJVM},
    {"\\[?libjvm\\.so[]+]", CLUE_LIBJVM | CLUE_NO_SYMBOL},
    {"CompileBroker::(compiler_thread_loop|invoke_compiler_on_method)$",
     CLUE_LIBJVM | CLUE_COMPILER_THREAD},
    {"(ConcurrentGCThread|WorkerThread|GCTaskThread)::run$|(YieldingFlexible)?GangWorker::loop$",
     CLUE_GC_THREAD},
    {"Concurrent(Mark|MarkSweep|G1Refine)Thread::run$", CLUE_GC_THREAD},
    {"(G1)?StringDedupThread::run$|StringDedup::Processor::run$", CLUE_GC_THREAD},
    {"VMThread::(run|loop)$", CLUE_LIBJVM | CLUE_VM_THREAD},
    {"JavaThread::thread_main_inner$", CLUE_JAVA_THREAD},
    {"(" GC_OPERATION "|" GC_CLASS ")\\w*::", CLUE_GC_CODE},
    {"VM_\\w+::doit$", CLUE_OTHER_OPERATION},
    {0},
};

/*
 * A name is whole, or else Linux has kept 15 characters of it: its start, or from JDK 26, both ends
 * around "..".
 */
static const Rule THREAD_RULES[] = {
    {"C[12] Comp(ilerThre|\\.\\.)|JVMCI(-native Co| CompilerT|(-n| C)\\.\\.)",
     CLUE_COMPILER_THREAD},
    {"(Par)?GC Thread#|G1 (Conc|Refi|Main Marker|Marker|Service|Young RemSet)", CLUE_GC_THREAD},
    {"[XZ](Worker|Driver|Director|Stat|Uncommitter|Unmapper)|Shenandoah |CMS (Main )?Thread",
     CLUE_GC_THREAD},
    {"Shenand\\.\\.|Shen(Worker|Control|Regulator|Uncommit)", CLUE_GC_THREAD},
    {"StrDedup|StringD(edup|\\.\\.)", CLUE_GC_THREAD},
    {"GC task thread#|Gang worker#|Concurrent Mark-Sweep|G1 Main Concurrent", CLUE_GC_THREAD},
    {"VM Thread\\b", CLUE_VM_THREAD},
    {0},
};

/* One expression for all rules, in which each has a group of its own. */
typedef struct {
    const Rule *rules;
    GRegex *regex;
    GHashTable *known; /* Clues by interned name */
} Matcher;

static Matcher matcher_for(const Rule *rules)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const Rule *rule = rules; rule->pattern; rule++)
        g_string_append_printf(pattern, "%s(?<rule%td>%s)", rule == rules ? "" : "|", rule - rules,
                               rule->pattern);
    return (Matcher){
        .rules = rules,
        .regex = g_regex_new(pattern->str, G_REGEX_ANCHORED | G_REGEX_RAW | G_REGEX_NO_AUTO_CAPTURE,
                             0, NULL),
        .known = g_hash_table_new(NULL, NULL),
    };
}

static void matcher_clear(Matcher *matcher)
{
    g_regex_unref(matcher->regex);
    g_hash_table_unref(matcher->known);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matcher, matcher_clear)

static Clues clues_in_name(Matcher *matcher, const char *name)
{
    gpointer known;
    if (g_hash_table_lookup_extended(matcher->known, name, NULL, &known))
        return GPOINTER_TO_UINT(known);

    Clues clues = 0;
    g_autoptr(GMatchInfo) match = NULL;
    /* The count ends with the group that matched, and includes the whole match. */
    if (g_regex_match(matcher->regex, name, 0, &match))
        clues = matcher->rules[g_match_info_get_match_count(match) - 2].clues;
    g_hash_table_insert(matcher->known, (gpointer)name, GUINT_TO_POINTER(clues));
    return clues;
}

static Clues clues_in_frame(Matcher *matcher, const Frame *frame)
{
    if (frame_is_java(frame))
        return CLUE_JAVA;
    if (frame->language == LANGUAGE_PYTHON)
        return CLUE_PYTHON;
    if (frame->language != LANGUAGE_NATIVE)
        return 0;
    bool in_libjvm = frame->binary && g_str_equal(basename(frame->binary), LIBJVM);
    return clues_in_name(matcher, frame->name) | (in_libjvm ? CLUE_LIBJVM : 0);
}

/* By StackId. */
static Clues *clues_in_stacks(const Profile *profile)
{
    const StackTree *stacks = profile->stacks;
    g_auto(Matcher) matcher = matcher_for(FRAME_RULES);
    Clues *clues = g_new0(Clues, stack_tree_size(stacks));
    for (StackId stack = EMPTY_STACK + 1; stack < stack_tree_size(stacks); stack++)
        clues[stack] = clues[stack_tree_parent(stacks, stack)] |
                       clues_in_frame(&matcher, profile_top_frame(profile, stack));
    return clues;
}

/* A set of NameIds. */
static GHashTable *find_jvm_processes(const Profile *profile, const Clues *clues)
{
    GHashTable *processes = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (clues[sample->stack] & CLUE_LIBJVM)
            g_hash_table_add(processes, GUINT_TO_POINTER(profile_labels(profile, sample)->process));
    }
    return processes;
}

/* Without symbols, all of the VM Thread's work counts as GC, which is most of it. */
static bool vm_thread_is_collecting(Clues stack)
{
    if (stack & CLUE_GC_CODE)
        return !(stack & CLUE_OTHER_OPERATION);
    return (stack & CLUE_NO_SYMBOL) && !(stack & (CLUE_VM_THREAD | CLUE_OTHER_OPERATION));
}

/* `by_code` is what the sample counts as unless its thread compiles or collects. */
static Activity activity_in_jvm(Clues stack, Clues thread_name, Activity by_code)
{
    if (stack & CLUE_COMPILER_THREAD) /* Graal runs Java code there */
        return ACTIVITY_JIT;
    if (stack & CLUE_JAVA)
        return by_code;

    Clues thread = stack & (CLUE_GC_THREAD | CLUE_VM_THREAD | CLUE_JAVA_THREAD) ?: thread_name;
    if (thread & CLUE_COMPILER_THREAD)
        return ACTIVITY_JIT;
    if ((thread & CLUE_GC_THREAD) || ((thread & CLUE_VM_THREAD) && vm_thread_is_collecting(stack)))
        return ACTIVITY_GC;
    return by_code;
}

/* CPython's interpreter is native code, and runs on top of the function that it executes. */
static bool is_in_cpython(const Frame *frame)
{
    const char *file = frame->binary ? strrchr(frame->binary, '/') : NULL;
    return file && (g_str_has_prefix(file, "/python") || g_str_has_prefix(file, "/libpython"));
}

static Activity activity_of_code(const Profile *profile, StackId stack, Clues clues)
{
    if (stack == EMPTY_STACK)
        return ACTIVITY_NATIVE;
    const Frame *top = profile_top_frame(profile, stack);
    switch (top->language) {
    case LANGUAGE_JAVA:
        return ACTIVITY_JAVA;
    case LANGUAGE_JAVASCRIPT:
        return ACTIVITY_JAVASCRIPT;
    case LANGUAGE_PYTHON:
        return ACTIVITY_PYTHON;
    case LANGUAGE_KERNEL:
        return ACTIVITY_KERNEL;
    default:
        return (clues & CLUE_PYTHON) && is_in_cpython(top) ? ACTIVITY_PYTHON : ACTIVITY_NATIVE;
    }
}

uint8_t *activities_of_samples(const Profile *profile)
{
    g_autofree Clues *clues = clues_in_stacks(profile);
    g_autoptr(GHashTable) jvms = find_jvm_processes(profile, clues);
    g_auto(Matcher) threads = matcher_for(THREAD_RULES);

    uint8_t *activities = g_new(uint8_t, profile->samples->len);
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        Activity activity = activity_of_code(profile, sample->stack, clues[sample->stack]);
        const Labels *labels = profile_labels(profile, sample);
        bool is_cut_short_in_jvm = labels->truncation != NO_NAME &&
                                   g_hash_table_contains(jvms, GUINT_TO_POINTER(labels->process));
        if ((clues[sample->stack] & CLUE_LIBJVM) || is_cut_short_in_jvm) {
            const char *thread = recording_name(profile->recording, labels->thread);
            activity = activity_in_jvm(clues[sample->stack], clues_in_name(&threads, thread ?: ""),
                                       activity);
        }
        activities[i] = activity;
    }
    return activities;
}

ActivitySplit activity_split(const Profile *profile)
{
    g_autofree uint8_t *activities = activities_of_samples(profile);
    ActivitySplit split = {0};
    for (size_t i = 0; i < profile->samples->len; i++)
        split.samples[activities[i]] += profile_sample(profile, i)->weight;
    return split;
}
