#include "collector/groups.h"

#include "base/fd.h"
#include "container/cgroup_name.h"
#include "process/access.h"

#define UNKNOWN_CGROUP_NAME "[ended cgroups]"

struct Groups {
    Recording *recording;
    const CgroupTree *tree;
    GHashTable *by_cgroup_id;
    GHashTable *by_owner; /* keyed by the owner's cgroup */
    Profile *unknown;     /* for cgroups that were gone before their first sample was read */
};

Groups *groups_new(Recording *recording, const CgroupTree *tree)
{
    Groups *groups = g_new(Groups, 1);
    *groups = (Groups){
        .recording = recording,
        .tree = tree,
        .by_cgroup_id = g_hash_table_new(NULL, NULL),
        .by_owner = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .unknown =
            recording_add_profile(recording, &(ProfileIdentity){.name = UNKNOWN_CGROUP_NAME}),
    };
    return groups;
}

void groups_free(Groups *groups)
{
    g_hash_table_unref(groups->by_cgroup_id);
    g_hash_table_unref(groups->by_owner);
    g_free(groups);
}

static Profile *by_path(Groups *groups, const char *path)
{
    g_autoptr(CgroupOwner) owner = cgroup_owner_new(path);
    Profile *profile = g_hash_table_lookup(groups->by_owner, owner->cgroup);
    if (profile)
        return profile;
    ProfileIdentity identity = {
        .name = owner->name,
        .cgroup = owner->cgroup,
        .container_id = owner->container_id,
        .pod_uid = owner->pod_uid,
    };
    profile = recording_add_profile(groups->recording, &identity);
    g_hash_table_insert(groups->by_owner, g_steal_pointer(&owner->cgroup), profile);
    return profile;
}

Profile *groups_by_process(Groups *groups, pid_t pid)
{
    scoped_fd int proc_fd = proc_open(pid, NULL);
    g_autofree char *path = proc_fd < 0 ? NULL : cgroup_tree_path_of_process(groups->tree, proc_fd);
    return path ? by_path(groups, path) : groups->unknown;
}

Profile *groups_by_cgroup_id(Groups *groups, uint64_t cgroup_id, pid_t pid)
{
    Profile *profile = g_hash_table_lookup(groups->by_cgroup_id, GSIZE_TO_POINTER(cgroup_id));
    if (profile)
        return profile;
    /* The id is exact. The process may have moved since, but can tell of cgroups out of our sight.
     */
    g_autofree char *path = cgroup_tree_path_of_id(groups->tree, cgroup_id);
    profile = path ? by_path(groups, path) : groups_by_process(groups, pid);
    if (profile != groups->unknown)
        g_hash_table_insert(groups->by_cgroup_id, GSIZE_TO_POINTER(cgroup_id), profile);
    return profile;
}
