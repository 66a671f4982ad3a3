#include "container/cgroup_tree.h"

#include "process/access.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

struct CgroupTree {
    bool is_v1;
    GPtrArray *selected_paths;
    GArray *selected_ids;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CgroupTree, cgroup_tree_free)

/* Returns what follows `folder` in `path`, "" or "/...", or NULL if the path is not in it. */
static const char *below(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    bool inside =
        strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
    return inside ? path + length : NULL;
}

static bool is_filesystem(const char *path, long magic)
{
    struct statfs filesystem;
    return statfs(path, &filesystem) == 0 && filesystem.f_type == magic;
}

/* Drops the mount point, which on v1 and hybrid hosts includes a hierarchy's name. */
static char *plain_path(const char *given)
{
    g_autofree char *path = g_canonicalize_filename(given, "/");
    const char *rest = below(path, CGROUP_ROOT);
    if (rest && *rest && !is_filesystem(CGROUP_ROOT, CGROUP2_SUPER_MAGIC))
        rest = strchrnul(rest + 1, '/');
    return g_canonicalize_filename(rest ?: path, "/");
}

/* A cgroup's id is the inode number of its folder. Returns 0 if there is none. */
static uint64_t id_of_path(const char *mount_point, const char *path)
{
    g_autofree char *folder = g_strconcat(mount_point, path, NULL);
    struct stat status;
    return folder && stat(folder, &status) == 0 && S_ISDIR(status.st_mode) ? status.st_ino : 0;
}

/* With a NULL mount point, no cgroup can be selected. */
static CgroupTree *open_tree_at(const char *mount_point, char *const *selected, GError **error)
{
    g_autoptr(CgroupTree) tree = g_new(CgroupTree, 1);
    *tree = (CgroupTree){
        .is_v1 = mount_point && is_filesystem(mount_point, CGROUP_SUPER_MAGIC),
        .selected_paths = g_ptr_array_new_with_free_func(g_free),
        .selected_ids = g_array_new(false, false, sizeof(uint64_t)),
    };
    for (char *const *given = selected; given && *given; given++) {
        char *path = plain_path(*given);
        uint64_t id = id_of_path(mount_point, path);
        g_ptr_array_add(tree->selected_paths, path);
        g_array_append_val(tree->selected_ids, id);
        if (!id) {
            fail(error, "there is no cgroup %s; give it as /proc/PID/cgroup shows it", *given);
            return NULL;
        }
    }
    return g_steal_pointer(&tree);
}

static bool names_unified_tree(char *const *selected)
{
    return selected && *selected && below(*selected, CGROUP_ROOT "/unified");
}

CgroupTree *cgroup_tree_new(char *const *selected, GError **error)
{
    if (is_filesystem(CGROUP_ROOT, CGROUP2_SUPER_MAGIC))
        return open_tree_at(CGROUP_ROOT, selected, error);

    CgroupTree *v1 = NULL;
    if (is_filesystem(CGROUP_ROOT "/cpuacct", CGROUP_SUPER_MAGIC) && !names_unified_tree(selected))
        v1 = open_tree_at(CGROUP_ROOT "/cpuacct", selected, NULL);
    bool is_hybrid = is_filesystem(CGROUP_ROOT "/unified", CGROUP2_SUPER_MAGIC);
    return v1 ?: open_tree_at(is_hybrid ? CGROUP_ROOT "/unified" : NULL, selected, error);
}

void cgroup_tree_free(CgroupTree *tree)
{
    g_ptr_array_unref(tree->selected_paths);
    g_array_unref(tree->selected_ids);
    g_free(tree);
}

bool cgroup_tree_is_v1(const CgroupTree *tree)
{
    return tree->is_v1;
}

const GArray *cgroup_tree_selected_ids(const CgroupTree *tree)
{
    return tree->selected_ids;
}

bool cgroup_tree_selects(const CgroupTree *tree, const char *path)
{
    for (guint i = 0; i < tree->selected_paths->len; i++) {
        if (below(path, tree->selected_paths->pdata[i]))
            return true;
    }
    return tree->selected_paths->len == 0;
}

char *cgroup_tree_path_of_process(const CgroupTree *tree, int proc_fd)
{
    g_autofree char *text = proc_read(proc_fd, "cgroup", NULL);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        if (tree->is_v1 ? g_strv_contains((const char *const *)controllers, "cpuacct")
                        : strcmp(fields[0], "0") == 0)
            return g_strdup(fields[2]);
    }
    return NULL;
}
