/* Descriptors: closing them, writing to them, and passing them to another process. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

/* Closes *fd if it is open and sets it to -1. Leaves errno alone. */
static inline void fd_clear(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

/* `scoped_fd int fd = open(...)` closes it at the end of the scope; g_steal_fd() keeps it. */
#define scoped_fd __attribute__((cleanup(fd_clear)))

/* Allows this process as many descriptors as it may have: each JVM takes a few. */
void fd_limit_raise(void);

/* write() for a caller that has no use for a part. On false, errno says why. */
bool write_all(int fd, const char *bytes, size_t length);

#define MAX_PACKET_FDS 16

/* One SOCK_SEQPACKET message. It neither waits nor raises SIGPIPE. The caller keeps its `fds`. */
bool packet_send(int socket, const void *data, size_t size, const int *fds, size_t fd_count);

/* As recv(). `fd_count` gives the room in `fds`, and is set to how many arrived. */
ssize_t packet_receive(int socket, void *data, size_t size, int flags, int *fds, size_t *fd_count);
