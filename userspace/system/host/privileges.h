/* The capabilities that a recording needs, and what is lost without each. */
#pragma once

#include "system/host/finding.h"

#include <linux/capability.h>

Finding *privileges_check(void);

bool privileges_include(int capability);

/* NULL if they allow a look into other processes; else the id of the check that says why not. */
const char *privileges_obstacle(void);

/* Adds the lines that give a container this capability, and those that every recording needs. */
Finding *privileges_add_fix(Finding *finding, int capability);
