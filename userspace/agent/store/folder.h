/*
 * A store's folder, locked for writing. It may belong to a user who is not trusted with root's
 * rights, so nothing in it is opened for writing but new files, and no link in it is followed.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char *path; /* absolute, without links */
    int fd;
    uid_t new_owner; /* who gets it from root, if it becomes a store */
    gid_t new_group;
} StoreFolder;

/* Makes it if it is missing. Its new owner is who called sudo. Clear it even after a failure. */
bool store_folder_open(StoreFolder *folder, const char *path, GError **error);
void store_folder_clear(StoreFolder *folder);

/* Whether `path` no longer leads to the folder `fd`. */
bool store_folder_has_left(int fd, const char *path);

/* Opens what is at the path now, or makes it. Its new owner is the old folder's. */
bool store_folder_open_again(const StoreFolder *old, StoreFolder *folder, GError **error);

/* Closes an empty folder to other users, and gives it to its new owner. */
bool store_folder_claim(const StoreFolder *folder, GError **error);

/*
 * A draft belongs to the folder's owner, and is on the disk once it is written. A failure of either
 * step leaves none behind.
 */
bool store_folder_write_draft(const StoreFolder *folder, const char *draft, const void *bytes,
                              size_t length, GError **error);
bool store_folder_publish(const StoreFolder *folder, const char *draft, const char *name,
                          GError **error);

/* Makes the names last through a power cut. */
bool store_folder_sync(const StoreFolder *folder, GError **error);

/* The room that a file, or "." itself, takes on the disk. False if there is no such file. */
bool store_folder_measure(const StoreFolder *folder, const char *name, uint64_t *bytes);
