#include "tests/unit/pprof_files.h"

#include <criterion/criterion.h>

static Recording *write_and_read(RecordingFacts facts, GError **error)
{
    g_autoptr(Recording) recording = recording_new();
    recording->facts = facts;
    g_autoptr(GByteArray) file = write_pprof(recording);

    /* As a report does once it knows its peak memory. */
    g_autofree char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    pprof_append_facts(recording, out);
    cr_assert_eq(fclose(out), 0);
    g_autoptr(GByteArray) end = gunzip(bytes, length);
    g_byte_array_append(file, end->data, end->len);
    return pprof_read(file->data, file->len, error);
}

Test(pprof_facts, the_id_the_sampled_events_and_the_losses_of_each_event_come_back)
{
    RecordingFacts facts = {
        .id = UINT64_MAX - 1,
        .sampled_events = EVENT_BIT(EVENT_CPU) | EVENT_BIT(EVENT_HOLDER),
        .losses =
            {[EVENT_CPU] = {{1, 2, 3}, 4}, [EVENT_WALL] = {{0}, 5}, [EVENT_RSS] = {{6, 7, 8}, 0}},
    };
    g_autoptr(Recording) read = write_and_read(facts, NULL);
    cr_assert_eq(read->facts.id, facts.id);
    cr_assert_eq(read->facts.sampled_events, facts.sampled_events);
    cr_assert_arr_eq(read->facts.losses, facts.losses, sizeof facts.losses);
}

Test(pprof_facts, losses_past_all_counts_are_refused)
{
    g_autoptr(GError) error = NULL;
    RecordingFacts facts = {.losses[EVENT_ALLOC] = {{UINT64_MAX, 2}, 0}};
    cr_assert_null(write_and_read(facts, &error));
    cr_assert(strstr(error->message, "out of range"), "%s", error->message);
}
