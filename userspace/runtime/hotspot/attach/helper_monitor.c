/* A helper that is loaded: its lease, its health, and the names in its map. */
#include "runtime/hotspot/attach/helper_state.h"

#include "runtime/hotspot/code_cache.h"

#include <glib-unix.h>
#include <sys/file.h>

#define RENEWAL_SECONDS 1

void helper_check_health(Helper *helper)
{
    if (!helper->control)
        return;
    g_autoptr(GError) trouble = NULL;
    if (helper->crash_watch && crash_watch_has_crashed(helper->crash_watch))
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
    /* After a stall, the main loop may handle samples before it notices that the child has ended.
     */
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
