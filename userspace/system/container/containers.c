#include "system/container/containers.h"

#include "base/clock.h"
#include "base/messages.h"

/* Under --exclude, a new container is taken to have no name after this long. */
#define NAME_GRACE_NS (2 * SECOND_NS)

/* A container that ends at once gets its log link after its cgroup has gone. */
#define MIN_NAME_SEARCH_NS (10 * SECOND_NS)

/* A container that may create cgroups can name any number of them like containers. */
#define MAX_NESTED 256

/* After this long without a name, a container's name is looked for less often. */
#define EAGER_NAME_SEARCH_NS (30 * SECOND_NS)
#define LAZY_NAME_SEARCH_INTERVAL_NS (10 * SECOND_NS)

typedef struct {
    Container *container;
    uint64_t seen_ns;
    char path[];
} KnownCgroup;

/* NULL unless pid 1 is in a container that our cgroup namespace shows, as with kind on v1. */
static char *find_node_cgroup(const CgroupTree *cgroups)
{
    g_auto(Placement) init = cgroup_tree_place(cgroups, 1);
    g_autoptr(Container) node = container_new(init.path ?: "/", NULL);
    return container_is_real(node) ? g_steal_pointer(&node->cgroup) : NULL;
}

Containers *containers_new(const CgroupTree *cgroups, const NameSelectors *selectors,
                           const char *host_root, GError **error)
{
    NodeNames *names = node_names_new(host_root, error);
    if (!names)
        return NULL;
    Containers *containers = g_new(Containers, 1);
    *containers = (Containers){
        .cgroups = cgroups,
        .selectors = *selectors,
        .names = names,
        .node_cgroup = find_node_cgroup(cgroups),
        .by_path =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)container_free),
        .by_cgroup_id = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .unnamed = g_hash_table_new(NULL, NULL),
    };
    return containers;
}

void containers_free(Containers *containers)
{
    g_hash_table_unref(containers->unnamed);
    g_hash_table_unref(containers->by_cgroup_id);
    g_hash_table_unref(containers->by_path);
    g_free(containers->node_cgroup);
    g_strfreev(containers->completed_ids);
    node_names_free(containers->names);
    g_free(containers);
}

/* A container without a name yet may be one to exclude. A pod is waited for until it has one. */
static bool may_turn_out_excluded(const Containers *containers, const Container *container)
{
    if (!containers->selectors.excludes || container->has_final_name)
        return false;
    return container_lacks_pod_name(container) ||
           (container->is_new && clock_now_ns() - container->found_ns < NAME_GRACE_NS);
}

/* NULL if its name is selected. */
static const char *find_refusal(const Containers *containers, const Container *container)
{
    if (!name_selectors_include(&containers->selectors, container))
        return "it does not match --container, --pod or --namespace";
    if (name_selectors_exclude(&containers->selectors, container))
        return "it matches --exclude";
    return may_turn_out_excluded(containers, container)
               ? "--exclude may match the name that it has yet to get"
               : NULL;
}

static void judge(const Containers *containers, Container *container)
{
    const char *refusal = find_refusal(containers, container);
    if (refusal && refusal != container->refusal)
        print_verbose("%s is not selected: %s", container->name, refusal);
    else if (!refusal && container->refusal)
        print_verbose("%s is now selected by its name", container->name);
    bool has_changed = !refusal != !container->refusal;
    container->refusal = refusal;
    if (!has_changed || !containers->on_verdict)
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, container->cgroup_ids);
    for (void *id = NULL; g_hash_table_iter_next(&iterator, &id, NULL);)
        containers->on_verdict(GPOINTER_TO_SIZE(id), container, containers->context);
}

static void look_up_name(const Containers *containers, Container *container)
{
    container->has_final_name = node_names_fill(containers->names, container);
    judge(containers, container);
}

/* Takes it over. */
static Container *add(Containers *containers, Container *container)
{
    container->share = share_new(containers->backlog);
    container->stalls = stalls_new();
    container->cgroup_ids = g_hash_table_new(NULL, NULL);
    container->found_ns = clock_now_ns();
    container->is_new = containers->has_scanned;
    g_hash_table_insert(containers->by_path, container->cgroup, container);
    print_verbose("found %s%s in cgroup %s", container_is_real(container) ? "container " : "",
                  container->name, container->cgroup);
    look_up_name(containers, container);
    if (!container->has_final_name)
        print_verbose("no file of the node has the container's name for %s yet", container->name);
    return container;
}

static bool is_real_and_not_the_node(const Containers *containers, const Container *container)
{
    return container_is_real(container) &&
           g_strcmp0(container->cgroup, containers->node_cgroup) != 0;
}

/* NULL unless the path is within a container other than the node. */
static Container *find_outer(Containers *containers, const char *path)
{
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *ancestor = g_strndup(path, end - path);
        g_autoptr(Container) outer = container_new(ancestor, containers->node_cgroup);
        if (is_real_and_not_the_node(containers, outer))
            return g_hash_table_lookup(containers->by_path, outer->cgroup)
                       ?: add(containers, g_steal_pointer(&outer));
    }
    return NULL;
}

static Container *find_by_path(Containers *containers, const char *path)
{
    g_autoptr(Container) container = container_new(path, containers->node_cgroup);
    Container *known = g_hash_table_lookup(containers->by_path, container->cgroup);
    if (known)
        return known;
    Container *outer = container->outer = find_outer(containers, container->cgroup);
    if (outer && outer->nested == MAX_NESTED)
        return outer;
    if (outer)
        outer->nested++;
    return add(containers, g_steal_pointer(&container));
}

