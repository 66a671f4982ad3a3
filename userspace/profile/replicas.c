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
