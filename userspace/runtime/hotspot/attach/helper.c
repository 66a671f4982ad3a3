#include "runtime/hotspot/attach/helper.h"

#include "base/fd.h"
#include "runtime/hotspot/attach/circuit_breaker.h"
#include "runtime/hotspot/attach/control_page.h"
#include "runtime/hotspot/attach/crash_watch.h"
#include "runtime/hotspot/attach/exit_clock.h"
#include "runtime/hotspot/attach/job_queue.h"
#include "runtime/hotspot/attach/map_reader.h"
#include "runtime/hotspot/code_cache.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/file.h>
#include <sys/syscall.h>

#define FIRST_RETRY_MS 50
#define MAX_RETRY_MS 2000
#define MAX_ATTEMPTS 16    /* about 20 s */
#define MAX_DRY_ATTEMPTS 4 /* 0.35 s */
#define RENEWAL_SECONDS 1
#define MAX_SEARCHED_LINES 16384 /* of its maps; more are left to a child */

struct Helper {
    HelperOutcome outcome;
    char *reason;
    bool has_trouble;
    Guard *guard;
    const Jvm *jvm;

    Job job;     /* the attach; once it has a result, what we hold of the JVM */
    Job cleanup; /* the work of helper_stop() */
    JobRun *run; /* of either */
    unsigned attempts;
    bool has_result; /* of the latest attempt */

    ControlPage *control;
    MapReader *reader; /* NULL unless loaded */
    CrashWatch *crash_watch;
    ExitClock *exit_clock;
    uint64_t noted_exit_ns;

    guint retry_timer;
    guint renewal_timer;
    guint exit_source;

    bool is_stopping;
    bool keeps_map;
    int memory_fd;     /* for the map to keep */
    int kept_map_fd;   /* its lock keeps a JVM with the same pid and /tmp from replacing the map */
    bool is_abandoned; /* to be freed once it is not busy */
};

static void queue_attach(Helper *helper);
static void begin_cleanup(Helper *helper);

static void set_outcome(Helper *helper, HelperOutcome outcome, const char *reason)
{
    g_free(helper->reason);
    helper->outcome = outcome;
    helper->reason = reason ? g_utf8_make_valid(reason, -1) : NULL;
}

static void set_trouble(Helper *helper, HelperOutcome outcome, const char *reason)
{
    set_outcome(helper, outcome, reason);
    helper->has_trouble = true;
}

static bool jvm_has_ended(const Helper *helper)
{
    return helper->noted_exit_ns || job_jvm_ends_within(&helper->job, 0);
}

/* Keeps the reason up to date with what has become of the JVM and its helper. */
static void review(Helper *helper)
{
    if (!helper->control)
        return;
    g_autoptr(GError) trouble = NULL;
    if (helper->crash_watch && crash_watch_has_crashed(helper->crash_watch))
        set_trouble(helper, helper->reader ? HELPER_LOADED : HELPER_FAILED,
                    "it crashed after the helper was loaded; see its hs_err file, and use "
                    "--helper never if that names the helper or JVMTI");
    else if (helper->reader && helper->job.is_owner &&
             helper->control->status != WRITER_JVM_EXITING &&
             !control_page_is_current(helper->control, &trouble))
        set_trouble(helper, HELPER_LOADED, trouble->message);
}

static void stop_if_code_cache_is_full(const Helper *helper)
{
    if (helper->is_stopping || helper->control->status != WRITER_CURRENT)
        return;
    double fullness = code_cache_fullness(helper->jvm); /* over 1 if a read failed halfway */
    if (fullness > MAX_CODE_CACHE_FULLNESS && fullness <= 1)
        control_page_stop(helper->control, WRITER_CODE_CACHE_FULL, 0);
}

static gboolean on_renewal_time(void *data)
{
    Helper *helper = data;
    control_page_renew_lease(helper->control);
    stop_if_code_cache_is_full(helper);
    review(helper);
    return G_SOURCE_CONTINUE;
}

static gboolean on_jvm_end(int pidfd, GIOCondition condition, void *data)
{
    Helper *helper = data;
    helper->exit_source = 0;
    g_clear_handle_id(&helper->renewal_timer, g_source_remove);
    review(helper);
    flock(helper->job.fds[FD_MAP], LOCK_UN); /* the next JVM with its pid may replace the map */
    return G_SOURCE_REMOVE;
}

static const char *note_for_loaded(const Helper *helper)
{
    if (helper->job.is_owner || !helper->control ||
        helper->job.fds[FD_MAP] < 0) /* it is ours, or would be */
        return NULL;
    return helper->control->is_permanent ? "by -agentpath" : "by another collector";
}