static void add_cgroup(Containers *containers, Container *container, uint64_t id, const char *path)
{
    size_t path_size = strlen(path) + 1;
    KnownCgroup *cgroup = g_malloc(sizeof *cgroup + path_size);
    *cgroup = (KnownCgroup){container, container->seen_ns};
    memcpy(cgroup->path, path, path_size);
    g_hash_table_insert(containers->by_cgroup_id, GSIZE_TO_POINTER(id), cgroup);
    g_hash_table_add(container->cgroup_ids, GSIZE_TO_POINTER(id));
    if (containers->on_verdict)
        containers->on_verdict(id, container, containers->context);
}

Container *containers_at(Containers *containers, uint64_t id, const char *path)
{
    KnownCgroup *known = g_hash_table_lookup(containers->by_cgroup_id, GSIZE_TO_POINTER(id));
    if (known) {
        known->seen_ns = clock_now_ns();
        return known->container;
    }
    Container *container = find_by_path(containers, path);
    container->seen_ns = clock_now_ns();
    if (!container->has_final_name)
        g_hash_table_add(containers->unnamed, container);
    if (id)
        add_cgroup(containers, container, id, path);
    return container;
}

/* Returns true if there is no use in looking again. */
static gboolean review_name(void *key, void *unused, void *context)
{
    Container *container = key;
    const Containers *containers = context;
    bool is_gone = clock_now_ns() - container->found_ns > MIN_NAME_SEARCH_NS &&
                   !cgroup_tree_has(containers->cgroups, container->cgroup);
    look_up_name(containers, container);
    return container->has_final_name || is_gone;
}

void containers_review_names(Containers *containers)
{
    if (g_hash_table_size(containers->unnamed) == 0)
        return;
    containers->next_lazy_search_ns = clock_now_ns() + LAZY_NAME_SEARCH_INTERVAL_NS;
    node_names_begin_batch(containers->names);
    g_hash_table_foreach_remove(containers->unnamed, review_name, containers);
    node_names_end_batch(containers->names);
}

static gboolean is_young(void *container, void *unused, void *now_ns)
{
    return *(uint64_t *)now_ns - ((Container *)container)->found_ns < EAGER_NAME_SEARCH_NS;
}

bool containers_expect_names(const Containers *containers)
{
    uint64_t now = clock_now_ns();
    return now >= containers->next_lazy_search_ns ||
           g_hash_table_find(containers->unnamed, is_young, &now);
}

static void forget_cgroups(Containers *containers, uint64_t quiet_since_ns,
                           const Forgetting *forgetting)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, containers->by_cgroup_id);
    void *key = NULL;
    for (KnownCgroup *cgroup; g_hash_table_iter_next(&iterator, &key, (void **)&cgroup);) {
        uint64_t id = GPOINTER_TO_SIZE(key);
        if (cgroup->seen_ns >= quiet_since_ns ||
            cgroup_tree_id_at(containers->cgroups, id, cgroup->path) == id)
            continue;
        g_hash_table_remove(cgroup->container->cgroup_ids, key);
        forgetting->forget_cgroup(id, forgetting->context);
        g_hash_table_iter_remove(&iterator);
    }
}

void containers_forget_ended(Containers *containers, uint64_t quiet_since_ns,
                             const Forgetting *forgetting)
{
    forget_cgroups(containers, quiet_since_ns, forgetting);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, containers->by_path);
    for (Container *each; g_hash_table_iter_next(&iterator, NULL, (void **)&each);) {
        if (g_hash_table_size(each->cgroup_ids) || each->nested ||
            each->seen_ns >= quiet_since_ns || cgroup_tree_has(containers->cgroups, each->cgroup) ||
            !forgetting->release(each, forgetting->context))
            continue;
        if (each->outer)
            each->outer->nested--;
        g_hash_table_remove(containers->unnamed, each);
        g_hash_table_iter_remove(&iterator);
    }
}

Container *containers_by_cgroup(const Containers *containers, uint64_t id)
{
    const KnownCgroup *cgroup = g_hash_table_lookup(containers->by_cgroup_id, GSIZE_TO_POINTER(id));
    return cgroup ? cgroup->container : NULL;
}

uint64_t containers_outermost_cgroup(const Containers *containers, const Container *container,
                                     uint64_t id)
{
    const Container *outermost = container->outer ?: container;
    return is_real_and_not_the_node(containers, outermost)
               ? cgroup_tree_id_at(containers->cgroups, id, outermost->cgroup)
               : 0;
}

GPtrArray *containers_list(const Containers *containers)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, containers->by_path);
    for (void *container; g_hash_table_iter_next(&iterator, NULL, &container);)
        g_ptr_array_add(list, container);
    return list;
}

/* A short prefix of an id is taken to mean a container that runs already, and no later one. */
void containers_end_scan(Containers *containers)
{
    containers->has_scanned = true;
    if (!containers->selectors.containers)
        return;
    g_autoptr(GPtrArray) list = containers_list(containers);
    containers->completed_ids = name_selectors_complete_ids(containers->selectors.containers, list);
    containers->selectors.containers = containers->completed_ids;
    for (guint i = 0; i < list->len; i++)
        judge(containers, list->pdata[i]);
}
