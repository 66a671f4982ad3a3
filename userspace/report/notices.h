/* The lines below the terminal's tables that say what may make an answer less exact. */
#pragma once

#include "report/ranking.h"

/* Of the containers that `cpu` lists. Each notice is one line. */
void notices_append(GString *text, const Ranking *cpu);
