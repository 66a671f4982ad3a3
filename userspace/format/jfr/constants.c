#include "format/jfr/constants.h"

#include "base/clock.h"
#include "format/folded/endings.h"
#include "format/jfr/key_map.h"

#include <math.h>

#define MAX_SECONDS 4e9
#define UNKNOWN_STATE JFR_STATE_PREFIX "UNKNOWN"

typedef struct {
    Interner *known; /* by their fields; a key is the id + 1 */
    GString *pending;
    size_t pending_count;
} Pool;

struct Constants {
    const Recording *recording;
    Pool pools[TYPE_COUNT];
    uint32_t *methods; /* keys by FrameId, or 0 */
    uint32_t stack_count;
    /* Of the profile at hand. */
    const Profile *profile;
    uint64_t profile_key, container_group;
    KeyMap keys; /* by a type, and what a sample has of it */
};

static void add_pending(Pool *pool, uint64_t key, const GString *fields)
{
    put_number(pool->pending, key);
    g_string_append_len(pool->pending, fields->str, (gssize)fields->len);
    pool->pending_count++;
}

/* Equal fields get equal keys. It empties `fields`. */
static uint64_t intern(Constants *constants, JfrTypeName type, GString *fields)
{
    Pool *pool = &constants->pools[type];
    uint32_t count = interner_count(pool->known);
    uint64_t key = interner_add(pool->known, fields->str, fields->len) + 1;
    if (key > count)
        add_pending(pool, key, fields);
    g_string_truncate(fields, 0);
    return key;
}

static uint64_t intern_text(Constants *constants, JfrTypeName type, const char *text)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    put_text(fields, text);
    return intern(constants, type, fields);
}

Constants *constants_new(const Recording *recording)
{
    Constants *constants = g_new0(Constants, 1);
    constants->recording = recording;
    constants->methods = g_new0(uint32_t, recording->frames->len);
    for (JfrTypeName type = 0; type < TYPE_COUNT; type++)
        constants->pools[type] = (Pool){interner_new(), .pending = g_string_new(NULL)};
    for (JfrFrameType type = 0; type < FRAME_TYPE_COUNT; type++) {
        g_autoptr(GString) fields = g_string_new(NULL);
        put_text(fields, JFR_FRAME_TYPES[type]);
        add_pending(&constants->pools[TYPE_FRAME_TYPE], type, fields);
    }
    return constants;
}

void constants_free(Constants *constants)
{
    for (JfrTypeName type = 0; type < TYPE_COUNT; type++) {
        interner_free(constants->pools[type].known);
        g_string_free(constants->pools[type].pending, true);
    }
    key_map_clear(&constants->keys);
    g_free(constants->methods);
    g_free(constants);
}

uint64_t ticks_of_seconds(double seconds)
{
    return llround(MIN(seconds, MAX_SECONDS) * SECOND_NS);
}

static uint64_t intern_group(Constants *constants, uint64_t parent, const char *name)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    put_number(fields, parent);
    put_text(fields, name);
    return intern(constants, TYPE_THREAD_GROUP, fields);
}

void constants_begin_profile(Constants *constants, const Profile *profile)
{
    const ProfileIdentity *identity = &profile->identity;
    const char *texts[] = {identity->name,      identity->cgroup, identity->container_id,
                           identity->container, identity->image,  identity->pod,
                           identity->namespace, identity->pod_uid};
    g_autoptr(GString) fields = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        put_text(fields, texts[i]);
    bool lacks_times = false;
    for (size_t i = 0; i < profile->samples->len; i++)
        lacks_times |= profile_sample(profile, i)->time_ns == NO_TIME;
    put_numbers(fields, llround(profile->throttling.limit_cores * 1000),
                ticks_of_seconds(profile->throttling.throttled_seconds),
                ticks_of_seconds(profile_duration_seconds(profile)), lacks_times);
    constants->profile = profile;
    constants->profile_key = intern(constants, TYPE_PROFILE, fields);
    constants->container_group = intern_group(constants, 0, identity->name);
    key_map_clear(&constants->keys);
    constants->keys = key_map_make();
}

/* Readers know thread groups, so a thread's is its process, and that of the process its container.
 */
