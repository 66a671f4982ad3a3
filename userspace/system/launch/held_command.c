#include "system/launch/held_command.h"

#include "base/capabilities.h"
#include "base/fd.h"
#include "base/messages.h"
#include "system/launch/account.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Several accounts may share a uid. */
static const struct passwd *find_account(uid_t uid)
{
    const struct passwd *account = account_by_name(g_getenv("SUDO_USER") ?: "");
    return account && account->pw_uid == uid ? account : account_by_id(uid);
}

static void set_environment(const char *name, const char *home)
{
    g_setenv("HOME", home, true);
    g_setenv("USER", name, true);
    g_setenv("LOGNAME", name, true);
    /* Scripts that see the SUDO_ variables assume that they run as root. */
    g_auto(GStrv) names = g_listenv();
    for (char **variable = names; *variable; variable++) {
        if (g_str_has_prefix(*variable, "SUDO_") || g_str_equal(*variable, "MAIL"))
            g_unsetenv(*variable);
    }
}

/* A container's user often has no account. */
static bool take_account(uid_t uid, gid_t gid)
{
    const struct passwd *account = find_account(uid);
    g_autofree char *name = account ? g_strdup(account->pw_name) : g_strdup_printf("%u", uid);
    set_environment(name, account ? account->pw_dir : "/");
    return account ? account_take_groups(name, gid) : setgroups(0, NULL) == 0;
}

/*
 * A command is not to get the privileges that only the profiler needs. So its process becomes the
 * user who called sudo, or else stays its real user. Any but root is left without capabilities.
 */
static bool become_caller(GError **error)
{
    bool has_sudo = getuid() == 0 && g_getenv("SUDO_UID");
    uid_t uid = has_sudo ? sudo_id("SUDO_UID") : getuid();
    gid_t gid = has_sudo ? sudo_id("SUDO_GID") : getgid();
    if (uid == 0)
        return true;
    if (uid == SUDO_NO_ID || gid == SUDO_NO_ID)
        return fail(error, "SUDO_UID and SUDO_GID do not name a user to run the command as: "
                           "set both to numbers, or unset SUDO_UID to run it as root");
    if ((has_sudo && !take_account(uid, gid)) || setresgid(gid, gid, gid) < 0 ||
        setresuid(uid, uid, uid) < 0 || !capabilities_drop())
        return fail_errno(error, "cannot become user %u to run the command", uid);
    return true;
}

/* One byte passes the gate for each step: the child is ready; it is released; exec has failed. */
static bool send_step(int gate)
{
    return send(gate, "", 1, MSG_NOSIGNAL) == 1;
}

static bool receive_step(int gate, int flags)
{
    char step;
    return TEMP_FAILURE_RETRY(recv(gate, &step, 1, flags)) == 1;
}

/* execvp() cannot tell: one closed folder in PATH turns "not found" into "permission denied". */
static bool is_in_path(const char *name)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "/bin:/usr/bin", ":", 0);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return true;
    }
    return false;
}

static void explain_not_in_path(const char *name, bool has_sudo, GError **error)
{
    g_autofree char *fix = NULL;
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        fix = g_strdup_printf("for the file in this folder, write ./%s", name);
    else if (strchr(name, ' '))
        fix = g_strdup("leave out the quotes around the command, or run it with sh -c");
    else if (strchr(name, '='))
        fix = g_strdup("to set a variable, put env before it");
    else if (has_sudo)
        fix = g_strdup_printf("sudo may have replaced PATH, so write \"$(command -v %s)\"", name);
    fail(error, "cannot find \"%s\" in PATH (%s)%s%s", name, g_getenv("PATH") ?: "unset",
         fix ? ": " : "", fix ?: "");
}

/* Returns the exit status, as a shell has it. */
static int explain_exec_failure(const char *name, int cause, bool has_sudo, GError **error)
{
    bool is_path = strchr(name, '/');
    if (!is_path && !is_in_path(name)) {
        explain_not_in_path(name, has_sudo, error);
        return EXIT_NOT_FOUND;
    }
    if (cause == ENOENT && (!is_path || g_file_test(name, G_FILE_TEST_EXISTS)))
        fail(error, "cannot run \"%s\", as its interpreter is missing", name);
    else
        fail(error, "cannot run \"%s\" as user %u: %s", name, getuid(), g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int wait_and_exec(int gate, char **argv, const InheritedSignals *signals, GError **error)
{
    sigaction(SIGCHLD, &signals->child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->mask, NULL);
    bool has_sudo = g_getenv("SUDO_UID");
    if (!become_caller(error) || !send_step(gate) || !receive_step(gate, 0))
        return EXIT_FAILURE;
    execvp(argv[0], argv);
    int cause = errno;
    send_step(gate);
    return explain_exec_failure(argv[0], cause, has_sudo, error);
}

/* If a standard stream is closed, a new descriptor takes its place. */
static int move_above_streams(int fd)
{
    scoped_fd int low = fd;
    return fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool held_command_fork(HeldCommand *command, char **argv, const InheritedSignals *signals,
                       GError **error)
{
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot start the command");
    scoped_fd int ours = move_above_streams(ends[0]);
    scoped_fd int theirs = move_above_streams(ends[1]);
    if (ours < 0 || theirs < 0 || (command->pid = fork()) < 0)
        return fail_errno(error, "cannot start the command");
    if (command->pid == 0) {
        fd_clear(&ours);
        GError *failure = NULL;
        int status = wait_and_exec(theirs, argv, signals, &failure);
        print_error(failure);
        _exit(status);
    }
    fd_clear(&theirs);
    command->gate = receive_step(ours, 0) ? g_steal_fd(&ours) : -1;
    return true;
}

bool held_command_release(const HeldCommand *command)
{
    return send_step(command->gate);
}

bool held_command_has_failed(const HeldCommand *command)
{
    return receive_step(command->gate, MSG_DONTWAIT);
}
