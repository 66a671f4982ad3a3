/*
 * The push process may be unable to open the secret and the CA file. So a thread of the agent reads
 * them whenever it is asked, which also picks up a file that has been replaced.
 */
#pragma once

#include "base/error.h"

typedef enum {
    KEPT_SECRET,
    KEPT_CA,
    KEPT_COUNT,
} KeptItem;

/* NULL where there is none. */
typedef struct {
    const char *secret; /* unless there is a file */
    const char *secret_file;
    const char *ca_file;
} KeeperSources;

/* Returns the socket to ask through, or -1. The thread ends with the last copy of that. */
int keeper_start(const KeeperSources *sources, GError **error);

/* Empty if there is none. While a file cannot be used, this is what it last held. */
char *keeper_ask(int socket, KeptItem item, GError **error);
