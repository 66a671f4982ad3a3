#include "runtime/hotspot/attach/job.h"

#include "base/child.h"
#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

/* Longer than all of a child's own waits together: only a hung filesystem gets this far. */
#define LOAD_TIMEOUT_MS 70000
#define OTHER_TIMEOUT_MS 10000

/* A job that takes longer is waiting for its container, and must not hold up the others. */
#define TURN_MS 2000
#define CANCEL_TIMEOUT_MS 5000

_Static_assert(FD_COUNT <= MAX_PACKET_FDS, "a job travels in one packet");

void job_init(Job *job)
{
    *job = (Job){0};
    for (JobFd i = 0; i < FD_COUNT; i++)
        job->fds[i] = -1;
}

void job_clear(Job *job)
{
    for (JobFd i = 0; i < FD_COUNT; i++)
        fd_clear(&job->fds[i]);
}

void job_log(Job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t used = strlen(job->log);
    g_vsnprintf(job->log + used, sizeof job->log - used, format, arguments);
    va_end(arguments);
    g_strlcat(job->log, "\n", sizeof job->log);
}

int job_access_mode(const Job *job)
{
    return job->is_dry_run ? O_RDONLY : O_RDWR;
}

bool job_jvm_ends_within(const Job *job, int timeout_ms)
{
    int pidfd = job->fds[FD_PIDFD];
    return pidfd < 0 || poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, timeout_ms) > 0;
}

bool job_send(int channel, const Job *job, GError **error)
{
    int fds[FD_COUNT];
    size_t count = 0;
    for (JobFd i = 0; i < FD_COUNT; i++)
        if (job->fds[i] >= 0)
            fds[count++] = job->fds[i];
    return packet_send(channel, job, sizeof *job, fds, count) ||
           fail_errno(error, "cannot pass the job on");
}

bool job_receive(int channel, Job *job)
{
    Job received;
    int fds[FD_COUNT];
    size_t count = FD_COUNT;
    if (packet_receive(channel, &received, sizeof received, MSG_DONTWAIT, fds, &count) !=
        sizeof received)
        return false;

    size_t wanted = 0;
    for (JobFd i = 0; i < FD_COUNT; i++)
        if (received.fds[i] >= 0)
            received.fds[i] = wanted++ < count ? fds[wanted - 1] : -1;
    if (wanted > count) { /* we are out of descriptors */
        job_clear(&received);
        return false;
    }
    job_clear(job);
    *job = received;
    return true;
}

bool job_is_cancelled(int channel)
{
    return poll(&(struct pollfd){.fd = channel, .events = POLLRDHUP}, 1, 0) > 0;
}

typedef struct {
    GQueue waiting;
    unsigned free_slots;
    unsigned timeout_ms;
    guint dispatcher;
} Lane;

/* Listing a JVM's code takes a core for a moment. Clean-up must not wait behind it. */
static Lane load_lane = {.free_slots = 1, .timeout_ms = LOAD_TIMEOUT_MS};
static Lane other_lane = {.free_slots = 4, .timeout_ms = OTHER_TIMEOUT_MS};

struct JobRun {
    Job *job; /* NULL once `done` has been called */
    bool (*is_due)(void *context);
    void (*done)(void *context);
    void *context;
    Lane *lane;
    int channel; /* -1 while it waits */
    bool has_result;
    guint turn_timer; /* set while it has a slot */
    guint cancel_timer;
};

static void schedule(Lane *lane);

bool job_run_collect(JobRun *run)
{
    if (!run->has_result && run->channel >= 0)
        run->has_result = job_receive(run->channel, run->job);
    return run->has_result;
}

static gboolean end_turn(void *data)
{
    JobRun *run = data;
    if (run->turn_timer) {
        g_clear_handle_id(&run->turn_timer, g_source_remove);
        run->lane->free_slots++;
        schedule(run->lane);
    }
    return G_SOURCE_REMOVE;
}

static void report(JobRun *run, const char *reason_without_result)
{
    /* A later result fails to send, and the child then undoes its work. */
    shutdown(run->channel, SHUT_RD);
    if (!job_run_collect(run)) {
        run->job->verdict = VERDICT_FAILED;
        g_strlcpy(run->job->reason, reason_without_result, sizeof run->job->reason);
    }
    end_turn(run);
    g_clear_handle_id(&run->cancel_timer, g_source_remove);
    fd_clear(&run->channel);
    run->job = NULL;
    run->done(run->context);
}

static void finish(JobRun *run, const char *reason_without_result)
{
    if (run->job)
        report(run, reason_without_result);
    g_free(run);
}

static gboolean on_cancel_timeout(void *run)
{
    report(run, "it was in mid-attach and not answering when profiling ended; files of the attach "
                "stay in its /tmp until it answers, or until the next run");
    return G_SOURCE_REMOVE;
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
    bool lists_code = run->job->kind == JOB_KEEP_MAP && run->job->lists_memory;
    ChildRequest request = {
        .arguments = (const char *[]){"attach", pid, NULL},
        .fds = &child_end,
        .fd_count = 1,
        .timeout_ms = lists_code ? LOAD_TIMEOUT_MS : run->lane->timeout_ms,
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
    if (run && run->is_due && !run->is_due(run->context))
        g_clear_pointer(&run, g_free);
    if (run) {
        lane->free_slots--;
        run->turn_timer = g_timeout_add(TURN_MS, end_turn, run);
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

JobRun *job_queue_add(Job *job, bool (*is_due)(void *context), void (*done)(void *context),
                      void *context)
{
    JobRun *run = g_new(JobRun, 1);
    *run = (JobRun){
        .job = job,
        .is_due = is_due,
        .done = done,
        .context = context,
        .lane = job->kind == JOB_LOAD && !job->is_dry_run ? &load_lane : &other_lane,
        .channel = -1,
    };
    g_queue_push_tail(&run->lane->waiting, run);
    schedule(run->lane);
    return run;
}

bool job_run_cancel(JobRun *run)
{
    if (run->channel >= 0) {
        shutdown(run->channel, SHUT_WR); /* see job_is_cancelled(); it can still answer */
        run->cancel_timer = g_timeout_add(CANCEL_TIMEOUT_MS, on_cancel_timeout, run);
        return false;
    }
    g_queue_remove(&run->lane->waiting, run);
    g_free(run);
    return true;
}
