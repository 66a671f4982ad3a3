/* Tells the user which flag would give a runtime's functions their names, where that matters. */
#pragma once

#include "profile/recording.h"

#include <sys/types.h>

typedef struct Advice Advice;

Advice *advice_new(void);
void advice_free(Advice *advice);

/* Notes the samples that a process had in this window. `text` is a Runtime's advice, or NULL. */
void advice_add(Advice *advice, const char *text, const Profile *profile, pid_t pid,
                uint64_t samples);

/* Ends the window. Each text becomes a warning once, for the container that needs it most. */
void advice_give(Advice *advice, GPtrArray *warnings);
