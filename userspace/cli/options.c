#include "cli/options.h"

#include "cli/agent_options.h"
#include "cli/mistakes.h"
#include "cli/quantities.h"
#include "system/container/cgroup_memory.h"

#include <string.h>

#define MAX_FREQUENCY_HZ 10000
#define MIN_MEMORY_BYTES (16 << 20)
#define MAX_DURATION_SECONDS (30 * 24 * 3600)

static bool parse_pids(const GPtrArray *texts, GArray *pids, GError **error)
{
    for (guint i = 0; texts && i < texts->len; i++) {
        const char *text = texts->pdata[i];
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL))
            return fail(error, "--pid takes a process id, not \"%s\"%s", text,
                        strpbrk(text, ", \n") ? ": repeat it for each" : "");
        pid_t pid = (pid_t)number;
        g_array_append_val(pids, pid);
    }
    return true;
}

static bool check_pod(const char *text, GError **error)
{
    const char *slash = strchr(text, '/');
    if (slash && strchr(slash + 1, '/'))
        return fail(error,
                    "--pod takes NAME or NAMESPACE/NAME, not \"%s\": "
                    "for a container of a pod, add --container",
                    text);
    if (slash == text || (slash && !slash[1]))
        return fail(error,
                    "--pod takes NAME or NAMESPACE/NAME, not \"%s\": "
                    "write * for a part that may be anything",
                    text);
    return true;
}

/* No name holds a comma, so such a value would match nothing, and exclude nothing. */
static bool check_name(OptionId option, const char *text, GError **error)
{
    const char *name = option_syntax[option].name;
    if (text[strcspn(text, ",[")] == ',')
        return fail(error, "%s takes one value, not \"%s\": repeat it for each", name, text);
    if (option == OPTION_NAMESPACE && strchr(text, '/'))
        return fail(error, "a namespace has no slash, unlike \"%s\": did you mean --pod?", text);
    return option != OPTION_POD || check_pod(text, error);
}

static bool check_names(const Arguments *given, GError **error)
{
    for (OptionId option = OPTION_CONTAINER; option <= OPTION_EXCLUDE; option++) {
        const GPtrArray *texts = given->values[option];
        for (guint i = 0; texts && i < texts->len; i++) {
            if (!check_name(option, texts->pdata[i], error))
                return false;
        }
    }
    return true;
}

static bool parse_targets(const Arguments *given, Targets *targets, GError **error)
{
    *targets = (Targets){
        .pids = g_array_new(false, false, sizeof(pid_t)),
        .cgroups = arguments_copy(given->values[OPTION_CGROUP]),
        .names.containers = arguments_copy(given->values[OPTION_CONTAINER]),
        .names.pods = arguments_copy(given->values[OPTION_POD]),
        .names.namespaces = arguments_copy(given->values[OPTION_NAMESPACE]),
        .names.excludes = arguments_copy(given->values[OPTION_EXCLUDE]),
        .host_root = g_strdup(arguments_last(given, OPTION_HOST_ROOT)),
    };
    return parse_pids(given->values[OPTION_PID], targets->pids, error) && check_names(given, error);
}

static bool parse_duration(const char *text, double *seconds, GError **error)
{
    return !text || (quantity_parse_seconds(text, seconds) && *seconds <= MAX_DURATION_SECONDS) ||
           fail(error,
                "--duration takes a time such as 60, 90s, 5m or 1h, up to 30 days, not \"%s\"",
                text);
}

static bool parse_frequency(const char *text, unsigned *frequency_hz, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_FREQUENCY_HZ, &number, NULL))
        return fail(error, "--frequency takes a number from 1 to %d, not \"%s\"", MAX_FREQUENCY_HZ,
                    text);
    *frequency_hz = number;
    return true;
}

static bool parse_max_memory(const char *text, uint64_t *bytes, GError **error)
{
    return (quantity_parse_bytes(text, bytes) && *bytes >= MIN_MEMORY_BYTES) ||
           fail(error, "--max-memory takes a size such as 500M or 2G, from 16M up, not \"%s\"",
                text);
}

/* Returns the index of `text` among `names`, or -1. */
static int parse_choice(OptionId option, const char *text, const char *const *names, int count,
                        GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (g_str_equal(text, names[i]))
            return i;
        g_string_append_printf(list, "%s%s", i == 0 ? "" : i < count - 1 ? ", " : " or ", names[i]);
    }
    const char *nearest = nearest_spelling(text, names, count);
    fail(error, "%s takes %s, not \"%s\"%s%s%s", option_syntax[option].name, list->str, text,
         nearest ? ": did you mean " : "", nearest ?: "", nearest ? "?" : "");
    return -1;
}

static bool parse_helper_mode(const char *text, HelperMode *mode, GError **error)
{
    static const char *const names[] = {
        [HELPER_MODE_AUTO] = "auto",
        [HELPER_MODE_ALWAYS] = "always",
        [HELPER_MODE_NEVER] = "never",
    };
    int choice = parse_choice(OPTION_HELPER, text, names, G_N_ELEMENTS(names), error);
    *mode = MAX(choice, 0);
    return choice >= 0;
}

static bool parse_events(const GPtrArray *lists, EventSet *events, GError **error)
{
    const char *names[EVENT_COUNT];
    for (Event event = 0; event < EVENT_COUNT; event++)
        names[event] = EVENTS[event].name;
    for (guint i = 0; lists && i < lists->len; i++) {
        g_auto(GStrv) words = g_strsplit(lists->pdata[i], ",", -1);
        for (char **word = words; *word; word++) {
            int event = parse_choice(OPTION_EVENT, g_strstrip(*word), names, EVENT_COUNT, error);
            if (event < 0)
                return false;
            *events |= EVENT_BIT(event);
        }
    }
    return true;
}

