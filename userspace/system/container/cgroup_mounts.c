#include "system/container/cgroup_mounts.h"

#include <string.h>
#include <sys/stat.h>

static bool list_contains(const char *comma_separated, const char *item)
{
    g_auto(GStrv) items = g_strsplit(comma_separated, ",", -1);
    return g_strv_contains((const char *const *)items, item);
}

/* mountinfo also lists mounts that others hide. */
static bool is_folder_of(const Mount *mount, const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_dev == mount->device;
}

static gboolean show_the_same(const void *first, const void *second)
{
    const Mount *a = first;
    const Mount *b = second;
    return a->device == b->device && g_str_equal(a->root, b->root);
}

static void add_mounts(GPtrArray *known, const char *process, const char *root)
{
    g_autofree char *mountinfo = text_read(process, "mountinfo");
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo);
    for (guint i = 0; i < mounts->len; i++) {
        Mount *mount = mounts->pdata[i];
        /*
         * Our own mounts are all kept, even duplicates: their paths tell v1, v2 and hybrid apart.
         */
        if (!g_str_has_prefix(mount->type, "cgroup") ||
            (*root && g_ptr_array_find_with_equal_func(known, mount, show_the_same, NULL)))
            continue;
        g_autofree char *point = mount->point;
        mount->point = g_strconcat(root, point, NULL);
        if (is_folder_of(mount, mount->point))
            g_ptr_array_add(known, g_ptr_array_steal_index(mounts, i--));
    }
}

GPtrArray *cgroup_mounts_read(void)
{
    GPtrArray *mounts = mounts_parse("");
    add_mounts(mounts, "/proc/self", "");
    add_mounts(mounts, "/proc/1", NODE_ROOT);
    return mounts;
}

bool cgroup_mount_is_of(const Mount *mount, const char *controller)
{
    if (!controller)
        return g_str_equal(mount->type, "cgroup2");
    return g_str_equal(mount->type, "cgroup") && list_contains(mount->options, controller);
}

const char *cgroup_path_below(const char *path, const char *ancestor)
{
    size_t length = g_str_equal(ancestor, "/") ? 0 : strlen(ancestor);
    if (strncmp(path, ancestor, length) != 0)
        return NULL;
    const char *rest = path + length;
    if ((*rest && *rest != '/') || g_str_has_prefix(rest, "/../") || g_str_equal(rest, "/.."))
        return NULL;
    return g_str_equal(rest, "/") ? "" : rest;
}

char *cgroup_mount_folder(const Mount *mount, const char *controller, const char *path)
{
    const char *below = cgroup_path_below(path, mount->root);
    if (!below || !cgroup_mount_is_of(mount, controller))
        return NULL;
    g_autofree char *folder = g_strconcat(mount->point, below, NULL);
    return is_folder_of(mount, folder) ? g_steal_pointer(&folder) : NULL;
}

GPtrArray *cgroup_lineage(const GPtrArray *mounts, const char *controller, const char *path)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; path && i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        g_autofree char *folder = cgroup_mount_folder(mount, controller, path);
        while (folder) {
            g_ptr_array_add(folders, g_strdup(folder));
            if (strlen(folder) <= strlen(mount->point))
                break;
            *strrchr(folder, '/') = '\0';
        }
    }
    return folders;
}

/* ID:CONTROLLERS:PATH */
static GStrv find_line(const char *cgroups, const char *controller)
{
    g_auto(GStrv) lines = g_strsplit(cgroups, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 &&
            (controller ? list_contains(fields[1], controller) : !*fields[1]))
            return g_steal_pointer(&fields);
    }
    return NULL;
}

char *cgroup_path_in(const char *cgroups, const char *controller)
{
    g_auto(GStrv) fields = find_line(cgroups, controller);
    return fields ? g_strdup(fields[2]) : NULL;
}

int cgroup_hierarchy_id_in(const char *cgroups, const char *controller)
{
    g_auto(GStrv) fields = find_line(cgroups, controller);
    return fields ? (int)g_ascii_strtoll(fields[0], NULL, 10) : -1;
}

uint64_t cgroup_read_number(const char *folder, const char *name, uint64_t otherwise)
{
    g_autofree char *text = text_read(folder, name);
    return g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : otherwise;
}
