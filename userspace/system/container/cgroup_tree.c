#include "system/container/cgroup_tree.h"

#include "base/fd.h"
#include "bpf/records.h"
#include "system/container/cgroup_mounts.h"
#include "system/host/checks.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define UNIFIED_ROOT CGROUP_ROOT "/unified"
#define CPUACCT "cpuacct"
#define SYSTEMD "name=systemd"

static const char *controller_of(const CgroupTree *tree, enum hierarchy hierarchy)
{
    return hierarchy == HIERARCHY_CPUACCT ? CPUACCT : tree->manager_hierarchy_id ? SYSTEMD : NULL;
}

/* Enters pid 1's cgroup namespace, unless we are in the host's, which shows all cgroups anyway. */
static void enter_node_namespace(void)
{
    if (namespace_is_the_hosts(NAMESPACE_CGROUP))
        return;
    scoped_fd int namespace_fd = open("/proc/1/ns/cgroup", O_RDONLY | O_CLOEXEC);
    if (namespace_fd >= 0)
        setns(namespace_fd, CLONE_NEWCGROUP);
}

/* The first mount of that hierarchy whose point ends in `point`. */
static const Mount *find_mount(const CgroupTree *tree, const char *controller, const char *point)
{
    for (guint i = 0; i < tree->mounts->len; i++) {
        const Mount *mount = tree->mounts->pdata[i];
        if (cgroup_mount_is_of(mount, controller) && g_str_has_suffix(mount->point, point))
            return mount;
    }
    return NULL;
}

/* Goes by the usual mount points, since network plug-ins also mount the other version elsewhere. */
static void choose_hierarchies(CgroupTree *tree, const char *own_cgroups)
{
    bool is_v2 = find_mount(tree, NULL, CGROUP_ROOT);
    if (!is_v2 && !find_mount(tree, NULL, UNIFIED_ROOT) && find_mount(tree, SYSTEMD, ""))
        tree->manager_hierarchy_id = cgroup_hierarchy_id_in(own_cgroups, SYSTEMD);
    tree->has_cpuacct = !is_v2 && find_mount(tree, CPUACCT, "");
}

/* The text of /proc/self/cgroup, on either side of enter_node_namespace(). */
typedef struct {
    const char *before, *after;
} OwnCgroups;

/* The root of the cgroup namespace that we started in. */
static char *find_first_root(const OwnCgroups *own, const char *controller)
{
    g_autofree char *inner = cgroup_path_in(own->before, controller);
    g_autofree char *whole = cgroup_path_in(own->after, controller);
    if (!inner || !whole || !g_str_has_suffix(whole, inner))
        return g_strdup(whole ?: "");
    return g_strndup(whole, strlen(whole) - strlen(inner));
}

static char *find_folder(const CgroupTree *tree, const char *controller, const char *path)
{
    char *folder = NULL;
    for (guint i = 0; i < tree->mounts->len && !folder; i++)
        folder = cgroup_mount_folder(tree->mounts->pdata[i], controller, path);
    return folder;
}

/* A cgroup's number is that of its folder's inode. Returns 0 if there is none. */
static uint64_t find_id(const CgroupTree *tree, enum hierarchy hierarchy, const char *path)
{
    g_autofree char *folder = find_folder(tree, controller_of(tree, hierarchy), path);
    struct stat status;
    return folder && stat(folder, &status) == 0 ? CGROUP_ID(hierarchy, status.st_ino) : 0;
}

static bool select_path(CgroupTree *tree, enum hierarchy hierarchy, const char *root,
                        const char *rest)
{
    /* Exactly two slashes at the start would be kept, as POSIX asks. */
    g_autofree char *joined = g_strconcat("///", root, "/", rest, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, NULL);
    uint64_t id = find_id(tree, hierarchy, path);
    if (id) {
        g_ptr_array_add(tree->selected_paths, g_steal_pointer(&path));
        g_array_append_val(tree->selected_ids, id);
    }
    return id;
}

/* Drops the mount point, which on v1 and hybrid hosts includes a hierarchy's name. */
static const char *without_mount_point(const CgroupTree *tree, const char *path)
{
    const char *rest = cgroup_path_below(path, CGROUP_ROOT);
    if (rest && *rest && !find_mount(tree, NULL, CGROUP_ROOT))
        return strchrnul(rest + 1, '/');
    return rest ?: path;
}

