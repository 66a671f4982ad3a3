#include "attach/cgroup_limits.h"

#include "jvmhelper/control.h"
#include "process/proc_text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The largest map, which counts if /tmp is a tmpfs, and as much again for the JVM's own needs. */
#define SPARE_MEMORY (2 * MAP_SIZE_LIMIT)
#define NO_LIMIT UINT64_MAX

/* Empty if the cgroup has no such file. */
static char *read_setting(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static uint64_t read_number(const char *folder, const char *name, uint64_t otherwise)
{
    g_autofree char *text = read_setting(folder, name);
    return g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : otherwise;
}

static bool has_spare_tasks(const char *folder, bool is_v1, GError **error)
{
    uint64_t limit = read_number(folder, "pids.max", NO_LIMIT);
    uint64_t used = read_number(folder, "pids.current", 0);
    return used + SPARE_TASKS <= limit ||
           verdict_skip(error,
                        "%s has %" PRIu64 " of %" PRIu64 " tasks, and a JVM exits if it cannot "
                        "start its attach thread; raise pids.max",
                        folder, used, limit);
}

static bool has_spare_memory(const char *folder, bool is_v1, GError **error)
{
    uint64_t limit = read_number(folder, is_v1 ? "memory.limit_in_bytes" : "memory.max", NO_LIMIT);
    uint64_t used = read_number(folder, is_v1 ? "memory.usage_in_bytes" : "memory.current", 0);
    if (used + SPARE_MEMORY <= limit)
        return true;

    /* The page cache fills any limit in time, and gives way. */
    g_autofree char *stat = read_setting(folder, "memory.stat");
    uint64_t cache = text_number(stat, is_v1 ? "total_inactive_file" : "inactive_file", 0) +
                     text_number(stat, is_v1 ? "total_active_file" : "active_file", 0);
    used -= MIN(used, cache);
    return used + SPARE_MEMORY <= limit ||
           verdict_skip(error,
                        "%s uses %" PRIu64 " of %" PRIu64 " MB, and the helper wants %" PRIu64
                        " MB to spare; raise its memory limit",
                        folder, used >> 20, limit >> 20, SPARE_MEMORY >> 20);
}

static bool is_thawed(const char *folder, bool is_v1, GError **error)
{
    g_autofree char *state = read_setting(folder, is_v1 ? "freezer.state" : "cgroup.freeze");
    bool is_frozen = g_str_has_prefix(state, is_v1 ? "FR" : "1"); /* FREEZING or FROZEN */
    return !is_frozen || verdict_skip(error, "%s is frozen; resume it, and profile again", folder);
}

typedef struct {
    const char *name;
    bool (*check)(const char *folder, bool is_v1, GError **error);
} Controller;

static const Controller controllers[] = {
    {"freezer", is_thawed},
    {"pids", has_spare_tasks},
    {"memory", has_spare_memory},
};

static bool list_contains(const char *comma_separated, const char *item)
{
    g_auto(GStrv) items = g_strsplit(comma_separated, ",", -1);
    return g_strv_contains((const char *const *)items, item);
}

/* The path in the v1 hierarchy of `controller`, or in the v2 hierarchy if that is NULL. */
static char *find_path(const char *cgroups, const char *controller)
{
    g_auto(GStrv) lines = g_strsplit(cgroups, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 &&
            (controller ? list_contains(fields[1], controller) : !*fields[1]))
            return g_strdup(fields[2]);
    }
    return NULL;
}

/* Where `mount` shows the cgroup at `path`; NULL if it does not. */
static char *folder_in_mount(const Mount *mount, const char *v1_controller, const char *path)
{
    if (!g_str_equal(mount->type, v1_controller ? "cgroup" : "cgroup2") ||
        (v1_controller && !list_contains(mount->options, v1_controller)))
        return NULL;
    size_t root_length = g_str_equal(mount->root, "/") ? 0 : strlen(mount->root);
    if (strncmp(path, mount->root, root_length) != 0)
        return NULL;
    const char *below = path + root_length;
    if ((*below && *below != '/') || g_str_has_prefix(below, "/../") || g_str_equal(below, "/.."))
        return NULL;

    /* mountinfo also lists mounts that others hide. */
    g_autofree char *folder = g_strconcat(mount->point, g_str_equal(below, "/") ? "" : below, NULL);
    struct stat status;
    bool is_there = stat(folder, &status) == 0 && status.st_dev == mount->device;
    return is_there ? g_steal_pointer(&folder) : NULL;
}

static bool check_up_to_mount(const Controller *controller, bool is_v1, char *folder,
                              const Mount *mount, GError **error)
{
    while (controller->check(folder, is_v1, error)) {
        if (strlen(folder) <= strlen(mount->point))
            return true;
        *strrchr(folder, '/') = '\0';
    }
    return false;
}

/* Adds to `*folders` the number of places in which the cgroup was found. */
static bool check_hierarchy(const Controller *controller, bool is_v1, const char *path,
                            const GPtrArray *mounts, unsigned *folders, GError **error)
{
    for (size_t i = 0; path && i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        g_autofree char *folder = folder_in_mount(mount, is_v1 ? controller->name : NULL, path);
        if (folder && !check_up_to_mount(controller, is_v1, folder, mount, error))
            return false;
        *folders += folder != NULL;
    }
    return true;
}

/* Both versions are checked: on a hybrid host, either freezer stops a process. */
static bool check_controller(const Controller *controller, const char *cgroups,
                             const char *own_cgroups, const GPtrArray *mounts, GError **error)
{
    g_autofree char *v1_path = find_path(cgroups, controller->name);
    g_autofree char *v2_path = find_path(cgroups, NULL);
    unsigned v1_folders = 0;
    unsigned v2_folders = 0;
    if (!check_hierarchy(controller, true, v1_path, mounts, &v1_folders, error) ||
        !check_hierarchy(controller, false, v2_path, mounts, &v2_folders, error))
        return false;
    if (v1_path ? v1_folders : v2_folders)
        return true;

    /* A hierarchy that is hidden from us, and does not set the JVM apart, is not its runtime's. */
    const char *path = v1_path ? v1_path : v2_path;
    g_autofree char *own_path = find_path(own_cgroups, v1_path ? controller->name : NULL);
    return !path || g_strcmp0(path, own_path) == 0 ||
           verdict_skip(error,
                        "the limits of its %s cgroup %s cannot be read; give jprof-bpf the "
                        "host's /sys/fs/cgroup",
                        controller->name, path);
}

bool cgroups_have_headroom(const char *cgroups, const char *own_cgroups, const char *own_mountinfo,
                           GError **error)
{
    g_autoptr(GPtrArray) mounts = mounts_parse(own_mountinfo);
    for (size_t i = 0; i < G_N_ELEMENTS(controllers); i++)
        if (!check_controller(&controllers[i], cgroups, own_cgroups, mounts, error))
            return false;
    return true;
}
