/* The main command: record, then write a report. */
#pragma once

#include "cli/options.h"

bool record_command(const Options *options, GError **error);
