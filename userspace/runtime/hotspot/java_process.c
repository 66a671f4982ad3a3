#include "runtime/hotspot/java_process.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"
#include "runtime/hotspot/attach/map_file.h"
#include "runtime/hotspot/code_listing.h"
#include "runtime/hotspot/java_threads.h"
#include "runtime/hotspot/jvm_support.h"
#include "system/process/access.h"

#include <string.h>

/* A program may load libjvm long before it creates a JVM, so the looks get rarer. */
#define MIN_LOOK_INTERVAL_NS (10 * MILLISECOND_NS)
#define MAX_LOOK_INTERVAL_NS (2 * SECOND_NS)
#define MAX_START_NS (5 * SECOND_NS) /* for so long, samples wait for their threads' names */

/* Health checks and build tools end within moments. An attach would be a risk with no gain. */
#define NEW_JVM_GRACE_MS 1000

/* Fields of /proc/PID/stat, counted from the command's name, and one of the kernel's flags. */
#define STAT_FLAGS 7
#define STAT_THREADS 18
#define PF_FORKNOEXEC 0x40

#define LIBJVM "libjvm.so"
#define MIN_CODE_HEAP_BYTES (2 << 20) /* HotSpot commits 2,496 KB at first */

/* An upgrade, or NFS, can rename a file that is in use. Only reading all files then finds it. */
static const Mapping *seek_libjvm(AddressSpace *space)
{
    const Mapping *libjvm = find_library(space->mappings, LIBJVM);
    bool has_code_cache = false;
    bool has_unread_file = false;
    for (guint i = 0; !libjvm && i < space->mappings->len; i++) {
        const Mapping *mapping = mappings_at(space->mappings, i);
        has_code_cache |=
            mapping_is_anonymous(mapping) && mapping->end - mapping->start >= MIN_CODE_HEAP_BYTES;
        has_unread_file |= mapping_needs_linking(mapping) && mapping->move == MOVE_NONE;
    }
    if (!has_code_cache || !has_unread_file)
        return libjvm;
    address_space_link(space, NULL);
    return find_library(space->mappings, LIBJVM);
}

static Runtime *recognise(const RuntimeSettings *settings, AddressSpace *space)
{
    const Mapping *libjvm = space->exit_ns ? NULL : seek_libjvm(space);
    scoped_fd int proc_fd = libjvm ? proc_open(space->pid, NULL) : -1;
    Memory *memory = proc_fd < 0 ? NULL : memory_open(&space->guard, proc_fd);
    if (!memory)
        return NULL;
    JavaProcess *java = g_new(JavaProcess, 1);
    *java = (JavaProcess){
        .runtime = {.ops = &HOTSPOT_RUNTIME, .space = space},
        .settings = settings,
        .is_fork = libjvm->inherited,
        .proc_fd = g_steal_fd(&proc_fd),
        .state = JVM_STARTING,
        .jvm.memory = memory,
        .found_ns = clock_now_ns(),
    };
    space->vm_address = libjvm->start;
    space->restless_ns = java->found_ns;
    return &java->runtime;
}

static void clear(Runtime *runtime)
{
    JavaProcess *java = (JavaProcess *)runtime;
    g_clear_pointer(&java->frames, java_frames_free);
    g_clear_pointer(&java->thread_names, thread_names_free);
    g_clear_pointer(&java->waits, java_waits_free);
    g_clear_pointer(&java->helper, helper_free);
    g_clear_pointer(&java->fine_inlining, fine_inlining_free);
    memory_free(java->jvm.memory);
    close(java->proc_fd);
    g_free(java->problem);
    g_free(java->reported_trouble);
}

static JvmState inspect(JavaProcess *java, const Mapping *libjvm, GError **error)
{
    uint64_t bias = 0;
    if (mapping_bias(libjvm, &bias))
        return jvm_inspect(&java->jvm, libjvm->module->digest->exports, bias, error);
    fail(error, "its libjvm.so cannot be read");
    return JVM_UNSUPPORTED;
}

static void set_problem(JavaProcess *java, UnwalkableKind kind, const char *other_cause)
{
    java->kind = kind;
    g_free(java->problem);
    java->problem = g_strdup_printf("Java frames cannot be walked, since %s",
                                    unwalkable_words(kind)->cause ?: other_cause);
}

static UnwalkableKind find_kind(const JavaProcess *java)
{
    Memory *memory = java->jvm.memory;
    char info[48] = {0}; /* the start of "OpenJDK 64-Bit Zero VM (17.0.19+10) for linux-amd64" */
    if (memory_read(memory, vm_read(memory, 0, java->jvm.layout.vm_info), info, sizeof info - 1) &&
        strstr(info, " Zero VM"))
        return UNWALKABLE_ZERO;
    return unwalkable_kind_by_files(&java->runtime.space->guard, java->proc_fd);
}

