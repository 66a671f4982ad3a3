#include "cli/record_program.h"

#include "base/messages.h"
#include "cli/session.h"
#include "system/launch/supervisor.h"

#include <glib-unix.h>

static bool has_ended(int lifeline)
{
    return g_poll(&(GPollFD){.fd = lifeline, .events = G_IO_HUP}, 1, 0) > 0;
}

static gboolean on_program_end(int lifeline, GIOCondition condition, void *session)
{
    ((Session *)session)->should_stop = true;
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

/* No failure: the exit status stays the program's. */
static void explain_no_samples(const Session *session)
{
    if (session->found_targets)
        print_message("warning", "no samples, as the command used next to no CPU time: "
                                 "raise --frequency");
    else
        print_message("warning", "no samples, as the command matched none of the selectors: "
                                 "leave them out");
}

/* Whoever ends the program before it has run, or keeps it from running, says why. */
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
    if (recording_sample_count(session.recording, EVENT_CPU) > 0)
        return session_write_report(&session, stderr, error);
    explain_no_samples(&session);
    return true;
}

bool record_program(const Options *options, GError **error)
{
    return host_check(&options->host, error) &&
           supervisor_run(options->program, collect, options, error);
}
