/* What the collector keeps for each container, else systemd unit, else cgroup. */
#pragma once

#include "profile/recording.h"
#include "system/container/cpu_quota.h"
#include "system/container/selection.h"
#include "system/container/share.h"
#include "system/process/guard.h"

typedef struct {
    const CgroupOwner *owner;
    Profile *profiles[EVENT_COUNT + 1]; /* one for each event that is sampled, and then NULL */
    Profile *by_event[EVENT_COUNT];
    Profile *profile; /* the first of those, in which its JVMs are listed */
    Share *share;
    Stalls *stalls;
    bool has_warned_of_share, has_warned_of_stall;

    CpuQuota quota;
    unsigned quota_updates;
    size_t samples_at_update;
} Group;

/* Which of a container's shares pays for its samples of this event. */
static inline Share *share_for_event(Share *share, Event event)
{
    return event == EVENT_CPU ? share : share->secondary;
}

typedef struct Groups Groups;

/* Nothing is owned. */
Groups *groups_new(Recording *recording, EventSet events, const Selection *selection,
                   const RingBacklog *backlog);
void groups_free(Groups *groups);

Group *groups_get(Groups *groups, const CgroupOwner *owner);

/* Frees the owner's group, if it has one. False if samples, files or `stalls_in_use` need it. */
bool groups_release(Groups *groups, const CgroupOwner *owner, GHashTable *stalls_in_use);

/* The first call finds its CPU limit, and starts to count its throttling. */
void groups_note_sample(const Groups *groups, Group *group);

/* Reads the throttling of those that have run since the last call, while they still exist. */
void groups_update_quotas(const Groups *groups);

/* Gives each profile its limit, and its throttling since the last call. */
void groups_finish_quotas(const Groups *groups);

/*
 * Gives each profile its latest name, or empties it if that name is not selected. Adds a warning,
 * once, for each group that wanted more than its share, or had a stall.
 */
void groups_finish(const Groups *groups, GPtrArray *warnings);

/* Once the JVMs are listed: gives them to the profiles of each group's other events. */
void groups_copy_jvms(const Groups *groups);
