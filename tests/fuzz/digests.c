#include "tests/fuzz/digests.h"

#include "runtime/native/elf_file.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

int sample_open(const char *name)
{
    g_autofree char *path = g_build_filename(BUILD_DIR "/fuzz/samples", name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        g_error("cannot open %s", path);
    return fd;
}

GBytes *sample_bytes(const char *name)
{
    int fd = sample_open(name);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    close(fd);
    return g_mapped_file_get_bytes(file);
}

static void check_functions(const SymbolTable *functions)
{
    for (guint i = 0; i < functions->symbols->len; i++) {
        const Symbol *symbol = symbol_table_at(functions, i);
        g_assert(i == 0 || symbol[-1].start <= symbol->start);
        g_assert(strlen(symbol_table_name(functions, symbol) ?: "") <= MAX_SYMBOL_NAME_BYTES);
        const Symbol *found = symbol_table_find(functions, symbol->start);
        g_assert(!found || found->start == symbol->start);
    }
}

void digest_check(const ElfDigest *digest)
{
    check_functions(digest->functions);
    const union unwind_row *rows = (const union unwind_row *)digest->rows->data;
    for (guint i = 1; i < digest->rows->len; i++)
        g_assert(rows[i - 1].address <= rows[i].address);

    uint64_t number = 0;
    elf_digest_bias(digest, 0x7000, 0x8000, 0, &number);
    g_variant_lookup(digest->exports, "gHotSpotVMStructs", "t", &number);
    g_assert(strlen(digest->soname) <= MAX_LABEL_BYTES);

    g_auto(GStrv) places = elf_digest_debug_places(digest, "/lib/sample.so");
    g_assert(g_strv_length(places) <= MAX_DEBUG_FILES);
    for (char **place = places; *place; place++)
        g_assert(**place == '/' && strlen(*place) < PATH_MAX);
}

bool digest_has_function(const ElfDigest *digest, const char *name)
{
    const SymbolTable *functions = digest->functions;
    for (guint i = 0; i < functions->symbols->len; i++) {
        if (g_strcmp0(symbol_table_name(functions, symbol_table_at(functions, i)), name) == 0)
            return true;
    }
    return false;
}
