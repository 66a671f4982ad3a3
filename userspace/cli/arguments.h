/* A command line, sorted by option. Its values are as they were typed. */
#pragma once

#include "base/error.h"
#include "cli/syntax.h"

/* The arrays hold strings of argv, none of them empty, and end in NULL. */
typedef struct {
    CommandId command;
    GArray *values[OPTION_COUNT]; /* NULL if not given */
    GArray *files;                /* of a command that takes them */
    char **program;               /* what follows "--", or NULL */
} Arguments;

/* Clear the arguments even after a failure. `command` is set then, too. */
bool arguments_read(Arguments *arguments, char **argv, GError **error);
void arguments_clear(Arguments *arguments);

/* These return NULL if the option was not given. */
char **arguments_all(const Arguments *arguments, OptionId option);
char *arguments_last(const Arguments *arguments, OptionId option);
