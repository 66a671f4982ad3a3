/* Whether the node's files give containers their names. `host_root` is the value of the option. */
#pragma once

#include "system/host/finding.h"

Finding *name_sources_check(const char *host_root);

/* Names the containers that run now, as a recording would. */
Finding *name_sources_check_containers(const char *host_root);