static void follow_loaded_helper(Helper *helper)
{
    const Job *job = &helper->job;
    set_outcome(helper, HELPER_LOADED, note_for_loaded(helper));
    helper->reader =
        map_reader_new(job->fds[FD_MAP], helper->control, job->generation, job->current_from_ns);
    if (!job->is_owner)
        return;
    helper->renewal_timer = g_timeout_add_seconds(RENEWAL_SECONDS, on_renewal_time, helper);
    helper->exit_source = g_unix_fd_add(job->fds[FD_PIDFD], G_IO_IN, on_jvm_end, helper);
}

/* Lets go of all that belongs to the container, which may be waiting to be deleted. */
static void release_jvm(Helper *helper)
{
    g_clear_pointer(&helper->reader, map_reader_free);
    g_clear_pointer(&helper->crash_watch, crash_watch_free);
    g_clear_pointer(&helper->control, control_page_unmap);
    for (JobFd i = FD_TMP; i < FD_COUNT; i++)
        fd_clear(&helper->job.fds[i]);
    helper->job.is_owner = false;
}

static void note_refusal(Helper *helper)
{
    const Job *job = &helper->job;
    if (job->kind == JOB_FIND && !(helper->control && helper->control->is_permanent))
        return; /* the gate's reason stands */
    if (job->was_cancelled && helper->attempts > 1)
        return; /* so does that of the last whole attempt */
    bool exited = helper->control && helper->control->saw_orderly_exit;
    bool ended_oddly = job->was_touched && !exited && jvm_has_ended(helper);
    if (ended_oddly || job->is_unanswered)
        casualties_add(job->pid, &job->traits, false);

    if (ended_oddly)
        set_trouble(helper, HELPER_FAILED,
                    "it ended during the attach; if that was no normal exit, use --helper never");
    else if (job->verdict != VERDICT_FAILED)
        set_outcome(helper, HELPER_SKIPPED, job->reason);
    else if (jvm_has_ended(helper))
        set_outcome(helper, HELPER_SKIPPED, "it exited first");
    else
        set_trouble(helper, HELPER_FAILED, job->reason);
}

static void take_result(Helper *helper)
{
    const Job *job = &helper->job;
    if (helper->has_result)
        return;
    helper->has_result = true;
    fd_clear(&helper->job.fds[FD_MEMORY]);
    if (job->fds[FD_CONTROL] >= 0)
        helper->control = control_page_map(job->fds[FD_CONTROL], NULL);
    if (helper->control && job->fds[FD_SOCKET] >= 0 && !job->is_dry)
        helper->crash_watch = crash_watch_new(job, helper->control, helper->exit_clock);

    if (job->verdict == VERDICT_LOADED && helper->control && !job->is_dry) {
        follow_loaded_helper(helper);
        return;
    }
    if (job->verdict == VERDICT_LOADED && job->is_dry)
        set_outcome(helper, HELPER_LOADED, note_for_loaded(helper));
    else
        note_refusal(helper);
    review(helper);
    release_jvm(helper);
    g_clear_pointer(&helper->exit_clock, exit_clock_free);
}

static gboolean on_retry_time(void *data)
{
    Helper *helper = data;
    helper->retry_timer = 0;
    queue_attach(helper);
    return G_SOURCE_REMOVE;
}

static void on_attach_done(void *data)
{
    Helper *helper = data;
    helper->run = NULL;
    take_result(helper);
    unsigned max_attempts = helper->job.is_dry ? MAX_DRY_ATTEMPTS : MAX_ATTEMPTS;
    if (helper->is_stopping) {
        begin_cleanup(helper);
    } else if (helper->job.verdict == VERDICT_NOT_YET && helper->attempts < max_attempts) {
        unsigned delay_ms = MIN(FIRST_RETRY_MS << (helper->attempts - 1), MAX_RETRY_MS);
        helper->retry_timer = g_timeout_add(delay_ms, on_retry_time, helper);
    }
}

/* Reads what the collector itself reads of every JVM, which is cheaper than a child. */
static bool may_hold_helper(const Helper *helper)
{
    FILE *maps = guard_stream_proc(helper->guard, helper->job.fds[FD_PROC], "maps");
    if (!maps)
        return false;
    bool is_found = false;
    unsigned lines = 0;
    for (char line[256]; !is_found && fgets(line, sizeof line, maps);)
        is_found = control_page_is_in(line) || ++lines > MAX_SEARCHED_LINES;
    fclose(maps);
    return is_found;
}

/* Returns -1 after an exec: the new program may be one whose memory its user must not see. */
static int open_memory(const Helper *helper)
{
    scoped_fd int fd = guard_open_proc(helper->guard, helper->job.fds[FD_PROC], "mem", O_RDONLY);
    return memory_is_gone(helper->jvm->memory) ? -1 : g_steal_fd(&fd);
}

