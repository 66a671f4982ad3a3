/* The attempts to load the helper into one JVM, and their outcome. */
#include "runtime/hotspot/attach/helper_state.h"

#include <fcntl.h>
#include <sys/pidfd.h>

#define FIRST_RETRY_MS 50
#define MAX_RETRY_MS 2000
#define MAX_ATTEMPTS 16          /* about 20 s */
#define MAX_DRY_ATTEMPTS 4       /* 0.35 s */
#define MAX_SEARCHED_LINES 16384 /* of its maps; more are left to a child */

static void queue_attach(Helper *helper);

static void set_outcome(Helper *helper, HelperOutcome outcome, const char *reason)
{
    static const char *const names[] = {
        [HELPER_LOADED] = "loaded", [HELPER_SKIPPED] = "skipped", [HELPER_FAILED] = "failed"};
    if (helper->attempts && (outcome != helper->outcome || g_strcmp0(reason, helper->reason) != 0))
        helper_log(helper, "%s%s%s", names[outcome], reason ? ": " : "", reason ?: "");
    g_free(helper->reason);
    helper->outcome = outcome;
    helper->reason = reason ? g_utf8_make_valid(reason, -1) : NULL;
}

void helper_set_problem(Helper *helper, HelperOutcome outcome, const char *reason)
{
    set_outcome(helper, outcome, reason);
    helper->has_problem = true;
}

bool helper_jvm_has_ended(const Helper *helper)
{
    return helper->noted_exit_ns || job_jvm_ends_within(&helper->job, 0);
}

static const char *note_for_loaded(const Helper *helper)
{
    /* We have loaded it, or in a dry run we would. */
    if (helper->job.is_owner || !helper->control || helper->job.fds[FD_MAP] < 0)
        return NULL;
    return helper->control->is_permanent ? "by -agentpath" : "by another collector";
}

static void note_refusal(Helper *helper)
{
    const Job *job = &helper->job;
    if (job->kind == JOB_FIND && !(helper->control && helper->control->is_permanent))
        return; /* the reason stays the gate's */
    if (job->was_cancelled && helper->attempts > 1)
        return; /* the reason stays that of the last whole attempt */
    bool exited = helper->control && helper->control->saw_orderly_exit;
    bool died_in_attach = job->was_touched && !exited && helper_jvm_has_ended(helper);
    if (died_in_attach || job->is_unanswered)
        circuit_breaker_trip(job->pid, &job->traits, false);

    if (died_in_attach)
        helper_set_problem(
            helper, HELPER_FAILED,
            "it ended during the attach; if that was no normal exit, use --helper never");
    else if (job->verdict != VERDICT_FAILED)
        set_outcome(helper, HELPER_SKIPPED, job->reason);
    else if (helper_jvm_has_ended(helper))
        set_outcome(helper, HELPER_SKIPPED, "it exited first");
    else
        helper_set_problem(helper, HELPER_FAILED, job->reason);
}

void helper_take_result(Helper *helper)
{
    const Job *job = &helper->job;
    if (helper->has_result)
        return;
    helper->has_result = true;
    g_auto(GStrv) steps = g_strsplit(job->log, "\n", -1);
    for (char **step = steps; *step && **step; step++)
        helper_log(helper, "%s", *step);
    fd_clear(&helper->job.fds[FD_MEMORY]);
    if (job->fds[FD_CONTROL] >= 0)
        helper->control = control_page_map(job->fds[FD_CONTROL], NULL);
    if (helper->control && job->fds[FD_SOCKET] >= 0 && !job->is_dry_run)
        helper_watch_for_crash(helper, true);

    bool is_loaded = job->verdict == VERDICT_LOADED && (helper->control || job->is_dry_run);
    if (is_loaded)
        set_outcome(helper, HELPER_LOADED, note_for_loaded(helper));
    else
        note_refusal(helper);
    if (is_loaded && !job->is_dry_run) {
        helper_start_monitoring(helper);
        return;
    }
    helper_check_health(helper);
    helper_release_jvm(helper);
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
    helper_take_result(helper);
    unsigned max_attempts = helper->job.is_dry_run ? MAX_DRY_ATTEMPTS : MAX_ATTEMPTS;
    if (helper->is_stopping) {
        helper_begin_cleanup(helper);
    } else if (helper->job.verdict == VERDICT_NOT_YET && helper->attempts < max_attempts) {
        unsigned delay_ms = MIN(FIRST_RETRY_MS << (helper->attempts - 1), MAX_RETRY_MS);
        helper_log(helper, "trying again in %u ms, as %s", delay_ms, helper->job.reason);
        helper->retry_timer = g_timeout_add(delay_ms, on_retry_time, helper);
    }
}

