#include "attach/job.h"

#include "base/fd.h"

#include <poll.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int) * FD_COUNT)];
} Rights;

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

bool job_jvm_ends_within(const Job *job, int timeout_ms)
{
    int pidfd = job->fds[FD_PIDFD];
    return pidfd < 0 || poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, timeout_ms) > 0;
}

bool job_send(int channel, const Job *job, GError **error)
{
    Rights rights = {.space = {0}};
    int *fds = (int *)CMSG_DATA(&rights.header);
    size_t count = 0;
    for (JobFd i = 0; i < FD_COUNT; i++)
        if (job->fds[i] >= 0)
            fds[count++] = job->fds[i];
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    rights.header.cmsg_len = CMSG_LEN(sizeof(int) * count);

    struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)job, sizeof *job},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = CMSG_SPACE(sizeof(int) * count),
    };
    return sendmsg(channel, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof *job ||
           fail_errno(error, "cannot pass the job on");
}

bool job_receive(int channel, Job *job)
{
    Job received;
    Rights rights = {.space = {0}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){&received, sizeof received},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = sizeof rights,
    };
    if (recvmsg(channel, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != sizeof received)
        return false;

    const int *fds = (const int *)CMSG_DATA(&rights.header);
    size_t count =
        message.msg_controllen ? (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    size_t taken = 0;
    for (JobFd i = 0; i < FD_COUNT; i++)
        if (received.fds[i] >= 0)
            received.fds[i] = taken < count ? fds[taken++] : -1;
    if (message.msg_flags & MSG_CTRUNC) { /* we are out of descriptors */
        job_clear(&received);
        return false;
    }
    job_clear(job);
    *job = received;
    return true;
}

void job_cancel(int channel)
{
    shutdown(channel, SHUT_WR);
}

bool job_is_cancelled(int channel)
{
    return poll(&(struct pollfd){.fd = channel, .events = POLLRDHUP}, 1, 0) > 0;
}
