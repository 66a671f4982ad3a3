/* What `list` prints. Both take SurveyedGroup in the order to show them, and return new text. */
#pragma once

#include "cli/survey.h"

char *list_format_table(const GPtrArray *groups);
char *list_format_json(const GPtrArray *groups);
