/*
 * Only its parent learns a process's exit status, so this goes by what the JVM leaves behind:
 *
 *                 attach socket   Agent_OnUnload
 *   normal exit   removed         called
 *   crash         removed         not called
 *   SIGKILL       left            not called
 */
#include "runtime/hotspot/attach/crash_watch.h"

#include "base/clock.h"
#include "runtime/hotspot/attach/circuit_breaker.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <sys/stat.h>

struct CrashWatch {
    const Job *job;
    const ControlPage *control;
    const ExitClock *exit_clock;
    unsigned checks_without_socket; /* while the JVM ran on */
    bool is_decided;
    bool has_crashed;
};

static GList *watches;

CrashWatch *crash_watch_new(const Job *job, const ControlPage *control, const ExitClock *exit_clock)
{
    CrashWatch *watch = g_new(CrashWatch, 1);
    *watch = (CrashWatch){.job = job, .control = control, .exit_clock = exit_clock};
    watches = g_list_prepend(watches, watch);
    return watch;
}

void crash_watch_free(CrashWatch *watch)
{
    watches = g_list_remove(watches, watch);
    g_free(watch);
}

static bool is_unlinked(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

static bool is_dumping_core(const Job *job)
{
    g_autofree char *status = proc_read(job->fds[FD_PROC], "status", NULL);
    return status && text_number(status, "CoreDumping:", 0) == 1;
}

/* The next JVM with its pid and /tmp, as in a restarted pod, removes a socket that was left. */
static bool socket_outlived_jvm(const CrashWatch *watch)
{
    uint64_t exit_ns = exit_clock_read_ns(watch->exit_clock);
    struct stat socket;
    if (!exit_ns || fstat(watch->job->fds[FD_SOCKET], &socket) < 0)
        return false;
    int64_t unlinked_us = socket.st_ctim.tv_sec * G_USEC_PER_SEC + socket.st_ctim.tv_nsec / 1000;
    return unlinked_us > clock_to_unix_us(exit_ns);
}

static bool left_signs_of_crash(const CrashWatch *watch)
{
    /* A map that vanished along with the socket means that a runtime cleared the whole /tmp. */
    bool was_cleared =
        watch->control->status == WRITER_CURRENT && is_unlinked(watch->job->fds[FD_MAP]);
    return is_unlinked(watch->job->fds[FD_SOCKET]) && !watch->control->saw_orderly_exit &&
           !was_cleared && !socket_outlived_jvm(watch);
}

static void decide_if_ended(CrashWatch *watch)
{
    if (watch->is_decided || !job_jvm_ends_within(watch->job, 0))
        return;
    watch->is_decided = true;
    watch->has_crashed = left_signs_of_crash(watch);
    if (watch->has_crashed)
        circuit_breaker_trip(watch->job->pid, &watch->job->traits, true);
}

bool crash_watch_has_crashed(CrashWatch *watch)
{
    decide_if_ended(watch);
    /* If the JVM runs on without its socket, another program removed that: it is no sign of a
     * crash. */
    if (!watch->is_decided && is_unlinked(watch->job->fds[FD_SOCKET]) &&
        !is_dumping_core(watch->job))
        watch->is_decided = ++watch->checks_without_socket > 1;
    return watch->has_crashed;
}

void crash_watch_check_all(void)
{
    for (GList *link = watches; link; link = link->next)
        decide_if_ended(link->data);
}
