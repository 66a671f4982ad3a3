#include "report/file_jobs.h"

#include "base/fd.h"
#include "system/container/memory_budget.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MAX_THREADS 4
#define STACK_BYTES (8 << 20) /* a thread's, which resource limits count in full */

typedef struct {
    Folder *folder;
    GArray *jobs;
    uint64_t max_memory;
    const MemoryBudget *budget;
    bool files_take_memory; /* they go to a tmpfs, and count towards a cgroup's limit */
    atomic_uint next;
} Batch;

static void write_file(const Batch *batch, FileJob *job)
{
    folder_write_file(batch->folder, job->name, job->writer, job->content, &job->error);
}

static void *work(void *data)
{
    Batch *batch = data;
    for (guint i; (i = batch->next++) < batch->jobs->len;)
        write_file(batch, &g_array_index(batch->jobs, FileJob, i));
    return NULL;
}

/* The calling thread works too, so all is written even if no other thread can be started. */
static void run_side_by_side(Batch *batch, guint threads)
{
    GThread *helpers[MAX_THREADS] = {0};
    for (guint i = 1; i < threads && i < batch->jobs->len; i++)
        helpers[i] = g_thread_try_new("report", work, batch, NULL);
    work(batch);
    for (size_t i = 0; i < MAX_THREADS; i++)
        g_clear_pointer(&helpers[i], g_thread_join);
}

/* Running out of memory ends a process, so a job that may not fit is tried in a child. */
typedef struct {
    const Batch *batch;
    const FileJob *job;
} Trial;

/* Exits with 0 or an errno. */
G_NORETURN static void run_trial(int fd, FileWriter writer, const Trial *trial)
{
    const Batch *batch = trial->batch;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    offer_to_oom_killer();
    out_of_memory_leave_to_parent();
    memory_watch_resume();
    memory_watch_start(batch->max_memory);
    if (batch->files_take_memory) {
        /* The file outlives us, so it may take only half of the cgroup's free memory. */
        rlim_t most = memory_budget_cgroup_room(batch->budget).bytes / 2;
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, most});
    }
    if (file_fill(fd, writer, trial->job->content))
        _exit(0);
    _exit(errno == EFBIG && batch->files_take_memory ? ENOMEM : errno ?: EIO);
}

static bool fill_in_child(int given_fd, FileWriter writer, const void *trial)
{
    scoped_fd int fd = given_fd;
    memory_watch_pause();
    pid_t child = fork();
    if (child == 0)
        run_trial(fd, writer, trial);
    int status = 0;
    bool has_run = child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
    memory_watch_resume();
    if (WIFSIGNALED(status))
        errno = WTERMSIG(status) == SIGKILL ? ENOMEM : EINTR;
    else
        errno = has_run ? WEXITSTATUS(status) : ENOMEM;
    return errno == 0;
}

static MemoryRoom measure_room(const Batch *batch)
{
    malloc_trim(0);
    return memory_budget_room(batch->budget);
}

static void run_with_care(const Batch *batch, FileJob *job)
{
    MemoryRoom room = measure_room(batch);
    if (!job->is_optional || (job->most_memory <= room.bytes && !batch->files_take_memory)) {
        write_file(batch, job);
        return;
    }
    NewFile file = {job->name, job->writer, &(Trial){batch, job}, fill_in_child};
    if (!folder_add_file(batch->folder, &file, &job->error) && job->error->code == ENOMEM) {
        g_clear_error(&job->error);
        job->is_left_out = true;
        job->limit = room.limit;
        if (batch->files_take_memory && job->most_memory <= room.bytes)
            job->limit = memory_budget_cgroup_room(batch->budget).limit;
    }
}

/* How many of the largest job fit in memory at once. */
static uint64_t count_fitting(const Batch *batch)
{
    uint64_t largest = 0;
    for (guint i = 0; i < batch->jobs->len; i++)
        largest = MAX(largest, g_array_index(batch->jobs, FileJob, i).most_memory);
    return batch->files_take_memory ? 0 : measure_room(batch).bytes / (largest + STACK_BYTES);
}

/* One job more than there are cores would run alone at the end, so it shares them from the start.
 */
static guint count_useful_threads(const GArray *jobs)
{
    guint cores = g_get_num_processors();
    return MIN(cores > 1 && jobs->len == cores + 1 ? jobs->len : cores, MAX_THREADS);
}

void file_jobs_run(Folder *folder, GArray *jobs, uint64_t max_memory, GError **error)
{
    g_autoptr(MemoryBudget) budget = memory_budget_new(max_memory);
    Batch batch = {
        .folder = folder,
        .jobs = jobs,
        .max_memory = max_memory,
        .budget = budget,
        .files_take_memory = folder_is_in_memory(folder) &&
                             memory_budget_cgroup_room(budget).bytes != NO_MEMORY_LIMIT,
    };
    uint64_t fitting = count_fitting(&batch);
    if (fitting > 0)
        run_side_by_side(&batch, MIN(fitting, count_useful_threads(jobs)));

    for (guint i = 0; i < jobs->len; i++) {
        FileJob *job = &g_array_index(jobs, FileJob, i);
        if (fitting == 0)
            run_with_care(&batch, job);
        if (job->error)
            g_propagate_error(*error ? NULL : error, g_steal_pointer(&job->error));
    }
}
