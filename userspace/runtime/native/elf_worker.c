/* The process in which an untrusted ELF file is parsed. */

#include "runtime/native/elf_digest.h"

#include "base/capabilities.h"
#include "base/child.h"
#include "system/container/memory_budget.h"
#include "system/process/access.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_CPU_SECONDS 30

static bool limit(int resource, rlim_t value)
{
    return setrlimit(resource, &(struct rlimit){value, value}) == 0;
}

/* The result takes memory too. Packing it takes twice its size of the heap. */
static bool limit_result(void)
{
    struct rlimit heap;
    return getrlimit(RLIMIT_DATA, &heap) == 0 &&
           limit(RLIMIT_FSIZE, MIN(heap.rlim_cur / 2, MAX_DIGEST_BYTES));
}

static bool confine(void)
{
    return capabilities_drop_as_nobody() && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && limit(RLIMIT_CORE, 0) &&
           limit(RLIMIT_NPROC, 0) && limit_result() && limit(RLIMIT_CPU, MAX_CPU_SECONDS);
}

/* GLib and libdw end the program when an allocation fails, which leaves errno set. */
static void exit_with_cause(void)
{
    _exit(errno == ENOMEM ? ELF_CHILD_OUT_OF_MEMORY : 1); // NOLINT(*signal-handler)
}

static void on_crash(int signal)
{
    exit_with_cause();
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *text, void *unused)
{
    exit_with_cause();
}

/* A bad file is no news for the kernel's log or the host's crash reporter. */
static void fail_quietly(void)
{
    const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGTRAP, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], on_crash);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
}

/*
 * A container's /proc/kcore or /proc/kmsg is the host's, and passes for a regular file. Those of
 * the kernel's other filesystems have no size.
 */
static int open_stored_file(int path_fd)
{
    struct stat status;
    struct statfs filesystem;
    bool is_stored = fstat(path_fd, &status) == 0 && status.st_size > 0 &&
                     fstatfs(path_fd, &filesystem) == 0 && filesystem.f_type != PROC_SUPER_MAGIC &&
                     filesystem.f_type != SYSFS_MAGIC;
    return is_stored ? reopen_regular(path_fd, O_RDONLY, NULL) : -1;
}

int elf_child_main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    fail_quietly();
    offer_to_oom_killer(); /* rather than the collector */
    /* Opened here, and not by the collector, since opening can hang. */
    int fd = open_stored_file(CHILD_FIRST_FD + ELF_CHILD_FILE);
    int debug_fds[MAX_DEBUG_FILES];
    size_t debug_count = 0;
    for (int i = 0; i < MAX_DEBUG_FILES; i++) {
        int debug_fd = open_stored_file(CHILD_FIRST_FD + ELF_CHILD_DEBUG_FILES + i);
        if (debug_fd >= 0)
            debug_fds[debug_count++] = debug_fd;
    }
    if (fd < 0 || !confine())
        return 1;
    g_autoptr(ElfDigest) digest = g_str_equal(kind, "whole")
                                      ? elf_digest_read(fd, debug_fds, debug_count)
                                      : elf_digest_read_outline(fd, g_str_equal(kind, "checksums"));
    /* libelf only returns NULL for want of memory, so a digest may lack whole tables. */
    if (!digest || errno == ENOMEM)
        exit_with_cause();

    g_autoptr(GBytes) bytes = elf_digest_serialize(digest);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return write(CHILD_FIRST_FD + ELF_CHILD_OUTPUT, data, size) == (ssize_t)size ? 0 : 1;
}
