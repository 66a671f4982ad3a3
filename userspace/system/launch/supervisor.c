#include "system/launch/supervisor.h"

#include "base/fd.h"
#include "base/messages.h"
#include "system/launch/group_witness.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

typedef struct {
    pid_t command, collector;             /* 0 once ended */
    int command_status, collector_status; /* of waitpid() */
    int lifeline;
} Children;

/* These are passed on to the command, unless they have reached it anyway. */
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

/* So that none is lost before it is waited for. */
static void block_signals(InheritedSignals *before)
{
    sigset_t awaited = awaited_signals();
    sigprocmask(SIG_BLOCK, &awaited, &before->mask);
    /* While SIGCHLD is ignored, the kernel throws exit statuses away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->child_action);
}

static void ignore_relayed_signals(void)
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

/* `command` is 0 once it has ended. */
static void relay_until_child_changes(GroupWitness *witness, pid_t command)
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

/* A pipe that the command closes must not stay open in us. Only stderr stays shared. */
static void give_up_inherited_descriptors(int gate)
{
    close_range(STDERR_FILENO + 1, gate - 1, 0);
    close_range(gate + 1, ~0U, 0);
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        dup2(null, STDERR_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

static bool fork_collector(Children *children, const HeldCommand *command, CollectorMain collect,
                           const void *context, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start the collector");
    scoped_fd int read_end = ends[0];
    children->lifeline = ends[1];
    if ((children->collector = fork()) < 0)
        return fail_errno(error, "cannot start the collector");
    if (children->collector > 0)
        return true;

    fd_clear(&children->lifeline);
    setsid(); /* out of the reach of Ctrl-Z, and of all else that is meant for the job */
    ignore_relayed_signals();
    bool succeeded = collect(command, read_end, context, error);
    print_error(*error);
    exit(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void note_collector_end(Children *children, int status)
{
    children->collector = 0;
    children->collector_status = status;
    if (WIFSIGNALED(status))
        print_message("jprof-bpf", "the collector has died of SIG%s, so there is no report",
                      sigabbrev_np(WTERMSIG(status)) ?: "RT");
}

/* An editor stops only itself at Ctrl-Z, but the shell waits for us, so we stop too. */
static void stop_with(pid_t command, int number)
{
    scoped_fd int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (number == SIGTSTP && tcgetpgrp(terminal) == getpgrp() && getpgid(command) == getpgrp())
        raise(SIGTSTP);
}

/* As pid 1 of a container, we also inherit orphans. */
static void reap(Children *children)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (WIFSTOPPED(status)) {
            if (pid == children->command)
                stop_with(pid, WSTOPSIG(status));
            continue;
        }
        if (pid == children->collector)
            note_collector_end(children, status);
        if (pid == children->command) {
            children->command = 0;
            children->command_status = status;
            fd_clear(&children->lifeline);
        }
    }
}

static void wait_for(Children *children)
{
    GroupWitness witness;
    group_witness_start(&witness);
    for (reap(children); children->command || children->collector; reap(children))
        relay_until_child_changes(&witness, children->command);
    group_witness_stop(&witness);
}

/* A shell script stops at Ctrl-C only if its child dies of SIGINT: status 130 does not do. */
G_NORETURN static void die_of(int number)
{
    prctl(PR_SET_DUMPABLE, 0); /* our core dump could overwrite the command's */
    signal(number, SIG_DFL);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, number);
    sigprocmask(SIG_SETMASK, &others, NULL);
    raise(number);
    exit(128 + number); /* pid 1 cannot kill itself */
}

bool supervisor_run(char **argv, CollectorMain collect, const void *context, GError **error)
{
    InheritedSignals inherited;
    block_signals(&inherited);
    HeldCommand command;
    if (!held_command_fork(&command, argv, &inherited, error))
        return false;
    signal(SIGPIPE, SIG_IGN);

    Children children = {.command = command.pid, .lifeline = -1};
    if (command.gate >= 0) {
        give_up_inherited_descriptors(command.gate);
        if (!fork_collector(&children, &command, collect, context, error))
            return false;
        fd_clear(&command.gate);
    }
    wait_for(&children);

    if (WIFSIGNALED(children.command_status))
        die_of(WTERMSIG(children.command_status));
    exit(WEXITSTATUS(children.command_status) ?: children.collector_status != 0);
}
