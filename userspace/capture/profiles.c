#include "capture/profiles.h"

#include "base/clock.h"
#include "base/messages.h"
#include "profile/windows.h"

/* A runtime sets the limit just after its first process has joined, and seldom changes it. */
#define UPDATES_PER_LIMIT_SEARCH 10

static ProfileIdentity identity_of(const Container *container)
{
    return (ProfileIdentity){
        .name = container->name,
        .cgroup = container->cgroup,
        .container_id = container->id,
        .container = container->own_name,
        .image = container->image,
        .pod = container->pod,
        .namespace = container->namespace,
        .pod_uid = container->pod_uid,
    };
}

void profiles_add(Profiles *profiles, Container *container)
{
    if (container->profiles)
        return;
    print_verbose("%s has a selected process", container->name);
    container->sweep_time = (TokenBucket){.burst_ns = SECOND_NS, .one_part_in = 500};
    ProfileIdentity identity = identity_of(container);
    Profile **next = container->profiles = g_new0(Profile *, EVENT_COUNT + 1);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (profiles->events & EVENT_BIT(event))
            *next++ = recording_add_profile(profiles->recording, &identity, measure_of(event));
    }
    g_ptr_array_add(profiles->containers, container);
}

static uint64_t count_samples(const Container *container)
{
    uint64_t count = 0;
    for (Profile **profile = container->profiles; *profile; profile++)
        count += (*profile)->totals.count;
    return count;
}

bool profiles_remove(Profiles *profiles, Container *container)
{
    if (!container->profiles)
        return true;
    if (count_samples(container) || !share_is_idle(container->share) || container->processes)
        return false;
    for (Profile **profile = container->profiles; *profile; profile++)
        recording_remove_profile(profiles->recording, *profile);
    return g_ptr_array_remove_fast(profiles->containers, container);
}

void profiles_add_sample(Profiles *profiles, Container *container, Event event,
                         const Sample *sample)
{
    Profile **profile = container->profiles;
    if (!(profiles->events & EVENT_BIT(event)))
        return;
    while ((*profile)->measure.event != event)
        profile++;
    uint64_t own = (*profile)->totals.weight + sample->weight;
    uint64_t all = profiles->recording->totals[event].weight + sample->weight;
    if (own + all <= MAX_SAMPLE_COUNT) {
        /* Of an event that is only counted, a sample of a flood stands for many. */
        bool is_counted = (*profile)->measure.unit == UNIT_SAMPLES;
        profile_add_samples(*profile, sample, is_counted ? sample->weight : 1);
        return;
    }
    profiles->overweight_samples[event]++;
    container->was_overweight = true;
}

void container_copy_jvms(const Container *container)
{
    const Profile *first = container->profiles[0];
    for (Profile **profile = container->profiles + 1; *profile; profile++) {
        for (size_t i = (*profile)->jvms->len; i < first->jvms->len; i++)
            profile_add_jvm(*profile, profile_jvm(first, i));
    }
}

static void find_limit(const Profiles *profiles, Container *container)
{
    g_autofree char *folder = cgroup_tree_cpu_folder(profiles->cgroups, container->cgroup);
    cpu_quota_find(&container->quota, folder);
}

void profiles_note_sample(Profiles *profiles, Container *container)
{
    if (container->quota_updates == 0) {
        profiles_add(profiles, container);
        container->quota_updates++;
        find_limit(profiles, container);
    }
}

void profiles_update_quotas(const Profiles *profiles)
{
    for (guint i = 0; i < profiles->containers->len; i++) {
        Container *container = profiles->containers->pdata[i];
        if (count_samples(container) == container->samples_at_update)
            continue;
        container->samples_at_update = count_samples(container);
        if (container->quota_updates++ % UPDATES_PER_LIMIT_SEARCH == 1)
            find_limit(profiles, container);
        else
            cpu_quota_count(&container->quota);
    }
}

void profiles_finish_quotas(const Profiles *profiles)
{
    for (guint i = 0; i < profiles->containers->len; i++) {
        Container *container = profiles->containers->pdata[i];
        container->samples_at_update = 0;
        bool has_run = count_samples(container) || container->share->held_bytes ||
                       container->share->secondary->held_bytes;
        /* A pause container would only repeat the figures of the others in its pod. */
        if (!has_run || container->is_sandbox)
            continue;
        find_limit(profiles, container);
        Throttling throttling = {container->quota.limit_cores,
                                 (double)container->quota.throttled_ns / SECOND_NS};
        for (Profile **profile = container->profiles; *profile; profile++)
            (*profile)->throttling = throttling;
        cpu_quota_restart(&container->quota);
    }
}

static void warn_once(GPtrArray *warnings, bool *has_warned, const char *format,
                      const Container *container)
{
    if (!*has_warned)
        g_ptr_array_add(warnings, g_strdup_printf(format, container->name));
    *has_warned = true;
}

static void warn(Container *container, GPtrArray *warnings)
{
    if (container->share->was_exceeded || container->share->secondary->was_exceeded)
        warn_once(warnings, &container->has_warned_of_share,
                  "%s needed more than its share of the collector, so some of its stacks may be "
                  "truncated",
                  container);
    if (stalls_have_occurred(container->stalls))
        warn_once(warnings, &container->has_warned_of_stall,
                  "a filesystem of %s did not answer in time, so some of its stacks may be "
                  "truncated or unnamed",
                  container);
    if (container->was_overweight)
        warn_once(warnings, &container->has_warned_of_weight,
                  "the weights of %s are too large to add up, so some of its samples were lost",
                  container);
}

void profiles_finish(const Profiles *profiles, GPtrArray *warnings)
{
    for (guint i = 0; i < profiles->containers->len; i++) {
        Container *container = profiles->containers->pdata[i];
        ProfileIdentity identity = identity_of(container);
        if (!container->refusal)
            warn(container, warnings);
        for (Profile **profile = container->profiles; *profile; profile++) {
            profile_set_identity(*profile, &identity);
            if (container->refusal)
                profile_drop_samples(*profile);
        }
    }
}
