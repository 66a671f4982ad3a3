#include "cli/options.h"

#include "agent/metrics/address.h"
#include "cli/quantities.h"
#include "report/single_file.h"
#include "system/container/cgroup_memory.h"

#define DAY (24 * 3600.0)

static const char *const HELPER_MODES[] = {
    [HELPER_MODE_AUTO] = "auto", [HELPER_MODE_ALWAYS] = "always", [HELPER_MODE_NEVER] = "never", 0};
static const char *const FORMATS[] = {
    [FORMAT_REPORT] = "report", [FORMAT_PPROF] = "pprof", [FORMAT_JFR] = "jfr", NULL};
static const char *const FORMAT_ENDINGS[] = {
    [FORMAT_REPORT] = "", [FORMAT_PPROF] = ".pb.gz", [FORMAT_JFR] = ".jfr"};
static const char *const FOLDED_UNITS[] = {"samples", "nanoseconds", "microseconds", "bytes", NULL};

static const struct {
    bool (*parse)(const char *text, double *number);
    double by_default, least, most;
    const char *wanted;
} QUANTITIES[OPTION_COUNT] = {
    [OPTION_DURATION] = {quantity_parse_seconds, 0, 0, 30 * DAY,
                         "a time such as 60, 90s, 5m or 1h, up to 30 days"},
    [OPTION_FREQUENCY] = {quantity_parse_count, 99, 1, 10000, "a number from 1 to 10000"},
    [OPTION_MAX_MEMORY] = {quantity_parse_bytes, 1 << 30, 16 << 20, 0x1p63,
                           "a size such as 500M or 2G, from 16M up"},
    [OPTION_WINDOW] = {quantity_parse_seconds, 15, 0.1, 600, "a time from 0.1s to 10m"},
    /* A bare 7 would be seconds, and so would delete what was meant to be kept for a week. */
    [OPTION_RETAIN] = {quantity_parse_time_with_unit, 7 * DAY, 0, 3650 * DAY,
                       "a time with its unit, such as 12h or 7d, up to 3650d"},
    [OPTION_MAX_STORE] = {quantity_parse_bytes, 1 << 30, 64 << 10, 0x1p63,
                          "a size such as 500M or 2G, from 64K up"},
    [OPTION_FAIL_ABOVE] = {quantity_parse_percent, 0, 0, 1e6,
                           "a percentage above 0, such as 5, 2.5 or 10%"},
};

static bool parse_quantities(Options *options, GError **error)
{
    double numbers[OPTION_COUNT];
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const char *text = QUANTITIES[id].parse ? arguments_last(&options->given, id) : NULL;
        numbers[id] = QUANTITIES[id].by_default;
        if (text && (!QUANTITIES[id].parse(text, &numbers[id]) ||
                     numbers[id] < QUANTITIES[id].least || numbers[id] > QUANTITIES[id].most))
            return fail(error, "%s takes %s, not \"%s\"", option_syntax[id].name,
                        QUANTITIES[id].wanted, text);
    }
    bool is_agent = options->command == COMMAND_AGENT;
    if (is_agent && !options->given.values[OPTION_FREQUENCY])
        numbers[OPTION_FREQUENCY] = 19;
    options->duration_seconds = numbers[OPTION_DURATION];
    options->collector.frequency_hz = (unsigned)numbers[OPTION_FREQUENCY];
    options->collector.max_memory_bytes =
        is_agent ? NO_MEMORY_LIMIT : (uint64_t)numbers[OPTION_MAX_MEMORY];
    options->fail_above_percent = numbers[OPTION_FAIL_ABOVE];
    options->window_seconds = numbers[OPTION_WINDOW];
    options->store.retain_seconds = numbers[OPTION_RETAIN];
    options->store.max_bytes = (uint64_t)numbers[OPTION_MAX_STORE];
    return true;
}

static bool parse_events(char **lists, EventSet *events, GError **error)
{
    const char *names[EVENT_COUNT + 1] = {0};
    for (Event event = 0; event < EVENT_COUNT; event++)
        names[event] = EVENTS[event].name;
    for (; lists && *lists; lists++) {
        g_auto(GStrv) words = g_strsplit(*lists, ",", -1);
        for (char **word = words; *word; word++) {
            Event event = event_named(g_strstrip(*word));
            if (event == EVENT_COUNT)
                return reject_choice(OPTION_EVENT, *word, names, error);
            *events |= EVENT_BIT(event);
        }
    }
    return true;
}

/* The helper refines where a CPU tick falls. Nothing else is worth attaching to a JVM for. */
static const char *default_helper_mode(const Options *options)
{
    bool has_ticks = options->collector.events & EVENT_BIT(EVENT_CPU);
    bool leaves_jvms_alone =
        options->command == COMMAND_AGENT || options->command == COMMAND_THREADS;
    return has_ticks && !leaves_jvms_alone ? "auto" : "never";
}

