#include "system/launch/signal_relay.h"

#include <unistd.h>

static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static sigset_t awaited_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++)
        sigaddset(&set, relayed[i]);
    return set;
}

void signal_relay_block(InheritedSignals *before)
{
    sigset_t awaited = awaited_signals();
    sigprocmask(SIG_BLOCK, &awaited, &before->mask);
    /* While SIGCHLD is ignored, the kernel throws exit statuses away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->child_action);
}

void signal_relay_ignore(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++)
        signal(relayed[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A terminal signals its foreground group, but a hang-up goes to the session's leader alone. */
static bool is_from_terminal_to_group(const siginfo_t *info)
{
    return info->si_code == SI_KERNEL && !(info->si_signo == SIGHUP && getsid(0) == getpid());
}

static void relay(const siginfo_t *info, GroupWitness *witness, pid_t command)
{
    bool was_for_group =
        group_witness_saw(witness, info->si_signo) || is_from_terminal_to_group(info);
    bool has_reached_command = was_for_group && getpgid(command) == getpgrp();
    bool is_from_command = info->si_pid == command; /* as a server does to say it is ready */
    if (!has_reached_command && !is_from_command)
        kill(command, info->si_signo);
}

void signal_relay_until_child_changes(GroupWitness *witness, pid_t command)
{
    sigset_t awaited = awaited_signals();
    siginfo_t info;
    for (int number = 0; number != SIGCHLD;) {
        number = sigtimedwait(&awaited, &info, &(struct timespec){.tv_sec = 1});
        if (number < 0)
            group_witness_forget_own(witness);
        else if (number != SIGCHLD && command)
            relay(&info, witness, command);
    }
}
