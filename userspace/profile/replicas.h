/* Which containers are replicas of each other, as far as their names and images tell. */
#pragma once

#include "profile/recording.h"

typedef struct {
    char *key;  /* equal for replicas, and only for them */
    char *name; /* a profile's name, with an asterisk for the part in which replicas differ */
} ReplicaSetId;

/* Both are NULL unless the container is named as a controller or Compose names replicas. */
ReplicaSetId replica_set_of(const ProfileIdentity *identity);
void replica_set_id_clear(ReplicaSetId *id);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReplicaSetId, replica_set_id_clear)

/*
 * What a profile is called in a backend: the same for all replicas, and after a rollout. `node` may
 * be NULL. The result is new, and not empty.
 */
char *service_name_of(const ProfileIdentity *identity, const char *node);