static bool is_attach_due(void *data)
{
    Helper *helper = data;
    Job *job = &helper->job;
    if (jvm_has_ended(helper) || (job->kind == JOB_FIND && !may_hold_helper(helper))) {
        helper->run = NULL;
        return false;
    }
    if (job->lists_memory && job->kind == JOB_LOAD && !job->is_dry)
        job->fds[FD_MEMORY] = open_memory(helper);
    crash_watch_look_at_all();
    job->casualties = casualties_so_far();
    helper->attempts++;
    helper->has_result = false;
    job->was_touched = false;
    job->unchecked = (Unchecked){0};
    helper->exit_clock = job->is_dry ? NULL : exit_clock_new(job->pid);
    return true;
}

static void queue_attach(Helper *helper)
{
    helper->run =
        job_queue_add(&helper->job, (JobCallbacks){is_attach_due, on_attach_done, helper});
}

static bool open_jvm(Job *job, int proc_fd, GError **error)
{
    job->fds[FD_PROC] = fcntl(proc_fd, F_DUPFD_CLOEXEC, 0);
    job->fds[FD_PIDFD] = (int)syscall(SYS_pidfd_open, job->pid, 0);
    /* While `proc_fd` works, the pid has not been used again. */
    if (faccessat(proc_fd, "stat", F_OK, 0) < 0)
        return verdict_skip(error, "it exited first");
    return (job->fds[FD_PROC] >= 0 && job->fds[FD_PIDFD] >= 0) ||
           fail_errno(error, "cannot open the process");
}

static Helper *create(pid_t pid, Guard *guard, const Jvm *jvm)
{
    const JvmFacts *facts = &jvm->facts;
    Helper *helper = g_new0(Helper, 1);
    helper->guard = guard;
    helper->jvm = jvm;
    helper->memory_fd = -1;
    helper->kept_map_fd = -1;
    job_init(&helper->cleanup);
    job_init(&helper->job);
    helper->job.pid = pid;
    helper->job.listens_unasked = facts->reduce_signal_usage || facts->start_attach_listener;
    helper->job.traits.release = facts->feature;
    helper->job.lists_memory = !jvm->layout.missing_for_names;
    helper->job.jvm = *jvm;
    helper->job.jvm.memory = NULL;
    return helper;
}

static void begin(Helper *helper, int proc_fd, HelperMode mode, unsigned delay_ms)
{
    g_autoptr(GError) error = NULL;
    if (!open_jvm(&helper->job, proc_fd, &error)) {
        set_outcome(helper, verdict_of(error) == VERDICT_FAILED ? HELPER_FAILED : HELPER_SKIPPED,
                    error->message);
        return;
    }
    helper->job.kind = gate_admits(&helper->jvm->facts, mode, &error) ? JOB_LOAD : JOB_FIND;
    set_outcome(helper, HELPER_SKIPPED,
                error ? error->message : "it exited, or profiling ended, before its turn");
    if (delay_ms && helper->job.kind == JOB_LOAD)
        helper->retry_timer = g_timeout_add(delay_ms, on_retry_time, helper);
    else
        queue_attach(helper);
}

Helper *helper_new(pid_t pid, int proc_fd, Guard *guard, const Jvm *jvm, HelperMode mode,
                   unsigned delay_ms)
{
    Helper *helper = create(pid, guard, jvm);
    begin(helper, proc_fd, mode, delay_ms);
    return helper;
}

Helper *helper_new_forecast(pid_t pid, int proc_fd, Guard *guard, const Jvm *jvm, HelperMode mode)
{
    Helper *helper = create(pid, guard, jvm);
    helper->job.is_dry = true;
    begin(helper, proc_fd, mode, 0);
    return helper;
}

Unchecked helper_unchecked(const Helper *helper)
{
    return helper->outcome == HELPER_LOADED ? helper->job.unchecked : (Unchecked){0};
}

bool helper_is_busy(const Helper *helper)
{
    return helper->run || helper->retry_timer;
}

HelperOutcome helper_outcome(const Helper *helper, const char **reason)
{
    *reason = helper->reason;
    return helper->outcome;
}

bool helper_has_trouble(const Helper *helper)
{
    return helper->has_trouble;
}

/* The latest time at which the JVM is known to have lived. */
static uint64_t alive_until_ns(const Helper *helper)
{
    if (helper->noted_exit_ns)
        return helper->noted_exit_ns;
    uint64_t now_ns = clock_now_ns();
    if (!helper->exit_clock)
        return jvm_has_ended(helper) ? 0 : now_ns;
    uint64_t exit_ns = exit_clock_read_ns(helper->exit_clock);
    return exit_ns ? exit_ns : now_ns;
}

