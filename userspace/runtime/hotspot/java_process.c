#include "runtime/hotspot/java_process.h"

#include "base/clock.h"
#include "base/fd.h"
#include "profile/model.h"
#include "runtime/hotspot/attach/map_reader.h"
#include "runtime/hotspot/jvm_support.h"
#include "system/process/access.h"

#include <string.h>

/* A program may load libjvm long before it creates a JVM, so the looks get rarer. */
#define MIN_LOOK_INTERVAL_NS (10 * MILLISECOND_NS)
#define MAX_LOOK_INTERVAL_NS (2 * SECOND_NS)

/* Many JVMs end at once, as health checks and build tools do. An attach would only put them at
 * risk. */
#define NEW_JVM_GRACE_MS 1000

/* Fields of /proc/PID/stat, counted from the command's name, and one of the kernel's flags. */
#define STAT_FLAGS 7
#define STAT_THREADS 18
#define PF_FORKNOEXEC 0x40

#define LIBJVM "libjvm.so"
#define MIN_CODE_HEAP_BYTES (2 << 20) /* HotSpot commits 2,496 KB at first */

bool mapping_is_libjvm(const Mapping *mapping)
{
    const ElfDigest *digest = mapping->module ? mapping->module->digest : NULL;
    return strcmp(mapping_file_name(mapping), LIBJVM) == 0 ||
           (digest && strcmp(digest->soname, LIBJVM) == 0);
}

bool mapping_may_be_code_cache(const Mapping *mapping)
{
    return mapping_is_anonymous(mapping) && mapping->end - mapping->start >= MIN_CODE_HEAP_BYTES;
}

JavaProcess *java_process_new(const JavaSettings *settings, pid_t pid, Guard *guard, bool is_fork)
{
    scoped_fd int proc_fd = proc_open(pid, NULL);
    Memory *memory = proc_fd < 0 ? NULL : memory_open(guard, proc_fd);
    if (!memory)
        return NULL;
    JavaProcess *java = g_new(JavaProcess, 1);
    *java = (JavaProcess){
        .settings = settings,
        .pid = pid,
        .guard = guard,
        .is_fork = is_fork,
        .proc_fd = g_steal_fd(&proc_fd),
        .state = JVM_STARTING,
        .jvm.memory = memory,
        .found_ns = clock_now_ns(),
    };
    return java;
}

void java_process_free(JavaProcess *java)
{
    g_clear_pointer(&java->frames, java_frames_free);
    g_clear_pointer(&java->helper, helper_free);
    memory_free(java->jvm.memory);
    close(java->proc_fd);
    g_free(java->problem);
    g_free(java->reported_trouble);
    g_free(java);
}

static JvmState inspect(JavaProcess *java, const Mapping *libjvm, GError **error)
{
    uint64_t bias = 0;
    if (mapping_bias(libjvm, &bias))
        return jvm_inspect(&java->jvm, libjvm->module->digest->hotspot_exports, bias, error);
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

static UnwalkableKind find_kind(const JavaProcess *java, const Mapping *libjvm)
{
    uint64_t bias = 0;
    if (mapping_bias(libjvm, &bias) &&
        unwalkable_is_zero(java->jvm.memory, libjvm->module->digest->hotspot_exports, bias))
        return UNWALKABLE_ZERO;
    return unwalkable_kind_by_files(java->guard, java->proc_fd);
}

/*
 * For a fork that was not seen to happen. Only the forking thread lives on in one, whereas a JVM
 * that a daemon creates after forking has many.
 */
static bool is_fork_of_jvm(const JavaProcess *java)
{
    g_autofree char *text = proc_read(java->proc_fd, "stat", NULL);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ?: "", " ", -1);
    return g_strv_length(fields) > STAT_THREADS && g_str_equal(fields[STAT_THREADS], "1") &&
           g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & PF_FORKNOEXEC;
}

static Helper *new_helper(const JavaProcess *java)
{
    const JavaSettings *settings = java->settings;
    if (java->is_fork || java->stopped || settings->stage == STAGE_ENDING)
        return NULL;
    if (settings->stage == STAGE_LISTING)
        return helper_new_forecast(java->pid, java->proc_fd, java->guard, &java->jvm,
                                   settings->helper_mode);
    return helper_new(java->pid, java->proc_fd, java->guard, &java->jvm, settings->helper_mode,
                      settings->stage == STAGE_SAMPLING ? NEW_JVM_GRACE_MS : 0);
}

