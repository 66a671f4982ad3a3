#include "runtime/perf_map/map_search.h"

#include "base/fd.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_DESCRIPTORS 1024 /* runtimes open their maps early, and keep them open */
#define MAX_ANCESTORS 8

/* In an entry of /proc/PID/pagemap. */
#define PAGE_NUMBER ((UINT64_C(1) << 55) - 1)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

/* A child inherits its parent's map, so the name must have the process's own pid. */
static char *own_map_suffix(int proc_fd)
{
    g_autofree char *status = proc_read(proc_fd, "status", NULL);
    g_auto(GStrv) pids = text_field(status, "NSpid:");
    return pids[0] ? g_strdup_printf("/perf-%s.map", pids[g_strv_length(pids) - 1]) : NULL;
}

static bool leads_to(int dir_fd, const char *link, const char *suffix)
{
    char path[PATH_MAX] = "";
    return readlinkat(dir_fd, link, path, sizeof path - 1) > 0 && strstr(path, suffix);
}

static bool writes_to(int proc_fd, const char *link, const char *suffix)
{
    struct stat status;
    return leads_to(proc_fd, link, suffix) &&
           fstatat(proc_fd, link, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & S_IWUSR;
}

/* The process can put another file under the number at any time, so what we hold is checked. */
static int open_link(Guard *guard, int proc_fd, const char *link, const char *suffix)
{
    guard_review(guard, proc_fd);
    scoped_fd int path_fd = guard_open_proc(guard, proc_fd, link, O_PATH);
    g_autofree char *own_link = g_strdup_printf("/proc/self/fd/%d", path_fd);
    bool may_read =
        leads_to(AT_FDCWD, own_link, suffix) && guard_file_is_local(guard, proc_fd, path_fd);
    return may_read ? reopen_regular(path_fd, O_RDONLY, NULL) : -1;
}

int open_written_perf_map(Guard *guard, pid_t pid)
{
    scoped_fd int proc_fd = proc_open(pid, NULL);
    g_autofree char *suffix = proc_fd < 0 ? NULL : own_map_suffix(proc_fd);
    g_autoptr(GDir) descriptors = suffix ? proc_list(proc_fd, "fd", NULL) : NULL;
    const char *number = NULL;
    for (int i = 0; descriptors && i < MAX_DESCRIPTORS && (number = g_dir_read_name(descriptors));
         i++) {
        g_autofree char *link = g_strconcat("fd/", number, NULL);
        if (writes_to(proc_fd, link, suffix))
            return open_link(guard, proc_fd, link, suffix);
    }
    return -1;
}

/* The physical page at the address, or 0 unless another process has it too. Sets *parent. */
static uint64_t shared_page(Guard *guard, pid_t pid, uint64_t address, pid_t *parent)
{
    scoped_fd int proc_fd = pid ? proc_open(pid, NULL) : -1;
    if (proc_fd < 0)
        return 0;
    guard_review(guard, proc_fd);
    scoped_fd int fd = guard_open_proc(guard, proc_fd, "pagemap", O_RDONLY);
    uint64_t entry = 0;
    off_t offset = (off_t)(address / getpagesize() * sizeof entry);
    if (fd < 0 || guard_read_proc(guard, fd, &entry, sizeof entry, offset) != sizeof entry ||
        entry & PAGE_IS_EXCLUSIVE)
        return 0;
    g_autofree char *status = proc_read(proc_fd, "status", NULL);
    *parent = (pid_t)text_number(status, "PPid:", 0);
    return entry & PAGE_NUMBER;
}

pid_t find_ancestor_with_page(Guard *guard, pid_t pid, uint64_t address)
{
    pid_t found = 0;
    pid_t next = 0;
    uint64_t page = shared_page(guard, pid, address, &next);
    for (int i = 0; page && i < MAX_ANCESTORS; i++) {
        pid_t ancestor = next;
        if (shared_page(guard, ancestor, address, &next) != page)
            break;
        found = ancestor;
    }
    return found;
}
