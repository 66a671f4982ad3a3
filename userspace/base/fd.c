#include "base/fd.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

void fd_limit_raise(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool write_all(int fd, const char *bytes, size_t length)
{
    for (ssize_t count; length > 0; bytes += count, length -= count) {
        if ((count = TEMP_FAILURE_RETRY(write(fd, bytes, length))) <= 0)
            return false;
    }
    return true;
}

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int) * MAX_PACKET_FDS)];
} Rights;

bool packet_send(int socket, const void *data, size_t size, const int *fds, size_t fd_count)
{
    Rights rights = {.space = {0}};
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    rights.header.cmsg_len = CMSG_LEN(sizeof(int) * fd_count);
    memcpy(CMSG_DATA(&rights.header), fds, sizeof(int) * fd_count);
    struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)data, size},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = CMSG_SPACE(sizeof(int) * fd_count),
    };
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t packet_receive(int socket, void *data, size_t size, int flags, int *fds, size_t *fd_count)
{
    Rights rights = {.space = {0}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){data, size},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = CMSG_LEN(sizeof(int) * *fd_count),
    };
    ssize_t received = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
    *fd_count = rights.header.cmsg_len ? (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    memcpy(fds, CMSG_DATA(&rights.header), sizeof(int) * *fd_count);
    return received;
}
