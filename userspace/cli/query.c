#include "agent/query/query.h"
#include "base/clock.h"
#include "base/messages.h"
#include "cli/commands.h"

#include <math.h>

/* It is less than what was asked for where the store begins later, or ends earlier. */
static void print_range(Recording *recording)
{
    const RecordingFacts *facts = &recording->facts;
    int64_t start_ns = facts->start_unix_seconds * (int64_t)SECOND_NS + facts->start_nanoseconds;
    int64_t length_ns = llround(facts->duration_seconds * SECOND_NS);
    g_autofree char *range = time_range_format((TimeRange){start_ns, start_ns + length_ns});
    g_autofree char *length = time_length_format(length_ns);
    fprintf(stderr, "Read %s, %s.\n", length, range);
}

bool query_command(const Options *options, GError **error)
{
    g_autoptr(Report) report = report_new(options->output, &options->report, error);
    if (!report)
        return false;
    Query query = {
        .stores = (const char *const *)options->stores,
        .events = options->events,
        .targets = &options->collector.targets,
        .range = options->range,
        .limit = QUERY_SIZE_LIMIT,
    };
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Recording) recording = query_run(&query, warnings, error);
    print_warnings(warnings);
    if (!recording)
        return false;
    print_range(recording);
    return report_output(report, recording, error);
}
