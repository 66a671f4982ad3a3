#include "profile/service_name.h"

#include "profile/replicas.h"

#define UNNAMED "unnamed"
#define UUID "[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}"

/* The parts of a unit's, cgroup's or container's name that differ from one start to the next. */
static const char GENERATED[] =
    "(?<=@)\\d.*(?=\\.service$)"                                /* user@1000, sshd@7-ADDRESSES */
    "|(?<=^run|^session)-[a-z]?\\d.*(?=\\.(?:service|scope)$)"  /* systemd-run, logins */
    "|(?:[-_.]r?|(?<=/)|(?<=pod))(?:" UUID "|[0-9a-f]{12,})\\b" /* Nomad, ECS, conmon */
    "|-\\d+(?=\\.(?:scope|slice)\\b)"                           /* pids and uids */
    "|\\.\\w+\\.[0-9a-z]{25}$";                                 /* Swarm's slot and task */

/* In a bare cgroup's path, numbers are those of jobs and processes. */
static const char NUMBER_IN_PATH[] = "(?:[-_./]\\d+)+(?=/|$)";

/* The patterns backtrack, and no real name is longer. */
#define MAX_NAME_CHARACTERS 512

static char *without(const char *pattern, GRegex **regex, const char *name)
{
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_DOLLAR_ENDONLY, 0, NULL));
    return g_regex_replace_literal(*regex, name, -1, 0, "", 0, NULL) ?: g_strdup(name);
}

static char *without_generated_parts(const char *name)
{
    static GRegex *generated, *number_in_path;
    g_autofree char *head =
        g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MAX_NAME_CHARACTERS));
    g_autofree char *rest = without(GENERATED, &generated, head);
    return name[0] == '/' ? without(NUMBER_IN_PATH, &number_in_path, rest) : g_steal_pointer(&rest);
}

/* NULL unless it is named as a replica is. */
static char *workload_of(const ProfileIdentity *identity)
{
    g_auto(ReplicaSetId) replicas = replica_set_of(identity);
    if (!replicas.name)
        return NULL;
    char *asterisk = strrchr(replicas.name, '*');
    return g_strdup_printf("%.*s%s", (int)(asterisk - 1 - replicas.name), replicas.name,
                           asterisk + 1);
}

static char *service_of_pod(const ProfileIdentity *identity, const char *node)
{
    /* The kubelet appends the node's name to that of a static pod. */
    g_autofree char *suffix = g_strconcat("-", node, NULL);
    bool is_static = node && g_str_has_suffix(identity->pod, suffix);
    ProfileIdentity named = *identity;
    named.container = identity->container ?: UNNAMED;
    char *workload = is_static ? NULL : workload_of(&named);
    int length = (int)(strlen(identity->pod) - (is_static ? strlen(suffix) : 0));
    return workload
               ?: g_strdup_printf("%s/%.*s/%s", identity->namespace, length, identity->pod,
                                  named.container);
}

static char *find_service(const ProfileIdentity *identity, const char *node)
{
    if (identity->pod && identity->namespace)
        return service_of_pod(identity, node);
    if (identity->container)
        return workload_of(identity) ?: without_generated_parts(identity->container);
    return identity->container_id ? NULL : without_generated_parts(identity->name);
}

char *service_name_of(const ProfileIdentity *identity, const char *node)
{
    g_autofree char *service = find_service(identity, node);
    return g_strdup(service && *service ? service : UNNAMED);
}
