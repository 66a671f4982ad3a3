/* What a profile is called in a backend: the same for all replicas, and after a rollout. */
#pragma once

#include "profile/recording.h"

/* `node` may be NULL. The result is new, and not empty. */
char *service_name_of(const ProfileIdentity *identity, const char *node);
