/* Stops a helper, and removes or keeps its map. */
#include "runtime/hotspot/attach/helper_state.h"

#include <fcntl.h>
#include <sys/file.h>

void helper_release_jvm(Helper *helper)
{
    g_clear_pointer(&helper->reader, map_reader_free);
    helper_watch_for_crash(helper, false);
    g_clear_pointer(&helper->control, control_page_unmap);
    for (JobFd i = FD_TMP; i < FD_COUNT; i++)
        fd_clear(&helper->job.fds[i]);
    helper->job.is_owner = false;
}

static void destroy(Helper *helper)
{
    helper_release_jvm(helper);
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
        helper_set_problem(helper, helper->outcome, reason);
    }
    finish_cleanup(helper);
}

/* Fills in `cleanup`, and returns whether there is anything for a child to do. */
static bool plan_cleanup(Helper *helper)
{
    const Job *job = &helper->job;
    WriterStatus status = helper->reader ? helper->control->status : WRITER_IDLE;
    bool map_is_whole = status == WRITER_CURRENT || status == WRITER_JVM_EXITING;
    /* The map of a helper that -agentpath or another collector keeps running is not ours. */
    if (helper->reader && !job->is_owner &&
        (helper->control->is_permanent || (map_is_whole && helper->control->lease_end_ns)))
        return false;

    bool from_memory = helper->keeps_map && !(job->is_owner && map_is_whole) &&
                       (job->fds[FD_TMP] >= 0 || !helper_jvm_has_ended(helper));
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

void helper_begin_cleanup(Helper *helper)
{
    helper_check_health(helper);
    helper_watch_for_crash(helper, false);
    g_clear_handle_id(&helper->renewal_timer, g_source_remove);
    g_clear_handle_id(&helper->exit_source, g_source_remove);
    if (!plan_cleanup(helper)) {
        finish_cleanup(helper);
        return;
    }
    helper_log(helper, "stopping, and %s the perf map", helper->keeps_map ? "keeping" : "removing");
    helper->run = job_queue_add(&helper->cleanup, NULL, on_cleanup_done, helper);
}

void helper_stop(Helper *helper, bool keep_map)
{
    if (helper->is_stopping)
        return;
    helper->is_stopping = true;
    helper->keeps_map = keep_map;
    if (keep_map)
        helper->memory_fd = helper_open_memory(helper);

    g_clear_handle_id(&helper->retry_timer, g_source_remove);
    /* The child is left to finish: between its signal and the answer, only it can clean up. */
    if (helper->run && !job_run_cancel(helper->run))
        return;
    helper->run = NULL;
    helper->has_result = true;
    helper_begin_cleanup(helper);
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
