#include "profile/recording.h"

#include <criterion/criterion.h>

#define ROOM_BYTES (1 << 20)

/* Returns how many samples it took before the first that it refused. */
static uint64_t fill(Recording *recording, Event event)
{
    Profile *profile =
        recording_add_profile(recording, &(ProfileIdentity){.name = "app"}, measure_of(event));
    FrameId frame = recording_intern_frame(recording, &(Frame){.name = "main"});
    uint64_t refused = recording->refused_counts[event];
    while (recording->refused_counts[event] == refused)
        profile_add_samples(profile, &(Sample){.weight = 1, .frames = &frame, .frame_count = 1}, 1);
    return profile->totals.count;
}

Test(room, a_flood_leaves_room_for_another_container)
{
    g_autoptr(Recording) recording = recording_new();
    recording->room_bytes = ROOM_BYTES;
    uint64_t first = fill(recording, EVENT_ALLOC);
    cr_assert_gt(fill(recording, EVENT_ALLOC), first / 2);
}

Test(room, half_is_kept_for_cpu_samples_however_many_flood)
{
    g_autoptr(Recording) recording = recording_new();
    recording->room_bytes = ROOM_BYTES;
    for (int i = 0; i < 100; i++)
        fill(recording, i % 2 ? EVENT_ALLOC : EVENT_WALL);
    cr_assert_geq(fill(recording, EVENT_CPU) * sizeof(StoredSample), ROOM_BYTES / 100 * 49);
    cr_assert_eq(recording->refused_counts[EVENT_ALLOC], 50);
}
