/* A command is not to get the privileges that only the profiler needs. */
#pragma once

#include "base/error.h"

/*
 * Makes this process the user who called sudo, for good: ids, groups, HOME, USER and LOGNAME.
 * Without sudo it stays its real user. Any user but root is left without capabilities.
 */
bool caller_become(GError **error);
