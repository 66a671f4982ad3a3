/* Scoped clean-up for descriptors. */
#pragma once

#include <errno.h>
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
