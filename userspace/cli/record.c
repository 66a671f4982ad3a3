#include "cli/record.h"

#include "base/clock.h"
#include "cli/session.h"
#include "cli/stop_signals.h"

#include <inttypes.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_MS 250
#define CLEAR_LINE "\r\033[K"

typedef struct {
    const Session *session;
    uint64_t start_ns;
} Progress;

static gboolean show_progress(void *data)
{
    const Progress *progress = data;
    const Session *session = progress->session;
    fprintf(stderr, CLEAR_LINE "%" PRIu64 " s", (clock_now_ns() - progress->start_ns) / SECOND_NS);
    if (session->options->duration_seconds > 0)
        fprintf(stderr, " of %g s", session->options->duration_seconds);
    fprintf(stderr, ", %" PRIu64 " samples", recording_sample_count(session->recording, EVENT_CPU));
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

    Progress progress = {.session = session, .start_ns = clock_now_ns()};
    guint ticker =
        isatty(STDERR_FILENO) ? g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, &progress) : 0;
    session_sample(session);
    if (ticker)
        fputs(CLEAR_LINE, stderr);
    g_clear_handle_id(&ticker, g_source_remove);
    if (!session->should_stop)
        fputs("The selected processes have ended.\n", stderr);
}

bool record_command(const Options *options, GError **error)
{
    if (!host_check(&options->host, error))
        return false;
    g_auto(Session) session = {0};
    stop_signals_catch(&session.should_stop);
    if (!session_start(&session, options, error))
        return false;
    sample_with_progress(&session);
    session_finish(&session);

    if (recording_sample_count(session.recording, EVENT_CPU) > 0)
        return session_write_report(&session, stdout, error);
    if (!session.found_targets)
        return fail(error, "no samples, as nothing that ran matched the selectors: "
                           "jprof-bpf list shows what runs here");
    return fail(error, "no samples, as the selected processes used next to no CPU time: "
                       "record while they are busy, or for longer");
}