/*
 * Tells a JVM's fork from a JVM, if the fork happened before the recording. A fork has only one
 * thread, whereas a JVM that a daemon creates after forking has many.
 */
static bool is_fork_of_jvm(const JavaProcess *java)
{
    g_autofree char *text = proc_read(java->proc_fd, "stat", NULL);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ?: "", " ", -1);
    return g_strv_length(fields) > STAT_THREADS && g_str_equal(fields[STAT_THREADS], "1") &&
           g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & PF_FORKNOEXEC;
}

/* Begins all that changes the JVM, or for a listing the forecast of that. */
static void begin_changes(JavaProcess *java, const Mapping *libjvm)
{
    const RuntimeSettings *settings = java->settings;
    AddressSpace *space = java->runtime.space;
    if (java->is_fork || java->runtime.is_stopped || settings->stage == STAGE_ENDING)
        return;
    uint64_t bias = 0;
    if (settings->fine_inlining && settings->stage != STAGE_LISTING && mapping_bias(libjvm, &bias))
        java->fine_inlining = fine_inlining_new(&java->jvm, &space->guard, java->proc_fd, bias);
    java->helper = helper_new(space->pid, java->proc_fd, &space->guard, &java->jvm,
                              settings->helper_mode, settings->stage == STAGE_LISTING,
                              settings->stage == STAGE_SAMPLING ? NEW_JVM_GRACE_MS : 0);
}

/* Looks at a starting JVM again, if it is time to. Returns true if its state changed. */
static bool advance(JavaProcess *java, const Mapping *libjvm)
{
    uint64_t now = clock_now_ns();
    if (now < java->next_look_ns || !mapping_is_resolved(libjvm))
        return false;
    java->next_look_ns =
        now + CLAMP((now - java->found_ns) / 8, MIN_LOOK_INTERVAL_NS, MAX_LOOK_INTERVAL_NS);

    g_autoptr(GError) error = NULL;
    java->state = inspect(java, libjvm, &error);
    if (guard_is_paused(&java->runtime.space->guard) ||
        (java->state == JVM_UNSUPPORTED && memory_is_gone(java->jvm.memory)))
        java->state = JVM_STARTING; /* what could not be read says nothing about it */
    if (java->state == JVM_STARTING)
        return false;

    java->is_fork = java->is_fork || is_fork_of_jvm(java);
    if (java->state == JVM_UNSUPPORTED) {
        java->lacks_libjvm = libjvm->module->state == MODULE_FAILED;
        set_problem(java, find_kind(java), error->message);
        /* Its interpreter is native code, so a walk may seem whole and lack all Java frames. */
        java->runtime.truncation = java->is_fork ? NULL : "JVM that cannot be walked";
        print_verbose("process %d: %s", java->runtime.space->pid, java->problem);
        return true;
    }
    print_verbose("process %d: Java frames are walked, as it is %s JDK %s",
                  java->runtime.space->pid, java->is_fork ? "a fork of a JVM of" : "HotSpot of",
                  java->jvm.facts.version);
    begin_changes(java, libjvm);
    if (java->helper && java->jvm.layout.missing_for_names)
        java->runtime.naming_lag_ns = EVENT_LAG_NS; /* only the helper's map has names */
    if (java->settings->stage != STAGE_LISTING)
        java->frames = java_frames_new(java->settings->recording, &java->jvm, java->helper,
                                       &java->runtime.space->restless_ns);
    if (jvm_has_readable_objects(&java->jvm) && !java->settings->is_for_dump) {
        java->thread_names = thread_names_new(&java->jvm);
        java->waits = java_waits_new(&java->jvm);
    }
    return true;
}

/* A libjvm that could not be read may get another try, and its JVM then starts over. */
static void review_libjvm(JavaProcess *java)
{
    const Mapping *libjvm = find_library(java->runtime.space->mappings, LIBJVM);
    if (!libjvm)
        return;
    java->runtime.space->vm_address = libjvm->start;
    if (!java->lacks_libjvm || (libjvm->module && libjvm->module->state == MODULE_FAILED))
        return;
    java->state = JVM_STARTING;
    java->lacks_libjvm = false;
    java->runtime.truncation = NULL;
    g_clear_pointer(&java->problem, g_free);
}

static void look_for_virtual_threads(JavaProcess *java)
{
    java->has_virtual_threads =
        java->has_virtual_threads || (java->waits && jvm_has_virtual_threads(&java->jvm));
    java->next_virtual_look_ns = clock_now_ns() + SECOND_NS;
}

