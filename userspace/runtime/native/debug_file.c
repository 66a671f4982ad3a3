/* Tells which separate debug file belongs to an ELF file. */

#include "runtime/native/elf_file.h"

#include "runtime/native/build_id.h"
#include "runtime/native/elf_digest.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_BYTES (64 << 10)

char *elf_file_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return size > 0 ? build_id_format(bytes, size) : NULL;
}

/* Not through the mapping, which would fill the holes of a file on tmpfs with memory. */
static bool has_checksum(int fd, GElf_Word checksum)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_size > MAX_CHECKSUMMED_BYTES)
        return false;
    uLong sum = 0;
    for (off_t at = 0; at < status.st_size;) {
        Bytef chunk[CHUNK_BYTES];
        ssize_t length = pread(fd, chunk, sizeof chunk, at);
        if (length <= 0)
            return false;
        sum = crc32_z(sum, chunk, length);
        at += length;
    }
    return sum == checksum;
}

/* A file left over from another build would give wrong names. */
static bool belongs_to(Elf *candidate, int fd, const char *id, GElf_Word checksum)
{
    g_autofree char *candidate_id = elf_file_build_id(candidate);
    return id ? g_strcmp0(candidate_id, id) == 0 : has_checksum(fd, checksum);
}

Elf *debug_file_choose(Elf *elf, const int *fds, size_t count)
{
    g_autofree char *id = elf_file_build_id(elf);
    GElf_Word checksum = 0;
    dwelf_elf_gnu_debuglink(elf, &checksum);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Elf) candidate = elf_file_open(fds[i]);
        if (candidate && elf_file_section(candidate, ".symtab") &&
            belongs_to(candidate, fds[i], id, checksum))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

const char *elf_file_debug_link(Elf *elf)
{
    GElf_Word checksum = 0;
    return elf_label(dwelf_elf_gnu_debuglink(elf, &checksum));
}
