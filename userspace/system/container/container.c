#include "system/container/container.h"

#include <string.h>

typedef enum {
    CONTAINER,
    LXC,
    POD,
    UNIT,
    PATTERN_COUNT
} Pattern;

/*
 * Each pattern is greedy at its start, so finds the innermost match. A container's part of a path
 * is ID, RUNTIME-ID[.scope] or SLICE:RUNTIME:ID. conmon watches a container from outside it.
 */
static const char *const patterns[PATTERN_COUNT] = {
    [CONTAINER] = "^.*/(?:[^/]*[-:])?(?<!conmon-)([0-9a-f]{64})(?:\\.scope)?(?=/|$)",
    [LXC] = "^(?:.*/lxc\\.payload[./]|/lxc/)([^/]+)",
    [POD] = "^.*[-/]pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})[./]",
    [UNIT] = "^.*/([^/]+\\.(?:service|scope))(?=/|$)",
};

static const GRegex *compiled(Pattern pattern)
{
    static GRegex *regexes[PATTERN_COUNT];
    if (g_once_init_enter(&regexes[pattern])) {
        GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY;
        g_once_init_leave(&regexes[pattern], g_regex_new(patterns[pattern], flags, 0, NULL));
    }
    return regexes[pattern];
}

/* Returns the pattern's group, and moves *text past all that the pattern matched. */
static char *take(Pattern pattern, const char **text)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(compiled(pattern), *text, 0, &match))
        return NULL;
    int end = 0;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    *text += end;
    return g_match_info_fetch(match, 1);
}

static char *pod_uid_between(const char *start, const char *end)
{
    g_autofree char *parents = g_strndup(start, end - start);
    const char *text = parents;
    char *uid = take(POD, &text);
    return uid ? g_strdelimit(uid, "_", '-') : NULL;
}

/* These two look at `part`, a tail of `path`. */
static bool find_container(Container *container, const char *path, const char *part)
{
    const char *end = part;
    container->id = take(CONTAINER, &end);
    if (container->id)
        container->pod_uid = pod_uid_between(part, end);
    else
        container->own_name = take(LXC, &end);
    if (!container_is_real(container))
        return false;
    container->cgroup = g_strndup(path, end - path);
    container_update_name(container);
    return true;
}

static bool find_unit(Container *container, const char *path, const char *part)
{
    container->name = take(UNIT, &part);
    if (container->name)
        container->cgroup = g_strndup(path, part - path);
    return container->name;
}

/* On cgroup v1, a systemd in the node can repeat the node's cgroup below itself. */
static const char *part_below(const char *path, const char *node_cgroup)
{
    size_t length = node_cgroup ? strlen(node_cgroup) : 0;
    while (length && g_str_has_prefix(path, node_cgroup) && strchr("/", path[length]))
        path += length;
    return path;
}

Container *container_new(const char *path, const char *node_cgroup)
{
    Container *container = g_new0(Container, 1);
    const char *in_node = part_below(path, node_cgroup);
    if (find_container(container, path, in_node) || find_unit(container, path, in_node))
        return container;
    if (in_node != path &&
        (find_container(container, path, path) || find_unit(container, path, path)))
        return container;
    container->cgroup = g_strdup(path);
    container->name = g_strdup(strcmp(path, "/") == 0 ? "host" : path);
    return container;
}

void container_update_name(Container *container)
{
    g_autofree char *short_id = g_strndup(container->id, SHORT_ID_LENGTH);
    const char *last = container->own_name ? container->own_name : short_id;
    g_free(container->name);
    if (container->pod)
        container->name = g_strjoin("/", container->namespace, container->pod, last, NULL);
    else if (container->pod_uid)
        container->name = g_strjoin("/", container->pod_uid, last, NULL);
    else
        container->name = g_strdup(last);
}

void container_free(Container *container)
{
    g_free(container->cgroup);
    g_free(container->name);
    g_free(container->id);
    g_free(container->pod_uid);
    g_free(container->own_name);
    g_free(container->image);
    g_free(container->pod);
    g_free(container->namespace);
    g_clear_pointer(&container->share, share_free);
    g_clear_pointer(&container->stalls, stalls_free);
    g_clear_pointer(&container->cgroup_ids, g_hash_table_unref);
    g_free(container->profiles);
    cpu_quota_clear(&container->quota);
    g_free(container);
}
