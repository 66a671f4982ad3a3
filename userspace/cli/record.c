/* A recording: of what runs on the host, or of a program from its start to its exit. */
#include "cli/commands.h"

#include "base/clock.h"
#include "base/messages.h"
#include "cli/sampling.h"
#include "report/memory_need.h"
#include "system/container/memory_budget.h"
#include "system/launch/supervisor.h"

#include <glib-unix.h>
#include <malloc.h>
#include <sys/resource.h>

#define PROGRESS_INTERVAL_MS 250
#define CLEAR_LINE "\r\033[K"
#define SHORTEST_CHECK_MS 20
#define LEAST_ROOM_BYTES (2 << 20) /* for the last samples; the collector frees more than that */
#define LARGE_BLOCK_BYTES (1 << 20)

typedef struct {
    const Options *options;
    Sampling sampling;
    Report *report;
    MemoryBudget *budget;
    guint memory_check;
    uint64_t start_ns;
    uint64_t checked_bytes; /* of its samples and its report, at the last check */
    bool found_targets;
} Session;

/* A shell that execs us passes on the usage of its own children, which is not our cost. */
static struct rusage earlier_children;

/* A glob that matches one file in this folder arrives as that file's name. */
static void warn_of_file_names(char **values)
{
    for (; values && *values; values++) {
        if (g_file_test(*values, G_FILE_TEST_EXISTS))
            print_message("warning",
                          "\"%s\" is also a file here: if the shell has expanded a glob, quote it",
                          *values);
    }
}

static void explain_misses(const Session *session)
{
    g_autoptr(GPtrArray) misses =
        selection_explain_misses(collector_selection(session->sampling.collector));
    print_warnings(misses);
    if (collector_selection(session->sampling.collector)->scan_found_some ||
        session->options->program)
        return;
    const NameSelectors *names = &session->options->collector.targets.names;
    warn_of_file_names(names->containers);
    warn_of_file_names(names->pods);
    warn_of_file_names(names->namespaces);
    fputs("Waiting for a match.\n", stderr);
}

/* Takes the output folder and begins to sample. Clear the session even after a failure. */
static bool session_start(Session *session, const Options *options, GError **error)
{
    session->options = options;
    getrusage(RUSAGE_CHILDREN, &earlier_children);
    /* Large arrays then grow without a copy, and go back to the system when they are freed. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK_BYTES);
    session->budget = memory_budget_new(options->collector.max_memory_bytes);
    if (!(session->report = report_new(options->output, &options->report, error)) ||
        !sampling_start(&session->sampling, options, error))
        return false;
    explain_misses(session);
    return true;
}

static void close_collector(Session *session)
{
    if (!session->sampling.collector)
        return;
    g_clear_pointer(&session->sampling.collector, collector_free);
    sampling_print_warnings(&session->sampling);
}

static void session_clear(Session *session)
{
    close_collector(session);
    g_clear_pointer(&session->report, report_free);
    sampling_clear(&session->sampling);
    g_clear_pointer(&session->budget, memory_budget_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static void end_early(Session *session, MemoryRoom room)
{
    session->sampling.should_stop = true;
    g_ptr_array_add(session->sampling.warnings,
                    room.is_own
                        ? g_strdup_printf("the recording ended early, as it took %" PRIu64
                                          " MB of memory; raise --max-memory, or use the agent",
                                          room.limit.bytes >> 20)
                        : g_strdup_printf("the recording ended early, as memory ran short under %s "
                                          "of %" PRIu64 " MB; raise that limit, or use the agent",
                                          room.limit.name, room.limit.bytes >> 20));
}

/* Keeps room for the report, and for the samples that come until the next check and after it. */
static gboolean check_memory(void *data)
{
    Session *session = data;
    uint64_t for_report = memory_for_report(session->sampling.recording);
    uint64_t of_samples = memory_of_samples(session->sampling.recording);
    uint64_t growth =
        for_report + of_samples - MIN(for_report + of_samples, session->checked_bytes);
    session->checked_bytes = for_report + of_samples;
    uint64_t wanted = for_report + 2 * growth;

    MemoryRoom room = memory_budget_room(session->budget);
    /* A --max-memory below what it takes to start still gives a second of samples. */
    bool has_just_begun = room.is_own && of_samples < room.limit.bytes / 4 &&
                          clock_now_ns() < session->start_ns + SECOND_NS;
    if (room.bytes < wanted && !has_just_begun && !session->sampling.should_stop)
        end_early(session, room);
    /* A collector that has fallen behind adds its whole backlog before the next check. */
    uint64_t unreserved = room.bytes - MIN(room.bytes, for_report);
    session->sampling.recording->room_bytes = MAX(unreserved / 4 * 3, LEAST_ROOM_BYTES);
    unsigned wait_ms = memory_lasts_ms(room.bytes - MIN(room.bytes, wanted));
    session->memory_check = g_timeout_add(MAX(wait_ms, SHORTEST_CHECK_MS), check_memory, session);
    return G_SOURCE_REMOVE;
}

/* Samples until a signal, --duration or a memory limit stops it, or no target is left. */
static void session_sample(Session *session)
{
    sampling_stop_after(&session->sampling, session->options->duration_seconds);
    session->start_ns = clock_now_ns();
    session->checked_bytes = memory_for_report(session->sampling.recording);
    check_memory(session);
    while (sampling_iterate(&session->sampling))
        continue;
    g_clear_handle_id(&session->memory_check, g_source_remove);
}

static void session_finish(Session *session)
{
    collector_finish(session->sampling.collector);
    session->found_targets = collector_selection(session->sampling.collector)->scan_found_some;
    close_collector(session);
}

static double cpu_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / G_USEC_PER_SEC;
}

