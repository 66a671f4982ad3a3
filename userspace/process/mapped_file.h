/* Finds the very file that a process mapped, whatever has since happened to its path. */
#pragma once

#include "process/mappings.h"

/* Both return an O_PATH descriptor, or -1. */

/* `current` is the process's mappings as /proc lists them now. */
int mapped_file_open(int proc_fd, const Mappings *current, const Mapping *mapping);

/* For a process that is gone: by its path below `root_fd`, if the file there is the same. */
int mapped_file_open_by_path(int root_fd, const Mapping *mapping);
