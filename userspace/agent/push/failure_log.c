#include "agent/push/failure_log.h"

#include "base/clock.h"

#include <inttypes.h>

#define QUIET_NS (600 * SECOND_NS)

static void write_message(FailureLog *log, Failure failure)
{
    const char *why = log->why[failure];
    uint64_t count = log->unlogged[failure];
    g_autofree char *windows =
        g_strdup_printf(count == 1 ? "%" PRIu64 " window" : "%" PRIu64 " windows", count);
    if (failure == FAILURE_UNREACHABLE)
        g_warning("cannot push to %s, so windows wait in the store: %s", log->backend, why);
    else if (failure == FAILURE_MISCONFIGURED)
        g_warning("%s refuses this URL, format, tenant or secret, so windows wait in the store: %s",
                  log->backend, why);
    else if (failure == FAILURE_LIMITED)
        g_warning("%s refuses some series for now, so those wait in the store: %s", log->backend,
                  why);
    else if (failure == FAILURE_UNREADABLE)
        g_warning("a window cannot be pushed for now: %s", why);
    else if (failure == FAILURE_UNSAVED)
        g_warning("a restart would push some windows again: %s", why);
    else if (failure == FAILURE_TOO_OLD)
        g_warning("left %s in the store only, as too old for %s: %s", windows, log->backend, why);
    else if (failure == FAILURE_REJECTED)
        g_warning("%s rejected %s, in whole or in part: %s", log->backend, windows, why);
    else if (failure == FAILURE_DAMAGED)
        g_warning("did not push %s because of damage: %s", windows, why);
    else
        g_warning("%s left the store unsent; raise --retain or --max-store", windows);
    log->unlogged[failure] = 0;
    log->quiet_until_ns[failure] = clock_now_ns() + QUIET_NS;
}

static bool is_quiet(const FailureLog *log, Failure failure)
{
    return clock_now_ns() < log->quiet_until_ns[failure];
}

void failure_log_add(FailureLog *log, Failure failure, uint64_t dropped_windows, const char *why)
{
    if (dropped_windows)
        log->counters->push.dropped_windows[failure] += dropped_windows;
    log->unlogged[failure] += dropped_windows;
    g_free(log->why[failure]);
    log->why[failure] = g_strdup(why);
    if (is_quiet(log, failure))
        return;
    write_message(log, failure);
    log->is_outage_logged |= failure == FAILURE_UNREACHABLE || failure == FAILURE_MISCONFIGURED;
}

void failure_log_add_success(FailureLog *log)
{
    if (log->is_outage_logged)
        g_message("pushing to %s works again", log->backend);
    log->is_outage_logged = false;
    for (Failure failure = 0; failure < FAILURE_COUNT; failure++)
        if (log->unlogged[failure] && !is_quiet(log, failure))
            write_message(log, failure);
}

void failure_log_close(FailureLog *log)
{
    for (Failure failure = 0; failure < FAILURE_COUNT; failure++) {
        if (log->unlogged[failure])
            write_message(log, failure);
        g_clear_pointer(&log->why[failure], g_free);
    }
}