/* Of the largest of our processes. */
static uint64_t measure_peak(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    uint64_t child_kb = children.ru_maxrss > earlier_children.ru_maxrss ? children.ru_maxrss : 0;
    uint64_t own = own_peak_memory();
    return MAX(own, child_kb * 1024);
}

static void note_own_cost(RecordingFacts *facts)
{
    struct rusage own;
    struct rusage children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    facts->collector_cpu_seconds =
        cpu_seconds(&own) + cpu_seconds(&children) - cpu_seconds(&earlier_children);
    facts->peak_memory_bytes = measure_peak();
}

static bool session_write_report(Session *session, FILE *table, GError **error)
{
    note_own_cost(&session->sampling.recording->facts);
    /* If starting up already took more than --max-memory, the report may take that much too. */
    uint64_t peak = own_peak_memory();
    report_limit_memory(session->report, MAX(session->options->collector.max_memory_bytes, peak),
                        measure_peak);
    if (!report_write(session->report, session->sampling.recording, error))
        return false;
    g_autoptr(GError) gap = NULL;
    if (!report_check_complete(session->report, &gap))
        print_message("warning", "%s", gap->message);
    report_print_table(session->report, table);
    return true;
}

static uint64_t count_samples(const Session *session)
{
    uint64_t count = 0;
    for (Event event = 0; event < EVENT_COUNT; event++)
        count += session->sampling.recording->totals[event].count;
    return count;
}

static gboolean show_progress(void *data)
{
    const Session *session = data;
    fprintf(stderr, CLEAR_LINE "%" PRIu64 " s", (clock_now_ns() - session->start_ns) / SECOND_NS);
    if (session->options->duration_seconds > 0)
        fprintf(stderr, " of %g s", session->options->duration_seconds);
    fprintf(stderr, ", %" PRIu64 " samples", count_samples(session));
    return G_SOURCE_CONTINUE;
}

static void sample_with_progress(Session *session)
{
    double duration = session->options->duration_seconds;
    unsigned frequency = session->options->collector.frequency_hz;
    if (duration > 0)
        fprintf(stderr, "Sampling at %u Hz for %g s. Ctrl-C ends early.\n", frequency, duration);
    else
        fprintf(stderr, "Sampling at %u Hz until Ctrl-C.\n", frequency);

    /* The lines of --verbose would run into the one that shows the progress. */
    bool shows_progress = isatty(STDERR_FILENO) && !is_verbose;
    guint ticker = shows_progress ? g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, session) : 0;
    session_sample(session);
    if (ticker)
        fputs(CLEAR_LINE, stderr);
    g_clear_handle_id(&ticker, g_source_remove);
    if (!session->sampling.should_stop)
        fputs("The selected processes have ended.\n", stderr);
}

bool record_command(const Options *options, GError **error)
{
    if (!sampling_check(options, error))
        return false;
    g_auto(Session) session = {0};
    sampling_stop_on_signals(&session.sampling);
    if (!session_start(&session, options, error))
        return false;
    sample_with_progress(&session);
    session_finish(&session);

    if (count_samples(&session) > 0)
        return session_write_report(&session, stdout, error);
    if (!session.found_targets)
        return fail(error, "no samples, as nothing that ran matched the selectors: "
                           "jprof-bpf list shows what runs here");
    return fail(error, "no samples, as the selected processes used next to no CPU time: "
                       "record while they are busy, or for longer. -e wall shows their waits");
}

static bool has_ended(int lifeline)
{
    return g_poll(&(GPollFD){.fd = lifeline, .events = G_IO_HUP}, 1, 0) > 0;
}

static gboolean on_program_end(int lifeline, GIOCondition condition, void *session)
{
    ((Session *)session)->sampling.should_stop = true;
    return G_SOURCE_REMOVE;
}

static void announce(const Options *options)
{
    unsigned frequency = options->collector.frequency_hz;
    if (options->duration_seconds > 0)
        fprintf(stderr, "Sampling at %u Hz for the command's first %g s.\n", frequency,
                options->duration_seconds);
    else
        fprintf(stderr, "Sampling at %u Hz until the command exits.\n", frequency);
}

/* Fails without an error if the program never ran: the supervisor then says why. */
static bool collect(const HeldCommand *program, int lifeline, const void *given, GError **error)
{
    Options options = *(const Options *)given;
    options.collector.targets.command_pid = program->pid;
    options.collector.command = options.program[0];
    if (own_memory_limit() != NO_MEMORY_LIMIT)
        offer_to_oom_killer(); /* rather than the program, which shares our cgroup */
    g_auto(Session) session = {0};
    if (!session_start(&session, &options, error))
        return false;
    bool is_alive = !has_ended(lifeline);
    if (is_alive)
        announce(&options);
    bool has_run = is_alive && held_command_release(program);
    if (has_run) {
        g_unix_fd_add(lifeline, G_IO_HUP, on_program_end, &session);
        session_sample(&session);
    }
    session.sampling.recording->facts.whole_runs = has_ended(lifeline);
    session_finish(&session);
    if (!has_run || held_command_has_failed(program))
        return false;
    if (count_samples(&session) > 0)
        return session_write_report(&session, stderr, error);
    /* It is only a warning, so that the exit status stays the program's. */
    print_message("warning", "no samples, as the command %s",
                  session.found_targets ? "used next to no CPU time: raise --frequency"
                                        : "matched none of the selectors: leave them out");
    return true;
}

bool record_program(const Options *options, GError **error)
{
    return sampling_check(options, error) &&
           supervisor_run(options->program, collect, options, error);
}
