#include "capture/groups.h"

#include "base/clock.h"
#include "profile/model.h"
#include "profile/windows.h"

/* A runtime sets the limit just after its first process has joined, and seldom changes it. */
#define UPDATES_PER_LIMIT_SEARCH 10

struct Groups {
    Recording *recording;
    const Selection *selection;
    const RingBacklog *backlog;
    GHashTable *by_owner;
};

static void group_free(void *data)
{
    g_autofree Group *group = data;
    share_free(group->share);
    stalls_free(group->stalls);
    cpu_quota_clear(&group->quota);
}

Groups *groups_new(Recording *recording, const Selection *selection, const RingBacklog *backlog)
{
    Groups *groups = g_new(Groups, 1);
    *groups = (Groups){
        .recording = recording,
        .selection = selection,
        .backlog = backlog,
        .by_owner = g_hash_table_new_full(NULL, NULL, NULL, group_free),
    };
    return groups;
}

void groups_free(Groups *groups)
{
    g_hash_table_unref(groups->by_owner);
    g_free(groups);
}

static ProfileIdentity identity_of(const CgroupOwner *owner)
{
    return (ProfileIdentity){
        .name = owner->name,
        .cgroup = owner->cgroup,
        .container_id = owner->container_id,
        .container = owner->container,
        .image = owner->image,
        .pod = owner->pod,
        .namespace = owner->namespace,
        .pod_uid = owner->pod_uid,
    };
}

Group *groups_get(Groups *groups, const CgroupOwner *owner)
{
    Group *group = g_hash_table_lookup(groups->by_owner, owner);
    if (group)
        return group;
    ProfileIdentity identity = identity_of(owner);
    group = g_new(Group, 1);
    *group = (Group){
        .owner = owner,
        .profile = recording_add_profile(groups->recording, &identity, measure_of(EVENT_CPU)),
        .share = share_new(groups->backlog),
        .stalls = stalls_new(),
    };
    g_hash_table_insert(groups->by_owner, (void *)owner, group);
    return group;
}

bool groups_release(Groups *groups, const CgroupOwner *owner, GHashTable *stalls_in_use)
{
    Group *group = g_hash_table_lookup(groups->by_owner, owner);
    if (!group)
        return true;
    if (profile_sample_count(group->profile) || !share_is_idle(group->share) ||
        g_hash_table_contains(stalls_in_use, group->stalls))
        return false;
    recording_remove_profile(groups->recording, group->profile);
    return g_hash_table_remove(groups->by_owner, owner);
}

static void find_limit(const Groups *groups, Group *group)
{
    g_autofree char *folder =
        cgroup_tree_cpu_folder(selection_cgroups(groups->selection), group->owner->cgroup);
    cpu_quota_find(&group->quota, folder);
}

void groups_note_sample(const Groups *groups, Group *group)
{
    if (group->quota_updates == 0) {
        group->quota_updates++;
        find_limit(groups, group);
    }
}

static void update_quota(void *owner, void *value, void *groups)
{
    Group *group = value;
    if (profile_sample_count(group->profile) == group->samples_at_update)
        return;
    group->samples_at_update = profile_sample_count(group->profile);
    if (group->quota_updates++ % UPDATES_PER_LIMIT_SEARCH == 1)
        find_limit(groups, group);
    else
        cpu_quota_count(&group->quota);
}

void groups_update_quotas(const Groups *groups)
{
    g_hash_table_foreach(groups->by_owner, update_quota, (void *)groups);
}

static void warn(Group *group, GPtrArray *warnings)
{
    if (group->share->was_exceeded && !group->has_warned_of_share)
        g_ptr_array_add(warnings, g_strdup_printf("%s needed more than its share of the collector, "
                                                  "so some of its stacks may be truncated",
                                                  group->owner->name));
    if (stalls_have_occurred(group->stalls) && !group->has_warned_of_stall)
        g_ptr_array_add(warnings,
                        g_strdup_printf("a filesystem of %s did not answer in time, so some "
                                        "of its stacks may be truncated or unnamed",
                                        group->owner->name));
    group->has_warned_of_share = group->share->was_exceeded;
    group->has_warned_of_stall = stalls_have_occurred(group->stalls);
}

static void finish_quota(void *owner, void *value, void *groups)
{
    Group *group = value;
    group->samples_at_update = 0;
    /* A pause container would only repeat the figures of the others in its pod. */
    if (profile_sample_count(group->profile) + group->share->held_bytes == 0 ||
        group->owner->is_sandbox)
        return;
    find_limit(groups, group);
    profile_set_throttling(
        group->profile,
        (Throttling){group->quota.limit_cores, (double)group->quota.throttled_ns / SECOND_NS});
    cpu_quota_restart(&group->quota);
}

void groups_finish_quotas(const Groups *groups)
{
    g_hash_table_foreach(groups->by_owner, finish_quota, (void *)groups);
}

void groups_finish(const Groups *groups, GPtrArray *warnings)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups->by_owner);
    for (Group *group = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&group);) {
        ProfileIdentity identity = identity_of(group->owner);
        profile_set_identity(group->profile, &identity);
        if (tenants_include(selection_tenants(groups->selection), group->owner))
            warn(group, warnings);
        else
            profile_drop_samples(group->profile);
    }
}
