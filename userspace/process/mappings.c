#include "process/mappings.h"

#include "base/clock.h"
#include "process/access.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DELETED_SUFFIX " (deleted)"

static void clear_mapping(void *mapping)
{
    g_ref_string_release(((Mapping *)mapping)->path);
}

Mappings *mappings_new(void)
{
    Mappings *mappings = g_array_new(false, false, sizeof(Mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    return mappings;
}

/* perf and /proc spell anonymous memory differently, and both mark deleted files. */
static char *intern_path(const char *path)
{
    if (strcmp(path, "[vdso]") != 0 && (path[0] != '/' || strcmp(path, "//anon") == 0))
        return g_ref_string_new_intern("");
    size_t suffix = g_str_has_suffix(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
    g_autofree char *plain = g_strndup(path, strlen(path) - suffix);
    return g_ref_string_new_intern(plain);
}

static void add_maps_line(Mappings *mappings, char *line, uint64_t now)
{
    const char *permissions = strchr(line, ' ');
    if (!permissions || strnlen(permissions, 4) < 4 || permissions[3] != 'x')
        return;
    Mapping mapping = {.seen_ns = now};
    int path_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &mapping.start,
               &mapping.end, &mapping.offset, &mapping.inode, &path_at) != 4)
        return;
    mapping.path = line + path_at;
    mappings_insert(mappings, &mapping);
}

Mappings *mappings_parse(const char *text)
{
    Mappings *mappings = mappings_new();
    uint64_t now = clock_now_ns();
    g_autofree char *lines = g_strdup(text);
    for (char *rest = lines; rest;)
        add_maps_line(mappings, strsep(&rest, "\n"), now);
    return mappings;
}

Mappings *mappings_read(int proc_fd, GError **error)
{
    g_autofree char *text = proc_read(proc_fd, "maps", error);
    return text ? mappings_parse(text) : NULL;
}

Mappings *mappings_inherit(const Mappings *parent)
{
    Mappings *mappings = mappings_new();
    for (guint i = 0; i < parent->len; i++) {
        Mapping copy = *mappings_at(parent, i);
        g_ref_string_acquire(copy.path);
        copy.inherited = true;
        g_array_append_val(mappings, copy);
    }
    return mappings;
}

static guint first_ending_above(const Mappings *mappings, uint64_t address)
{
    guint low = 0;
    for (guint high = mappings->len; low < high;) {
        guint middle = (low + high) / 2;
        if (mappings_at(mappings, middle)->end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void insert_part(Mappings *mappings, guint index, Mapping part, uint64_t start, uint64_t end)
{
    part.offset += start - part.start;
    part.start = start;
    part.end = end;
    g_ref_string_acquire(part.path);
    g_array_insert_val(mappings, index, part);
}

bool mappings_insert(Mappings *mappings, const Mapping *added)
{
    if (added->start >= added->end)
        return false;
    Mapping mapping = *added;
    mapping.path = intern_path(added->path);

    bool replaced_file = false;
    guint index = first_ending_above(mappings, mapping.start);
    while (index < mappings->len && mappings_at(mappings, index)->start < mapping.end) {
        Mapping old = *mappings_at(mappings, index);
        /* Even at the same place, as a rebuilt library may get its predecessor's inode. */
        replaced_file |= !mapping_is_anonymous(&old);
        if (old.end > mapping.end)
            insert_part(mappings, index + 1, old, mapping.end, old.end);
        if (old.start < mapping.start)
            mappings_at(mappings, index++)->end = mapping.start;
        else
            g_array_remove_index(mappings, index);
    }
    g_array_insert_val(mappings, index, mapping);
    return replaced_file;
}

Mapping *mappings_find(const Mappings *mappings, uint64_t address)
{
    guint index = first_ending_above(mappings, address);
    bool found = index < mappings->len && mappings_at(mappings, index)->start <= address;
    return found ? mappings_at(mappings, index) : NULL;
}

bool mapping_same_placement(const Mapping *a, const Mapping *b)
{
    /* On overlayfs, perf and /proc may give the inodes of different layers. */
    return a->start - a->offset == b->start - b->offset &&
           (a->inode == b->inode || a->path == b->path);
}

const char *mapping_file_name(const Mapping *mapping)
{
    const char *slash = strrchr(mapping->path, '/');
    return slash ? slash + 1 : mapping->path;
}
