/* Changes what a profile holds already, and copies samples from one recording into another. */
#pragma once

#include "profile/model.h"

/* Its own array of StoredSample. After changing the totals, call profile_recount(), which replaces
 * it. */
GArray *profile_edit_samples(Profile *profile);
void profile_recount(Profile *profile);

/* Its own array of JvmSummary. */
GArray *profile_edit_jvms(Profile *profile);

/* Returns whether any sample had one. */
bool profile_forget_tids(Profile *profile);

/* Frees the stacks and labels that no sample has any more. The ids of the others change. */
void profile_compact(Profile *profile);

/* Looks up each name and frame of `from` in `to` only once, however many profiles it copies. */
typedef struct {
    Recording *to;
    const Recording *from;
    GHashTable *names; /* by a string of `from`: its NameId in `to` */
    FrameId *frames;   /* by a FrameId of `from`: that in `to` + 1, or 0 */
} Copier;

Copier copier_make(Recording *to, const Recording *from);
void copier_clear(Copier *copier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copier, copier_clear)

/* Adds the samples of `from`, with only the stacks and labels that they have. */
void copier_copy_samples(Copier *copier, Profile *to, const Profile *from);
