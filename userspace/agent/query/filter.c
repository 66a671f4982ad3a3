#include "agent/query/filter.h"

#include "base/hash.h"
#include "system/container/cgroup_mounts.h"

#define MAX_NAMES_LISTED 8

/* With the name of a hierarchy, on hosts that have cgroup v1. */
#define MOUNT_POINT                                                                                \
    "^/sys/fs/cgroup(/(unified|systemd|cpu|cpuacct|cpu,cpuacct|cpuset|memory|pids))?(/|$)"

struct Owners {
    const Targets *targets;
    GPtrArray *cgroups; /* those of the targets, as /proc/PID/cgroup spells them */
    GPtrArray *all;     /* of Owner, each of which is also a CgroupOwner */
    GHashTable *by_key;
    GHashTable *unseen_pids; /* a set, of those among the targets */
    GStringChunk *texts;
};

static char *plain_cgroup_path(const char *given)
{
    /* Exactly two slashes at the start would be kept, as POSIX asks. */
    g_autofree char *rooted = g_strconcat("///", given, NULL);
    g_autofree char *path = g_canonicalize_filename(rooted, NULL);
    g_autoptr(GRegex) mount_point = g_regex_new(MOUNT_POINT, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(mount_point, path, -1, 0, "/", 0, NULL);
}

Owners *owners_new(const Targets *targets)
{
    Owners *owners = g_new(Owners, 1);
    *owners = (Owners){
        .targets = targets,
        .cgroups = g_ptr_array_new_with_free_func(g_free),
        .all = g_ptr_array_new_with_free_func(g_free),
        .by_key = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
        .unseen_pids = g_hash_table_new(NULL, NULL),
        .texts = g_string_chunk_new(4096),
    };
    for (char **given = targets->cgroups; given && *given; given++)
        g_ptr_array_add(owners->cgroups, plain_cgroup_path(*given));
    for (guint i = 0; i < targets->pids->len; i++)
        g_hash_table_add(owners->unseen_pids,
                         GINT_TO_POINTER(g_array_index(targets->pids, pid_t, i)));
    return owners;
}

void owners_free(Owners *owners)
{
    g_ptr_array_unref(owners->cgroups);
    g_ptr_array_unref(owners->all);
    g_hash_table_unref(owners->by_key);
    g_hash_table_unref(owners->unseen_pids);
    g_string_chunk_free(owners->texts);
    g_free(owners);
}

static bool is_in_cgroup(const CgroupOwner *names, const char *path)
{
    return names->cgroup && cgroup_path_below(names->cgroup, path);
}

static bool passes_cgroups(const Owners *owners, const CgroupOwner *names)
{
    for (guint i = 0; i < owners->cgroups->len; i++) {
        if (is_in_cgroup(names, owners->cgroups->pdata[i]))
            return true;
    }
    return owners->cgroups->len == 0;
}

static bool lacks_name(const CgroupOwner *names)
{
    return (names->container_id && !names->container) || cgroup_owner_lacks_pod_name(names);
}

/* As in a recording, a pod without a name may be one that --exclude means. */
static bool may_be_excluded(const NameSelectors *selectors, const CgroupOwner *names)
{
    return selectors->excludes && cgroup_owner_lacks_pod_name(names);
}

static bool passes_names(const NameSelectors *selectors, const CgroupOwner *names)
{
    return name_selectors_include(selectors, names) && !name_selectors_exclude(selectors, names) &&
           !may_be_excluded(selectors, names);
}

static GStrv complete_ids(const Owners *owners, GPtrArray *among)
{
    char **containers = owners->targets->names.containers;
    return containers ? name_selectors_complete_ids(containers, among) : NULL;
}

/* A few digits of its id select it for now. In the end they may be another's name. */
static Verdict judge(const Owners *owners, Owner *owner)
{
    if (!passes_cgroups(owners, &owner->names))
        return OWNER_LEFT_OUT;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, owner);
    NameSelectors selectors = owners->targets->names;
    g_auto(GStrv) containers = complete_ids(owners, alone);
    selectors.containers = containers;
    if (passes_names(&selectors, &owner->names))
        return OWNER_SELECTED;
    return lacks_name(&owner->names) ? OWNER_UNDECIDED : OWNER_LEFT_OUT;
}

static char *keep(Owners *owners, const char *text)
{
    return text ? g_string_chunk_insert(owners->texts, text) : NULL;
}

static void set_names(Owners *owners, Owner *owner, const ProfileIdentity *identity)
{
    bool has_pod = identity->pod && identity->namespace;
    owner->names = (CgroupOwner){
        .cgroup = keep(owners, identity->cgroup),
        .name = keep(owners, identity->name),
        .container_id = keep(owners, identity->container_id),
        .pod_uid = keep(owners, identity->pod_uid),
        .container = keep(owners, identity->container),
        .image = keep(owners, identity->image),
        .pod = has_pod ? keep(owners, identity->pod) : NULL,
        .namespace = keep(owners, identity->namespace),
        .is_sandbox = has_pod && g_strcmp0(identity->container, "POD") == 0,
    };
    owner->verdict = judge(owners, owner);
}

/* A whole name is never replaced, so no verdict that has dropped samples is taken back. */
static void improve_names(Owners *owners, Owner *owner, const ProfileIdentity *identity)
{
    CgroupOwner *names = &owner->names;
    int known = (names->container != NULL) + (names->pod != NULL);
    int offered = (identity->container != NULL) + (identity->pod && identity->namespace);
    if (lacks_name(names) && offered > known)
        set_names(owners, owner, identity);
    else if (!names->image)
        names->image = keep(owners, identity->image);
}

