/*
 * --fine-inlining: keeps DebugNonSafepoints set in one JVM, by writing that flag's byte.
 *
 * HotSpot reads the flag once as it begins a compilation, so a change at any moment affects only
 * later ones. Collectors do not know of each other: each clears the flag only if it set it, and
 * sets it again when it finds that another has cleared it.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

typedef struct FineInlining FineInlining;

/* Owns no argument. `proc_fd` is /proc/PID, and `libjvm` the address of that file's ELF header. */
FineInlining *fine_inlining_new(const Jvm *jvm, Guard *guard, int proc_fd, uint64_t libjvm);
void fine_inlining_free(FineInlining *fine);

/* Sets the flag if that is safe, and clears it once it is not. Acts at most once a second. */
void fine_inlining_update(FineInlining *fine);

/* Clears the flag if we set it, and never sets it again. */
void fine_inlining_stop(FineInlining *fine);

/* What went wrong since the last call, as in "gets no fine inlining: ...". NULL, or a new text. */
char *fine_inlining_take_trouble(FineInlining *fine);
