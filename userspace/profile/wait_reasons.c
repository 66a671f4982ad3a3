#include "profile/wait_reasons.h"

#define NO_RULE UINT8_MAX
/* No rule's name is longer, and a glob's cost grows faster than the name. */
#define MAX_NAME_LENGTH 256

typedef struct {
    uint8_t wait_rule; /* an index, or NO_RULE */
    uint8_t wake;      /* a Wake */
    bool is_known : 1; /* false until the rest is worked out */
    bool is_managed : 1;
    bool is_java : 1;
    bool is_unnamed : 1;
    bool is_hotspot : 1;   /* native code of the JVM or its launcher */
    bool is_run : 1;       /* a Java method named `run` */
    bool is_of_thread : 1; /* java.lang.Thread's own way to a Runnable */
} Meaning;

typedef struct {
    GPatternSpec *pattern;
    Language language;
    uint8_t value;
} Glob;

struct Reasons {
    const Recording *recording;
    GArray *wait_globs, *wake_globs; /* of Glob */
    GArray *meanings;                /* of Meaning, by FrameId */
};

static void add_globs(GArray *globs, const FrameNames *names, uint8_t value)
{
    g_auto(GStrv) texts = g_strsplit(names->globs, " ", 0);
    for (char **text = texts; *text; text++) {
        Glob glob = {g_pattern_spec_new(*text), names->language, value};
        g_array_append_val(globs, glob);
    }
}

static void clear_glob(void *glob)
{
    g_pattern_spec_free(((Glob *)glob)->pattern);
}

static GArray *new_globs(void)
{
    GArray *globs = g_array_new(false, false, sizeof(Glob));
    g_array_set_clear_func(globs, clear_glob);
    return globs;
}

Reasons *reasons_new(const Recording *recording)
{
    Reasons *reasons = g_new(Reasons, 1);
    *reasons = (Reasons){
        .recording = recording,
        .wait_globs = new_globs(),
        .wake_globs = new_globs(),
        .meanings = g_array_new(false, true, sizeof(Meaning)),
    };
    for (size_t i = 0; i < WAIT_RULE_COUNT; i++)
        add_globs(reasons->wait_globs, &WAIT_RULES[i].names, i);
    for (size_t i = 0; i < WAKE_RULE_COUNT; i++)
        add_globs(reasons->wake_globs, &WAKE_RULES[i].names, WAKE_RULES[i].wake);
    return reasons;
}

void reasons_free(Reasons *reasons)
{
    g_array_unref(reasons->wait_globs);
    g_array_unref(reasons->wake_globs);
    g_array_unref(reasons->meanings);
    g_free(reasons);
}

void reasons_forget_ids(Reasons *reasons)
{
    g_array_set_size(reasons->meanings, 0);
}

/* `pthread_cond_wait` for `__GI___pthread_cond_wait@@GLIBC_2.3.2`, and so for compilers' clones. */
static char *plain_name(const Frame *frame)
{
    static const char *const PREFIXES[] = {"GI_", "libc_", "x64_", "arm64_", "se_"};
    static const char *const SUFFIXES[] = {"@",     " [clone", ".isra", ".constprop",
                                           ".part", ".cold",   ".llvm", ".lto_priv"};
    const char *start = frame->name;
    if (frame->language == LANGUAGE_JAVA)
        return g_strndup(start, MAX_NAME_LENGTH);

    start += strspn(start, "_");
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++)
        if (g_str_has_prefix(start, PREFIXES[i])) {
            start += strlen(PREFIXES[i]);
            start += strspn(start, "_");
        }
    char *name = g_strndup(start, MAX_NAME_LENGTH);
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
        char *suffix = strstr(name, SUFFIXES[i]);
        if (suffix)
            *suffix = '\0';
    }
    return name;
}

