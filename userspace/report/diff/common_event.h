/* Which event two recordings are compared by. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

/*
 * Drops the samples of all events but the one that both sides have, among `wanted` unless that is
 * 0. Fails if there are none or several, or if its units differ. `names` are for that error.
 */
bool common_event_keep(Recording *const sides[2], const char *const names[2], EventSet wanted,
                       GError **error);
