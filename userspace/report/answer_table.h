/* The terminal's table of an event without states: a row for each container, and its causes. */
#pragma once

#include "report/ranking.h"

void answer_table_append(GString *text, const Ranking *ranking);
