/* Loads windows on other threads, a few ahead of the caller, who gets them in order. */
#pragma once

#include "agent/query/coverage.h"

typedef struct Loader Loader;

/* `windows`, of ListedWindow, must outlive it. */
Loader *loader_new(const GArray *windows, GError **error);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)

/* What store_reader_load() gives for the next window. Call it at most once for each. */
Recording *loader_next(Loader *loader, GError **error);
