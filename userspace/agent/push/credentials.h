/*
 * The push process may be unable to open the files of --push-secret and --push-ca. So a thread of
 * the agent reads them for each request, which also picks up a file that has been rotated.
 */
#pragma once

#include "base/error.h"

/*
 * Starts that thread, and returns the socket to ask it through, or -1. Call it once. The arguments
 * may be NULL, and must last as long as the process. `secret` counts unless there is a file.
 */
int credentials_serve(const char *secret, const char *secret_file, const char *ca_file,
                      GError **error);

/*
 * Returns the secret, as a new string that also holds `*certificates`. Each is empty if there is
 * none. While a file cannot be used, it is what that last held.
 */
char *credentials_fetch(int socket, const char **certificates, GError **error);
