#include "system/process/mappings.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DELETED_SUFFIX " (deleted)"

#define MAX_LOAD_NS (50 * MILLISECOND_NS)
#define MAX_LINE_BYTES (PATH_MAX + 128) /* a path in /proc can be of any length */
#define MAX_TEXT_BYTES (256 << 20)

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

/* perf and /proc spell it differently. */
static bool is_anonymous_path(const char *path)
{
    return strcmp(path, "[vdso]") != 0 && (path[0] != '/' || strcmp(path, "//anon") == 0 ||
                                           strcmp(path, "/anon_hugepage (deleted)") == 0);
}

static char *copy_path(const char *path)
{
    if (is_anonymous_path(path))
        return g_ref_string_new("");
    size_t suffix = g_str_has_suffix(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
    return g_ref_string_new_len(path, (gssize)(strlen(path) - suffix));
}

/* The path stays in the line. */
static bool parse_line(char *line, Mapping *area)
{
    *area = (Mapping){.seen_ns = clock_now_ns()};
    char permissions[5] = "";
    int path_at = 0;
    int count =
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &area->start,
               &area->end, permissions, &area->offset, &area->inode, &path_at);
    area->is_writable = permissions[1] == 'w';
    area->path = line + path_at;
    return count == 5;
}

/* A file's first area has offset 0. Anonymous code below a later one is where the file's was. */
static void suspect_moves(Mappings *mappings, guint first, const Mapping *area_above)
{
    for (guint i = first; area_above->offset && i < mappings->len; i++) {
        if (mapping_is_anonymous(mappings_at(mappings, i)))
            mappings_at(mappings, i)->move = MOVE_SUSPECTED;
    }
}

static void add_maps_line(Mappings *mappings, char *line, guint *below_last_file)
{
    const char *permissions = strchr(line, ' ');
    bool is_code = permissions && strnlen(permissions, 4) == 4 && permissions[3] == 'x';
    Mapping area;
    if ((!is_code && *below_last_file == mappings->len) || !parse_line(line, &area))
        return;
    if (is_code)
        mappings_insert(mappings, &area);
    if (!is_anonymous_path(area.path)) {
        suspect_moves(mappings, *below_last_file, &area);
        *below_last_file = mappings->len;
    }
}

/* Reads a line without its newline. Of a longer one, the rest is dropped. False at the end. */
static bool read_line(FILE *file, char line[MAX_LINE_BYTES], size_t *total)
{
    char rest[MAX_LINE_BYTES];
    for (char *part = line; *total < MAX_TEXT_BYTES && fgets(part, MAX_LINE_BYTES, file);
         part = rest) {
        size_t length = strcspn(part, "\n");
        *total += length + 1;
        if (part[length] || feof(file)) {
            part[length] = '\0';
            return true;
        }
    }
    return false;
}

/* Closes the file. NULL if it cannot be read to its end. */
static Mappings *parse_file(FILE *file)
{
    Mappings *mappings = mappings_new();
    char line[MAX_LINE_BYTES];
    guint below_last_file = 0;
    for (size_t total = 0; mappings->len < MAX_LISTED_MAPPINGS && read_line(file, line, &total);)
        add_maps_line(mappings, line, &below_last_file);
    if (ferror(file))
        g_clear_pointer(&mappings, g_array_unref);
    fclose(file);
    return mappings;
}

Mappings *mappings_parse(const char *text)
{
    return parse_file(fmemopen((void *)text, strlen(text), "r"));
}

Mappings *mappings_read(Guard *guard, int proc_fd)
{
    guard_review(guard, proc_fd);
    FILE *file = proc_fd < 0 ? NULL : guard_stream_proc(guard, proc_fd, "maps");
    if (!file)
        return NULL;
    char buffer[32 << 10]; /* a JVM's take one call to the child or two */
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    return parse_file(file);
}

