/* What a wrong word on the command line was likely meant to be. Each of these returns false. */
#pragma once

#include "cli/arguments.h"

bool reject_unknown_option(CommandId command, const char *word, GError **error);
bool reject_option_of_others(OptionId option, GError **error);

/* For a value that is none of `choices`, which end in NULL. */
bool reject_choice(OptionId option, const char *value, const char *const *choices, GError **error);

/* For a word that is neither an option nor its value. `previous` is OPTION_COUNT at the start. */
bool reject_operand(const Arguments *given, const char *word, OptionId previous, GError **error);
