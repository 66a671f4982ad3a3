#include "base/write_all.h"

#include <errno.h>
#include <unistd.h>

bool write_all(int fd, const char *bytes, size_t length)
{
    for (ssize_t count; length > 0; bytes += count, length -= count) {
        if ((count = TEMP_FAILURE_RETRY(write(fd, bytes, length))) <= 0)
            return false;
    }
    return true;
}