/* Most JVMs have no helper from -agentpath. A look at their maps saves a child for each. */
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

int helper_open_memory(const Helper *helper)
{
    scoped_fd int fd = guard_open_proc(helper->guard, helper->job.fds[FD_PROC], "mem", O_RDONLY);
    return memory_is_gone(helper->jvm->memory) ? -1 : g_steal_fd(&fd);
}

static bool is_attach_due(void *data)
{
    Helper *helper = data;
    Job *job = &helper->job;
    if (helper_jvm_has_ended(helper) || (job->kind == JOB_FIND && !may_hold_helper(helper))) {
        helper->run = NULL;
        return false;
    }
    if (job->lists_memory && job->kind == JOB_LOAD && !job->is_dry_run)
        job->fds[FD_MEMORY] = helper_open_memory(helper);
    helpers_check_for_crashes();
    job->breaker = circuit_breaker_state();
    helper->attempts++;
    helper->has_result = false;
    helper_log(helper, "attempt %u%s", helper->attempts, job->is_dry_run ? ", as a dry run" : "");
    *job->log = '\0';
    job->was_touched = false;
    job->unchecked = (Unchecked){0};
    helper->exit_clock = job->is_dry_run ? NULL : exit_clock_new(job->pid);
    return true;
}

static void queue_attach(Helper *helper)
{
    helper->run = job_queue_add(&helper->job, is_attach_due, on_attach_done, helper);
}

static bool open_jvm(Job *job, int proc_fd, GError **error)
{
    job->fds[FD_PROC] = fcntl(proc_fd, F_DUPFD_CLOEXEC, 0);
    job->fds[FD_PIDFD] = pidfd_open(job->pid, 0);
    /* While `proc_fd` works, the pid has not been used again. */
    if (faccessat(proc_fd, "stat", F_OK, 0) < 0)
        return verdict_skip(error, "it exited first");
    return (job->fds[FD_PROC] >= 0 && job->fds[FD_PIDFD] >= 0) ||
           fail_errno(error, "cannot open the process");
}

static void begin(Helper *helper, int proc_fd, HelperMode mode, unsigned delay_ms)
{
    g_autoptr(GError) error = NULL;
    if (!open_jvm(&helper->job, proc_fd, &error)) {
        helper_log(helper, "%s", error->message);
        set_outcome(helper, verdict_of(error) == VERDICT_FAILED ? HELPER_FAILED : HELPER_SKIPPED,
                    error->message);
        return;
    }
    helper->job.kind = gate_admits(&helper->jvm->facts, mode, &error) ? JOB_LOAD : JOB_FIND;
    helper_log(helper, "%s%s", error ? "not to be loaded, as " : "its release and flags allow it",
               error ? error->message : "");
    set_outcome(helper, HELPER_SKIPPED,
                error ? error->message : "it exited, or profiling ended, before its turn");
    if (delay_ms && helper->job.kind == JOB_LOAD)
        helper->retry_timer = g_timeout_add(delay_ms, on_retry_time, helper);
    else
        queue_attach(helper);
}

Helper *helper_new(pid_t pid, int proc_fd, Guard *guard, const Jvm *jvm, HelperMode mode,
                   bool is_dry_run, unsigned delay_ms)
{
    const JvmFacts *facts = &jvm->facts;
    Helper *helper = g_new(Helper, 1);
    *helper = (Helper){.guard = guard, .jvm = jvm, .memory_fd = -1, .kept_map_fd = -1};
    job_init(&helper->cleanup);
    job_init(&helper->job);
    helper->job.pid = pid;
    helper->job.is_dry_run = is_dry_run;
    helper->job.starts_own_listener = facts->reduce_signal_usage || facts->start_attach_listener;
    helper->job.traits.release = facts->feature;
    helper->job.lists_memory = !jvm->layout.missing_for_names;
    helper->job.jvm = *jvm;
    helper->job.jvm.memory = NULL;
    begin(helper, proc_fd, mode, delay_ms);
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
    return helper->has_problem;
}
