/* A command whose process exists, but waits before exec until it is released. */
#pragma once

#include "base/error.h"

#include <signal.h>

/* What we change for ourselves before the fork, and the command gets back. */
typedef struct {
    sigset_t mask;
    struct sigaction child_action;
} InheritedSignals;

typedef struct {
    pid_t pid;
    /* -1 if the process has ended. If it is closed before the release, the process exits with 1. */
    int gate;
} HeldCommand;

/* Returns once the process has become sudo's caller and waits, or has ended. Needs one thread. */
bool held_command_fork(HeldCommand *command, char **argv, const InheritedSignals *signals,
                       GError **error);

/* False if the process has ended. */
bool held_command_release(const HeldCommand *command);

/* True if exec has failed. The process then prints why, and exits with 126 or 127. */
bool held_command_has_failed(const HeldCommand *command);