/* In a container, a path may be from our own mount, from our own /proc, or from the node's. */
static bool select_in(CgroupTree *tree, const OwnCgroups *own, enum hierarchy index,
                      const char *given)
{
    g_autofree char *first_root = find_first_root(own, controller_of(tree, index));
    if (g_str_has_prefix(given, "/../") || g_str_equal(given, "/.."))
        return select_path(tree, index, first_root, given);

    g_autofree char *path = g_canonicalize_filename(given, "/");
    const char *rest = without_mount_point(tree, path);
    const Mount *mount = find_mount(tree, controller_of(tree, index), "");
    return mount &&
           (select_path(tree, index, mount->root, rest) || select_path(tree, index, "/", rest));
}

static bool select_cgroup(CgroupTree *tree, const OwnCgroups *own, const char *given,
                          GError **error)
{
    bool names_manager =
        cgroup_path_below(given, UNIFIED_ROOT) || cgroup_path_below(given, CGROUP_ROOT "/systemd");
    bool tries_cpuacct = tree->has_cpuacct && !names_manager;
    return (tries_cpuacct && select_in(tree, own, HIERARCHY_CPUACCT, given)) ||
           select_in(tree, own, HIERARCHY_MANAGER, given) ||
           fail(error, "there is no cgroup %s; give it as /proc/PID/cgroup shows it", given);
}

CgroupTree *cgroup_tree_new(char *const *selected, GError **error)
{
    g_autofree char *before = text_read("/proc/thread-self", "cgroup");
    enter_node_namespace();
    g_autofree char *after = text_read("/proc/thread-self", "cgroup");

    g_autoptr(CgroupTree) tree = g_new0(CgroupTree, 1);
    tree->mounts = cgroup_mounts_read();
    tree->selected_paths = g_ptr_array_new_with_free_func(g_free);
    tree->selected_ids = g_array_new(false, false, sizeof(uint64_t));
    choose_hierarchies(tree, after);
    for (char *const *given = selected; given && *given; given++) {
        if (!select_cgroup(tree, &(OwnCgroups){before, after}, *given, error))
            return NULL;
    }
    return g_steal_pointer(&tree);
}

void cgroup_tree_free(CgroupTree *tree)
{

    g_ptr_array_unref(tree->selected_paths);
    g_ptr_array_unref(tree->mounts);
    g_array_unref(tree->selected_ids);
    g_free(tree);
}

static bool is_selected_in(const CgroupTree *tree, enum hierarchy hierarchy, const char *path)
{
    for (guint i = 0; i < tree->selected_ids->len; i++) {
        if (HIERARCHY_OF(g_array_index(tree->selected_ids, uint64_t, i)) == hierarchy &&
            cgroup_path_below(path, tree->selected_paths->pdata[i]))
            return true;
    }
    return false;
}

static bool is_root_or_slice(const char *path)
{
    return g_str_equal(path, "/") || g_str_has_suffix(path, ".slice");
}

/* The same choice as that of bpf/cgroups.bpf.h. */
Placement cgroup_tree_place(const CgroupTree *tree, pid_t pid)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", pid);
    g_autofree char *cgroups = text_read(process, "cgroup");
    Placement placement = {.is_selected = tree->selected_ids->len == 0};
    for (int i = tree->has_cpuacct ? HIERARCHY_CPUACCT : HIERARCHY_MANAGER; i >= 0 && *cgroups;
         i--) {
        /* /proc has no line for v2 until that has been mounted. */
        g_autofree char *path = cgroup_path_in(cgroups, controller_of(tree, i)) ?: g_strdup("/");
        placement.is_selected |= is_selected_in(tree, i, path);
        if (!placement.path && (i == HIERARCHY_MANAGER || !is_root_or_slice(path))) {
            placement.id = find_id(tree, i, path);
            placement.path = g_steal_pointer(&path);
        }
    }
    return placement;
}

bool cgroup_tree_has(const CgroupTree *tree, const char *path)
{
    return find_id(tree, HIERARCHY_MANAGER, path) ||
           (tree->has_cpuacct && find_id(tree, HIERARCHY_CPUACCT, path));
}

uint64_t cgroup_tree_id_at(const CgroupTree *tree, uint64_t other_id, const char *path)
{
    return find_id(tree, HIERARCHY_OF(other_id), path);
}

char *cgroup_tree_cpu_folder(const CgroupTree *tree, const char *path)
{
    if (find_mount(tree, NULL, CGROUP_ROOT) || !find_mount(tree, "cpu", ""))
        return find_folder(tree, NULL, path);

    /* On v1, systemd leaves a unit without CPU settings in the nearest slice that has some. */
    g_autofree char *nearest = g_strdup(path);
    char *folder = find_folder(tree, "cpu", nearest);
    while (!folder && find_id(tree, HIERARCHY_MANAGER, nearest)) {
        *strrchr(nearest, '/') = '\0';
        if (!g_str_has_suffix(nearest, ".slice"))
            break;
        folder = find_folder(tree, "cpu", nearest);
    }
    return folder;
}
