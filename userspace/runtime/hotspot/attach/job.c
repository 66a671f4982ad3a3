#include "runtime/hotspot/attach/job.h"

#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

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
