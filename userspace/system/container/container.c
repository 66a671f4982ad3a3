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
static bool find_container(CgroupOwner *owner, const char *path, const char *part)
{
    const char *end = part;
    owner->container_id = take(CONTAINER, &end);
    if (owner->container_id)
        owner->pod_uid = pod_uid_between(part, end);
    else
        owner->container = take(LXC, &end);
    if (!cgroup_owner_is_container(owner))
        return false;
    owner->cgroup = g_strndup(path, end - path);
    cgroup_owner_update_name(owner);
    return true;
}

static bool find_unit(CgroupOwner *owner, const char *path, const char *part)
{
    owner->name = take(UNIT, &part);
    if (owner->name)
        owner->cgroup = g_strndup(path, part - path);
    return owner->name;
}

/* On cgroup v1, a systemd in the node can repeat the node's cgroup below itself. */
static const char *part_below(const char *path, const char *node_cgroup)
{
    size_t length = node_cgroup ? strlen(node_cgroup) : 0;
    while (length && g_str_has_prefix(path, node_cgroup) && strchr("/", path[length]))
        path += length;
    return path;
}

CgroupOwner *cgroup_owner_new(const char *path, const char *node_cgroup)
{
    CgroupOwner *owner = g_new0(CgroupOwner, 1);
    const char *in_node = part_below(path, node_cgroup);
    if (find_container(owner, path, in_node) || find_unit(owner, path, in_node))
        return owner;
    if (in_node != path && (find_container(owner, path, path) || find_unit(owner, path, path)))
        return owner;
    owner->cgroup = g_strdup(path);
    owner->name = g_strdup(strcmp(path, "/") == 0 ? "host" : path);
    return owner;
}

void cgroup_owner_update_name(CgroupOwner *owner)
{
    g_autofree char *short_id = g_strndup(owner->container_id, SHORT_ID_LENGTH);
    const char *last = owner->container ? owner->container : short_id;
    g_free(owner->name);
    if (owner->pod)
        owner->name = g_strjoin("/", owner->namespace, owner->pod, last, NULL);
    else if (owner->pod_uid)
        owner->name = g_strjoin("/", owner->pod_uid, last, NULL);
    else
        owner->name = g_strdup(last);
}

void cgroup_owner_free(CgroupOwner *owner)
{
    g_free(owner->cgroup);
    g_free(owner->name);
    g_free(owner->container_id);
    g_free(owner->pod_uid);
    g_free(owner->container);
    g_free(owner->image);
    g_free(owner->pod);
    g_free(owner->namespace);
    g_free(owner);
}