static uint8_t first_match(const GArray *globs, Language language, const char *name, uint8_t none)
{
    size_t length = strlen(name);
    g_autofree char *reversed = g_utf8_strreverse(name, length);
    for (size_t i = 0; i < globs->len; i++) {
        const Glob *glob = &g_array_index(globs, Glob, i);
        if (glob->language == language &&
            g_pattern_spec_match(glob->pattern, length, name, reversed))
            return glob->value;
    }
    return none;
}

static Meaning work_out_meaning(const Reasons *reasons, const Frame *frame)
{
    g_autofree char *plain = plain_name(frame);
    g_autofree char *name = g_utf8_make_valid(plain, -1); /* it may have been cut in a character */
    const char *binary = frame->binary ?: "";
    return (Meaning){
        .wait_rule = first_match(reasons->wait_globs, frame->language, name, NO_RULE),
        .wake = first_match(reasons->wake_globs, frame->language, name, WAKE_OTHER),
        .is_known = true,
        .is_managed = frame_is_managed(frame),
        .is_java = frame_is_java(frame),
        .is_unnamed = name[0] == '[',
        .is_hotspot = strstr(binary, "libjvm.so") || strstr(binary, "libjli.so"),
        .is_run = frame_is_java(frame) && g_str_has_suffix(name, ".run"),
        .is_of_thread = g_str_has_prefix(name, "java.lang.Thread.run"),
    };
}

static Meaning meaning_of(Reasons *reasons, FrameId id)
{
    if (id >= reasons->meanings->len)
        g_array_set_size(reasons->meanings, id + 1);
    Meaning *meaning = &g_array_index(reasons->meanings, Meaning, id);
    if (!meaning->is_known)
        *meaning = work_out_meaning(reasons, recording_frame(reasons->recording, id));
    return *meaning;
}

/* What a stack's frames say together. */
typedef struct {
    Reason reason;
    bool has_java, has_hotspot;
    bool has_caller; /* a managed frame that no rule names */
    Meaning caller;
    bool has_outer_caller; /* the caller is not the first method of its thread */
} Reading;

static void read_frame(Reading *reading, Meaning frame)
{
    reading->has_java |= frame.is_java;
    reading->has_hotspot |= frame.is_hotspot;
    reading->has_outer_caller |= reading->has_caller && frame.is_managed && !frame.is_of_thread;
    if (frame.wait_rule != NO_RULE) {
        const WaitRule *rule = &WAIT_RULES[frame.wait_rule];
        if (rule->from & 1u << reading->reason && (rule->never_works || !reading->has_caller))
            reading->reason = rule->to;
    } else if (frame.is_managed && !reading->has_caller) {
        reading->has_caller = true;
        reading->caller = frame;
    }
}

static Reading read_stack(Reasons *reasons, const Sample *named, Reason first)
{
    Reading reading = {.reason = first};
    for (size_t i = named->frame_count; i-- > 0;)
        read_frame(&reading, meaning_of(reasons, named->frames[i]));
    return reading;
}

static bool is_among(const char *name, const char *const *names)
{
    return name && g_strv_contains(names, name);
}

/* For threads that wait for work, though no rule names their loop. It takes a whole stack. */
static bool is_in_own_loop(const Reading *reading, const Sample *named)
{
    /* A JVM's thread without Java frames is one of its own, or waits for the others to end. */
    bool is_jvms_own = reading->has_hotspot && !reading->has_java;
    bool is_run_loop = reading->caller.is_run && !reading->has_outer_caller;
    switch (reading->reason) {
    case REASON_FUTEX:
    case REASON_IN_JVM:
    case REASON_NATIVE_WAIT:
    case REASON_SLEEP:
    case REASON_POLL:
        return is_jvms_own || is_among(named->thread, BACKGROUND_THREADS);
    case REASON_TAKE:
        return is_run_loop;
    case REASON_EPOLL:
        return is_run_loop || !reading->has_java;
    case REASON_CHILD:
    case REASON_INPUT:
        return is_among(named->process, SUPERVISORS);
    default:
        return false;
    }
}