static void follow_start(JavaProcess *java)
{
    AddressSpace *space = java->runtime.space;
    const Mapping *libjvm = seek_libjvm(space);
    if (!libjvm)
        return;
    /* Java stacks are too deep to be finished from copies, so all their tables come first. */
    bool needs_all = java->settings->stage != STAGE_LISTING && libjvm->move == MOVE_NONE;
    if (mapping_needs_linking(libjvm))
        address_space_link(space, needs_all ? NULL : libjvm);
    if (share_has_time(space->share) && advance(java, libjvm))
        space->outdated = true;
}

static void update(Runtime *runtime)
{
    JavaProcess *java = (JavaProcess *)runtime;
    AddressSpace *space = runtime->space;
    if (space->exit_ns) {
        if (java->helper && !java->has_ended)
            helper_note_jvm_exit(java->helper, space->exit_ns);
        java->has_ended = true;
        return;
    }
    if (space->outdated)
        review_libjvm(java);
    /* It may be gone when it is described. */
    if (java->settings->samples_waits && clock_now_ns() >= java->next_virtual_look_ns)
        look_for_virtual_threads(java);
    if (java->state == JVM_STARTING)
        follow_start(java);
    if (java->fine_inlining)
        fine_inlining_update(java->fine_inlining);
}

static void publish(const Runtime *runtime, ProcessLayout *layout)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    layout->jvm = java->state == JVM_READY ? &java->jvm.entry : NULL;
    layout->java = java->waits ? &java->jvm.java : NULL;
    layout->jvm_is_starting = java->state == JVM_STARTING && !runtime->space->exit_ns;
}

static Memory *memory_since(Runtime *runtime, const struct sample_record *sample)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    bool is_unchanged =
        java->state == JVM_READY && jvm_has_kept_methods_since(&java->jvm, sample->epoch);
    return is_unchanged ? java->jvm.memory : NULL;
}

static void begin_sample(JavaProcess *java, const Naming *naming)
{
    if (java->id_round != naming->id_round)
        java_frames_forget_ids(java->frames);
    java->id_round = naming->id_round;
    java->named_ns = naming->sample->time_ns;
    java_frames_age(java->frames, java->named_ns);
    java_frames_prefetch(java->frames, naming->stack.frames, naming->stack.count);
}

static bool is_method(const struct raw_frame *frame)
{
    return !raw_frame_is_native(frame) && frame->kind != RAW_STUB && frame->kind != RAW_CALL_STUB;
}

static size_t name_frames(Runtime *runtime, Naming *naming, const struct raw_frame *frames,
                          size_t count)
{
    JavaProcess *java = (JavaProcess *)runtime;
    if (raw_frame_is_native(frames) || !java->frames)
        return 0;
    const struct sample_record *sample = naming->sample;
    if (java->named_ns != sample->time_ns || java->id_round != naming->id_round)
        begin_sample(java, naming);

    UserStack *stack = &naming->stack;
    const struct raw_frame *walked_late = stack->frames + sample->user_frame_count;
    bool called_java = frames > stack->frames && is_method(frames - 1);
    const struct raw_frame *frame = frames;
    do {
        enum walk_end end = WALK_WHOLE;
        if (frame >= walked_late && !java_frames_was_there(java->frames, sample, frame))
            end = WALK_BEYOND_COPY;
        else if (!java_frames_append(java->frames, sample, frame, called_java, naming->frames))
            end = WALK_BAD_JAVA_CALLER;
        if (end != WALK_WHOLE) {
            user_stack_cut(stack, frame, end);
            return count;
        }
        /* The caller of the topmost of a run of methods is a guess, until the run ends well. */
        if (!called_java)
            naming->certain = naming->frames->len;
        called_java = is_method(frame++);
    } while (frame < frames + count && !raw_frame_is_native(frame) &&
             naming->frames->len < MAX_NAMED_FRAMES);
    return frame - frames;
}

static char *locate(const Runtime *runtime, uint64_t address, uint64_t *offset)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    return java->state == JVM_READY ? code_cache_locate(&java->jvm, address, offset) : NULL;
}

static const char *thread_name(Runtime *runtime, const struct sample_record *sample)
{
    ThreadNames *names = ((JavaProcess *)runtime)->thread_names;
    return names ? thread_names_find(names, sample, clock_now_ns()) : NULL;
}

static bool is_about_to_be_ready(const JavaProcess *java)
{
    return java->state == JVM_STARTING && !java->runtime.space->exit_ns &&
           clock_now_ns() < java->found_ns + MAX_START_NS;
}

static bool thread_name_is_coming(Runtime *runtime, const struct sample_record *sample)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    return java->thread_names
               ? thread_names_are_worth_waiting_for(java->thread_names, sample, clock_now_ns())
               : is_about_to_be_ready(java);
}

static bool read_awaited(Runtime *runtime, const struct sample_record *sample,
                         struct awaited *awaited, uint32_t *owner_own_tid)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    *awaited = (struct awaited){0};
    *owner_own_tid = 0;
    return java->waits ? java_waits_read(java->waits, sample, awaited, owner_own_tid)
                       : !is_about_to_be_ready(java);
}

