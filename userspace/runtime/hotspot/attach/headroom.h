/* The gate's rules about the running process: can it take a signal, a thread and a few files? */
#pragma once

#include "runtime/hotspot/attach/verdict.h"

bool process_has_headroom(int proc_fd, GError **error);
