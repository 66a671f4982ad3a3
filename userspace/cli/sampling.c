#include "cli/sampling.h"

#include "base/fd.h"
#include "base/messages.h"
#include "system/host/checks.h"

#include <glib-unix.h>

bool sampling_check(const Options *options, GError **error)
{
    EventSet missing = options->collector.events & ~sampler_available_events();
    if (missing)
        return fail(error, "this release cannot sample the event %s: take it out of --event",
                    EVENTS[g_bit_nth_lsf(missing, -1)].name);
    const CollectorOptions *wanted = &options->collector;
    bool samples_waits = sampler_sources_of(wanted->events) & EVENT_BIT(EVENT_WALL);
    return host_check(options->assume_fixed_kernel, wanted->btf_path, error) &&
           (!samples_waits || finding_passes(scheduler_check(true, wanted->btf_path), error));
}

static gboolean request_stop(void *sampling)
{
    ((Sampling *)sampling)->should_stop = true;
    return G_SOURCE_CONTINUE;
}

void sampling_stop_on_signals(Sampling *sampling)
{
    g_unix_signal_add(SIGINT, request_stop, sampling);
    g_unix_signal_add(SIGTERM, request_stop, sampling);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
        g_unix_signal_add(SIGHUP, request_stop, sampling);
    signal(SIGPIPE, SIG_IGN);
}

bool sampling_open(Sampling *sampling, const Options *options, GError **error)
{
    sampling->recording = recording_new();
    sampling->warnings = g_ptr_array_new_with_free_func(g_free);
    host_add_warnings(sampling->warnings, options->collector.helper_mode != HELPER_MODE_NEVER);
    fd_limit_raise();
    sampling->collector =
        collector_new(&options->collector, sampling->recording, sampling->warnings, error);
    return sampling->collector;
}

bool sampling_start(Sampling *sampling, const Options *options, GError **error)
{
    return sampling_open(sampling, options, error) && collector_start(sampling->collector, error);
}

void sampling_clear(Sampling *sampling)
{
    g_clear_handle_id(&sampling->duration_timer, g_source_remove);
    g_clear_pointer(&sampling->collector, collector_free);
    g_clear_pointer(&sampling->recording, recording_free);
    g_clear_pointer(&sampling->warnings, g_ptr_array_unref);
}

void sampling_stop_after(Sampling *sampling, double seconds)
{
    if (seconds > 0)
        sampling->duration_timer = g_timeout_add((guint)(seconds * 1000), request_stop, sampling);
}

bool sampling_iterate(Sampling *sampling)
{
    if (sampling->should_stop || collector_targets_are_gone(sampling->collector)) {
        g_clear_handle_id(&sampling->duration_timer, g_source_remove);
        return false;
    }
    g_main_context_iteration(NULL, true);
    return true;
}

void sampling_print_warnings(Sampling *sampling)
{
    print_warnings(sampling->warnings);
    g_ptr_array_set_size(sampling->warnings, 0);
}
