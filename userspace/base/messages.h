/* Lines on stderr. They may quote any bytes, which stay text on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Prints "LABEL: MESSAGE". */
void print_message(const char *label, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints nothing for NULL. */
void print_error(const GError *error);

void print_warnings(const GPtrArray *texts);

/* A GLogFunc, for g_warning() and g_message(). A library's debug messages need --verbose. */
void print_log_entry(const char *domain, GLogLevelFlags level, const char *text, void *unused);

/* Set by --verbose. */
extern bool is_verbose;

/* Says why something went as it did. Without --verbose, its arguments are not evaluated. */
#define print_verbose(...) (is_verbose ? print_message("verbose", __VA_ARGS__) : (void)0)
