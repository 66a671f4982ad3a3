#include "system/container/containers.h"

#include "base/clock.h"
#include "base/messages.h"
#include "system/container/node_names.h"

#include <string.h>

/* Under --exclude, a new container is taken to have no name after this long. */
#define NAME_GRACE_NS (2 * SECOND_NS)

/* A container that ends at once gets its log link after its cgroup has gone. */
#define MIN_NAME_SEARCH_NS (10 * SECOND_NS)

/* A container that may create cgroups can name any number of them like containers. */
#define MAX_NESTED 256

/* After this long without a name, a container's name is looked for less often. */
#define EAGER_NAME_SEARCH_NS (30 * SECOND_NS)
#define LAZY_NAME_SEARCH_INTERVAL_NS (10 * SECOND_NS)

typedef struct Tenant {
    CgroupOwner *owner;
    GHashTable *cgroup_ids; /* a set */
    uint64_t found_ns;
    uint64_t seen_ns;
    struct Tenant *host; /* the container that it is nested in, or NULL */
    unsigned nested;     /* containers within it that are tenants of their own */
    bool is_new;         /* it was not there at the scan */
    bool has_final_name;
    const char *refusal; /* why its name is not selected, or NULL */
} Tenant;

typedef struct {
    Tenant *tenant;
    uint64_t seen_ns;
    char path[];
} KnownCgroup;

struct Tenants {
    const CgroupTree *cgroups;
    NameSelectors selectors;
    GStrv completed_containers;
    NodeNames *names;
    char *node_cgroup;
    GHashTable *by_owner;     /* keyed by the owner's cgroup */
    GHashTable *by_cgroup_id; /* of KnownCgroup */
    GHashTable *unnamed;      /* a set of those whose names may yet appear */
    uint64_t next_lazy_search_ns;
    bool has_scanned;
    VerdictHandler on_verdict;
    void *context;
};

static void tenant_free(void *data)
{
    g_autofree Tenant *tenant = data;
    cgroup_owner_free(tenant->owner);
    g_hash_table_unref(tenant->cgroup_ids);
}

/* NULL unless pid 1 is in a container that our cgroup namespace shows, as with kind on v1. */
static char *find_node_cgroup(const CgroupTree *cgroups)
{
    g_auto(Placement) init = cgroup_tree_place(cgroups, 1);
    g_autoptr(CgroupOwner) owner = cgroup_owner_new(init.path ?: "/", NULL);
    return cgroup_owner_is_container(owner) ? g_steal_pointer(&owner->cgroup) : NULL;
}

Tenants *tenants_new(const CgroupTree *cgroups, const NameSelectors *selectors,
                     const char *host_root, GError **error)
{
    NodeNames *names = node_names_new(host_root, error);
    if (!names)
        return NULL;
    Tenants *tenants = g_new(Tenants, 1);
    *tenants = (Tenants){
        .cgroups = cgroups,
        .selectors = *selectors,
        .names = names,
        .node_cgroup = find_node_cgroup(cgroups),
        .by_owner = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tenant_free),
        .by_cgroup_id = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .unnamed = g_hash_table_new(NULL, NULL),
    };
    return tenants;
}

void tenants_free(Tenants *tenants)
{
    g_hash_table_unref(tenants->unnamed);
    g_hash_table_unref(tenants->by_cgroup_id);
    g_hash_table_unref(tenants->by_owner);
    g_free(tenants->node_cgroup);
    g_strfreev(tenants->completed_containers);
    node_names_free(tenants->names);
    g_free(tenants);
}

void tenants_set_verdict_handler(Tenants *tenants, VerdictHandler handler, void *context)
{
    tenants->on_verdict = handler;
    tenants->context = context;
}

/* A container without a name yet may be one to exclude. A pod is waited for until it has one. */
static bool may_turn_out_excluded(const Tenants *tenants, const Tenant *tenant)
{
    if (!tenants->selectors.excludes || tenant->has_final_name)
        return false;
    return cgroup_owner_lacks_pod_name(tenant->owner) ||
           (tenant->is_new && clock_now_ns() - tenant->found_ns < NAME_GRACE_NS);
}

static void give_verdict(const Tenants *tenants, const Tenant *tenant, uint64_t cgroup_id)
{
    if (tenants->on_verdict)
        tenants->on_verdict(cgroup_id, !tenant->refusal, tenants->context);
}

/* NULL if its name is selected. */
static const char *find_refusal(const Tenants *tenants, const Tenant *tenant)
{
    if (!name_selectors_include(&tenants->selectors, tenant->owner))
        return "it does not match --container, --pod or --namespace";
    if (name_selectors_exclude(&tenants->selectors, tenant->owner))
        return "it matches --exclude";
    return may_turn_out_excluded(tenants, tenant)
               ? "--exclude may match the name that it has yet to get"
               : NULL;
}