static bool parse_unit(const char *text, const char **unit, GError **error)
{
    static const char *const names[] = {"samples", "nanoseconds", "microseconds", "bytes"};
    *unit = text;
    return !text || parse_choice(OPTION_UNIT, text, names, G_N_ELEMENTS(names), error) >= 0;
}

static bool check_target(const Arguments *given, GError **error)
{
    if (given->program)
        return !given->values[OPTION_PID] ||
               fail(error, "--pid cannot go with -- COMMAND, whose processes are all new: "
                           "leave one of them out");
    for (OptionId option = OPTION_ALL; option < OPTION_EXCLUDE; option++) {
        if (given->values[option])
            return true;
    }
    if (given->values[OPTION_EXCLUDE])
        return fail(error, "--exclude alone selects nothing: add --all");
    return fail(error, "say what to profile: --all, --pod NAME, --container NAME, --pid PID, "
                       "or -- COMMAND");
}

static bool check_files(const Arguments *given, GError **error)
{
    guint from_stdin = 0;
    for (guint i = 0; i < given->files->len; i++)
        from_stdin += g_str_equal(given->files->pdata[i], "-");
    if (from_stdin > 1)
        return fail(error, "stdin can be read only once: give - for one file at most");
    if (given->command == COMMAND_DIFF && given->files->len != 2)
        return fail(error, "diff takes two files or report folders, BEFORE and AFTER, not %u%s",
                    given->files->len,
                    given->files->len > 2 ? "; to compare several, merge them with render" : "");
    return given->files->len > 0 ||
           fail(error, "say what to render: pprof or folded files, report folders, or - for stdin");
}

static char *choose_output(const Arguments *given)
{
    bool is_page = command_has_option(given->command, OPTION_OUTPUT_PAGE);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return g_strdup(arguments_last(given, is_page ? OPTION_OUTPUT_PAGE : OPTION_OUTPUT))
               ?: g_date_time_format(now,
                                     is_page ? "jprof-%Y%m%d-%H%M%S.html" : "jprof-%Y%m%d-%H%M%S");
}

static bool parse_values(const Arguments *given, Options *options, GError **error)
{
    CollectorOptions *collector = &options->collector;
    collector->keep_perf_map = given->values[OPTION_KEEP_PERF_MAP];
    options->report.threads = given->values[OPTION_THREADS];
    options->report.lines = given->values[OPTION_LINES];
    options->host.assume_fixed_kernel = given->values[OPTION_ASSUME_FIXED_KERNEL];
    collector->btf_path = options->host.btf_path = g_strdup(arguments_last(given, OPTION_BTF));
    options->json = given->values[OPTION_JSON];
    options->verbose = given->values[OPTION_VERBOSE];
    options->stores = arguments_copy(given->values[OPTION_STORE]);
    options->show_version = given->values[OPTION_VERSION];
    options->show_help = given->values[OPTION_HELP];
    options->output = choose_output(given);
    options->files = arguments_copy(given->files);
    bool is_agent = given->command == COMMAND_AGENT;
    const char *frequency = arguments_last(given, OPTION_FREQUENCY) ?: is_agent ? "19" : "99";
    const char *helper = arguments_last(given, OPTION_HELPER) ?: is_agent ? "never" : "auto";
    collector->max_memory_bytes = NO_MEMORY_LIMIT;
    return parse_targets(given, &collector->targets, error) &&
           parse_duration(arguments_last(given, OPTION_DURATION), &options->duration_seconds,
                          error) &&
           parse_frequency(frequency, &collector->frequency_hz, error) &&
           (is_agent || parse_max_memory(arguments_last(given, OPTION_MAX_MEMORY) ?: "1G",
                                         &collector->max_memory_bytes, error)) &&
           parse_events(given->values[OPTION_EVENT], &options->events, error) &&
           parse_unit(arguments_last(given, OPTION_UNIT), &options->unit, error) &&
           parse_helper_mode(helper, &collector->helper_mode, error);
}

bool options_parse(Options *options, char **argv, GError **error)
{
    g_auto(Arguments) given = {0};
    bool is_read = arguments_read(&given, argv, error);
    *options = (Options){.command = given.command, .program = given.program};
    if (!is_read || !parse_values(&given, options, error))
        return false;
    if (options->show_help || options->show_version)
        return true;
    if (g_strcmp0(options->output, "-") == 0)
        return fail(error, "--output cannot be stdout: give it a name");
    if (command_syntax[options->command].takes_files)
        return check_files(&given, error);
    if (command_has_option(options->command, OPTION_STORE))
        return agent_options_parse(&given, options, error);
    return options->command != COMMAND_RECORD || check_target(&given, error);
}

void options_clear(Options *options)
{
    Targets *targets = &options->collector.targets;
    g_clear_pointer(&targets->pids, g_array_unref);
    g_strfreev(targets->cgroups);
    g_strfreev(targets->names.containers);
    g_strfreev(targets->names.pods);
    g_strfreev(targets->names.namespaces);
    g_strfreev(targets->names.excludes);
    g_free(targets->host_root);
    g_free(options->host.btf_path);
    g_free(options->output);
    g_strfreev(options->files);
    g_strfreev(options->stores);
    agent_options_clear(options);
}
