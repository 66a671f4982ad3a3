#include "cli/session.h"

#include "base/clock.h"
#include "base/messages.h"
#include "report/memory_need.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/resource.h>

#define SHORTEST_CHECK_MS 20
#define LEAST_ROOM_BYTES (2 << 20) /* for the last samples; the collector frees more than that */
#define LARGE_BLOCK_BYTES (1 << 20)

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
    g_autoptr(GPtrArray) misses = collector_explain_misses(session->sampling.collector);
    print_warnings(misses);
    if (collector_found_targets(session->sampling.collector) || session->options->program)
        return;
    const NameSelectors *names = &session->options->collector.targets.names;
    warn_of_file_names(names->containers);
    warn_of_file_names(names->pods);
    warn_of_file_names(names->namespaces);
    fputs("Waiting for a match.\n", stderr);
}

bool session_start(Session *session, const Options *options, GError **error)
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

void session_clear(Session *session)
{
    close_collector(session);
    g_clear_pointer(&session->report, report_free);
    sampling_clear(&session->sampling);
    g_clear_pointer(&session->budget, memory_budget_free);
}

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
    recording_set_room(session->sampling.recording, MAX(unreserved / 4 * 3, LEAST_ROOM_BYTES));
    unsigned wait_ms = memory_lasts_ms(room.bytes - MIN(room.bytes, wanted));
    session->memory_check = g_timeout_add(MAX(wait_ms, SHORTEST_CHECK_MS), check_memory, session);
    return G_SOURCE_REMOVE;
}

void session_sample(Session *session)
{
    sampling_stop_after(&session->sampling, session->options->duration_seconds);
    session->start_ns = clock_now_ns();
    session->checked_bytes = memory_for_report(session->sampling.recording);
    check_memory(session);
    while (sampling_iterate(&session->sampling))
        continue;
    g_clear_handle_id(&session->memory_check, g_source_remove);
}

void session_finish(Session *session)
{
    collector_finish(session->sampling.collector);
    session->found_targets = collector_found_targets(session->sampling.collector);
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

bool session_write_report(Session *session, FILE *table, GError **error)
{
    note_own_cost(recording_facts(session->sampling.recording));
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
