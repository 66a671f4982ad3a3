#include "format/jfr/lane.h"

#include "base/clock.h"
#include "base/hash.h"
#include "profile/editing.h"

void chunk_job_clear(ChunkJob *job)
{
    chunk_clear(&job->chunk);
    g_clear_pointer(&job->bytes, g_free);
}

void lane_init(Lane *lane, EventSet wanted)
{
    Recording *recording = recording_new();
    *lane = (Lane){
        .reading = {recording, wanted, .reasons = reasons_new(recording),
                    .profiles = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL)},
    };
    for (Event event = 0; event < EVENT_COUNT; event++)
        lane->reading.roundings[event] = rounding_by(MICROSECOND_NS);
}

void lane_clear(Lane *lane)
{
    lane_wait(lane, NULL);
    g_hash_table_unref(lane->reading.profiles);
    reasons_free(lane->reading.reasons);
    g_clear_pointer(&lane->reading.recording, recording_free);
}

void prefix_chunk_number(GError **error, unsigned number)
{
    if (number > 1)
        g_prefix_error(error, "chunk %u: ", number);
}

static void *read_job(void *data)
{
    Lane *lane = data;
    lane->reading.settings = lane->job.settings;
    if (!events_read(&lane->reading, &lane->job.chunk, &lane->error))
        prefix_chunk_number(&lane->error, lane->job.number);
    chunk_job_clear(&lane->job);
    return NULL;
}

void lane_start(Lane *lane, ChunkJob *job)
{
    lane->job = *job;
    *job = (ChunkJob){0};
    /* Under a limit on tasks or memory there may be no thread. */
    if (!(lane->thread = g_thread_try_new("jfr", read_job, lane, NULL)))
        read_job(lane);
}

bool lane_wait(Lane *lane, GError **error)
{
    g_clear_pointer(&lane->thread, g_thread_join);
    if (!lane->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&lane->error));
    return false;
}

static bool absorb_profiles(Reading *reading, const Recording *other, GError **error)
{
    g_autofree FrameId *frames = g_new0(FrameId, other->frames->len);
    for (size_t i = 0; i < other->profiles->len; i++) {
        const Profile *from = recording_profile(other, i);
        Profile *to = reading_profile(reading, &from->identity, from->measure.event, error);
        if (!to)
            return false;
        uint32_t nodes_before = stack_tree_size(to->stacks);
        profile_copy_samples(to, from, frames);
        reading->stack_nodes += stack_tree_size(to->stacks) - nodes_before;
        reading->stored_count += from->samples->len;
        to->throttling.limit_cores = MAX(to->throttling.limit_cores, from->throttling.limit_cores);
        to->throttling.throttled_seconds += from->throttling.throttled_seconds;
        to->duration_seconds += from->duration_seconds;
    }
    return reading_check_limits(reading, error);
}

bool lane_absorb(Lane *lane, const Lane *other, GError **error)
{
    Reading *reading = &lane->reading;
    const Reading *more = &other->reading;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (!reading_count(reading, event, more->totals[event], error))
            return false;
        reading_count_losses(reading, event, more->recording->facts.losses[event].unexplained);
    }
    reading->cpu_ns += more->cpu_ns;
    reading->lacks_cpu_rate |= more->lacks_cpu_rate;
    if (*more->other_event)
        memcpy(reading->other_event, more->other_event, sizeof reading->other_event);
    return absorb_profiles(reading, more->recording, error);
}
