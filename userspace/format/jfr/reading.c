#include "format/jfr/reading.h"

#include "format/bounds.h"
#include "profile/editing.h"

Profile *reading_profile(Reading *reading, const ProfileIdentity *identity, Event event,
                         GError **error)
{
    /* As a profile has it, so that one of another lane is found by its own. */
    ProfileIdentity kept = recording_intern_identity(reading->recording, identity);
    g_autofree char *key = g_strjoin("\n", EVENTS[event].name, kept.name, kept.cgroup ?: "",
                                     kept.container_id ?: "", NULL);
    Profile *profile = g_hash_table_lookup(reading->profiles, key);
    if (profile)
        return profile;
    if (g_hash_table_size(reading->profiles) == MAX_PROFILES_IN_FILE) {
        fail(error, "it holds more than %d profiles", MAX_PROFILES_IN_FILE);
        return NULL;
    }
    profile = recording_add_profile(reading->recording, identity, measure_of(event));
    g_hash_table_insert(reading->profiles, g_steal_pointer(&key), profile);
    return profile;
}

void reading_count_losses(Reading *reading, Event event, uint64_t more)
{
    uint64_t *count = &reading->recording->facts.losses[event].unexplained;
    *count += MIN(more, MAX_SAMPLE_COUNT - *count);
}

bool reading_check_limits(const Reading *reading, GError **error)
{
    if (reading->stack_nodes > MAX_CALL_NODES)
        return fail(error, "the call tree has more than %d nodes", MAX_CALL_NODES);
    if (reading->recording->frames->len > MAX_FRAME_NAMES)
        return fail(error, "the file has more than %d different frames", MAX_FRAME_NAMES);
    return reading->stored_count <= MAX_STORED_SAMPLES ||
           fail(error, "the file has more than %d different samples", MAX_STORED_SAMPLES);
}
