#include "report/draft.h"

#include "base/capabilities.h"
#include "base/fd.h"
#include "base/out_of_memory.h"

#define FILE_MODE 0600
#define BUFFER_BYTES 65536 /* a folded file can have gigabytes */

bool file_fill(int fd, FileWriter writer, const void *content)
{
    FILE *out = fdopen(fd, "w");
    if (!out) {
        fd_clear(&fd);
        return false;
    }
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    setvbuf(out, buffer, _IOFBF, BUFFER_BYTES);
    writer(out, content);
    bool is_written = !ferror(out);
    return fclose(out) == 0 && is_written;
}

bool draft_write(int folder, const NewFile *file, struct stat *status)
{
    g_autofree char *name = g_strdup_printf("jprof-%08x.unfinished", g_random_int());
    g_auto(Leftover) draft = {.folder = folder, .name = name};
    scoped_fd int fd = leftover_create(&draft, FILE_MODE);
    if (fd < 0)
        return false;
    if (fchown(fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID")) == 0 && fstat(fd, status) == 0 &&
        file->fill(g_steal_fd(&fd), file->writer, file->content) &&
        renameat(folder, name, folder, file->name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, name, 0);
    errno = cause;
    return false;
}
