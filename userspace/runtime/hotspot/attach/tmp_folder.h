/* A JVM's /tmp, where the attach protocol and the perf map live. For children only. */
#pragma once

#include "runtime/hotspot/attach/job.h"

/* Fills in FD_TMP and the identity. Refuses a filesystem that could make the collector wait. */
bool tmp_folder_open(Job *job, GError **error);

/*
 * Opens an entry as O_PATH. Refuses a link of either kind, and a mount: each may be a file from
 * outside the container. The error's code is ENOENT only if the name is free.
 */
int folder_open_plain_entry(int folder_fd, const char *name, GError **error);

/* Checks that the caller can create files there, and says how large the map may grow. */
bool tmp_folder_has_room(int tmp_fd, uint64_t *map_size_limit, GError **error);

/* Keeps other collectors from attaching through this folder until the descriptor is closed. */
int tmp_folder_lock(int tmp_fd, GError **error);

/* The same, but waits a little. Returns -1 if the lock stays taken, as by the container itself. */
int tmp_folder_wait_for_lock(int tmp_fd);

/* Writes a new file, or leaves none. Returns it open, with a shared flock. */
int folder_create_locked_file(int folder_fd, const char *name, mode_t mode, const char *bytes,
                              size_t length, GError **error);

/* Whether the name is free, or that of a regular file of `user`'s which has no other name. */
bool folder_name_is_available(int folder_fd, const char *name, uid_t user);

/* Writes a new file, or leaves none. Replaces an older file if its name is available. */
bool folder_create_file(int folder_fd, const char *name, mode_t mode, const char *bytes,
                        size_t length, GError **error);
