/* What the push shows and trusts: a secret, which is USER:PASSWORD or a bearer token, and a CA. */
#pragma once

#include "base/error.h"

#define SECRET_VARIABLE "JPROF_PUSH_SECRET"

/* Returns the variable's value, or NULL. Neither children nor /proc/PID/environ see it after. */
char *secret_take_from_environment(void);

/* `text` has no space at either end. The error begins with `source`, and never quotes the text. */
bool secret_check(const char *text, const char *source, GError **error);

/* The whole Authorization line. */
char *secret_header(const char *secret);

/* Adds to an array of strings each form in which a backend could repeat the secret. */
void secret_add_forms(const char *secret, GPtrArray *forms);

/*
 * The beginning of a backend's text, with stars for every piece that it shares with one of `forms`.
 * So a secret is also hidden where it is cut short, or has some characters escaped.
 */
char *secret_mask(const char *text, const GPtrArray *forms);

/*
 * The push process may be unable to open the files of --push-secret and --push-ca. So a thread of
 * the agent reads them for each request, which also picks up a file that has been rotated.
 * This starts that thread, and returns the socket to ask it through, or -1. Call it once. The
 * arguments may be NULL, and must last as long as the process. `secret` counts unless there is a
 * file.
 */
int credentials_serve(const char *secret, const char *secret_file, const char *ca_file,
                      GError **error);

/*
 * Returns the secret, as a new string that also holds `*certificates`. Each is empty if there is
 * none. While a file cannot be used, it is what that last held.
 */
char *credentials_fetch(int socket, const char **certificates, GError **error);
