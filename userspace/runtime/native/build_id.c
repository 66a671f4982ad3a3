#include "runtime/native/build_id.h"

#include "runtime/native/elf_limits.h"

#include <elf.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

char *build_id_format(const uint8_t *bytes, size_t size)
{
    if (size < 2 || size > MAX_LABEL_BYTES / 2)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

static size_t padded(size_t size)
{
    return (size + 3) / 4 * 4;
}

char *build_id_from_notes(const char *path)
{
    g_autofree char *notes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &notes, &size, NULL))
        return NULL;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t owner = at + sizeof note;
        size_t content = owner + padded(note.n_namesz);
        if (content + note.n_descsz > size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + owner, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return build_id_format((const uint8_t *)notes + content, note.n_descsz);
        at = content + padded(note.n_descsz);
    }
    return NULL;
}
