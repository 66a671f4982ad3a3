/* Tells the user which flag would give a runtime's functions their names, where that matters. */
#pragma once

#include "profile/recording.h"

#include <sys/types.h>

/* Starts as all zero. */
typedef struct {
    GList *needs;
    GList *given; /* texts */
} Advice;

/* Notes the samples that a process had in this window. `text` is a Runtime's advice, or NULL. */
void advice_add(Advice *advice, const char *text, const Profile *profile, pid_t pid,
                uint64_t samples);

/* Ends the window. Each text becomes a warning once, for the container that needs it most. */
void advice_give(Advice *advice, GPtrArray *warnings);