static bool parse_choices(Options *options, GError **error)
{
    if (!parse_events(arguments_all(&options->given, OPTION_EVENT), &options->events, error))
        return false;
    options->collector.events = event_set_complete(options->events) ?: EVENT_BIT(EVENT_CPU);
    const char *helper =
        arguments_last(&options->given, OPTION_HELPER) ?: default_helper_mode(options);
    HelperMode *mode = &options->collector.helper_mode;
    while (HELPER_MODES[*mode] && !g_str_equal(helper, HELPER_MODES[*mode]))
        (*mode)++;
    if (!HELPER_MODES[*mode])
        return reject_choice(OPTION_HELPER, helper, HELPER_MODES, error);
    return !options->unit || g_strv_contains(FOLDED_UNITS, options->unit) ||
           reject_choice(OPTION_UNIT, options->unit, FOLDED_UNITS, error);
}

static bool parse_basis(Options *options, GError **error)
{
    const char *name = arguments_last(&options->given, OPTION_COMPARE);
    while (BASIS_NAMES[options->basis] && g_strcmp0(name, BASIS_NAMES[options->basis]) != 0)
        options->basis++;
    return !name || options->basis != BASIS_BY_INPUT ||
           reject_choice(OPTION_COMPARE, name, BASIS_NAMES, error);
}

static bool check_application(char **prefixes, GError **error)
{
    for (; prefixes && *prefixes; prefixes++) {
        const char *star = strchr(*prefixes, '*');
        if (strchr(*prefixes, ',') || (star && star[strspn(star, "*")]))
            return fail(error,
                        "--app takes one start of names, such as com.example, not \"%s\": "
                        "repeat it for each",
                        *prefixes);
    }
    return true;
}

static bool parse_pids(char **texts, GArray *pids, GError **error)
{
    for (; texts && *texts; texts++) {
        double number;
        if (!quantity_parse_count(*texts, &number))
            return fail(error, "--pid takes a process id, not \"%s\"%s", *texts,
                        strpbrk(*texts, ", \n") ? ": repeat it for each" : "");
        g_array_append_vals(pids, &(pid_t){(pid_t)number}, 1);
    }
    return true;
}

static bool check_name(OptionId option, const char *text, GError **error)
{
    const char *slash = strchr(text, '/');
    /* No name holds a comma, so such a value would match nothing, and exclude nothing. */
    if (text[strcspn(text, ",[")] == ',')
        return fail(error, "%s takes one value, not \"%s\": repeat it for each",
                    option_syntax[option].name, text);
    if (option == OPTION_NAMESPACE && slash)
        return fail(error, "a namespace has no slash, unlike \"%s\": did you mean --pod?", text);
    if (option != OPTION_POD || !slash || (slash > text && slash[1] && !strchr(slash + 1, '/')))
        return true;
    return fail(error, "--pod takes NAME or NAMESPACE/NAME, not \"%s\": %s", text,
                strchr(slash + 1, '/') ? "for a container of a pod, add --container"
                                       : "write * for a part that may be anything");
}

static bool parse_targets(const Arguments *given, Targets *targets, GError **error)
{
    *targets = (Targets){
        .pids = g_array_new(false, false, sizeof(pid_t)),
        .cgroups = arguments_all(given, OPTION_CGROUP),
        .names.containers = arguments_all(given, OPTION_CONTAINER),
        .names.pods = arguments_all(given, OPTION_POD),
        .names.namespaces = arguments_all(given, OPTION_NAMESPACE),
        .names.excludes = arguments_all(given, OPTION_EXCLUDE),
        .host_root = arguments_last(given, OPTION_HOST_ROOT),
    };
    for (OptionId option = OPTION_CONTAINER; option <= OPTION_EXCLUDE; option++) {
        for (char **text = arguments_all(given, option); text && *text; text++) {
            if (!check_name(option, *text, error))
                return false;
        }
    }
    return parse_pids(arguments_all(given, OPTION_PID), targets->pids, error);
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
    if (given->command == COMMAND_THREADS)
        return fail(error, "say whose threads to dump: --pid PID, --pod NAME, --container NAME, "
                           "or --all");
    return fail(error, "say what to profile: --all, --pod NAME, --container NAME, --pid PID, "
                       "or -- COMMAND");
}

static bool check_files(const Options *options, GError **error)
{
    unsigned count = 0, from_stdin = 0;
    for (; options->files[count]; count++)
        from_stdin += g_str_equal(options->files[count], "-");
    if (from_stdin > 1)
        return fail(error, "stdin can be read only once: give - for one file at most");
    if (options->command == COMMAND_DIFF && count != 2)
        return fail(error, "diff takes two files or report folders, BEFORE and AFTER, not %u%s",
                    count, count > 2 ? "; to compare several, merge them with render" : "");
    return count > 0 ||
           fail(error,
                "say what to read: JFR, pprof or folded files, report folders, or - for stdin");
}

