#include "system/host/checks.h"

#include "system/container/cgroup_mounts.h"
#include "system/container/selection.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    guint containers, named;
    bool some_pod_is_unnamed;
    char example[SHORT_ID_LENGTH + 1]; /* the short id of one without a name */
} Census;

/* NULL if `root` is no folder. */
static GPtrArray *try_sources(const char *root, GError **error)
{
    g_autoptr(NodeNames) names = node_names_new(root, error);
    return names ? node_names_try_sources(names) : NULL;
}

static Census take_census(const char *root)
{
    g_autoptr(GArray) no_pids = g_array_new(false, false, sizeof(pid_t));
    Targets all = {.pids = no_pids, .host_root = (char *)root};
    g_autoptr(Selection) selection = selection_new(&all, NULL);
    g_autoptr(GArray) processes = selection ? selection_scan(selection) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Census census = {0};
    for (guint i = 0; processes && i < processes->len; i++) {
        Container *container = g_array_index(processes, SelectedProcess, i).container;
        if (!container_is_real(container) || container->is_sandbox ||
            !g_hash_table_add(seen, container))
            continue;
        census.containers++;
        if (container->own_name) {
            census.named++;
            continue;
        }
        census.some_pod_is_unnamed |= container->pod_uid != NULL;
        g_strlcpy(census.example, container->id, sizeof census.example);
    }
    return census;
}

static GStrv readable_paths(const GPtrArray *sources)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; sources && i < sources->len; i++) {
        const NameSource *source = sources->pdata[i];
        if (source->error == 0)
            g_strv_builder_add(paths, source->path);
    }
    return g_strv_builder_end(paths);
}

/* Such a parent is not offered as a mount: /var/lib/docker, for one, also holds all images. */
static bool holds_another(const char *folder, const char *const *folders)
{
    for (const char *const *other = folders; *other; other++) {
        const char *rest = cgroup_path_below(*other, folder);
        if (rest && *rest)
            return true;
    }
    return false;
}

/* Offers to mount those of `folders` that cannot be read below the host root. */
static Finding *fix_by_missing_mounts(Finding *finding, const char *const *folders,
                                      const char *host_root)
{
    g_autoptr(GPtrArray) ours = try_sources(host_root, NULL);
    g_auto(GStrv) readable = readable_paths(ours);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *folder = folders; *folder; folder++) {
        if (!g_strv_contains((const char *const *)readable, *folder) &&
            !holds_another(*folder, folders))
            g_strv_builder_add(builder, *folder);
    }
    g_auto(GStrv) missing = g_strv_builder_end(builder);
    g_autofree char *root = g_canonicalize_filename(host_root, NULL);
    return *missing ? fix_by_mounts(finding, (const char *const *)missing, root) : finding;
}

/* Pid 1's root shows which sources the node has, and can stand in for mounts of them. */
static Finding *fix_by_node_root(Finding *finding, const char *host_root)
{
    g_autoptr(GPtrArray) sources = try_sources(NODE_ROOT, NULL);
    if (!sources)
        return finding;
    g_auto(GStrv) folders = readable_paths(sources);
    finding_fix(finding, FIX_OPTION, "--host-root=" NODE_ROOT);
    return fix_by_missing_mounts(finding, (const char *const *)folders, host_root);
}

static const NameSource *find_unreadable(const GPtrArray *sources)
{
    for (guint i = 0; sources && i < sources->len; i++) {
        const NameSource *source = sources->pdata[i];
        if (source->error != 0 && source->error != ENOENT)
            return source;
    }
    return NULL;
}

static Finding *warn_of_unreadable(const NameSource *source)
{
    Finding *finding = finding_new(CHECK_WARNING, "no names come from %s: cannot read %s: %s",
                                   source->runtime, source->path, g_strerror(source->error));
    if (source->error != EACCES)
        return finding;
    return geteuid() == 0 ? fix_by_privileged_container(finding) : fix_by_sudo(finding, "");
}

Finding *name_sources_check(const char *host_root)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) sources = try_sources(host_root, &error);
    if (!sources)
        return fix_by_node_root(finding_new(CHECK_FAILED, "%s", error->message), host_root);
    if (find_unreadable(sources))
        return warn_of_unreadable(find_unreadable(sources));

    g_auto(GStrv) paths = readable_paths(sources);
    g_autofree char *found = g_strjoinv(", ", paths);
    return *paths ? finding_new(CHECK_OK, "%s", found)
                  : finding_new(CHECK_OK, "none under %s", host_root);
}

static Finding *warn_of_unnamed(const Census *census, const char *cause)
{
    return finding_new(CHECK_WARNING,
                       "%u of %u containers have names: the others, such as %s, go by their ids, "
                       "and no name selects them; %s",
                       census->named, census->containers, census->example, cause);
}

Finding *name_sources_check_containers(const char *host_root)
{
    Census census = take_census(host_root);
    if (census.containers == 0)
        return finding_new(CHECK_OK, "no container is seen");
    if (census.named == census.containers)
        return finding_new(CHECK_OK, "%u of %u containers have names", census.named,
                           census.containers);

    /* Counted by what is missing, since containers come and go between the two counts. */
    Census by_node_root = take_census(NODE_ROOT);
    if (by_node_root.containers > 0 &&
        by_node_root.containers - by_node_root.named < census.containers - census.named)
        return fix_by_node_root(
            warn_of_unnamed(&census, "the files below " NODE_ROOT " were tried, and name more"),
            host_root);
    g_autoptr(GPtrArray) sources = try_sources(host_root, NULL);
    if (find_unreadable(sources))
        return warn_of_unnamed(&census, "see name_sources");
    if (by_node_root.containers > 0)
        return warn_of_unnamed(&census, "no file of a known runtime names them");
    if (privileges_obstacle())
        return finding_new(CHECK_NOT_TRIED, "%s", privileges_obstacle());

    /* The node's own files are out of sight, so these are the usual places. */
    static const char *const of_pods[] = {"/var/log/containers", "/var/log/pods",
                                          "/run/containerd/io.containerd.runtime.v2.task", NULL};
    static const char *const of_docker[] = {"/var/lib/docker/containers", NULL};
    return fix_by_missing_mounts(warn_of_unnamed(&census, "mount the node's files"),
                                 census.some_pod_is_unnamed ? of_pods : of_docker, host_root);
}
