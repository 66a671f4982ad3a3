/*
 * Keeps one container's slow or dead filesystems from stopping the collector. They can hold up a
 * look-up of a path, a read of memory that a file backs, and then any read of the process's maps.
 * For a process with such a filesystem those calls are made by a child, and its container is
 * refused them for a while after a stall.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* How one container's calls have fared. */
typedef struct Stalls Stalls;

Stalls *stalls_new(void);
void stalls_free(Stalls *stalls);
bool stalls_have_occurred(const Stalls *stalls);

/* Each level includes those before it. */
typedef enum {
    FILES_LOCAL,
    FILES_SERVED,    /* by NFS, FUSE or the like */
    FILES_FORGEABLE, /* it was given /dev/fuse, so can serve files with any inode and times */
} FileRisk;

typedef struct {
    ino_t namespace;
    uint64_t time_ns;
    FileRisk risk;
} Review;

/* Decides whether the calls on one process's files are made directly or by a child. */
typedef struct {
    Stalls *stalls; /* NULL for the collector's own process, which needs no guard */
    FileRisk risk;  /* never falls: an unmounted filesystem lives on in its mapped files */
    Review review;
} Guard;

/* Takes in what the process has mounted. Until then, calls are made directly. */
void guard_review(Guard *guard, int proc_fd);

/* Whether the calls on /proc are refused just now. They fail with ETIMEDOUT. */
bool guard_is_paused(Guard *guard);

/* As root_open() with O_PATH. */
int guard_open_path(Guard *guard, int root_fd, const char *path);

/* Whether a file that the process has open holds plain data, and needs no server to be read. */
bool guard_file_is_local(const Guard *guard, int proc_fd, int path_fd);

/* As openat(), pread() and fopen(), for the files in /proc/PID that concern its memory. */
int guard_open_proc(Guard *guard, int proc_fd, const char *name, int flags);
ssize_t guard_read_proc(Guard *guard, int fd, void *to, size_t size, off_t offset);
FILE *guard_stream_proc(Guard *guard, int proc_fd, const char *name);

/* As guard_open_proc(), with the access to files of the user who owns it. Needs CAP_SETUID. */
int guard_open_proc_as_owner(Guard *guard, int proc_fd, const char *name, int flags);

/* As pwrite() of one byte. After ETIMEDOUT, that may still be written. */
bool guard_write_proc(Guard *guard, int fd, uint8_t byte, off_t offset);

typedef struct {
    bool are_local; /* none needs a server */
    bool has_host_devices;
} MountTraits;

/* From the text of /proc/PID/mountinfo. */
MountTraits mount_traits(const char *mountinfo);
