/* An ELF file: symbols, unwind rows, the debug link and Go's table. Also as a debug file. */

#include "base/fd.h"
#include "runtime/native/code_checksums.h"
#include "tests/fuzz/digests.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/library_faults.h"

#include <libelf.h>

static bool copies_sections;

/* The linker sends the product's calls of these two here. */
typeof(elf_begin) __real_elf_begin;

/* ASan sees no read beyond a section in a mapped file. In a copy of the section, it does. */
Elf *__wrap_elf_begin(int fd, Elf_Cmd command, Elf *archive)
{
    return __real_elf_begin(fd, copies_sections ? ELF_C_READ : command, archive);
}

/* It would copy the whole file at once. Descriptors stay open here, so nothing needs it. */
int __wrap_elf_cntl(Elf *elf, Elf_Cmd command)
{
    return 0;
}

/* The collector must accept all that an honest worker makes, and get the same from it. */
static void check_with_handover(const ElfDigest *digest)
{
    digest_check(digest);
    g_autoptr(GBytes) sent = elf_digest_serialize(digest);
    g_autoptr(ElfDigest) received = elf_digest_deserialize(sent);
    g_assert(received);
    g_autoptr(GBytes) again = elf_digest_serialize(received);
    g_assert(g_bytes_equal(sent, again));
}

static void read_as_file(int fd)
{
    scoped_fd int debug_fd = sample_open("full.so");
    g_autoptr(ElfDigest) digest = elf_digest_read(fd, &debug_fd, 1);
    if (!digest)
        return;
    check_with_handover(digest);
    /* One is Go's, and the other only in .symtab. */
    if (digest_has_function(digest, "main.main") && digest_has_function(digest, "shop::total"))
        fuzz_reached_depth();
}

static void read_as_debug_file(int debug_fd)
{
    scoped_fd int fd = sample_open("stripped.so");
    g_autoptr(ElfDigest) digest = elf_digest_read(fd, &debug_fd, 1);
    check_with_handover(digest);
}

/* The file stands for the memory, too. */
static void read_for_checksums(int fd, size_t size)
{
    g_autoptr(ElfDigest) digest = elf_digest_read_outline(fd, true);
    if (!digest)
        return;
    check_with_handover(digest);
    g_autoptr(Memory) memory = memory_from_fd(dup(fd));
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(CodeCopy));
    code_checksums_find_copies(digest, memory, 0, (struct address_range){0, size}, copies);
    for (guint i = 0; i < copies->len; i++)
        g_assert(g_array_index(copies, CodeCopy, i).range.end <= size);
}

static void read_both_ways(const uint8_t *data, size_t size)
{
    scoped_fd int fd = fuzz_file(data, size);
    read_as_file(fd);
    read_as_debug_file(fd);
    read_for_checksums(fd, size);
}

static void run(const uint8_t *data, size_t size)
{
    copies_sections = !(size > EI_PAD && data[EI_PAD] % 2);
    ignoring_library_faults(read_both_ways, data, size);
}

static void write_seeds(void)
{
    const char *names[] = {"full.so", "stripped.so", "without_id.so", "without_rules.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GBytes) bytes = sample_bytes(names[i]);
        fuzz_seed(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    }
}

FUZZ_TARGET(elf, .ci_runs = 3000, .is_image = true)