/* `needs_caller` is set where code further out could make it another state. */
static const struct {
    State state;
    bool needs_caller;
} OUTCOMES[REASON_COUNT] = {
    [REASON_UNKNOWN] = {.state = STATE_OTHER},
    [REASON_FUTEX] = {.state = STATE_OTHER},
    [REASON_IN_JVM] = {.state = STATE_OTHER},
    [REASON_NATIVE_LOCK] = {.state = STATE_LOCK, .needs_caller = true},
    [REASON_NATIVE_WAIT] = {.state = STATE_WAIT, .needs_caller = true},
    [REASON_LIBUV_WAIT] = {.state = STATE_WAIT, .needs_caller = true},
    [REASON_WAIT] = {.state = STATE_WAIT, .needs_caller = true},
    [REASON_TAKE] = {.state = STATE_WAIT, .needs_caller = true},
    [REASON_ACQUIRE] = {.state = STATE_LOCK, .needs_caller = true},
    [REASON_LOCK] = {.state = STATE_LOCK},
    [REASON_SLEEP] = {.state = STATE_SLEEP},
    [REASON_POLL] = {.state = STATE_OTHER},
    [REASON_EPOLL] = {.state = STATE_NETWORK, .needs_caller = true},
    [REASON_SOCKET] = {.state = STATE_NETWORK},
    [REASON_CHILD] = {.state = STATE_WAIT},
    [REASON_INPUT] = {.state = STATE_OTHER},
    [REASON_DISK] = {.state = STATE_DISK},
    [REASON_SAFEPOINT] = {.state = STATE_SAFEPOINT},
    [REASON_IDLE] = {.state = STATE_IDLE},
    [REASON_OTHER] = {.state = STATE_OTHER},
};

State reasons_blocked_state(Reasons *reasons, const Sample *named, WaitClues clues)
{
    Reading reading = read_stack(reasons, named, clues.is_for_io ? REASON_DISK : REASON_UNKNOWN);
    if (clues.is_for_monitor && !(FINAL_REASONS & 1u << reading.reason))
        return STATE_LOCK;

    if (clues.lacks_kernel_frames && reading.reason == REASON_UNKNOWN && reading.has_hotspot)
        reading.reason = REASON_IN_JVM;

    bool is_whole = !named->truncation;
    if (is_whole && is_in_own_loop(&reading, named))
        return STATE_IDLE;
    bool knows_caller = reading.has_caller ? !reading.caller.is_unnamed : is_whole;
    if (OUTCOMES[reading.reason].needs_caller && !knows_caller)
        return STATE_OTHER;
    return OUTCOMES[reading.reason].state;
}

static Wake read_wake(Reasons *reasons, const Sample *named)
{
    bool is_from_java = false;
    for (size_t i = named->frame_count; i-- > 0;) {
        Meaning frame = meaning_of(reasons, named->frames[i]);
        if (frame.wake == WAKE_PASSES)
            is_from_java |= frame.is_java;
        else if (frame.wake != WAKE_OTHER)
            return frame.wake;
        else if (frame.is_hotspot)
            return WAKE_RELEASES_NOTHING;
        else if (frame.is_managed)
            /* A monitor's exit may leave no frame, as it ends in tail calls, or have no symbols. */
            return frame.is_java && !is_from_java ? WAKE_EXITS_MONITOR : WAKE_RELEASES_NOTHING;
    }
    return WAKE_RELEASES_NOTHING;
}

Wake reasons_wake(Reasons *reasons, const Sample *named)
{
    /* Those that wait for the lock of a pool's queue behind an idle worker are idle too. */
    bool is_idle = read_stack(reasons, named, REASON_LOCK).reason == REASON_IDLE;
    return is_idle ? WAKE_RELEASES_NOTHING : read_wake(reasons, named);
}
