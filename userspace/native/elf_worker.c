/* The process in which an untrusted ELF file is parsed. */

#include "native/elf_digest.h"

#include "base/child.h"
#include "process/access.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define NOBODY 65534
#define MAX_HEAP_BYTES (2048UL << 20)
#define MAX_DIGEST_BYTES (256UL << 20)

static bool limit(int resource, rlim_t value)
{
    return setrlimit(resource, &(struct rlimit){value, value}) == 0;
}

static bool confine(void)
{
    if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
        return false;
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           limit(RLIMIT_CORE, 0) && limit(RLIMIT_NPROC, 0) && limit(RLIMIT_DATA, MAX_HEAP_BYTES) &&
           limit(RLIMIT_FSIZE, MAX_DIGEST_BYTES);
}

int elf_digest_child_main(void)
{
    /* Opened here, and not by the collector, since opening can hang. */
    int fd = reopen_regular(CHILD_FIRST_FD + ELF_CHILD_FILE, O_RDONLY, NULL);
    int debug_fds[MAX_DEBUG_FILES];
    size_t debug_count = 0;
    for (int i = 0; i < MAX_DEBUG_FILES; i++) {
        int debug_fd = reopen_regular(CHILD_FIRST_FD + ELF_CHILD_DEBUG_FILES + i, O_RDONLY, NULL);
        if (debug_fd >= 0)
            debug_fds[debug_count++] = debug_fd;
    }
    g_autoptr(ElfDigest) digest =
        fd >= 0 && confine() ? elf_digest_read(fd, debug_fds, debug_count) : NULL;
    if (!digest)
        return 1;

    g_autoptr(GBytes) bytes = elf_digest_serialize(digest);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return write(CHILD_FIRST_FD + ELF_CHILD_OUTPUT, data, size) == (ssize_t)size ? 0 : 1;
}