static bool check_store_options(Options *options, GError **error)
{
    if (!options->stores)
        return fail(error, "say where the store is: --store DIR");
    if (options->command == COMMAND_AGENT)
        return push_check_options(&options->push, error) &&
               (!options->listen || address_parse(options->listen, &(Address){0}, error));
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return query_range_parse(arguments_last(&options->given, OPTION_SINCE),
                             arguments_last(&options->given, OPTION_UNTIL), now, &options->range,
                             error);
}

static bool parse_output(Options *options, GError **error)
{
    const Arguments *given = &options->given;
    const char *name = arguments_last(given, OPTION_FORMAT) ?: FORMATS[FORMAT_REPORT];
    ReportFormat *format = &options->report.format;
    while (FORMATS[*format] && !g_str_equal(name, FORMATS[*format]))
        (*format)++;
    if (!FORMATS[*format])
        return reject_choice(OPTION_FORMAT, name, FORMATS, error);

    bool is_page = command_has_option(given->command, OPTION_OUTPUT_PAGE);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, "jprof-%Y%m%d-%H%M%S");
    options->output = g_strdup(arguments_last(given, is_page ? OPTION_OUTPUT_PAGE : OPTION_OUTPUT))
                          ?: g_strconcat(stem, is_page ? ".html" : FORMAT_ENDINGS[*format], NULL);
    return true;
}

static bool check_stdout(const Options *options, GError **error)
{
    if (!g_str_equal(options->output, STDOUT_PATH))
        return true;
    if (options->report.format == FORMAT_REPORT)
        return fail(error, "--output cannot be stdout: give it a name%s",
                    command_has_option(options->command, OPTION_FORMAT)
                        ? ", or add --format pprof or jfr"
                        : "");
    return !options->program ||
           fail(error,
                "--output cannot be stdout with -- COMMAND, which writes there: give it a name");
}

/* With the flags, and the values that stay text. */
static Options options_of(const Arguments *given)
{
    return (Options){
        .given = *given,
        .command = given->command,
        .collector.btf_path = arguments_last(given, OPTION_BTF),
        .collector.lists_threads = given->command == COMMAND_THREADS,
        .collector.keep_perf_map = given->values[OPTION_KEEP_PERF_MAP],
        .collector.fine_inlining = given->values[OPTION_FINE_INLINING],
        .report.threads = given->values[OPTION_THREADS],
        .report.lines = given->values[OPTION_LINES],
        .report.idle = given->values[OPTION_IDLE],
        .report.application = (const char *const *)arguments_all(given, OPTION_APP),
        .assume_fixed_kernel = given->values[OPTION_ASSUME_FIXED_KERNEL],
        .files = (char **)given->files->data,
        .program = given->program,
        .unit = arguments_last(given, OPTION_UNIT),
        .stores = arguments_all(given, OPTION_STORE),
        .store.path = arguments_last(given, OPTION_STORE),
        .push.url = arguments_last(given, OPTION_PUSH),
        .push.format = arguments_last(given, OPTION_PUSH_FORMAT),
        .push.labels = arguments_all(given, OPTION_LABEL),
        .push.tenant = arguments_last(given, OPTION_PUSH_TENANT),
        .push.ca_file = arguments_last(given, OPTION_PUSH_CA),
        .push.secret_file = arguments_last(given, OPTION_PUSH_SECRET),
        .listen = arguments_last(given, OPTION_LISTEN),
        .json = given->values[OPTION_JSON],
        .verbose = given->values[OPTION_VERBOSE],
        .show_help = given->values[OPTION_HELP],
        .show_version = given->values[OPTION_VERSION],
    };
}

bool options_parse(Options *options, char **argv, GError **error)
{
    Arguments given;
    bool is_read = arguments_read(&given, argv, error);
    *options = options_of(&given);
    if (!is_read || !parse_targets(&given, &options->collector.targets, error) ||
        !parse_quantities(options, error) || !parse_choices(options, error) ||
        !parse_output(options, error) || !parse_basis(options, error) ||
        !check_application(arguments_all(&given, OPTION_APP), error))
        return false;
    if (options->show_help || options->show_version)
        return true;
    if (!check_stdout(options, error))
        return false;
    if (command_syntax[options->command].takes_files)
        return check_files(options, error);
    if (command_has_option(options->command, OPTION_STORE))
        return check_store_options(options, error);
    bool needs_target = options->command == COMMAND_RECORD || options->command == COMMAND_THREADS;
    return !needs_target || check_target(&given, error);
}

void options_clear(Options *options)
{
    g_clear_pointer(&options->collector.targets.pids, g_array_unref);
    g_free(options->output);
    arguments_clear(&options->given);
}
