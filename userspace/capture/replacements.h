/*
 * The ranges of one process in which other code has taken the place of a file's, as after dlclose.
 *
 * Each replacement ends a generation (generations.h). A frame in a range that was replaced since
 * the sample's generation was left by an outdated rule, so its caller is in doubt. One in a range
 * that was replaced since the sample's time cannot be named by today's mappings. All other frames
 * are sound.
 */
#pragma once

#include "runtime/native/module.h"

#define MAX_REPLACEMENTS 4096 /* then the older half is forgotten */

typedef struct {
    struct address_range range;
    CodeIdentity code;   /* that was there */
    uint64_t time_ns;    /* it was replaced by this time */
    uint32_t generation; /* that it ended */
} Replacement;

/* Starts as all zero. */
typedef struct {
    GArray *list; /* of Replacement, oldest first */
    uint64_t forgotten_until_ns;
} Replacements;

void replacements_add(Replacements *replacements, Replacement added);
void replacements_clear(Replacements *replacements);

/* The newest ones, oldest first. Valid until the next is added. */
typedef struct {
    const Replacement *first;
    size_t count;
} RecentReplacements;

/* Both return false if they may have been forgotten, or the generation is not this process's. */
bool replacements_since_generation(const Replacements *replacements, uint32_t generation,
                                   RecentReplacements *recent);
bool replacements_since_time(const Replacements *replacements, uint64_t time_ns,
                             RecentReplacements *recent);

/* The oldest of them that covers the address, or NULL. */
const Replacement *replacements_find(RecentReplacements recent, uint64_t address);
