/* What `list` prints. Both take SurveyedContainer in the order to show them, and return new text.
 */
#pragma once

#include "cli/survey.h"

char *list_format_table(const GPtrArray *surveyed);
char *list_format_json(const GPtrArray *surveyed);
