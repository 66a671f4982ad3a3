/* A helper that is loaded: its lease, its health, and the names in its map. */
#include "runtime/hotspot/attach/helper_state.h"

#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <glib-unix.h>
#include <sys/file.h>
#include <sys/stat.h>

#define RENEWAL_SECONDS 1

static GList *watched_helpers;

void helper_watch_for_crash(Helper *helper, bool is_on)
{
    helper->crash_watch = (CrashWatch){.is_undecided = is_on};
    watched_helpers =
        is_on ? g_list_prepend(watched_helpers, helper) : g_list_remove(watched_helpers, helper);
}

static bool is_unlinked(const Helper *helper, JobFd file)
{
    struct stat status;
    return fstat(helper->job.fds[file], &status) == 0 && status.st_nlink == 0;
}

static bool is_dumping_core(const Helper *helper)
{
    g_autofree char *status = proc_read(helper->job.fds[FD_PROC], "status", NULL);
    return status && text_number(status, "CoreDumping:", 0) == 1;
}

/* The next JVM with its pid and /tmp, as in a restarted pod, removes a socket that was left. */
static bool socket_outlived_jvm(const Helper *helper)
{
    uint64_t exit_ns = exit_clock_read_ns(helper->exit_clock);
    struct stat socket;
    if (!exit_ns || fstat(helper->job.fds[FD_SOCKET], &socket) < 0)
        return false;
    int64_t unlinked_us = socket.st_ctim.tv_sec * G_USEC_PER_SEC + socket.st_ctim.tv_nsec / 1000;
    return unlinked_us > clock_to_unix_us(exit_ns);
}

/*
 * Only its parent learns a process's exit status, so this goes by what the JVM leaves behind:
 *
 *                 attach socket   Agent_OnUnload
 *   normal exit   removed         called
 *   crash         removed         not called
 *   SIGKILL       left            not called
 */
static bool left_signs_of_crash(const Helper *helper)
{
    /* A map that vanished along with the socket means that a runtime cleared the whole /tmp. */
    bool was_cleared = helper->control->status == WRITER_CURRENT && is_unlinked(helper, FD_MAP);
    return is_unlinked(helper, FD_SOCKET) && !helper->control->saw_orderly_exit && !was_cleared &&
           !socket_outlived_jvm(helper);
}

static void decide_if_ended(Helper *helper)
{
    if (!helper->crash_watch.is_undecided || !job_jvm_ends_within(&helper->job, 0))
        return;
    helper->crash_watch = (CrashWatch){.has_crashed = left_signs_of_crash(helper)};
    if (helper->crash_watch.has_crashed)
        circuit_breaker_trip(helper->job.pid, &helper->job.traits, true);
}

void helpers_check_for_crashes(void)
{
    for (GList *link = watched_helpers; link; link = link->next)
        decide_if_ended(link->data);
}

static bool has_crashed(Helper *helper)
{
    CrashWatch *watch = &helper->crash_watch;
    decide_if_ended(helper);
    /* If the JVM runs on without its socket, another program removed that, and no crash did. */
    if (watch->is_undecided && is_unlinked(helper, FD_SOCKET) && !is_dumping_core(helper))
        watch->is_undecided = ++watch->checks_without_socket <= 1;
    return watch->has_crashed;
}

void helper_check_health(Helper *helper)
{
    if (!helper->control)
        return;
    g_autoptr(GError) trouble = NULL;
    if (has_crashed(helper))
        helper_set_problem(helper, helper->reader ? HELPER_LOADED : HELPER_FAILED,
                           "it crashed after the helper was loaded; see its hs_err file, and use "
                           "--helper never if that names the helper or JVMTI");
    else if (helper->reader && helper->job.is_owner &&
             helper->control->status != WRITER_JVM_EXITING &&
             !control_page_is_current(helper->control, &trouble))
        helper_set_problem(helper, HELPER_LOADED, trouble->message);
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
    helper_check_health(helper);
    return G_SOURCE_CONTINUE;
}

static gboolean on_jvm_end(int pidfd, GIOCondition condition, void *data)
{
    Helper *helper = data;
    helper->exit_source = 0;
    g_clear_handle_id(&helper->renewal_timer, g_source_remove);
    helper_check_health(helper);
    flock(helper->job.fds[FD_MAP], LOCK_UN); /* the next JVM with its pid may replace the map */
    return G_SOURCE_REMOVE;
}

void helper_start_monitoring(Helper *helper)
{
    const Job *job = &helper->job;
    helper->reader =
        map_reader_new(job->fds[FD_MAP], helper->control, job->generation, job->current_from_ns);
    if (!job->is_owner)
        return;
    helper->renewal_timer = g_timeout_add_seconds(RENEWAL_SECONDS, on_renewal_time, helper);
    helper->exit_source = g_unix_fd_add(job->fds[FD_PIDFD], G_IO_IN, on_jvm_end, helper);
}

/* The latest time at which the JVM is known to have lived. */
static uint64_t alive_until_ns(const Helper *helper)
{
    if (helper->noted_exit_ns)
        return helper->noted_exit_ns;
    uint64_t now_ns = clock_now_ns();
    if (!helper->exit_clock)
        return helper_jvm_has_ended(helper) ? 0 : now_ns;
    uint64_t exit_ns = exit_clock_read_ns(helper->exit_clock);
    return exit_ns ? exit_ns : now_ns;
}

const char *helper_name_code(Helper *helper, uint64_t address, uint64_t time_ns)
{
    /* After a stall, the main loop may handle samples before it notices the child's end. */
    if (!helper->has_result && helper->attempts > 0 && helper->run && job_run_collect(helper->run))
        helper_take_result(helper);
    return helper->reader
               ? map_reader_name(helper->reader, address, time_ns, alive_until_ns(helper))
               : NULL;
}

void helper_note_jvm_exit(Helper *helper, uint64_t time_ns)
{
    uint64_t exit_ns = exit_clock_read_ns(helper->exit_clock);
    helper->noted_exit_ns = exit_ns ? MIN(exit_ns, time_ns) : time_ns;
}
