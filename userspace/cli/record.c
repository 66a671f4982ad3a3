/* A recording: of what runs on the host, or of a program from its start to its exit. */
#include "cli/commands.h"

#include "base/clock.h"
#include "base/messages.h"
#include "cli/session.h"
#include "system/launch/supervisor.h"

#include <glib-unix.h>

#define PROGRESS_INTERVAL_MS 250
#define CLEAR_LINE "\r\033[K"

static uint64_t count_samples(const Session *session)
{
    uint64_t count = 0;
    for (Event event = 0; event < EVENT_COUNT; event++)
        count += recording_sample_count(session->sampling.recording, event);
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
                       "record while they are busy, or for longer");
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