static void judge(const Tenants *tenants, Tenant *tenant)
{
    const char *refusal = find_refusal(tenants, tenant);
    if (refusal && refusal != tenant->refusal)
        print_verbose("%s is not selected: %s", tenant->owner->name, refusal);
    else if (!refusal && tenant->refusal)
        print_verbose("%s is now selected by its name", tenant->owner->name);
    bool has_changed = !refusal != !tenant->refusal;
    tenant->refusal = refusal;
    if (!has_changed)
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tenant->cgroup_ids);
    for (void *id = NULL; g_hash_table_iter_next(&iterator, &id, NULL);)
        give_verdict(tenants, tenant, GPOINTER_TO_SIZE(id));
}

static void look_up_name(const Tenants *tenants, Tenant *tenant)
{
    tenant->has_final_name = node_names_fill(tenants->names, tenant->owner);
    judge(tenants, tenant);
}

static Tenant *find_tenant(const Tenants *tenants, const CgroupOwner *owner)
{
    return g_hash_table_lookup(tenants->by_owner, owner->cgroup);
}

/* Takes over the owner. */
static Tenant *add_tenant(Tenants *tenants, CgroupOwner *owner, Tenant *host)
{
    Tenant *tenant = g_new(Tenant, 1);
    *tenant = (Tenant){
        .owner = owner,
        .cgroup_ids = g_hash_table_new(NULL, NULL),
        .found_ns = clock_now_ns(),
        .host = host,
        .is_new = tenants->has_scanned,
    };
    g_hash_table_insert(tenants->by_owner, tenant->owner->cgroup, tenant);
    print_verbose("found %s%s in cgroup %s", cgroup_owner_is_container(owner) ? "container " : "",
                  owner->name, owner->cgroup);
    look_up_name(tenants, tenant);
    if (!tenant->has_final_name)
        print_verbose("no file of the node has the container's name for %s yet", owner->name);
    return tenant;
}

/* NULL unless `inner` is within a container other than the node. */
static CgroupOwner *outermost_container(const Tenants *tenants, const CgroupOwner *inner)
{
    const char *path = inner->cgroup;
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *ancestor = g_strndup(path, end - path);
        g_autoptr(CgroupOwner) outer = cgroup_owner_new(ancestor, tenants->node_cgroup);
        if (cgroup_owner_is_container(outer) && g_strcmp0(outer->cgroup, tenants->node_cgroup))
            return g_steal_pointer(&outer);
    }
    return NULL;
}

static Tenant *tenant_of_path(Tenants *tenants, const char *path)
{
    g_autoptr(CgroupOwner) owner = cgroup_owner_new(path, tenants->node_cgroup);
    Tenant *known = find_tenant(tenants, owner);
    if (known)
        return known;
    g_autoptr(CgroupOwner) outer = outermost_container(tenants, owner);
    if (!outer)
        return add_tenant(tenants, g_steal_pointer(&owner), NULL);
    Tenant *host =
        find_tenant(tenants, outer) ?: add_tenant(tenants, g_steal_pointer(&outer), NULL);
    if (host->nested == MAX_NESTED)
        return host;
    host->nested++;
    return add_tenant(tenants, g_steal_pointer(&owner), host);
}

static void add_cgroup(Tenants *tenants, Tenant *tenant, uint64_t id, const char *path)
{
    size_t path_size = strlen(path) + 1;
    KnownCgroup *cgroup = g_malloc(sizeof *cgroup + path_size);
    *cgroup = (KnownCgroup){.tenant = tenant, .seen_ns = tenant->seen_ns};
    memcpy(cgroup->path, path, path_size);
    g_hash_table_insert(tenants->by_cgroup_id, GSIZE_TO_POINTER(id), cgroup);
    g_hash_table_add(tenant->cgroup_ids, GSIZE_TO_POINTER(id));
    give_verdict(tenants, tenant, id);
}

/* The id is 0 if it is not known. */
static Tenant *tenant_of_cgroup(Tenants *tenants, uint64_t id, const char *path)
{
    KnownCgroup *known = g_hash_table_lookup(tenants->by_cgroup_id, GSIZE_TO_POINTER(id));
    if (known) {
        known->seen_ns = clock_now_ns();
        return known->tenant;
    }
    Tenant *tenant = tenant_of_path(tenants, path);
    tenant->seen_ns = clock_now_ns();
    if (!tenant->has_final_name)
        g_hash_table_add(tenants->unnamed, tenant);
    if (id)
        add_cgroup(tenants, tenant, id, path);
    return tenant;
}

void tenants_add_cgroup(Tenants *tenants, uint64_t id, const char *path)
{
    give_verdict(tenants, tenant_of_cgroup(tenants, id, path), id);
}

/* Returns true if there is no use in looking again. */
static gboolean review_name(void *key, void *unused, void *context)
{
    Tenant *tenant = key;
    const Tenants *tenants = context;
    bool is_gone = clock_now_ns() - tenant->found_ns > MIN_NAME_SEARCH_NS &&
                   !cgroup_tree_has(tenants->cgroups, tenant->owner->cgroup);
    look_up_name(tenants, tenant);
    return tenant->has_final_name || is_gone;
}

static gboolean is_young(void *tenant, void *unused, void *now_ns)
{
    return *(uint64_t *)now_ns - ((Tenant *)tenant)->found_ns < EAGER_NAME_SEARCH_NS;
}