Mappings *mappings_read_file_above(Guard *guard, int proc_fd, uint64_t address)
{
    Mappings *found = mappings_new();
    FILE *file = guard_stream_proc(guard, proc_fd, "maps");
    if (!file)
        return found;
    char line[MAX_LINE_BYTES];
    for (size_t total = 0; found->len == 0 && read_line(file, line, &total);) {
        Mapping area;
        if (parse_line(line, &area) && area.start >= address && !is_anonymous_path(area.path))
            mappings_insert(found, &area);
    }
    fclose(file);
    return found;
}

bool mappings_have_private_data_at(Guard *guard, int proc_fd, uint64_t address)
{
    FILE *file = guard_stream_proc(guard, proc_fd, "maps");
    if (!file)
        return false;
    char line[MAX_LINE_BYTES];
    bool is_found = false;
    for (size_t total = 0; !is_found && read_line(file, line, &total);) {
        Mapping area;
        is_found = parse_line(line, &area) && area.start <= address && address < area.end;
    }
    fclose(file);
    return is_found && g_str_has_prefix(line + strcspn(line, " "), " rw-p ");
}

Mappings *mappings_inherit(const Mappings *parent)
{
    Mappings *mappings = mappings_new();
    for (guint i = parent->len - MIN(parent->len, MAX_INHERITED_MAPPINGS); i < parent->len; i++) {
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

/* On arm64, glibc maps all of a library as code, and then its code again, to guard its branches. */
static bool is_same_load(const Mapping *old, const Mapping *added)
{
    return old->inode && added->start == old->start && added->end < old->end &&
           added->inode == old->inode && added->offset == old->offset && old->seen_ns &&
           added->seen_ns - old->seen_ns < MAX_LOAD_NS;
}

const Mapping *mappings_next_replaced(const Mappings *mappings, const Mapping *added,
                                      const Mapping *previous)
{
    for (guint i = first_ending_above(mappings, previous ? previous->end : added->start);
         i < mappings->len && mappings_at(mappings, i)->start < added->end; i++) {
        const Mapping *old = mappings_at(mappings, i);
        /* Also the same file at the same address: a rebuilt library may get the old one's inode. */
        if ((!mapping_is_anonymous(old) || mapping_awaits_comparison(old)) &&
            !is_same_load(old, added))
            return old;
    }
    return NULL;
}

void mappings_insert(Mappings *mappings, const Mapping *added)
{
    if (added->start >= added->end)
        return;
    Mapping mapping = *added;
    mapping.path = copy_path(added->path);

    guint index = first_ending_above(mappings, mapping.start);
    while (index < mappings->len && mappings_at(mappings, index)->start < mapping.end) {
        Mapping old = *mappings_at(mappings, index);
        if (mapping_is_anonymous(&mapping) &&
            (!mapping_is_anonymous(&old) || old.move == MOVE_SUSPECTED))
            mapping.move = MOVE_SUSPECTED;
        if (old.end > mapping.end && (old.start >= mapping.start || mappings->len < MAX_MAPPINGS))
            insert_part(mappings, index + 1, old, mapping.end, old.end);
        if (old.start < mapping.start)
            mappings_at(mappings, index++)->end = mapping.start;
        else
            g_array_remove_index(mappings, index);
    }
    if (mappings->len < MAX_MAPPINGS)
        g_array_insert_val(mappings, index, mapping);
    else
        clear_mapping(&mapping);
}

Mapping *mappings_find(const Mappings *mappings, uint64_t address)
{
    guint index = first_ending_above(mappings, address);
    bool found = index < mappings->len && mappings_at(mappings, index)->start <= address;
    return found ? mappings_at(mappings, index) : NULL;
}

void mappings_remove(Mappings *mappings, uint64_t address)
{
    const Mapping *mapping = mappings_find(mappings, address);
    if (mapping)
        g_array_remove_index(mappings, mapping - mappings_at(mappings, 0));
}

bool mapping_same_placement(const Mapping *a, const Mapping *b)
{
    /* On overlayfs, perf and /proc may give the inodes of different layers. */
    return a->start - a->offset == b->start - b->offset &&
           (a->inode == b->inode || strcmp(a->path, b->path) == 0);
}

const char *mapping_file_name(const Mapping *mapping)
{
    const char *slash = strrchr(mapping->path, '/');
    return slash ? slash + 1 : mapping->path;
}
