/* Lines to paste that several checks offer. Each function returns the finding that it adds to. */
#pragma once

#include "system/host/finding.h"

/* This process's command line, under sudo and `wrapper`, which may be "". */
Finding *fix_by_sudo(Finding *finding, const char *wrapper);

Finding *fix_by_privileged_container(Finding *finding);

/* Mounts each of the host's `folders` read-only, at the same path below `root`. */
Finding *fix_by_mounts(Finding *finding, const char *const *folders, const char *root);
