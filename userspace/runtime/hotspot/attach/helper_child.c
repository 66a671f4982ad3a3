/* The child's side of a job: it may block on a container, and takes on the JVM's credentials. */
#include "runtime/hotspot/attach/helper.h"

#include "base/child.h"
#include "base/fd.h"
#include "runtime/hotspot/attach/load.h"
#include "runtime/hotspot/attach/map_file.h"
#include "runtime/hotspot/attach/tmp_folder.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_DURATION_MS 200
#define MAX_HEAP_BYTES (512 << 20)

static bool keep_map(Job *job, GError **error)
{
    if (job->fds[FD_TMP] < 0 && !tmp_folder_open(job, error))
        return false;
    /* The job for a JVM with the same pid and /tmp must find this map whole, or not at all. */
    G_GNUC_UNUSED scoped_fd int lock = tmp_folder_wait_for_lock(job->fds[FD_TMP]);
    if (!identity_assume(&job->identity, error))
        return false;
    if (map_file_keep(job, error))
        return true;
    if (job->is_owner)
        map_file_remove(job);
    return false;
}

static bool remove_map(const Job *job, GError **error)
{
    if (!identity_assume(&job->identity, error))
        return false;
    map_file_remove(job);
    return true;
}

static bool run(Job *job, int channel, GError **error)
{
    switch (job->kind) {
    case JOB_LOAD:
    case JOB_FIND:
        return load_helper(job, channel, error);
    case JOB_REMOVE_MAP:
        return remove_map(job, error);
    case JOB_KEEP_MAP:
        return keep_map(job, error);
    }
    return fail(error, "unknown job");
}

int helper_child_main(int argc, char **argv)
{
    /* A service manager signals the whole cgroup; a job cut short would leave files behind. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);

    /* A process can make its files in /proc gigabytes long. */
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_HEAP_BYTES, MAX_HEAP_BYTES});

    int channel = CHILD_FIRST_FD;
    g_auto(Job) job;
    job_init(&job);
    if (!job_receive(channel, &job))
        return 2;

    g_autoptr(GError) error = NULL;
    run(&job, channel, &error);
    job.verdict = verdict_of(error);
    /* A dying JVM loses its files before its pidfd reports the end. Wait, so that the collector can
     * tell. */
    if (job.kind == JOB_LOAD && error && (job.was_touched || job.verdict == VERDICT_FAILED))
        job_jvm_ends_within(&job, EXIT_DURATION_MS);
    g_strlcpy(job.reason, error ? error->message : "", sizeof job.reason);
    if (job_send(channel, &job, NULL))
        return 0;
    if (job.kind == JOB_LOAD) /* the collector is gone, or waits no longer */
        load_undo(&job);
    return 1;
}
