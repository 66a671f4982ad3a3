#include "agent/metrics/server.h"
#include "base/child.h"
#include "base/messages.h"
#include "base/out_of_memory.h"
#include "cli/commands.h"
#include "runtime/hotspot/attach/helper.h"
#include "runtime/native/elf_digest.h"
#include "system/container/cgroup_memory.h"
#include "system/container/memory_budget.h"
#include "system/process/child_call.h"

#include <commit.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define EXIT_USAGE 2
#define EXIT_GATE 3

static bool (*const commands[COMMAND_COUNT])(const Options *options, GError **error) = {
    [COMMAND_RECORD] = record_command,   [COMMAND_LIST] = list_command,
    [COMMAND_DOCTOR] = doctor_command,   [COMMAND_RENDER] = render_command,
    [COMMAND_DIFF] = diff_command,       [COMMAND_AGENT] = agent_command,
    [COMMAND_QUERY] = query_command,     [COMMAND_THREADS] = threads_command,
    [COMMAND_SUMMARY] = summary_command,
};

/* argv[0] is the role that child_start() was given. */
static int run_child(int argc, char **argv)
{
    prctl(PR_SET_NAME, "jprof-bpf"); /* and not "exe" */
    if (strcmp(argv[0], "elf") == 0)
        return elf_child_main(argc, argv);
    if (strcmp(argv[0], "attach") == 0)
        return helper_child_main(argc, argv);
    if (strcmp(argv[0], "calls") == 0)
        return child_call_main();
    if (strcmp(argv[0], "push") == 0)
        return push_child_main(argc, argv);
    if (strcmp(argv[0], "metrics") == 0)
        return metrics_child_main();
    return EXIT_USAGE;
}

static bool run(const Options *options, GError **error)
{
    if (options->show_help) {
        command_print_help(options->command);
        return true;
    }
    if (options->show_version) {
        printf("jprof-bpf %s\n", JPROF_VERSION " (" JPROF_COMMIT ")");
        return true;
    }
    if (options->program)
        return record_program(options, error);
    signal(SIGCHLD, SIG_DFL); /* if our parent ignores it, we would never learn how a child ended */
    /* Short of memory, these just fail. A recording has samples to save, so it ends early. */
    CommandId command = options->command;
    if (command_syntax[command].takes_files || command == COMMAND_QUERY)
        memory_watch_start(NO_MEMORY_LIMIT);
    return commands[command](options, error);
}

/* A reader that has left, as head does, has all that it wants. */
static bool flush_output(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
           fail_errno(error, "cannot write to stdout");
}

static void log_or_run_out(const char *domain, GLogLevelFlags level, const char *text, void *unused)
{
    if (level & G_LOG_LEVEL_ERROR)
        out_of_memory_check();
    print_log_entry(domain, level, text, NULL);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_default_handler(print_log_entry, NULL);
    if (argc > 2 && strcmp(argv[1], CHILD_OPTION) == 0)
        return run_child(argc - 2, argv + 2);
    out_of_memory_catch();
    g_log_set_default_handler(log_or_run_out, NULL);

    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    if (!options_parse(&options, argv, &error)) {
        const char *command = command_syntax[options.command].name;
        print_message("jprof-bpf", "%s (see jprof-bpf %s%s--help)", error->message, command ?: "",
                      command ? " " : "");
        return EXIT_USAGE;
    }
    is_verbose = options.verbose;
    if (!run(&options, &error) || !flush_output(&error)) {
        print_error(error);
        return error && error->domain == GATE_ERROR ? EXIT_GATE : EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