static const char *awaited_class(Runtime *runtime, const struct sample_record *sample)
{
    JavaWaits *waits = ((JavaProcess *)runtime)->waits;
    return waits ? java_waits_class_name(waits, sample) : NULL;
}

static void stop(Runtime *runtime)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    if (java->fine_inlining)
        fine_inlining_stop(java->fine_inlining);
    if (java->helper)
        helper_stop(java->helper, java->settings->keep_perf_map);
}

static bool is_busy(const Runtime *runtime)
{
    const JavaProcess *java = (const JavaProcess *)runtime;
    return java->helper && helper_is_busy(java->helper);
}

static void warn(const JavaProcess *java, const char *format, const char *detail)
{
    g_autofree char *text = g_strdup_printf(format, detail);
    g_ptr_array_add(java->settings->warnings,
                    g_strdup_printf("JVM %d: %s", java->runtime.space->pid, text));
}

JvmSummary java_process_summary(const JavaProcess *java)
{
    const char *version = java->jvm.facts.version;
    JvmSummary summary = {
        .pid = java->runtime.space->pid,
        .version = version[0] ? version : NULL,
        .helper = HELPER_SKIPPED,
        .reason = java->problem ?: "the JVM or the recording ended while the JVM was starting",
        .has_virtual_threads = java->has_virtual_threads,
    };
    if (java->helper)
        summary.helper = helper_outcome(java->helper, &summary.reason);
    return summary;
}

static void report_unwalkable(JavaProcess *java, const char *owner)
{
    if (!java->has_warned_of_problem) {
        UnwalkableKind kind =
            java->kind ?: unwalkable_kind_by_files(&java->runtime.space->guard, java->proc_fd);
        if (kind != java->kind)
            set_problem(java, kind, NULL);
        g_autofree char *problem = g_strconcat("has only truncated stacks: ", java->problem, NULL);
        jvm_support_warn_of_problem(owner, java->runtime.space->pid, problem,
                                    java->settings->warnings);
    }
    java->has_warned_of_problem = true;
    jvm_counts.unwalkable[java->kind]++;
}

static void warn_of_missing_waits(JavaProcess *java)
{
    if (java->state == JVM_READY && !java->waits && !java->has_warned_of_objects) {
        warn(java, "%s", "its objects cannot be read, so locks have no classes and no holders");
        java->has_warned_of_objects = true;
    }
    if (java->has_virtual_threads && !java->has_warned_of_virtual_threads) {
        warn(java, "%s",
             "it has virtual threads: those that are not mounted are in no stack, so their waits "
             "are missing");
        java->has_warned_of_virtual_threads = true;
    }
}

static void describe(Runtime *runtime, Profile *profile)
{
    JavaProcess *java = (JavaProcess *)runtime;
    if (java->is_fork)
        return;
    if (java->state == JVM_UNSUPPORTED)
        report_unwalkable(java, profile->identity.name);
    if (java->jvm.facts.feature > NEWEST_TESTED_RELEASE)
        jvm_counts.untested++;
    jvm_support_warn_of_release(java->jvm.facts.feature, java->settings->warnings);

    g_autofree char *trouble =
        java->fine_inlining ? fine_inlining_take_trouble(java->fine_inlining) : NULL;
    if (trouble)
        jvm_support_warn_of_problem(profile->identity.name, runtime->space->pid, trouble,
                                    java->settings->warnings);

    look_for_virtual_threads(java);
    if (java->settings->samples_waits)
        warn_of_missing_waits(java);

    JvmSummary summary = java_process_summary(java);
    profile_add_jvm(profile, &summary);

    const char *unnamable = java->jvm.layout.missing_for_names;
    if (java->state == JVM_READY && unnamable && !java->has_warned_of_names) {
        warn(java, "its release has no %s, so only the helper's map names its methods", unnamable);
        java->has_warned_of_names = true;
    }
    if (java->helper && helper_has_trouble(java->helper) &&
        g_strcmp0(summary.reason, java->reported_trouble) != 0) {
        warn(java, "%s", summary.reason);
        g_free(java->reported_trouble);
        java->reported_trouble = g_strdup(summary.reason);
    }
}

const RuntimeOps HOTSPOT_RUNTIME = {
    .name = "a JVM",
    .library = LIBJVM,
    .exports = {"gHotSpotVM"},
    .recognise = recognise,
    .update = update,
    .publish = publish,
    .memory_since = memory_since,
    .name_frames = name_frames,
    .locate = locate,
    .thread_name = thread_name,
    .thread_name_is_coming = thread_name_is_coming,
    .read_awaited = read_awaited,
    .awaited_class = awaited_class,
    .describe = describe,
    .stop = stop,
    .is_busy = is_busy,
    .clear = clear,
};
