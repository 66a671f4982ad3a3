/* The process in which an untrusted ELF file is parsed. */

#include "native/elf_digest.h"

#include "base/child.h"
#include "base/fd.h"
#include "native/elf_file.h"
#include "process/access.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define FILE_FD (CHILD_FIRST_FD + ELF_CHILD_FILE)
#define ROOT_FD (CHILD_FIRST_FD + ELF_CHILD_ROOT)
#define OUTPUT_FD (CHILD_FIRST_FD + ELF_CHILD_OUTPUT)

#define NOBODY 65534
#define MAX_HEAP_BYTES (2048UL << 20)
#define MAX_DIGEST_BYTES (256UL << 20)

static bool limit(int resource, rlim_t value)
{
    return setrlimit(resource, &(struct rlimit){value, value}) == 0;
}

static bool confine(void)
{
    close(ROOT_FD);
    if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
        return false;
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           limit(RLIMIT_CORE, 0) && limit(RLIMIT_NPROC, 0) && limit(RLIMIT_DATA, MAX_HEAP_BYTES) &&
           limit(RLIMIT_FSIZE, MAX_DIGEST_BYTES);
}

typedef char Place[PATH_MAX];

static void list_debug_places(int fd, const char *path, Place *places)
{
    g_autoptr(Elf) elf = confine() ? elf_file_open(fd) : NULL;
    g_auto(GStrv) found = elf ? debug_file_places(elf, path) : NULL;
    for (int i = 0; found && found[i] && i < MAX_DEBUG_FILE_PLACES; i++)
        g_strlcpy(places[i], found[i], sizeof(Place));
}

/*
 * Only root may be allowed to open a debug file, but only parsing tells where it is. So a confined
 * process lists the places first. Returns how many descriptors were stored.
 */
static size_t open_debug_files(int fd, const char *path, int fds[MAX_DEBUG_FILE_PLACES])
{
    Place *places = mmap(NULL, MAX_DEBUG_FILE_PLACES * sizeof(Place), PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t lister = places == MAP_FAILED ? -1 : fork();
    if (lister == 0) {
        list_debug_places(fd, path, places);
        _exit(0);
    }
    if (lister < 0 || waitpid(lister, NULL, 0) < 0)
        return 0;

    size_t count = 0;
    for (int i = 0; i < MAX_DEBUG_FILE_PLACES; i++) {
        places[i][sizeof(Place) - 1] = '\0';
        scoped_fd int path_fd = root_open(ROOT_FD, places[i], O_PATH, NULL);
        fds[count] = path_fd < 0 ? -1 : reopen_regular(path_fd, O_RDONLY, NULL);
        count += fds[count] >= 0;
    }
    return count;
}

/* The argument is the file's path in its container. */
int elf_digest_child_main(int argc, char **argv)
{
    /* Opened here, and not by the collector, since opening can hang. */
    scoped_fd int fd = reopen_regular(FILE_FD, O_RDONLY, NULL);
    if (argc != 2 || fd < 0)
        return 1;
    int debug_fds[MAX_DEBUG_FILE_PLACES];
    size_t debug_count = open_debug_files(fd, argv[1], debug_fds);
    g_autoptr(ElfDigest) digest = confine() ? elf_digest_read(fd, debug_fds, debug_count) : NULL;
    if (!digest)
        return 1;

    g_autoptr(GBytes) bytes = elf_digest_serialize(digest);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return write(OUTPUT_FD, data, size) == (ssize_t)size ? 0 : 1;
}
