/* Adds up profiles that were read from files. */
#pragma once

#include "base/error.h"
#include "profile/model.h"

#define SAME_SAMPLES_WARNING "%s is left out, as it holds the same samples as %s"

typedef struct Merger Merger;

/* It adds to `recording` and to `warnings`, which must outlive it. */
Merger *merger_new(Recording *recording, GPtrArray *warnings);
void merger_free(Merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

/* Profiles of equal identity become one, as do all that have none. `path` is for messages. */
bool merger_add(Merger *merger, Recording *source, const char *path, GError **error);

/* Settles the rate, the times and the name of the profile without identity. */
bool merger_finish(Merger *merger, GError **error);
