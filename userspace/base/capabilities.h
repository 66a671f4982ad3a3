/* The calling thread's privileges. Capabilities are masks with bit N for capability N. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

uint64_t capabilities_effective(void);

/* Makes effective those of the permitted ones that are in `mask`, and no other. */
bool capabilities_use(uint64_t mask);

/* For good. A change of uid keeps the inheritable set, and from a user other than root all sets. */
bool capabilities_drop(void);

/* Root, and any user who can, becomes the user nobody. Then it drops the capabilities. */
bool capabilities_drop_as_nobody(void);

#define SUDO_NO_ID ((id_t)-1) /* which chown() takes for "unchanged" */

/* `variable` is SUDO_UID or SUDO_GID. SUDO_NO_ID if it holds no id, or if we are not root. */
id_t sudo_id(const char *variable);
