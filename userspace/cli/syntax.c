#include "cli/syntax.h"

#include <glib.h>
#include <stdio.h>

#define RECORD (1U << COMMAND_RECORD)
#define LIST (1U << COMMAND_LIST)
#define THREADS (1U << COMMAND_THREADS)
#define DOCTOR (1U << COMMAND_DOCTOR)
#define RENDER (1U << COMMAND_RENDER)
#define SUMMARY (1U << COMMAND_SUMMARY)
#define DIFF (1U << COMMAND_DIFF)
#define AGENT (1U << COMMAND_AGENT)
#define QUERY (1U << COMMAND_QUERY)
#define SAMPLING (RECORD | AGENT)
#define SELECTING (SAMPLING | LIST | THREADS | QUERY)
#define REPORTING (RECORD | RENDER | QUERY)
#define READING (RENDER | SUMMARY | DIFF)
#define ANSWERING (RECORD | QUERY | READING)
#define EVERY ((1U << COMMAND_COUNT) - 1)

const CommandSyntax command_syntax[COMMAND_COUNT] = {
    [COMMAND_RECORD].usage = "  jprof-bpf TARGET [OPTION...]\n"
                             "  jprof-bpf [OPTION...] -- COMMAND [ARGUMENT...]\n",
    [COMMAND_RECORD].description =
        "Samples the stacks of JVMs and native programs, and writes a flame graph per\n"
        "container. -e wall shows where threads wait, and who holds their locks.\n"
        "A COMMAND is run as the user who called sudo, and profiled with its descendants\n"
        "until it exits.\n",
    [COMMAND_RECORD].examples = "  sudo jprof-bpf --all --duration 60\n"
                                "  sudo jprof-bpf --pod 'shop/checkout-*' -d 5m\n"
                                "  sudo jprof-bpf -n shop --exclude '*/istio-proxy' -d 30\n"
                                "  sudo jprof-bpf --pid 4242 --threads --lines --output checkout\n"
                                "  sudo jprof-bpf --container checkout -e cpu,wall -d 60\n"
                                "  sudo jprof-bpf -F 999 -- java -jar app.jar\n",

    [COMMAND_LIST].name = "list",
    [COMMAND_LIST].purpose = "Show containers and JVMs, and how each would be profiled",
    [COMMAND_LIST].usage = "  jprof-bpf list [TARGET] [OPTION...]\n",
    [COMMAND_LIST].description =
        "Shows containers, their JVMs, and whether the helper would be loaded or why not.\n"
        "It changes nothing. The default TARGET is --all.\n",
    [COMMAND_LIST].examples = "  sudo jprof-bpf list\n"
                              "  sudo jprof-bpf list -n shop --helper always\n"
                              "  sudo jprof-bpf list --pod 'checkout-*' --json\n",

    [COMMAND_THREADS].name = "threads",
    [COMMAND_THREADS].purpose = "Dump each JVM's threads, locks and deadlocks, as jstack does",
    [COMMAND_THREADS].usage = "  jprof-bpf threads TARGET [OPTION...]\n",
    [COMMAND_THREADS].description =
        "Prints each JVM's threads with their states, stacks, locks and deadlocks, in\n"
        "jstack's layout. It only reads, so it also works on a JVM that is stopped,\n"
        "frozen, or hung on its way to a safepoint.\n",
    [COMMAND_THREADS].examples = "  sudo jprof-bpf threads --pid 4242\n"
                                 "  sudo jprof-bpf threads --pod 'shop/checkout-*' --json\n",

    [COMMAND_DOCTOR].name = "doctor",
    [COMMAND_DOCTOR].purpose = "Show what this host lacks, and the fix",
    [COMMAND_DOCTOR].usage = "  jprof-bpf doctor [OPTION...]\n",
    [COMMAND_DOCTOR].description =
        "Tries all that a recording needs on this host, and prints the fix for each\n"
        "failure.\n",
    [COMMAND_DOCTOR].examples = "  sudo jprof-bpf doctor\n"
                                "  sudo jprof-bpf doctor --host-root /host --json\n",

    [COMMAND_RENDER].name = "render",
    [COMMAND_RENDER].takes_files = true,
    [COMMAND_RENDER].purpose = "Make a report from JFR, pprof or folded files",
    [COMMAND_RENDER].usage = "  jprof-bpf render FILE... [OPTION...]\n",
    [COMMAND_RENDER].description =
        "Merges profiles into a report. A FILE is a JFR, pprof or folded file, plain or\n"
        "gzip, from jprof-bpf, the JDK, async-profiler, perf, Go or the like; a report\n"
        "folder; or - for stdin. The threads and lines of a folded file are always kept.\n"
        "It needs no root.\n",
    [COMMAND_RENDER].examples = "  jprof-bpf render app.jfr -o report\n"
                                "  jprof-bpf render report/ --format jfr -o app.jfr\n"
                                "  jprof-bpf render node-1/ node-2/ --threads -o cluster\n"
                                "  asprof -d 30 -o collapsed 4242 | jprof-bpf render - -o report\n",

    [COMMAND_SUMMARY].name = "summary",
    [COMMAND_SUMMARY].takes_files = true,
    [COMMAND_SUMMARY].purpose = "Say what a report or file shows, in a few kilobytes of text",
    [COMMAND_SUMMARY].usage = "  jprof-bpf summary FILE... [OPTION...]\n",
    [COMMAND_SUMMARY].description =
        "Prints the busiest containers, the methods that carry their time, and a pruned\n"
        "call tree. A FILE is any that render takes. It writes nothing and needs no root.\n",
    [COMMAND_SUMMARY].examples = "  jprof-bpf summary report/\n"
                                 "  jprof-bpf summary app.jfr -e alloc --app com.example --json\n",

    [COMMAND_DIFF].name = "diff",
    [COMMAND_DIFF].takes_files = true,
    [COMMAND_DIFF].purpose = "Compare two profiles, in text, in a flame graph or as a gate",
    [COMMAND_DIFF].usage = "  jprof-bpf diff BEFORE AFTER [OPTION...]\n",
    [COMMAND_DIFF].description =
        "Shows which methods grew, shrank, appeared and vanished, and by how much.\n"
        "BEFORE and AFTER are each a file that render takes, or a report folder, whose\n"
        "profiles are merged. It needs no root.\n",
    [COMMAND_DIFF].examples = "  jprof-bpf diff monday/ tuesday/ -o change.html\n"
                              "  jprof-bpf diff old.jfr new/server.pb.gz -o change.html\n"
                              "  jprof-bpf diff main/ branch/ --fail-above 10 --json\n",

    [COMMAND_AGENT].name = "agent",
    [COMMAND_AGENT].purpose = "Sample without end, into a store and to a backend",
    [COMMAND_AGENT].usage = "  jprof-bpf agent --store DIR [TARGET] [OPTION...]\n",
    [COMMAND_AGENT].description =
        "Samples until it is stopped, and keeps each window as a file in the store, for\n"
        "jprof-bpf query. The default TARGET is --all.\n",
    [COMMAND_AGENT].examples =
        "  sudo jprof-bpf agent --store /var/lib/jprof-bpf\n"
        "  sudo jprof-bpf agent --store store -n shop --retain 30d --max-store 20G\n"
        "  sudo jprof-bpf agent --store store --push http://localhost:4040\n",

    [COMMAND_QUERY].name = "query",
    [COMMAND_QUERY].purpose = "Make a report of a past time from an agent's store",
    [COMMAND_QUERY].usage =
        "  jprof-bpf query --store DIR [TARGET] [--since T] [--until T] [OPTION...]\n",
    [COMMAND_QUERY].description =
        "Writes the usual report from what an agent has stored, also while it runs. T is\n"
        "a time ago, as 15m or 2d, or ISO 8601, local unless it has a zone. The default\n"
        "TARGET is --all. It needs no root, only the right to read the store.\n",
    [COMMAND_QUERY].examples =
        "  jprof-bpf query --store store --since 15m --pod 'shop/checkout*' -o now\n"
        "  jprof-bpf query --store store --since 2026-03-09T14:00 --until 1h\n",
};

