/* Passes our signals on to the command, unless they have reached it anyway. */
#pragma once

#include "system/launch/group_witness.h"
#include "system/launch/held_command.h"

/* Blocks those signals and SIGCHLD, so that none is lost before it is waited for. */
void signal_relay_block(InheritedSignals *before);

/* For the collector's process: ignores those signals, and unblocks all. */
void signal_relay_ignore(void);

/* Relays signals until SIGCHLD comes. `command` is 0 once it has ended. */
void signal_relay_until_child_changes(GroupWitness *witness, pid_t command);