static uint64_t intern_thread(Constants *constants, const Labels *labels)
{
    const char *process = recording_name(constants->recording, labels->process);
    const char *name = recording_name(constants->recording, labels->thread);
    g_autoptr(GString) fields = g_string_new(NULL);
    put_text(fields, name ?: "");
    put_number(fields, labels->tid);
    put_text(fields, name);
    put_numbers(fields, /* Java's id */ 0,
                intern_group(constants, constants->container_group, process ?: ""), labels->pid,
                constants->profile_key);
    return intern(constants, TYPE_THREAD, fields);
}

static uint64_t intern_class(Constants *constants, const char *internal_name)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    put_numbers(fields, /* loader */ 0, intern_text(constants, TYPE_SYMBOL, internal_name),
                /* package */ 0, /* modifiers */ 0);
    return intern(constants, TYPE_CLASS, fields);
}

/* The kinds that JFR lacks get the nearest: Java of unknown tier is compiled. */
static JfrFrameType type_of(const Frame *frame)
{
    if (frame->language == LANGUAGE_KERNEL)
        return FRAME_KERNEL;
    if (!frame_is_java(frame) || !frame_is_named_code(frame))
        return strstr(frame->name, "::") ? FRAME_CPP : FRAME_NATIVE;
    switch (frame->tier) {
    case TIER_INTERPRETED:
        return FRAME_INTERPRETED;
    case TIER_C1:
        return FRAME_C1;
    case TIER_INLINED:
        return FRAME_INLINED;
    default:
        return FRAME_COMPILED;
    }
}

/* A name in brackets, such as `[vdso]`, would pass for an array's. */
static char *library_of(const Frame *frame)
{
    if (JFR_PSEUDO_LIBRARIES[frame->language] || !frame->binary)
        return g_strdup(frame_is_java(frame) ? "" : JFR_PSEUDO_LIBRARIES[frame->language] ?: "");
    const char *name = basename(frame->binary);
    name += strspn(name, "[");
    return g_strndup(name, strcspn(name, "]"));
}

/* As async-profiler has it, the class of a function that is not Java is its library. */
static uint64_t intern_method(Constants *constants, const Frame *frame)
{
    bool is_java = frame_is_java(frame);
    const char *dot = is_java ? strrchr(frame->name, '.') : NULL;
    g_autofree char *class_name =
        dot ? g_strdelimit(g_strndup(frame->name, dot - frame->name), ".", '/') : library_of(frame);
    const char *descriptor = is_java && frame->signature ? frame->signature : JFR_NO_DESCRIPTOR;
    g_autoptr(GString) fields = g_string_new(NULL);
    put_number(fields, intern_class(constants, class_name));
    put_number(fields, intern_text(constants, TYPE_SYMBOL, dot ? dot + 1 : frame->name));
    put_number(fields, intern_text(constants, TYPE_SYMBOL, descriptor));
    put_numbers(fields, dot && !frame->is_native_method ? 0 : JFR_NATIVE_MODIFIER,
                /* hidden */ false);
    return intern(constants, TYPE_METHOD, fields);
}

/* Stacks are most of a file, so they are not kept to find equal ones in other profiles. */
static uint64_t add_stack(Constants *constants, StackId top, bool is_truncated)
{
    const StackTree *stacks = constants->profile->stacks;
    size_t depth = 0;
    for (StackId at = top; at != EMPTY_STACK; at = stack_tree_parent(stacks, at))
        depth++;
    g_autoptr(GString) fields = g_string_new(NULL);
    put_numbers(fields, is_truncated, depth);
    for (StackId at = top; at != EMPTY_STACK; at = stack_tree_parent(stacks, at)) {
        const Frame *frame = profile_top_frame(constants->profile, at);
        uint32_t *method = &constants->methods[stack_tree_top(stacks, at)];
        *method = *method ?: intern_method(constants, frame);
        put_numbers(fields, *method, frame->line, /* bytecode index */ 0, type_of(frame));
    }
    add_pending(&constants->pools[TYPE_STACK_TRACE], ++constants->stack_count, fields);
    return constants->stack_count;
}

