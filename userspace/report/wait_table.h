/* The terminal's tables of wall and of lock, which have a few lines for each container. */
#pragma once

#include "report/ranking.h"

void wall_table_append(GString *text, const Ranking *ranking);
void lock_table_append(GString *text, const Ranking *ranking);
