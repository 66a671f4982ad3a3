/* Tells which profiles are of one container, whose names may be found only after its first samples.
 */
#pragma once

#include "profile/recording.h"

/* Or a unit, or a bare cgroup. A restart that gives it a new id makes another. */
typedef struct {
    ProfileIdentity identity; /* the first whole one, or else the fullest */
    unsigned index;           /* they count from 0 */
} RecordedContainer;

typedef struct {
    GHashTable *by_key;
    GStringChunk *texts;
} RecordedContainers;

RecordedContainers recorded_containers_make(void);
void recorded_containers_clear(RecordedContainers *containers);

/* The container, which learns the identity's names, or NULL if it has not been added. */
const RecordedContainer *recorded_containers_find(RecordedContainers *containers,
                                                  const ProfileIdentity *identity);
const RecordedContainer *recorded_containers_add(RecordedContainers *containers,
                                                 const ProfileIdentity *identity);

static inline bool identity_lacks_name(const ProfileIdentity *identity)
{
    return (identity->container_id && !identity->container) ||
           (identity->pod_uid && !identity->pod);
}
