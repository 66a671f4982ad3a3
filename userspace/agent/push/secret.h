/* The credentials: USER:PASSWORD, or a bearer token. */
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
