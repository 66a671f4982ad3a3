/* Lines on stderr. They may quote any bytes, which stay text on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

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

/* Warnings of troubles that last, or that a container can repeat at will. */
typedef struct {
    GPtrArray *warnings; /* where they go; the rest starts as zero */
    GHashTable *given;
    uint64_t hour_began_ns;
} RareWarnings;

/* Each text is passed on once in an hour, and only so many texts are. */
void rare_warnings_add(RareWarnings *rare, const char *text);
void rare_warnings_clear(RareWarnings *rare);
