/* The child's side of a job: it may block on a container, and takes on the JVM's credentials. */
#include "runtime/hotspot/attach/helper.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/fd.h"
#include "runtime/hotspot/attach/control_page.h"
#include "runtime/hotspot/attach/headroom.h"
#include "runtime/hotspot/attach/library_file.h"
#include "runtime/hotspot/attach/listener.h"
#include "runtime/hotspot/attach/map_file.h"
#include "runtime/hotspot/attach/tmp_folder.h"
#include "system/process/access.h"

#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_DURATION_MS 200
#define MAX_HEAP_BYTES (512 << 20)

typedef struct {
    Job *job;
    int channel;
    ControlPage *control; /* NULL until the JVM has a copy of the helper */
    bool has_musl_copy;
    uint64_t map_size_limit;
} Load;

static void load_clear(Load *load)
{
    g_clear_pointer(&load->control, control_page_unmap);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

/* Succeeds also if the JVM has no copy. */
static bool find_loaded_copy(Load *load, GError **error)
{
    Job *job = load->job;
    if (!identity_drop(error))
        return false;
    g_autofree char *maps = proc_read(job->fds[FD_PROC], "maps", error);
    if (!maps)
        return false;
    load->has_musl_copy = strstr(maps, "/" LIBRARY_PREFIX) && strstr(maps, "/ld-musl-");
    if (!control_page_is_in(maps))
        return true;
    job_log(job, "the helper is in its memory");
    job->fds[FD_CONTROL] = control_page_open(job->fds[FD_PROC], maps, job_access_mode(job), error);
    if (job->fds[FD_CONTROL] >= 0)
        load->control = control_page_map(job->fds[FD_CONTROL], error);
    return load->control != NULL;
}

/* The kernel releases the lock of a collector that is killed, so the next one takes over. */
static bool become_owner(Job *job)
{
    job->is_owner = flock(job->fds[FD_CONTROL], LOCK_EX | LOCK_NB) == 0;
    return job->is_owner;
}

/* A dry job takes no lock. It goes by the lease, which outlasts a killed owner by a little. */
static bool try_to_take_over(Load *load)
{
    return load->job->is_dry_run ? !control_page_has_lease(load->control) : become_owner(load->job);
}

static bool open_map(Load *load, GError **error)
{
    Job *job = load->job;
    fd_clear(&job->fds[FD_MAP]);
    if (!identity_assume(&job->identity, error) ||
        !map_file_open(job, load->control->map_inode, error))
        return false;
    if (job->is_owner)
        flock(job->fds[FD_MAP], LOCK_SH | LOCK_NB);
    return true;
}

static bool open_current_map(Load *load, GError **error)
{
    Job *job = load->job;
    job->generation = load->control->generation;
    if (!control_page_is_current(load->control, error))
        return false;
    job->current_from_ns = clock_now_ns();
    return open_map(load, error);
}

static bool is_still_wanted(const Load *load, GError **error)
{
    load->job->was_cancelled = job_is_cancelled(load->channel);
    return !load->job->was_cancelled || verdict_skip(error, "profiling ended first");
}

static bool request_load(Load *load, const char *path, const char *option, GError **error)
{
    if (!is_still_wanted(load, error) || !identity_assume(&load->job->identity, error))
        return false;
    load->job->was_touched = true;
    bool is_loaded = listener_load(load->job, path, option, error);
    job_log(load->job, "asked it to load %s with the option %s: %s", path, option,
            is_loaded ? "done" : "failed");
    return is_loaded;
}

/* Loads the library without starting it, so that we hold the control page before anything can go
 * wrong in JVMTI. */
static bool load_first_copy(Load *load, const char *path, GError **error)
{
    if (!request_load(load, path, path, error) || !find_loaded_copy(load, error))
        return false;
    return (load->control && become_owner(load->job)) ||
           fail(error, "the helper was loaded, but its control page is missing or taken");
}

/* A failure here stops the helper, with the status that a failed write of its own would set. */
static void write_listing(const Load *load)
{
    g_autoptr(GString) listing = map_file_list_memory(load->job);
    if (MAP_MARKER_LENGTH + listing->len > load->map_size_limit) {
        control_page_stop(load->control, WRITER_MAP_FULL, 0);
        return;
    }
    job_log(load->job, "listed its code from memory, in %zu bytes", listing->len);
    int error_number = map_file_add_listing(load->job, listing);
    if (error_number)
        control_page_stop(load->control,
                          error_number == EBUSY ? WRITER_MAP_FOREIGN : WRITER_IO_FAILED,
                          error_number);
}

/* The three steps of jvmhelper/control.h. The page tells how they went. */
static bool start_with_listing(Load *load, const char *path, GError **error)
{
    if (!request_load(load, path, HELPER_OPTION_FOLLOW, error))
        return false;
    if (load->control->status != WRITER_LISTING)
        return true;
    if (!open_map(load, error))
        return false;
    write_listing(load);
    control_page_renew_lease(load->control);
    return request_load(load, path, HELPER_OPTION_RESUME, error);
}

static bool start_helper(Load *load, const char *path, GError **error)
{
    if (!load->control && !load_first_copy(load, path, error))
        return false;
    load->control->size_limit = load->map_size_limit;
    control_page_renew_lease(load->control);
    return load->job->lists_memory ? start_with_listing(load, path, error)
                                   : request_load(load, path, HELPER_OPTION_START, error);
}

static LibraryFile *plan_library_file(const Load *load, GError **error)
{
    if (load->has_musl_copy) {
        verdict_skip(error, "it holds the helper from an earlier run, and musl can only load a "
                            "second copy; restart it, or give it the helper with -agentpath");
        return NULL;
    }
    g_autofree char *loaded_path =
        load->control ? g_strndup(load->control->library_path, sizeof load->control->library_path)
                      : NULL;
    return library_file_plan(load->job, loaded_path, error);
}

static bool has_room_in_tmp(Load *load, GError **error)
{
    return identity_assume(&load->job->identity, error) &&
           tmp_folder_has_room(load->job->fds[FD_TMP], &load->map_size_limit, error) &&
           map_file_may_be_replaced(load->job, error) && identity_drop(error);
}

/* Every check comes before the signal. Those whose result can change soonest come last. */
static LibraryFile *check_and_plan(Load *load, GError **error)
{
    Job *job = load->job;
    if (job->lists_memory && job->fds[FD_MEMORY] < 0 && !job->is_dry_run) {
        verdict_not_yet(error, "its memory could not be opened");
        return NULL;
    }
    jvm_traits_read(job->fds[FD_PROC], &job->traits);
    if (!circuit_breaker_admits(&job->breaker, &job->traits, error) ||
        !identity_is_mapped(job->fds[FD_PROC], &job->identity, error))
        return NULL;
    g_autoptr(LibraryFile) library =
        has_room_in_tmp(load, error) ? plan_library_file(load, error) : NULL;
    if (!library || !process_has_headroom(job->fds[FD_PROC], error) ||
        !is_still_wanted(load, error) || !listener_check(job, error))
        return NULL;
    return g_steal_pointer(&library);
}

static bool attach(Load *load, const LibraryFile *library, GError **error)
{
    Job *job = load->job;
    job_log(job, "it has the headroom, and its /tmp, threads and seccomp filters allow an attach");
    if (!listener_open(job, load->channel, error) || !library_file_write(library, error))
        return false;
    job_log(job, "wrote %s as user %u", library->path, library->writer.uid);
    bool started = start_helper(load, library->path, error);
    /* Were the name free while the JVM may still load it, another user could put a file there. */
    if (!job->is_unanswered)
        library_file_remove(library);
    return started;
}

static bool find_permanent_helper(Load *load, GError **error)
{
    if (!find_loaded_copy(load, error))
        return false;
    if (!load->control || !load->control->is_permanent)
        return verdict_skip(error, "it was not started with -agentpath");
    return tmp_folder_open(load->job, error) && open_current_map(load, error);
}

/* Undoes a load, if it was ours. */
static void load_undo(Job *job)
{
    g_autoptr(ControlPage) control =
        job->is_owner ? control_page_map(job->fds[FD_CONTROL], NULL) : NULL;
    if (!control)
        return;
    control_page_end_lease(control);
    if (identity_assume(&job->identity, NULL) &&
        (job->fds[FD_MAP] >= 0 || map_file_open(job, control->map_inode, NULL)))
        map_file_remove(job);
    fd_clear(&job->fds[FD_MAP]);
    flock(job->fds[FD_CONTROL], LOCK_UN);
    job->is_owner = false;
}

/*
 * On failure, no helper is left running on our account. A dry job ends before the signal, and has
 * FD_MAP only if a helper runs already.
 */
static bool load_or_join(Load *load, GError **error)
{
    Job *job = load->job;
    if (!tmp_folder_open(job, error))
        return false;
    scoped_fd int lock = job->is_dry_run ? -1 : tmp_folder_lock(job->fds[FD_TMP], error);
    if ((lock < 0 && !job->is_dry_run) || !find_loaded_copy(load, error))
        return false;
    if (load->control && (load->control->is_permanent || !try_to_take_over(load)))
        return open_current_map(load, error);

    g_autoptr(LibraryFile) library = check_and_plan(load, error);
    if (job->is_dry_run)
        return library != NULL;
    bool loaded = library && attach(load, library, error) && open_current_map(load, error);
    if (!loaded)
        load_undo(job);
    return loaded;
}

static bool keep_map(Job *job, GError **error)
{
    if (job->fds[FD_TMP] < 0 && !tmp_folder_open(job, error))
        return false;
    /* The job for a JVM with the same pid and /tmp must find this map whole, or not at all. */
    G_GNUC_UNUSED scoped_fd int lock = tmp_folder_wait_for_lock(job->fds[FD_TMP]);
    if (!identity_assume(&job->identity, error))
        return false;
    if (map_file_keep(job, error))
        return true;
    if (job->is_owner)
        map_file_remove(job);
    return false;
}

static bool remove_map(const Job *job, GError **error)
{
    if (!identity_assume(&job->identity, error))
        return false;
    map_file_remove(job);
    return true;
}

static bool run(Job *job, int channel, GError **error)
{
    g_auto(Load) load = {.job = job, .channel = channel};
    switch (job->kind) {
    case JOB_LOAD:
        return load_or_join(&load, error);
    case JOB_FIND:
        return find_permanent_helper(&load, error);
    case JOB_REMOVE_MAP:
        return remove_map(job, error);
    case JOB_KEEP_MAP:
        return keep_map(job, error);
    }
    return fail(error, "unknown job");
}

int helper_child_main(int argc, char **argv)
{
    /* A service manager signals the whole cgroup; a job cut short would leave files behind. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);

    /* A process can make its files in /proc gigabytes long. */
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_HEAP_BYTES, MAX_HEAP_BYTES});

    int channel = CHILD_FIRST_FD;
    g_auto(Job) job;
    job_init(&job);
    if (!job_receive(channel, &job))
        return 2;

    g_autoptr(GError) error = NULL;
    run(&job, channel, &error);
    job.verdict = verdict_of(error);
    /* A dying JVM loses its files before its pidfd reports the end. Wait, so that the collector can
     * tell. */
    if (job.kind == JOB_LOAD && error && (job.was_touched || job.verdict == VERDICT_FAILED))
        job_jvm_ends_within(&job, EXIT_DURATION_MS);
    g_strlcpy(job.reason, error ? error->message : "", sizeof job.reason);
    if (job_send(channel, &job, NULL))
        return 0;
    if (job.kind == JOB_LOAD) /* the collector is gone, or waits no longer */
        load_undo(&job);
    return 1;
}
