/* The process in which an untrusted ELF file is parsed. */

#include "native/elf_digest.h"

#include "base/child.h"
#include "base/fd.h"
#include "process/access.h"

#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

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
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && limit(RLIMIT_CORE, 0) &&
           limit(RLIMIT_NPROC, 0) && limit(RLIMIT_DATA, MAX_HEAP_BYTES) &&
           limit(RLIMIT_FSIZE, MAX_DIGEST_BYTES);
}

/* The argument is the file's path in its container. */
int elf_digest_child_main(int argc, char **argv)
{
    /* Opened here, and not by the collector, since opening can hang. */
    scoped_fd int fd = reopen_regular(CHILD_FIRST_FD + ELF_CHILD_FILE, O_RDONLY, NULL);
    if (argc != 2 || fd < 0 || !confine())
        return 1;
    g_autoptr(ElfDigest) digest = elf_digest_read(fd, CHILD_FIRST_FD + ELF_CHILD_ROOT, argv[1]);
    if (!digest)
        return 1;

    g_autoptr(GBytes) bytes = elf_digest_serialize(digest);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return write(CHILD_FIRST_FD + ELF_CHILD_OUTPUT, data, size) == (ssize_t)size ? 0 : 1;
}
