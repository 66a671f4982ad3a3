/* Tells which separate debug file belongs to an ELF file. */

#include "native/elf_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

#define MAX_CHECKSUMMED_BYTES (4096UL << 20)

char *elf_file_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size < 2)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, false);
}

/* A file left over from another build would give wrong names. */
static bool belongs_to(Elf *candidate, const char *id, GElf_Word checksum)
{
    if (id) {
        g_autofree char *candidate_id = elf_file_build_id(candidate);
        return g_strcmp0(candidate_id, id) == 0;
    }
    size_t size = 0;
    const char *bytes = elf_rawfile(candidate, &size);
    return bytes && size <= MAX_CHECKSUMMED_BYTES &&
           crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

Elf *debug_file_choose(Elf *elf, const int *fds, size_t count)
{
    g_autofree char *id = elf_file_build_id(elf);
    GElf_Word checksum = 0;
    dwelf_elf_gnu_debuglink(elf, &checksum);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Elf) candidate = elf_file_open(fds[i]);
        if (candidate && elf_file_section(candidate, ".symtab") &&
            belongs_to(candidate, id, checksum))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

const char *elf_file_debug_link(Elf *elf)
{
    GElf_Word checksum = 0;
    return dwelf_elf_gnu_debuglink(elf, &checksum);
}
