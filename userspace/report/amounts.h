/* Weights as the terminal shows them. viewer/common/format.js does the same for the pages. */
#pragma once

#include "profile/measure.h"

#include <stdint.h>

/* A new string: `5.24 MiB`, `812 ms`, or for UNIT_SAMPLES the bare number. */
char *amount_format(uint64_t weight, Unit unit);
