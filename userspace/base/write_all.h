/* write() for a caller that has no use for a part. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* On false, errno says why. */
bool write_all(int fd, const char *bytes, size_t length);
