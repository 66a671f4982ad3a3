/* The commands, each in a file of its name. */
#pragma once

#include "cli/options.h"

/* Records, and then writes a report. */
bool record_command(const Options *options, GError **error);

/* `-- COMMAND`. Exits as the program did. Returns only with an error, and then has not run it. */
bool record_program(const Options *options, GError **error);

bool list_command(const Options *options, GError **error);
bool threads_command(const Options *options, GError **error);
bool doctor_command(const Options *options, GError **error);
bool render_command(const Options *options, GError **error);
bool summary_command(const Options *options, GError **error);
bool agent_command(const Options *options, GError **error);
bool query_command(const Options *options, GError **error);

/* The error is of this domain if --fail-above was passed. */
#define GATE_ERROR g_quark_from_static_string("jprof-bpf-gate")
bool diff_command(const Options *options, GError **error);

/*
 * The end of render and query. The input is still there, so a report that cannot be written
 * is removed. One that only lacks files for want of memory stays, and is a failure too.
 */
bool report_output(Report *report, Recording *recording, GError **error);