/* The separator is no UTF-8, so no name holds it. */
static char *key_of(const ProfileIdentity *identity)
{
    return g_strjoin("\xff", identity->cgroup ?: "", identity->container_id ?: identity->name,
                     NULL);
}

const Owner *owners_learn(Owners *owners, const ProfileIdentity *identity)
{
    g_autofree char *key = key_of(identity);
    Owner *owner = g_hash_table_lookup(owners->by_key, key);
    if (owner)
        improve_names(owners, owner, identity);
    return owner;
}

const Owner *owners_add(Owners *owners, const ProfileIdentity *identity)
{
    const Owner *known = owners_learn(owners, identity);
    if (known)
        return known;
    Owner *owner = g_new(Owner, 1);
    owner->index = owners->all->len;
    set_names(owners, owner, identity);
    g_ptr_array_add(owners->all, owner);
    g_hash_table_insert(owners->by_key, key_of(identity), owner);
    return owner;
}

bool owners_lack_names(const Owners *owners)
{
    for (guint i = 0; i < owners->all->len; i++) {
        if (lacks_name(owners->all->pdata[i]))
            return true;
    }
    return false;
}

bool owners_include_pid(const Owners *owners, uint32_t pid)
{
    const GArray *pids = owners->targets->pids;
    for (guint i = 0; i < pids->len; i++) {
        if ((uint32_t)g_array_index(pids, pid_t, i) == pid)
            return true;
    }
    return pids->len == 0;
}

void owners_note_pid(Owners *owners, uint32_t pid)
{
    if (g_hash_table_size(owners->unseen_pids) > 0)
        g_hash_table_remove(owners->unseen_pids, GUINT_TO_POINTER(pid));
}

static void explain_unseen_pids(Owners *owners, GPtrArray *warnings)
{
    for (guint i = 0; i < owners->targets->pids->len; i++) {
        pid_t pid = g_array_index(owners->targets->pids, pid_t, i);
        if (g_hash_table_remove(owners->unseen_pids, GINT_TO_POINTER(pid)))
            g_ptr_array_add(warnings, g_strdup_printf("--pid %d has no sample in this range; it "
                                                      "must be a process's id as the agent saw it",
                                                      pid));
    }
}

/* A container or a unit, unlike a bare cgroup, has the samples of the cgroups below its own. */
static bool holds_as_part(const CgroupOwner *names, const char *path)
{
    return names->cgroup && !g_str_equal(names->cgroup, "/") &&
           !g_str_equal(names->cgroup, names->name) && cgroup_path_below(path, names->cgroup);
}

static bool check_cgroup(const Owners *owners, const char *path, GPtrArray *warnings,
                         GError **error)
{
    const CgroupOwner *whole = NULL;
    for (guint i = 0; i < owners->all->len; i++) {
        const CgroupOwner *names = owners->all->pdata[i];
        if (is_in_cgroup(names, path))
            return true;
        if (holds_as_part(names, path) && (!whole || is_in_cgroup(names, whole->cgroup)))
            whole = names;
    }
    if (whole)
        return fail(error,
                    "the store does not keep %s apart from the rest of %s; give --cgroup %s, "
                    "or --pid",
                    path, whole->name, whole->cgroup);
    g_ptr_array_add(warnings, g_strdup_printf("--cgroup %s matches nothing", path));
    return true;
}

bool owners_settle(Owners *owners, GPtrArray *warnings, GError **error)
{
    NameSelectors selectors = owners->targets->names;
    g_auto(GStrv) containers = complete_ids(owners, owners->all);
    selectors.containers = containers;
    unsigned doubtful = 0;
    for (guint i = 0; i < owners->all->len; i++) {
        Owner *owner = owners->all->pdata[i];
        doubtful += owner->verdict == OWNER_UNDECIDED &&
                    may_be_excluded(&selectors, &owner->names) &&
                    name_selectors_include(&selectors, &owner->names);
        if (owner->verdict != OWNER_SELECTED || !passes_names(&selectors, &owner->names))
            owner->verdict = OWNER_LEFT_OUT;
    }
    if (doubtful > 0)
        g_ptr_array_add(warnings, g_strdup_printf("--exclude also leaves out %u container%s whose "
                                                  "pod has no name in the store",
                                                  doubtful, doubtful == 1 ? "" : "s"));
    name_selectors_explain_misses(&selectors, owners->all, warnings);
    explain_unseen_pids(owners, warnings);
    for (guint i = 0; i < owners->cgroups->len; i++) {
        if (!check_cgroup(owners, owners->cgroups->pdata[i], warnings, error))
            return false;
    }
    return true;
}

char *owners_describe(const Owners *owners)
{
    guint count = owners->all->len;
    if (count == 0)
        return NULL;
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(count, MAX_NAMES_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               ((const Owner *)owners->all->pdata[i])->names.name);
    if (count > MAX_NAMES_LISTED)
        g_string_append_printf(list, " and %u more", count - MAX_NAMES_LISTED);
    return g_string_free(list, false);
}

ProfileIdentity owner_identity(const Owner *owner)
{
    const CgroupOwner *names = &owner->names;
    return (ProfileIdentity){
        .name = names->name,
        .cgroup = names->cgroup,
        .container_id = names->container_id,
        .container = names->container,
        .image = names->image,
        .pod = names->pod,
        .namespace = names->namespace,
        .pod_uid = names->pod_uid,
    };
}
