/* A recording from a JFR file: the JDK's, async-profiler's or ours. */
#pragma once

#include "format/input.h"
#include "profile/recording.h"

/*
 * The input may hold anything. Of each event that is not `wanted`, only one sample is read, which
 * shows that the file has it. Neither the error nor the warnings name the file.
 */
Recording *jfr_read(Input *input, EventSet wanted, GPtrArray *warnings, GError **error);
