/*
 * The only way to another process's files. All that a container holds is untrusted input to a
 * root process: no path leaves the container's root, and nothing but a regular file is opened.
 */
#pragma once

#include "base/error.h"

#include <linux/openat2.h>
#include <sys/types.h>

#define WITHIN_ROOT (RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS)

/* Opens /proc/PID. The descriptor keeps meaning that process, even if its pid is used again. */
int proc_open(pid_t pid, GError **error);

/* Returns the text of a file below /proc/PID, such as "status". */
char *proc_read(int proc_fd, const char *name, GError **error);

/* Lists a folder below /proc/PID, such as "task". */
GDir *proc_list(int proc_fd, const char *name, GError **error);

/* Opens the process's root as O_PATH. Do not hold it: it keeps the container's mounts busy. */
int proc_open_root(int proc_fd, GError **error);

/*
 * openat2() as if `root_fd` were the root: neither links nor ".." lead out of it. To read what is
 * there, pass O_PATH and give the result to reopen_regular().
 */
int root_open(int root_fd, const char *path, int flags, GError **error);

/* Opens an entry of a folder as O_PATH. Refuses a link, and anything mounted over the name. */
int folder_open_entry(int folder_fd, const char *name, GError **error);

/* Opens for I/O the file behind an O_PATH descriptor. Refuses FIFOs, devices and the like. */
int reopen_regular(int path_fd, int flags, GError **error);
