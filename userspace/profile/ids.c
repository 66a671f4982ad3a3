#include "profile/ids.h"

#include "base/clock.h"
#include "base/hash.h"
#include "profile/storage.h"

uint64_t id_combine(uint64_t id, uint64_t number)
{
    uint64_t mixed = (id + 1) * GOLDEN_RATIO_64;
    mixed = (mixed ^ (mixed >> 32) ^ number) * GOLDEN_RATIO_64;
    return mixed ^ (mixed >> 32);
}

uint64_t id_combine_text(uint64_t id, const char *text)
{
    for (; text && *text; text++)
        id = id_combine(id, (guchar)*text);
    return id_combine(id, 0);
}

static uint64_t combine_content(uint64_t id, const Recording *recording)
{
    for (guint i = 0; i < recording->names->len; i++)
        id = id_combine_text(id, recording_name(recording, i));
    for (guint i = 0; i < recording->profiles->len; i++) {
        const Profile *profile = recording_profile(recording, i);
        for (StackId at = EMPTY_STACK + 1; at < stack_tree_size(profile->stacks); at++)
            id = id_combine(id_combine(id, stack_tree_parent(profile->stacks, at)),
                            stack_tree_top(profile->stacks, at));
        for (guint j = 0; j < profile->samples->len; j++)
            id = id_combine(id_combine(id, sample_key(profile_sample(profile, j))),
                            profile_sample(profile, j)->weight);
    }
    return id;
}

/* All our files of one recording have the same facts. Any other file is a recording by itself. */
void recording_ensure_id(Recording *recording)
{
    RecordingFacts *facts = &recording->facts;
    if (facts->id)
        return;
    const uint64_t numbers[] = {
        facts->start_unix_seconds,
        facts->start_nanoseconds,
        facts->frequency_hz,
        (uint64_t)(MIN(facts->duration_seconds, G_MAXUINT32) * SECOND_NS),
        (uint64_t)(MIN(facts->collector_cpu_seconds, G_MAXUINT32) * SECOND_NS),
        recording_lost_count(recording, EVENT_CPU),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        facts->id = id_combine(facts->id, numbers[i]);
    if (facts->start_unix_seconds == 0 ||
        (recording->profiles->len > 0 && !profile_has_identity(recording_profile(recording, 0))))
        facts->id = combine_content(facts->id, recording);
}
