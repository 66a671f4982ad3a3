/* The containers and units that a range of windows holds, and which of them the targets select. */
#pragma once

#include "profile/recording.h"
#include "system/container/selection.h"

typedef enum {
    OWNER_LEFT_OUT,
    OWNER_SELECTED,
    OWNER_UNDECIDED, /* not selected so far, but a later window may name it */
} Verdict;

/* One for all windows of a container. A restart gives it a new id, and so makes another. */
typedef struct {
    CgroupOwner names; /* the fullest that any window has */
    Verdict verdict;
    unsigned index; /* they count from 0 */
} Owner;

typedef struct Owners Owners;

/* `targets` must outlive it. Nothing of this host is looked at. */
Owners *owners_new(const Targets *targets);
void owners_free(Owners *owners);

const Owner *owners_add(Owners *owners, const ProfileIdentity *identity);

/* Takes the names, if their owner has been added. Returns it, or NULL. */
const Owner *owners_learn(Owners *owners, const ProfileIdentity *identity);
bool owners_lack_names(const Owners *owners);

bool owners_include_pid(const Owners *owners, uint32_t pid);

/* For each sample in the range. */
void owners_note_pid(Owners *owners, uint32_t pid);

/*
 * After the last window. It leaves none undecided, and adds a warning for each selector that
 * matches nothing. Fails for a --cgroup that is only a part of what the store keeps together.
 */
bool owners_settle(Owners *owners, GPtrArray *warnings, GError **error);

/* Some of their names, as a list in a sentence; NULL if there are none. */
char *owners_describe(const Owners *owners);

ProfileIdentity owner_identity(const Owner *owner);