void tenants_review_names(Tenants *tenants)
{
    if (g_hash_table_size(tenants->unnamed) == 0)
        return;
    tenants->next_lazy_search_ns = clock_now_ns() + LAZY_NAME_SEARCH_INTERVAL_NS;
    node_names_begin_batch(tenants->names);
    g_hash_table_foreach_remove(tenants->unnamed, review_name, tenants);
    node_names_end_batch(tenants->names);
}

bool tenants_expect_names(const Tenants *tenants)
{
    uint64_t now = clock_now_ns();
    return now >= tenants->next_lazy_search_ns ||
           g_hash_table_find(tenants->unnamed, is_young, &now);
}

typedef struct {
    Tenants *tenants;
    uint64_t quiet_since_ns;
    const Forgetting *forgetting;
} Sweep;

static gboolean forget_cgroup_if_ended(void *id, void *value, void *context)
{
    const KnownCgroup *cgroup = value;
    const Sweep *sweep = context;
    if (cgroup->seen_ns >= sweep->quiet_since_ns ||
        cgroup_tree_id_at(sweep->tenants->cgroups, GPOINTER_TO_SIZE(id), cgroup->path) ==
            GPOINTER_TO_SIZE(id))
        return false;
    g_hash_table_remove(cgroup->tenant->cgroup_ids, id);
    sweep->forgetting->forget_cgroup(GPOINTER_TO_SIZE(id), sweep->forgetting->context);
    return true;
}

static gboolean forget_tenant_if_ended(void *path, void *value, void *context)
{
    Tenant *tenant = value;
    const Sweep *sweep = context;
    if (g_hash_table_size(tenant->cgroup_ids) || tenant->nested ||
        tenant->seen_ns >= sweep->quiet_since_ns ||
        cgroup_tree_has(sweep->tenants->cgroups, path) ||
        !sweep->forgetting->release_owner(tenant->owner, sweep->forgetting->context))
        return false;
    if (tenant->host)
        tenant->host->nested--;
    g_hash_table_remove(sweep->tenants->unnamed, tenant);
    return true;
}

void tenants_forget_ended(Tenants *tenants, uint64_t quiet_since_ns, const Forgetting *forgetting)
{
    Sweep sweep = {tenants, quiet_since_ns, forgetting};
    g_hash_table_foreach_remove(tenants->by_cgroup_id, forget_cgroup_if_ended, &sweep);
    g_hash_table_foreach_remove(tenants->by_owner, forget_tenant_if_ended, &sweep);
}

const CgroupOwner *tenants_owner_of_cgroup(const Tenants *tenants, uint64_t id)
{
    const KnownCgroup *cgroup = g_hash_table_lookup(tenants->by_cgroup_id, GSIZE_TO_POINTER(id));
    return cgroup ? cgroup->tenant->owner : NULL;
}

uint64_t tenants_container_cgroup(const Tenants *tenants, uint64_t id)
{
    const KnownCgroup *cgroup = g_hash_table_lookup(tenants->by_cgroup_id, GSIZE_TO_POINTER(id));
    const CgroupOwner *owner = (cgroup->tenant->host ?: cgroup->tenant)->owner;
    bool is_node = g_strcmp0(owner->cgroup, tenants->node_cgroup) == 0;
    return cgroup_owner_is_container(owner) && !is_node
               ? cgroup_tree_id_at(tenants->cgroups, id, owner->cgroup)
               : 0;
}

bool tenants_include(const Tenants *tenants, const CgroupOwner *owner)
{
    return !find_tenant(tenants, owner)->refusal;
}

const CgroupOwner *tenants_owner_at(Tenants *tenants, const Placement *placement)
{
    return placement->path ? tenant_of_cgroup(tenants, placement->id, placement->path)->owner
                           : NULL;
}

const NameSelectors *tenants_selectors(const Tenants *tenants)
{
    return &tenants->selectors;
}

GPtrArray *tenants_owners(const Tenants *tenants)
{
    GPtrArray *owners = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tenants->by_owner);
    for (Tenant *tenant = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&tenant);)
        g_ptr_array_add(owners, tenant->owner);
    return owners;
}

/* A short prefix of an id is taken to mean a container that runs already, and no later one. */
static void complete_ids(Tenants *tenants)
{
    g_autoptr(GPtrArray) owners = tenants_owners(tenants);
    tenants->completed_containers =
        name_selectors_complete_ids(tenants->selectors.containers, owners);
    tenants->selectors.containers = tenants->completed_containers;
    for (guint i = 0; i < owners->len; i++)
        judge(tenants, find_tenant(tenants, owners->pdata[i]));
}

void tenants_begin_scan(Tenants *tenants)
{
    node_names_begin_batch(tenants->names);
}

void tenants_end_scan(Tenants *tenants)
{
    node_names_end_batch(tenants->names);
    if (tenants->selectors.containers && !tenants->has_scanned)
        complete_ids(tenants);
    tenants->has_scanned = true;
}