const char *helper_name_code(Helper *helper, uint64_t address, uint64_t time_ns)
{
    /* After a pause of the collector, samples can come up before the end of the child does. */
    if (!helper->has_result && helper->attempts > 0 && helper->run && job_run_collect(helper->run))
        take_result(helper);
    return helper->reader
               ? map_reader_name(helper->reader, address, time_ns, alive_until_ns(helper))
               : NULL;
}

void helper_note_jvm_exit(Helper *helper, uint64_t time_ns)
{
    uint64_t exit_ns = exit_clock_read_ns(helper->exit_clock);
    helper->noted_exit_ns = exit_ns ? MIN(exit_ns, time_ns) : time_ns;
}

static void destroy(Helper *helper)
{
    release_jvm(helper);
    exit_clock_free(helper->exit_clock);
    job_clear(&helper->job);
    fd_clear(&helper->kept_map_fd);
    g_free(helper->reason);
    g_free(helper);
}

/* The lease ends last: a helper without one removes the map, which may be the one to keep. */
static void finish_cleanup(Helper *helper)
{
    if (helper->job.is_owner) {
        control_page_end_lease(helper->control);
        flock(helper->job.fds[FD_MAP], LOCK_UN);
        flock(helper->job.fds[FD_CONTROL], LOCK_UN);
    }
    if (helper->keeps_map)
        helper->kept_map_fd = g_steal_fd(&helper->cleanup.fds[FD_MAP]);
    job_clear(&helper->cleanup);
    fd_clear(&helper->memory_fd);
    fd_clear(&helper->job.fds[FD_TMP]);
    fd_clear(&helper->job.fds[FD_SOCKET]);
    if (helper->is_abandoned)
        destroy(helper);
}

static void on_cleanup_done(void *data)
{
    Helper *helper = data;
    helper->run = NULL;
    if (helper->cleanup.verdict != VERDICT_LOADED &&
        g_strcmp0(helper->reason, helper->cleanup.reason) != 0) {
        g_autofree char *reason = g_strdup_printf(
            "%s%sits perf map was not %s: %s", helper->reason ? helper->reason : "",
            helper->reason ? "; " : "", helper->cleanup.kind == JOB_KEEP_MAP ? "kept" : "removed",
            helper->cleanup.reason);
        set_trouble(helper, helper->outcome, reason);
    }
    finish_cleanup(helper);
}

/* Fills in `cleanup`, and returns whether there is anything for a child to do. */
static bool plan_cleanup(Helper *helper)
{
    const Job *job = &helper->job;
    WriterStatus status = helper->reader ? helper->control->status : WRITER_IDLE;
    bool map_is_whole = status == WRITER_CURRENT || status == WRITER_JVM_EXITING;
    if (helper->reader && !job->is_owner &&
        (helper->control->is_permanent || (map_is_whole && helper->control->lease_end_ns)))
        return false;

    bool from_memory = helper->keeps_map && !(job->is_owner && map_is_whole) &&
                       (job->fds[FD_TMP] >= 0 || !jvm_has_ended(helper));
    if (!job->is_owner && !from_memory)
        return false;

    helper->cleanup = *job;
    helper->cleanup.kind = helper->keeps_map ? JOB_KEEP_MAP : JOB_REMOVE_MAP;
    for (JobFd i = 0; i < FD_COUNT; i++)
        helper->cleanup.fds[i] = fcntl(job->fds[i], F_DUPFD_CLOEXEC, 0);
    helper->cleanup.lists_memory = from_memory;
    fd_clear(&helper->cleanup.fds[FD_MEMORY]);
    helper->cleanup.fds[FD_MEMORY] = g_steal_fd(&helper->memory_fd);
    return true;
}

static void begin_cleanup(Helper *helper)
{
    review(helper);
    g_clear_pointer(&helper->crash_watch, crash_watch_free);
    g_clear_handle_id(&helper->renewal_timer, g_source_remove);
    g_clear_handle_id(&helper->exit_source, g_source_remove);
    if (plan_cleanup(helper))
        helper->run =
            job_queue_add(&helper->cleanup, (JobCallbacks){NULL, on_cleanup_done, helper});
    else
        finish_cleanup(helper);
}

void helper_stop(Helper *helper, bool keep_map)
{
    if (helper->is_stopping)
        return;
    helper->is_stopping = true;
    helper->keeps_map = keep_map;
    if (keep_map)
        helper->memory_fd = open_memory(helper);

    g_clear_handle_id(&helper->retry_timer, g_source_remove);
    /* The child is left to finish: between its signal and the answer, only it can clean up. */
    if (helper->run && !job_run_cancel(helper->run))
        return;
    helper->run = NULL;
    helper->has_result = true;
    begin_cleanup(helper);
}

void helper_free(Helper *helper)
{
    if (!helper)
        return;
    helper_stop(helper, false);
    if (helper_is_busy(helper))
        helper->is_abandoned = true;
    else
        destroy(helper);
}
