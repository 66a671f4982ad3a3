#include "attach/job_queue.h"

#include "base/child.h"
#include "base/fd.h"

#include <sys/socket.h>

/* Longer than all of a child's own waits together: only a hung filesystem gets this far. */
#define LOAD_TIMEOUT_MS 70000
#define OTHER_TIMEOUT_MS 10000

typedef struct {
    GQueue waiting;
    unsigned free_slots;
    unsigned timeout_ms;
    guint dispatcher;
} Lane;

/* The replay of a JVM's code takes a core for a moment. Clean-up must not wait behind it. */
static Lane load_lane = {.free_slots = 1, .timeout_ms = LOAD_TIMEOUT_MS};
static Lane other_lane = {.free_slots = 4, .timeout_ms = OTHER_TIMEOUT_MS};

struct JobRun {
    Job *job;
    JobCallbacks callbacks;
    Lane *lane;
    int channel; /* -1 while it waits */
    bool has_result;
};

static void schedule(Lane *lane);

bool job_run_collect(JobRun *run)
{
    if (!run->has_result && run->channel >= 0)
        run->has_result = job_receive(run->channel, run->job);
    return run->has_result;
}

static void finish(JobRun *run, const char *reason_without_result)
{
    if (!job_run_collect(run)) {
        run->job->verdict = VERDICT_FAILED;
        g_strlcpy(run->job->reason, reason_without_result, sizeof run->job->reason);
    }
    JobCallbacks callbacks = run->callbacks;
    run->lane->free_slots++;
    schedule(run->lane);
    fd_clear(&run->channel);
    g_free(run);
    callbacks.done(callbacks.context);
}

static void on_child_done(bool succeeded, void *run)
{
    finish(run, "the process that worked in its container hung or died");
}

static bool start_child(JobRun *run, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket pair");
    run->channel = ends[0];
    scoped_fd int child_end = ends[1];
    g_autofree char *pid = g_strdup_printf("%d", run->job->pid); /* only for ps to show */
    ChildRequest request = {
        .arguments = (const char *[]){"attach", pid, NULL},
        .fds = &child_end,
        .fd_count = 1,
        .timeout_ms = run->lane->timeout_ms,
        .done = on_child_done,
        .context = run,
    };
    return job_send(run->channel, run->job, error) && child_start(&request, error);
}

/* One job a turn, so that a long queue does not keep the collector from its samples. */
static gboolean dispatch(void *data)
{
    Lane *lane = data;
    lane->dispatcher = 0;
    JobRun *run = g_queue_pop_head(&lane->waiting);
    if (run && run->callbacks.is_due && !run->callbacks.is_due(run->callbacks.context))
        g_clear_pointer(&run, g_free);
    if (run) {
        lane->free_slots--;
        g_autoptr(GError) error = NULL;
        if (!start_child(run, &error))
            finish(run, error->message);
    }
    schedule(lane);
    return G_SOURCE_REMOVE;
}

static void schedule(Lane *lane)
{
    if (!lane->dispatcher && lane->free_slots > 0 && !g_queue_is_empty(&lane->waiting))
        lane->dispatcher = g_idle_add_full(G_PRIORITY_DEFAULT, dispatch, lane, NULL);
}

JobRun *job_queue_add(Job *job, JobCallbacks callbacks)
{
    JobRun *run = g_new(JobRun, 1);
    *run = (JobRun){
        .job = job,
        .callbacks = callbacks,
        .lane = job->kind == JOB_LOAD ? &load_lane : &other_lane,
        .channel = -1,
    };
    g_queue_push_tail(&run->lane->waiting, run);
    schedule(run->lane);
    return run;
}

bool job_run_cancel(JobRun *run)
{
    if (run->channel >= 0) {
        job_cancel(run->channel);
        return false;
    }
    g_queue_remove(&run->lane->waiting, run);
    g_free(run);
    return true;
}
