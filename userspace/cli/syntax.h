/* The commands and their options, as the parser and --help know them. */
#pragma once

#include <stdbool.h>

typedef enum {
    COMMAND_RECORD,
    COMMAND_LIST,
    COMMAND_THREADS,
    COMMAND_DOCTOR,
    COMMAND_RENDER,
    COMMAND_SUMMARY,
    COMMAND_DIFF,
    COMMAND_AGENT,
    COMMAND_QUERY,
    COMMAND_COUNT,
} CommandId;

typedef struct {
    const char *name; /* NULL for recording, which needs no word */
    const char *purpose;
    const char *usage, *description, *examples; /* whole lines */
    bool takes_files;
} CommandSyntax;

/* In the order of --help. Those up to OPTION_EXCLUDE make the TARGET. */
typedef enum {
    OPTION_ALL,
    OPTION_PID,
    OPTION_CGROUP,
    OPTION_CONTAINER,
    OPTION_POD,
    OPTION_NAMESPACE,
    OPTION_EXCLUDE,
    OPTION_STORE,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_WINDOW,
    OPTION_RETAIN,
    OPTION_MAX_STORE,
    OPTION_PUSH,
    OPTION_PUSH_FORMAT,
    OPTION_PUSH_TENANT,
    OPTION_PUSH_CA,
    OPTION_PUSH_SECRET,
    OPTION_LABEL,
    OPTION_LISTEN,
    OPTION_EVENT,
    OPTION_UNIT,
    OPTION_DURATION,
    OPTION_FREQUENCY,
    OPTION_MAX_MEMORY,
    OPTION_OUTPUT,
    OPTION_OUTPUT_PAGE, /* the same name, for another command */
    OPTION_FORMAT,
    OPTION_APP,
    OPTION_THREADS,
    OPTION_LINES,
    OPTION_IDLE,
    OPTION_COMPARE,
    OPTION_FAIL_ABOVE,
    OPTION_JSON,
    OPTION_HELPER,
    OPTION_FINE_INLINING,
    OPTION_KEEP_PERF_MAP,
    OPTION_HOST_ROOT,
    OPTION_BTF,
    OPTION_ASSUME_FIXED_KERNEL,
    OPTION_VERBOSE,
    OPTION_VERSION,
    OPTION_HELP,
    OPTION_COUNT,
} OptionId;

typedef struct {
    const char *name;  /* with its dashes */
    char letter;       /* or 0 */
    unsigned commands; /* a bit for each CommandId */
    const char *value; /* what --help calls it; NULL if it takes none */
    const char *help;
} OptionSyntax;

extern const CommandSyntax command_syntax[COMMAND_COUNT];
extern const OptionSyntax option_syntax[OPTION_COUNT];

static inline bool command_has_option(CommandId command, OptionId option)
{
    return option_syntax[option].commands & (1U << command);
}

/* When it is repeated, all its values count; or the last does. Any other may have only one. */
bool option_adds_up(CommandId command, OptionId option);
bool option_is_setting(OptionId option);

void command_print_help(CommandId command);