/* `[B` for `byte[]`, and `shop/Cart` for `shop.Cart`. */
static char *internal_class_name(const char *name)
{
    static const char *const PRIMITIVES[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    size_t length = strlen(name);
    while (length > 2 && strncmp(name + length - 2, "[]", 2) == 0)
        length -= 2;
    g_autofree char *element = g_strdelimit(g_strndup(name, length), ".", '/');
    if (!name[length])
        return g_steal_pointer(&element);
    g_autofree char *brackets = g_strnfill(strlen(name + length) / 2, '[');
    for (size_t i = 0; i < G_N_ELEMENTS(PRIMITIVES); i++) {
        if (g_str_equal(element, PRIMITIVES[i] + 1))
            return g_strdup_printf("%s%c", brackets, PRIMITIVES[i][0]);
    }
    return g_strconcat(brackets, "L", element, ";", NULL);
}

/* `ending` is the stack's last frame, or NULL if that is code. */
static uint64_t intern_ending(Constants *constants, const FrameId *ending)
{
    Event event = constants->profile->measure.event;
    Sample named = {.frames = ending, .frame_count = ending != NULL};
    G_GNUC_UNUSED g_autofree char *texts = ending_label_sample(constants->recording, &named);
    if (event == EVENT_CPU || (event == EVENT_WALL && !named.state))
        return intern_text(constants, TYPE_THREAD_STATE,
                           event == EVENT_CPU ? JFR_CPU_STATE : UNKNOWN_STATE);
    if (event == EVENT_WALL) {
        g_autofree char *word = g_ascii_strup(named.state, -1);
        g_autofree char *state = g_strconcat(JFR_STATE_PREFIX, word, named.class_name ? " " : NULL,
                                             named.class_name, NULL);
        return intern_text(constants, TYPE_THREAD_STATE, state);
    }
    g_autofree char *class_name = named.class_name ? internal_class_name(named.class_name) : NULL;
    return class_name ? intern_class(constants, class_name) : 0;
}

/* Sets `*key` to the one that the profile at hand has for `what`, which is worked out only once. */
#define REMEMBER(constants, key, what, work)                                                       \
    do {                                                                                           \
        const MapSlot *slot = key_map_find(&(constants)->keys, what);                              \
        *(key) = slot->is_used ? slot->value : key_map_add(&(constants)->keys, what, work);        \
    } while (false)

SampleKeys constants_of_sample(Constants *constants, const StoredSample *sample)
{
    const Profile *profile = constants->profile;
    const Labels *labels = profile_labels(profile, sample);
    bool has_ending =
        sample->stack != EMPTY_STACK && frame_is_ending(profile_top_frame(profile, sample->stack));
    FrameId ending = has_ending ? stack_tree_top(profile->stacks, sample->stack) : 0;
    StackId code = has_ending ? stack_tree_parent(profile->stacks, sample->stack) : sample->stack;
    bool is_truncated = labels->truncation != NO_NAME;

    MapKey of_thread = {TYPE_THREAD, sample->labels, 0};
    MapKey of_stack = {TYPE_STACK_TRACE, code, is_truncated};
    MapKey of_ending = {TYPE_THREAD_STATE, ending, has_ending};
    SampleKeys keys;
    REMEMBER(constants, &keys.thread, of_thread, intern_thread(constants, labels));
    REMEMBER(constants, &keys.stack, of_stack, add_stack(constants, code, is_truncated));
    REMEMBER(constants, &keys.ending, of_ending,
             intern_ending(constants, has_ending ? &ending : NULL));
    return keys;
}

size_t constants_pending_bytes(const Constants *constants)
{
    return constants->pools[TYPE_STACK_TRACE].pending->len +
           constants->pools[TYPE_SYMBOL].pending->len;
}

void constants_put_checkpoint(Constants *constants, GString *out, uint64_t distance)
{
    size_t pool_count = 0;
    for (JfrTypeName type = 0; type < TYPE_COUNT; type++)
        pool_count += constants->pools[type].pending_count > 0;
    size_t start = out->len;
    put_numbers(out, JFR_CHECKPOINT_ID, /* time */ 0, /* duration */ 0, -distance, /* kind */ 0,
                pool_count);
    for (JfrTypeName type = 0; type < TYPE_COUNT; type++) {
        Pool *pool = &constants->pools[type];
        if (pool->pending_count > 0)
            put_numbers(out, own_type_id(type), pool->pending_count);
        g_string_append_len(out, pool->pending->str, (gssize)pool->pending->len);
        g_string_truncate(pool->pending, 0);
        pool->pending_count = 0;
    }
    end_event(out, start);
}