const OptionSyntax option_syntax[OPTION_COUNT] = {
    [OPTION_ALL] = {"--all", 0, SELECTING, NULL, "Every process"},
    [OPTION_PID] = {"--pid", 'p', SELECTING, "PID", "This process"},
    [OPTION_CGROUP] = {"--cgroup", 0, SELECTING, "PATH", "This cgroup and all below it"},
    [OPTION_CONTAINER] = {"--container", 0, SELECTING, "NAME|ID",
                          "Containers by name (a glob) or start of the id"},
    [OPTION_POD] = {"--pod", 0, SELECTING, "[NS/]NAME|UID", "Pods by name (a glob) or uid"},
    [OPTION_NAMESPACE] = {"--namespace", 'n', SELECTING, "NS", "Kubernetes namespaces (a glob)"},
    [OPTION_EXCLUDE] = {"--exclude", 0, SELECTING, "GLOB", "But no profile whose name matches"},
    [OPTION_STORE] = {"--store", 0, AGENT | QUERY, "DIR",
                      "The folder of windows (query: repeat to add up)"},
    [OPTION_SINCE] = {"--since", 0, QUERY, "T", "From this time (default: an hour before --until)"},
    [OPTION_UNTIL] = {"--until", 0, QUERY, "T", "Up to this time (default: now)"},
    [OPTION_WINDOW] = {"--window", 0, AGENT, "T", "The time in one file (default: 15s)"},
    [OPTION_RETAIN] = {"--retain", 0, AGENT, "T", "Delete windows older than this (default: 7d)"},
    [OPTION_MAX_STORE] = {"--max-store", 0, AGENT, "SIZE",
                          "Delete the oldest past this size (default: 1G)"},
    [OPTION_PUSH] = {"--push", 0, AGENT, "URL", "Send each window to this backend"},
    [OPTION_PUSH_FORMAT] = {"--push-format", 0, AGENT, "FORMAT", "pyroscope (default) or otlp"},
    [OPTION_PUSH_TENANT] = {"--push-tenant", 0, AGENT, "ID", "Sent as X-Scope-OrgID"},
    [OPTION_PUSH_CA] = {"--push-ca", 0, AGENT, "FILE", "Trust this CA in place of the system's"},
    [OPTION_PUSH_SECRET] = {"--push-secret", 0, AGENT, "FILE",
                            "Holds USER:PASSWORD or a bearer token"},
    [OPTION_LABEL] = {"--label", 0, AGENT, "K=V", "Add this label to what is pushed; repeatable"},
    [OPTION_LISTEN] = {"--listen", 0, AGENT, "ADDR:PORT", "Serve /metrics and /healthz"},
    [OPTION_EVENT] = {"--event", 'e', SAMPLING | QUERY | READING, "LIST",
                      "Any of cpu, wall, lock, holder, alloc and rss"},
    [OPTION_UNIT] = {"--unit", 0, READING, "UNIT",
                     "Folded: samples, nanoseconds, microseconds, bytes"},
    [OPTION_DURATION] = {"--duration", 'd', SAMPLING, "T",
                         "Stop after 60, 90s, 5m or 1h (default: at Ctrl-C)"},
    [OPTION_FREQUENCY] = {"--frequency", 'F', SAMPLING, "HZ",
                          "Samples a second and CPU (default: 99; agent: 19)"},
    [OPTION_MAX_MEMORY] = {"--max-memory", 0, RECORD, "SIZE",
                           "Memory for the whole run (default: 1G, or cgroup)"},
    [OPTION_OUTPUT] = {"--output", 'o', REPORTING, "PATH",
                       "A new folder or file (default: jprof-DATE-TIME)"},
    [OPTION_OUTPUT_PAGE] = {"--output", 'o', DIFF, "FILE",
                            "The page (default: jprof-DATE-TIME.html)"},
    [OPTION_FORMAT] = {"--format", 0, REPORTING, "FORMAT",
                       "report (default), or one file: pprof or jfr"},
    [OPTION_APP] = {"--app", 0, ANSWERING, "PREFIX", "The application's packages; repeatable"},
    [OPTION_THREADS] = {"--threads", 0, REPORTING, NULL, "Split stacks by thread name"},
    [OPTION_LINES] = {"--lines", 0, REPORTING, NULL, "Add line numbers to Java frames"},
    [OPTION_IDLE] = {"--idle", 0, ANSWERING, NULL, "Count idle threads in the table of waits"},
    [OPTION_COMPARE] = {"--compare", 0, DIFF, "WHAT",
                        "rates, totals or shares (default: by input)"},
    [OPTION_FAIL_ABOVE] = {"--fail-above", 0, DIFF, "PERCENT",
                           "Exit 3 if a method grew by more of BEFORE"},
    [OPTION_JSON] = {"--json", 0, LIST | THREADS | DOCTOR | SUMMARY | DIFF, NULL, "Print JSON"},
    [OPTION_HELPER] = {"--helper", 0, SAMPLING | LIST, "WHEN",
                       "JVMTI helper: auto, always, never (agent: never)"},
    [OPTION_FINE_INLINING] = {"--fine-inlining", 0, SAMPLING, NULL,
                              "Set DebugNonSafepoints in each JVM"},
    [OPTION_KEEP_PERF_MAP] = {"--keep-perf-map", 0, SAMPLING, NULL,
                              "Leave /tmp/perf-PID.map in each container"},
    [OPTION_HOST_ROOT] = {"--host-root", 0, SAMPLING | LIST | THREADS | DOCTOR, "DIR",
                          "Where the node's /var and /run are (default: /)"},
    [OPTION_BTF] = {"--btf", 0, SAMPLING | DOCTOR, "FILE",
                    "The kernel's BTF, if it was built without"},
    [OPTION_ASSUME_FIXED_KERNEL] = {"--assume-fixed-kernel", 0, SAMPLING | THREADS | DOCTOR, NULL,
                                    "Run on a kernel whose version has a lock-up bug"},
    [OPTION_VERBOSE] = {"--verbose", 0, EVERY, NULL,
                        "Say why each process and file went as it did"},
    [OPTION_VERSION] = {"--version", 0, EVERY, NULL, "Show the release and commit"},
    [OPTION_HELP] = {"--help", 'h', EVERY, NULL, "Show this help"},
};

