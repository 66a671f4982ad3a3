/* The names of a store's windows: 000000000042-20261231T043953.123Z-15000ms.pb.gz */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* What the name of a window's file says. */
typedef struct {
    uint64_t sequence; /* from 1, in the order of sampling whatever the clock did; never reused */
    int64_t start_unix_ms;
    uint64_t duration_ms;
} StoredWindow;

#define MAX_SEQUENCE (INT64_C(1) << 53)

/* False for a file that is not a finished window. */
bool stored_window_parse(const char *file_name, StoredWindow *window);
char *stored_window_name(const StoredWindow *window);

static inline int64_t stored_window_end_ms(const StoredWindow *window)
{
    return window->start_unix_ms + (int64_t)window->duration_ms;
}

/*
 * A new array of StoredWindow, by sequence, or NULL. `*foreign_name`, if asked for, becomes the
 * name of some entry that has no place in a store, or stays NULL.
 */
GArray *stored_windows_list(int folder, const char *path, char **foreign_name, GError **error);
