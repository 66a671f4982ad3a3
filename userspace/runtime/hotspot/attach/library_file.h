/* Puts the helper, which the binary carries, where a JVM can load it. For children only. */
#pragma once

#include "runtime/hotspot/attach/job.h"

#define LIBRARY_PREFIX ".jprof-helper-"

typedef struct {
    int folder_fd;
    Identity writer;
    char *name;
    char *path; /* as the JVM sees it */
} Delivery;

/*
 * Chooses the place, and writes nothing yet. `loaded_path`, unless NULL, is the path by which the
 * JVM knows an earlier copy: only that path reaches the copy instead of adding one.
 */
Delivery *delivery_plan(const Job *job, const char *loaded_path, GError **error);
void delivery_free(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)

/* Both change the caller's identity. */
bool delivery_write(const Delivery *delivery, GError **error);
void delivery_remove(const Delivery *delivery);
