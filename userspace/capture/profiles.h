/* The profiles of the containers that have had a selected process: one for each event. */
#pragma once

#include "profile/recording.h"
#include "system/container/containers.h"

/* Only the array is owned. */
typedef struct {
    Recording *recording;
    EventSet events;
    const CgroupTree *cgroups;
    GPtrArray *containers;
    uint64_t overweight_samples[EVENT_COUNT]; /* see profiles_add_sample() */
} Profiles;

/* Gives the container its profiles, unless it has them. */
void profiles_add(Profiles *profiles, Container *container);

/* False, and it keeps them, while samples, files or processes need the container. */
bool profiles_remove(Profiles *profiles, Container *container);

/*
 * Leaves out a sample of an event that was not asked for.
 *
 * A container can make up its weights, and no file may have more than MAX_SAMPLE_COUNT of an event.
 * So it may weigh only as much as it leaves free, and a sample beyond that is counted as lost.
 */
void profiles_add_sample(Profiles *profiles, Container *container, Event event,
                         const Sample *sample);

/* JVMs are listed in its first profile. This gives the new ones to the others too. */
void container_copy_jvms(const Container *container);

/* Which of its shares pays for its samples of this event. */
static inline Share *container_share(const Container *container, Event event)
{
    return event == EVENT_CPU ? container->share : container->share->secondary;
}

/* At its first sample, the container's CPU limit is found, and its throttling starts to count. */
void profiles_note_sample(Profiles *profiles, Container *container);

/* Reads the throttling of those that have run since the last call, while they still exist. */
void profiles_update_quotas(const Profiles *profiles);

/* Gives each profile its limit, and its throttling since the last call. */
void profiles_finish_quotas(const Profiles *profiles);

/*
 * Gives each profile its latest name, or empties it if that name is not selected. Adds a warning,
 * once, for each container that wanted more than its share, had a stall, or weighed too much.
 */
void profiles_finish(const Profiles *profiles, GPtrArray *warnings);
