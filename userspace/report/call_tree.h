/* A profile's calls in a few lines: those of its candidates (profile/attribution.h) that are large.
 */
#pragma once

#include "profile/recording.h"

typedef struct {
    char *name;
    uint64_t weight; /* with its callees */
    unsigned depth;
    bool skips_callers; /* which only led to it */
} CallLine;

/* A new array of at most `most_lines` CallLine, each followed by its callees, the heaviest first.
 */
GArray *call_tree_prune(const Profile *profile, bool with_idle, guint most_lines);
