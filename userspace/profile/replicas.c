#include "profile/replicas.h"

/* What the API server appends to a generated name, from apimachinery's rand.String(). */
#define RANDOM "[bcdfghjklmnpqrstvwxz2456789]{5}"
/* A pod template's hash is a 32-bit number whose decimal digits are mapped to these. */
#define HASH_DIGIT "[4-9bcdf]"

typedef struct {
    const char *family;  /* a Deployment and a StatefulSet may share a name */
    const char *pattern; /* its first group is the workload */
} Naming;

static const Naming POD_NAMINGS[] = {
    {"deployment", "^(.+)-" HASH_DIGIT "{6,10}-" RANDOM "$"},
    /* A CronJob adds its time in minutes, an indexed Job the index. A DaemonSet adds nothing. */
    {"job or daemon", "^(.+?)(?:-\\d{8})?(?:-\\d+)?-" RANDOM "$"},
    /* Before the random part is added, the name is cut to 58 characters, so the dash is gone. */
    {"deployment", "^(?=.{63}$)(.+?)(?:-" HASH_DIGIT "{1,10}|-\\d{1,8})?" RANDOM "$"},
    {"stateful set", "^(.+)-(?:0|[1-9]\\d*)$"},
    {0},
};

/* PROJECT-SERVICE-NUMBER. The first version of Compose had underscores. */
static const Naming CONTAINER_NAMINGS[] = {
    {"compose", "^(.+-.+)-[1-9]\\d*$"},
    {"compose 1", "^(.+_.+)_[1-9]\\d*$"},
    {0},
};

/* Kubernetes allows no more. It also bounds the patterns' backtracking. */
#define MAX_NAME_LENGTH 253

/* Returns the naming that fits, or NULL. */
static const Naming *find_workload(const Naming *namings, const char *name, char **workload)
{
    if (strlen(name) > MAX_NAME_LENGTH)
        return NULL;
    for (const Naming *naming = namings; naming->pattern; naming++) {
        g_autoptr(GRegex) regex = g_regex_new(naming->pattern, G_REGEX_DOLLAR_ENDONLY, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, name, 0, &match)) {
            *workload = g_match_info_fetch(match, 1);
            return naming;
        }
    }
    return NULL;
}

/* Without its tag and digest, in which replicas differ during a rollout. */
static char *repository_of(const char *image)
{
    char *repository = g_strndup(image, strcspn(image, "@"));
    char *tag = strrchr(repository, ':');
    if (tag && !strchr(tag, '/')) /* or it is a registry's port */
        *tag = '\0';
    return repository;
}

/* Names are valid UTF-8, so none can hold the separator. */
static char *key_of(const ProfileIdentity *identity, const Naming *naming, const char *name)
{
    g_autofree char *repository = repository_of(identity->image ?: "");
    return g_strjoin("\xff", naming->family, name, repository, NULL);
}

ReplicaSetId replica_set_of(const ProfileIdentity *identity)
{
    g_autofree char *workload = NULL;
    const Naming *naming = NULL;
    char *name = NULL;
    if (identity->pod && identity->namespace && identity->container) {
        naming = find_workload(POD_NAMINGS, identity->pod, &workload);
        if (naming)
            name =
                g_strdup_printf("%s/%s-*/%s", identity->namespace, workload, identity->container);
    } else if (!identity->pod && identity->container && identity->image) {
        naming = find_workload(CONTAINER_NAMINGS, identity->container, &workload);
        if (naming)
            name = g_strdup_printf("%s%c*", workload, identity->container[strlen(workload)]);
    }
    return (ReplicaSetId){.key = naming ? key_of(identity, naming, name) : NULL, .name = name};
}

void replica_set_id_clear(ReplicaSetId *id)
{
    g_clear_pointer(&id->key, g_free);
    g_clear_pointer(&id->name, g_free);
}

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