bool java_process_advance(JavaProcess *java, const Mapping *libjvm)
{
    uint64_t now = clock_now_ns();
    if (java->state != JVM_STARTING || now < java->next_look_ns || !mapping_is_resolved(libjvm))
        return false;
    java->next_look_ns =
        now + CLAMP((now - java->found_ns) / 8, MIN_LOOK_INTERVAL_NS, MAX_LOOK_INTERVAL_NS);

    g_autoptr(GError) error = NULL;
    java->state = inspect(java, libjvm, &error);
    if (guard_is_paused(java->guard) ||
        (java->state == JVM_UNSUPPORTED && memory_is_gone(java->jvm.memory)))
        java->state = JVM_STARTING; /* what could not be read says nothing about it */
    if (java->state == JVM_STARTING)
        return false;

    java->is_fork = java->is_fork || is_fork_of_jvm(java);
    if (java->state == JVM_UNSUPPORTED) {
        java->lacks_libjvm = libjvm->module->state == MODULE_FAILED;
        set_problem(java, find_kind(java, libjvm), error->message);
        return true;
    }
    java->helper = new_helper(java);
    if (java->settings->stage != STAGE_LISTING)
        java->frames = java_frames_new(java->settings->recording, &java->jvm, java->helper);
    return true;
}

void java_process_reconsider(JavaProcess *java)
{
    java->state = JVM_STARTING;
    java->lacks_libjvm = false;
    g_clear_pointer(&java->problem, g_free);
}

void java_process_stop(JavaProcess *java)
{
    bool was_stopped = java->stopped;
    java->stopped = true;
    if (!was_stopped && java->helper)
        helper_stop(java->helper, java->settings->keep_perf_map);
}

bool java_process_is_busy(const JavaProcess *java)
{
    return java->helper && helper_is_busy(java->helper);
}

bool java_process_can_name(const JavaProcess *java, uint64_t time_ns)
{
    bool needs_map = java->helper && java->jvm.layout.missing_for_names;
    return !needs_map || time_ns + EVENT_LAG_NS < clock_now_ns();
}

uint64_t java_process_restless_ns(const JavaProcess *java)
{
    return MAX(java->found_ns, java->frames ? java_frames_last_unnamed_ns(java->frames) : 0);
}

static void warn(const JavaProcess *java, const char *format, const char *detail)
{
    g_autofree char *text = g_strdup_printf(format, detail);
    g_ptr_array_add(java->settings->warnings, g_strdup_printf("JVM %d: %s", java->pid, text));
}

JvmSummary java_process_summary(const JavaProcess *java)
{
    const char *version = java->jvm.facts.version;
    JvmSummary summary = {
        .pid = java->pid,
        .version = version[0] ? version : NULL,
        .helper = HELPER_SKIPPED,
        .reason = java->problem ?: "the JVM or the recording ended while the JVM was starting",
    };
    if (java->helper)
        summary.helper = helper_outcome(java->helper, &summary.reason);
    return summary;
}

static void report_unwalkable(JavaProcess *java, const char *owner)
{
    if (!java->has_warned_of_problem) {
        UnwalkableKind kind = java->kind ?: unwalkable_kind_by_files(java->guard, java->proc_fd);
        if (kind != java->kind)
            set_problem(java, kind, NULL);
        jvm_support_warn_of_problem(owner, java->pid, java->problem, java->settings->warnings);
    }
    java->has_warned_of_problem = true;
    jvm_support_count_unwalkable(java->kind);
}

void java_process_list(JavaProcess *java, Profile *profile)
{
    if (java->is_fork)
        return;
    if (java->state == JVM_UNSUPPORTED)
        report_unwalkable(java, profile_identity(profile)->name);
    if (java->jvm.facts.feature > NEWEST_TESTED_RELEASE)
        jvm_support_count_untested();
    jvm_support_warn_of_release(java->jvm.facts.feature, java->settings->warnings);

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
