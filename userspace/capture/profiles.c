#include "capture/profiles.h"

#include "base/clock.h"
#include "base/messages.h"
#include "profile/model.h"
#include "profile/windows.h"

/* A runtime sets the limit just after its first process has joined, and seldom changes it. */
#define UPDATES_PER_LIMIT_SEARCH 10

struct Groups {
    Recording *recording;
    EventSet events;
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

Groups *groups_new(Recording *recording, EventSet events, const Selection *selection,
                   const RingBacklog *backlog)
{
    Groups *groups = g_new(Groups, 1);
    *groups = (Groups){
        .recording = recording,
        .events = events,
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
    print_verbose("%s has a selected process", owner->name);
    ProfileIdentity identity = identity_of(owner);
    group = g_new(Group, 1);
    *group = (Group){
        .owner = owner,
        .share = share_new(groups->backlog),
        .stalls = stalls_new(),
    };
    Profile **next = group->profiles;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (groups->events & EVENT_BIT(event))
            *next++ = group->by_event[event] =
                recording_add_profile(groups->recording, &identity, measure_of(event));
    }
    group->profile = group->profiles[0];
    g_hash_table_insert(groups->by_owner, (void *)owner, group);
    return group;
}

static uint64_t count_samples(const Group *group)
{
    uint64_t count = 0;
    for (Profile *const *profile = group->profiles; *profile; profile++)
        count += profile_sample_count(*profile);
    return count;
}

bool groups_release(Groups *groups, const CgroupOwner *owner, GHashTable *stalls_in_use)
{
    Group *group = g_hash_table_lookup(groups->by_owner, owner);
    if (!group)
        return true;
    if (count_samples(group) || !share_is_idle(group->share) ||
        g_hash_table_contains(stalls_in_use, group->stalls))
        return false;
    for (Profile *const *profile = group->profiles; *profile; profile++)
        recording_remove_profile(groups->recording, *profile);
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
    if (count_samples(group) == group->samples_at_update)
        return;
    group->samples_at_update = count_samples(group);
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
    bool was_exceeded = group->share->was_exceeded || group->share->secondary->was_exceeded;
    if (was_exceeded && !group->has_warned_of_share)
        g_ptr_array_add(warnings, g_strdup_printf("%s needed more than its share of the collector, "
                                                  "so some of its stacks may be truncated",
                                                  group->owner->name));
    if (stalls_have_occurred(group->stalls) && !group->has_warned_of_stall)
        g_ptr_array_add(warnings,
                        g_strdup_printf("a filesystem of %s did not answer in time, so some "
                                        "of its stacks may be truncated or unnamed",
                                        group->owner->name));
    group->has_warned_of_share = was_exceeded;
    group->has_warned_of_stall = stalls_have_occurred(group->stalls);
}

static void finish_quota(void *owner, void *value, void *groups)
{
    Group *group = value;
    group->samples_at_update = 0;
    /* A pause container would only repeat the figures of the others in its pod. */
    if (count_samples(group) + group->share->held_bytes + group->share->secondary->held_bytes ==
            0 ||
        group->owner->is_sandbox)
        return;
    find_limit(groups, group);
    Throttling throttling = {group->quota.limit_cores,
                             (double)group->quota.throttled_ns / SECOND_NS};
    for (Profile *const *profile = group->profiles; *profile; profile++)
        profile_set_throttling(*profile, throttling);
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
        bool is_selected = tenants_include(selection_tenants(groups->selection), group->owner);
        if (is_selected)
            warn(group, warnings);
        for (Profile *const *profile = group->profiles; *profile; profile++) {
            profile_set_identity(*profile, &identity);
            if (!is_selected)
                profile_drop_samples(*profile);
        }
    }
}

static void copy_jvms(void *owner, void *value, void *unused)
{
    const Group *group = value;
    for (Profile *const *profile = group->profiles; *profile; profile++) {
        for (size_t i = profile_jvm_count(*profile); i < profile_jvm_count(group->profile); i++)
            profile_add_jvm(*profile, profile_jvm(group->profile, i));
    }
}

void groups_copy_jvms(const Groups *groups)
{
    g_hash_table_foreach(groups->by_owner, copy_jvms, NULL);
}
