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

/* mistakes.c says what a wrong word was likely meant to be. Each of these returns false. */
bool reject_unknown_option(CommandId command, const char *word, GError **error);
bool reject_option_of_others(OptionId option, GError **error);

/* For a value that is none of `choices`, which end in NULL. */
bool reject_choice(OptionId option, const char *value, const char *const *choices, GError **error);

/* For a word that is neither an option nor its value. `previous` is OPTION_COUNT at the start. */
bool reject_operand(const Arguments *given, const char *word, OptionId previous, GError **error);
