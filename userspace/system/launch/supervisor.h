/*
 * `-- COMMAND`. This process only stands in for the command before the shell. The command and the
 * collector are its children, so a collector that is busy or dies delays no signal, and takes
 * neither the terminal nor the exit status from the command.
 */
#pragma once

#include "system/launch/held_command.h"

/*
 * Runs in the collector's process, and releases the command. `lifeline` reaches its end when the
 * command, or the supervisor, has ended.
 */
typedef bool (*CollectorMain)(const HeldCommand *command, int lifeline, const void *context,
                              GError **error);

/* Exits or dies as the command did, after the collector has ended. Returns only with an error. */
bool supervisor_run(char **argv, CollectorMain collect, const void *context, GError **error);
