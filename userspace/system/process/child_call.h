/*
 * System calls that may never return, made by a child. No signal ends a wait for a FUSE server that
 * does not answer, and only SIGKILL ends one for NFS.
 */
#pragma once

#include <linux/openat2.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What a call cost, beyond the usual. */
typedef struct {
    uint64_t delay_ns;
    int stuck_fd; /* -1, or the child was given up: a socket that hangs up once it is really gone */
} CallCost;

typedef enum {
    OPEN_AS_US,
    OPEN_AS_OWNER
} OpenAs;

/* As openat2(), pread() and pwrite(), whose results they wait for. A read is of 1 byte to 64 KB. */
int child_call_open(int dir_fd, const char *path, const struct open_how *how, OpenAs user,
                    CallCost *cost);
ssize_t child_call_read(int fd, void *to, size_t size, off_t offset, CallCost *cost);
bool child_call_write(int fd, uint8_t byte, off_t offset, CallCost *cost);

int child_call_main(void);