bool option_adds_up(CommandId command, OptionId option)
{
    return option <= OPTION_EXCLUDE || option == OPTION_EVENT || option == OPTION_LABEL ||
           option == OPTION_APP || (option == OPTION_STORE && command == COMMAND_QUERY);
}

bool option_is_setting(OptionId option)
{
    return option == OPTION_DURATION || option == OPTION_FREQUENCY || option == OPTION_HELPER ||
           option == OPTION_MAX_MEMORY || option == OPTION_WINDOW || option == OPTION_RETAIN ||
           option == OPTION_MAX_STORE;
}

static void print_options(CommandId command, OptionId first, OptionId last)
{
    for (OptionId id = first; id <= last; id++) {
        if (!command_has_option(command, id))
            continue;
        const OptionSyntax *option = &option_syntax[id];
        g_autofree char *form = g_strjoin(" ", option->name, option->value, NULL);
        if (option->letter)
            printf("  -%c, %-22s %s\n", option->letter, form, option->help);
        else
            printf("      %-22s %s\n", form, option->help);
    }
}

static void print_commands(void)
{
    puts("\nOther commands, each with its own --help:");
    for (CommandId id = COMMAND_RECORD + 1; id < COMMAND_COUNT; id++)
        printf("  %-8s %s\n", command_syntax[id].name, command_syntax[id].purpose);
}

void command_print_help(CommandId command)
{
    const CommandSyntax *syntax = &command_syntax[command];
    printf("Usage:\n%s\n%s", syntax->usage, syntax->description);
    if (command_has_option(command, OPTION_ALL)) {
        puts("\nTARGET (a repeated one means \"or\", different ones \"and\"; quote globs):");
        print_options(command, OPTION_ALL, OPTION_EXCLUDE);
    }
    puts("\nOptions:");
    print_options(command, OPTION_EXCLUDE + 1, OPTION_COUNT - 1);
    if (command == COMMAND_RECORD)
        print_commands();
    printf("\nExamples:\n%s", syntax->examples);
}
