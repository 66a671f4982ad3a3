#include "tests/unit/query_store.h"

#include <unistd.h>

TestSuite(query, .init = store_set_up, .fini = scratch_tear_down);

static double cores_used(void)
{
    const Profile *profile = busiest_profile();
    return (double)profile->totals.count / profile_duration_seconds(profile) /
           result->facts.frequency_hz;
}

static uint64_t samples_between(double since, double until)
{
    const Profile *profile = busiest_profile();
    uint64_t count = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (sample->time_ns >= (uint64_t)ns_of(since) && sample->time_ns < (uint64_t)ns_of(until))
            count += sample->count;
    }
    return count;
}

Test(query, the_range_cuts_at_the_times_of_samples)
{
    write_busy_window(0.0005, 10, 10);
    write_busy_window(10.0005, 10, 10);
    query(9.9005, 10.1005);
    cr_expect_str_eq(messages, "");
    g_autofree char *text = describe_recording(result);
    cr_expect(strstr(text, "start=1767225609 ") && strstr(text, "start_ns=900500000\n"), "%s",
              text);
    cr_expect(g_str_has_suffix(text, "\n1 ns=0|N:main|N:spin\n1 ns=100000000|N:main|N:spin\n"),
              "%s", text);
    cr_expect_float_eq(cores_used(), 1, 1e-9);
}

Test(query, neighbouring_ranges_share_out_every_sample)
{
    for (int i = 0; i < 4; i++) {
        begin_window(i * 2.5, 2.5, 19);
        Profile *profile = add_named_profile(window, "app");
        for (int tenth = 0; tenth <= 27; tenth++) /* the last ones are past its end */
            add_samples(window, profile, (Sample){.time_ns = ns_of(tenth / 10.0)}, "N:main", 1);
        end_window();
    }
    for (int tenth = 1; tenth < 100; tenth += 3) {
        query(-5, tenth / 10.0);
        uint64_t before = busiest_profile()->totals.count;
        query(tenth / 10.0, 50);
        cr_expect_eq(before + busiest_profile()->totals.count, 4 * 28, "at %d", tenth);
    }
}

Test(query, a_gap_stays_in_the_timeline_but_not_in_cores_used)
{
    write_busy_window(100, 10, 10);
    write_busy_window(170, 10, 10);
    begin_window(180, 20, 10); /* an idle host is no gap */
    end_window();
    query(0, 3600);
    cr_expect_str_eq(messages, "there are no samples for 60.0 s, from 2026-01-01T00:01:50+00:00 to "
                               "2026-01-01T00:02:50+00:00; cores used are counted over the rest");
    cr_expect_eq(result->facts.start_unix_seconds, EPOCH + 100);
    cr_expect_eq(result->facts.duration_seconds, 100);
    cr_expect(samples_between(0, 10) == 100 && samples_between(70, 80) == 100);
    cr_expect_float_eq(cores_used(), 0.5, 1e-9);

    query(140, 175);
    expect_message("there are no samples for 30.0 s");
}

Test(query, times_that_came_twice_count_twice)
{
    for (int i = 0; i < 50; i++)
        write_busy_window((i < 30 ? i : i - 20) * 0.25, 0.25, 20);
    query(0, 60);
    expect_message(
        "the clock was set back, so 5.0 s came twice, such as the time from 2026-01-01T00:00:02");
    cr_expect_null(strchr(messages, '\n'));
    cr_expect_eq(result->facts.duration_seconds, 7.5);
    cr_expect_float_eq(cores_used(), 1, 1e-9);
}

Test(query, counts_are_scaled_to_the_highest_rate)
{
    write_busy_window(0, 10, 19);
    write_busy_window(10, 10, 25);
    for (int i = 0; i < 190; i++) /* each would round its 1.3 samples down */
        write_busy_window(20 + i / 19.0, 0.9999 / 19, 19);
    query(0, 60);
    cr_expect_str_eq(messages, "the files differ in rate; counts such as those of ./000000000001-"
                               "20260101T000000.000Z-10000ms.pb.gz, at 19 Hz, are scaled to 25 Hz");
    cr_expect_eq(result->facts.frequency_hz, 25);
    for (int start = 0; start < 30; start += 10)
        cr_expect_eq(samples_between(start, start + 10), 250, "from %d", start);
}

Test(query, facts_add_up_and_a_cut_window_gives_its_part)
{
    const JvmSummary jvms[] = {{7, "17", HELPER_SKIPPED, "it is starting", true},
                               {7, NULL, HELPER_LOADED, NULL, false},
                               {5, "21", HELPER_FAILED, "it ended", false}};
    for (int i = 0; i < 3; i++) {
        RecordingFacts *facts = begin_window(10 * i, 10, 19);
        facts->losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND] = 4;
        Profile *profile = add_container((ProfileIdentity){.name = "app"});
        profile->throttling = (Throttling){2 - i, 3};
        profile_add_jvm(profile, &jvms[i]);
        end_window();
    }
    query(0, 25);
    g_autofree char *text = describe_recording(result);
    cr_expect_str_eq(text, "hz=19 start=1767225600 seconds=25 cpu=0 memory=0\n"
                           "lost=10,0,0 truncation_is_unknown=0\n"
                           "app limit=2 throttled=7.5 seconds=25\n"
                           "jvm 5 helper=2 virtual=0 version='21' reason='it ended'\n"
                           "jvm 7 helper=0 virtual=1 version='17'\n"
                           "1 ns=0|N:main\n1 ns=10000000000|N:main\n1 ns=20000000000|N:main\n");
}

Test(query, a_range_outside_the_store_says_what_it_covers)
{
    write_busy_window(60, 9.5, 10);
    write_busy_window(600, 9.5, 10);
    query(0, 60);
    cr_expect_str_eq(messages, "error: the store holds nothing from 2026-01-01T00:00:00+00:00 to "
                               "2026-01-01T00:01:00+00:00; it covers the time from "
                               "2026-01-01T00:01:00+00:00 to 2026-01-01T00:10:10+00:00");
    query(120, 180);
    expect_message("with a gap from 2026-01-01T00:01:09+00:00 to 2026-01-01T00:10:00+00:00");
    query(609.5, 700);
    expect_message("error: the store holds nothing");
}

Test(query, an_idle_time_is_told_from_a_missing_one)
{
    begin_window(0, 10, 19);
    end_window();
    query(0, 60);
    expect_message("error: the agent ran from 2026-01-01T00:00:00+00:00 to");
}

Test(query, damaged_windows_are_named_and_the_rest_is_used)
{
    const char *paths[6];
    for (int i = 0; i < 6; i++)
        paths[i] = write_busy_window(10 * i, 10, 10);
    cr_assert(truncate(paths[1], 100) == 0 && truncate(paths[2], 0) == 0);
    cr_assert(rename(write_busy_window(999, 10, 10), paths[3]) == 0);
    cr_assert(g_file_set_contents(paths[4], "main;spin 4\n", -1, NULL));
    query(0, 60);
    expect_message(paths[1]);
    expect_message("it is not the window that its name says");
    expect_message("in all, 4 windows cannot be read");
    expect_message("there are no samples for 40.0 s");
    cr_expect_eq(busiest_profile()->totals.count, 200);
    cr_expect_float_eq(cores_used(), 1, 1e-9);

    query(11, 19);
    expect_message("error: no window of this range can be read");
}

/* The query lists the store and then reads it. Linking with --wrap puts this in between. */
static const char *doomed_path;
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
GArray *__real_store_reader_list(const void *reader, GError **error);
GArray *__wrap_store_reader_list(const void *reader, GError **error)
{
    GArray *windows = __real_store_reader_list(reader, error);
    cr_assert(!doomed_path || unlink(doomed_path) == 0);
    return windows;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

Test(query, a_window_that_is_deleted_meanwhile_is_no_damage)
{
    doomed_path = write_busy_window(0, 10, 10);
    write_busy_window(10, 10, 10);
    query(0, 60);
    cr_expect(g_str_has_prefix(messages, "1 of the windows vanished while"), "%s", messages);
    cr_expect_float_eq(cores_used(), 1, 1e-9);
}

Test(query, too_many_profiles_are_refused)
{
    begin_window(0, 10, 19);
    for (int i = 0; i <= MAX_QUERY_PROFILES; i++) {
        g_autofree char *name = g_strdup_printf("job-%d", i);
        add_container((ProfileIdentity){.name = name});
    }
    end_window();
    query(0, 60);
    expect_message("error: the range holds more than 10000 containers and units");
    targets.names.excludes = (char *[]){"job-1*", NULL};
    query(0, 60);
    cr_expect_eq(result->totals[EVENT_CPU].count, 10001 - 1112);
}

Test(query, past_the_size_limit_times_get_coarser_and_no_stack_is_lost)
{
    for (int i = 0; i < 20; i++)
        write_busy_window(10 * i, 10, 200);
    size_limit.stored_samples = 5000;
    query(0, 3600);
    cr_expect_str_eq(messages,
                     "the range holds so many samples that their times are rounded down to 0.1 s");
    cr_expect_eq(busiest_profile()->samples->len, 2000);
    cr_expect(samples_between(0, 200) == 40000 && samples_between(199.9, 200) == 20);
}

static uint64_t samples_through(const char *root)
{
    const Profile *profile = busiest_profile();
    const StackTree *stacks = profile->stacks;
    uint64_t count = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        StackId caller = stack_tree_parent(stacks, profile_sample(profile, i)->stack);
        if (g_str_equal(recording_frame(result, stack_tree_top(stacks, caller))->name, root))
            count += profile_sample(profile, i)->count;
    }
    return count;
}

Test(query, past_the_limit_on_stacks_totals_stay_exact_and_shares_near)
{
    for (int i = 0; i < 40; i++) {
        begin_window(10 * i, 10, 100);
        add_container((ProfileIdentity){.name = "idle"});
        Profile *profile = add_named_profile(window, "app");
        for (int j = 0; j < 1000; j++) { /* a beat, with which a fixed choice would fall in step */
            g_autofree char *stack = g_strdup_printf("N:%s|N:f%d_%d", j % 4 ? "a" : "b", i, j);
            add_samples(window, profile, (Sample){.time_ns = ns_of(j / 100.0)}, stack, 1);
        }
        end_window();
    }
    size_limit.stack_nodes = 8000;
    query(0, 3600);
    expect_message("of the rare ones stands for the others");
    uint32_t nodes = stack_tree_size(busiest_profile()->stacks);
    cr_expect(nodes > 2000 && nodes <= 8000, "%u", nodes);
    cr_expect_eq(busiest_profile()->totals.count, 40000);
    cr_expect_eq(result->totals[EVENT_CPU].count, 40040);
    cr_expect_float_eq((double)samples_through("b"), 10000, 1000);
    cr_expect_float_eq((double)samples_between(0, 100), 10000, 100);
}

Test(query, a_pool_of_threads_costs_no_stack)
{
    for (int i = 0; i < 20; i++) {
        begin_window(10 * i, 10, 200);
        Profile *profile = add_named_profile(window, "app");
        for (uint32_t j = 0; j < 2000; j++)
            add_samples(window, profile, (Sample){.time_ns = ns_of(j / 200.0), .tid = 1 + j % 50},
                        "N:main", 1);
        end_window();
    }
    query(0, 3600);
    cr_expect_eq(interner_count(busiest_profile()->labels), 50);
    size_limit.stored_samples = 5000;
    query(0, 3600);
    cr_expect_str_eq(messages, "the range holds so many samples that their times are rounded down "
                               "to 0.1 s, and thread ids are left out");
    cr_expect_eq(busiest_profile()->samples->len, 2000);
}

/* Many small objects, each from a stack of its own, and one in 100 that is large. */
static void write_allocating_window(int number)
{
    begin_window(10 * number, 10, 100);
    Profile *cpu = add_named_profile(window, "app");
    Profile *alloc = recording_add_profile(window, &cpu->identity, measure_of(EVENT_ALLOC));
    for (int i = 0; i < 1000; i++) {
        g_autofree char *stack = g_strdup_printf("N:main|N:f%d_%d", number, i);
        Sample sample = {.time_ns = ns_of(i / 100.0), .weight = i % 100 ? 10 + i % 2 * 20 : 100000};
        add_samples(window, alloc, sample, stack, 2);
        if (i < 10)
            add_samples(window, cpu, sample, stack, 1);
    }
    end_window();
}

Test(query, thinning_goes_by_weight_and_spares_the_other_events)
{
    for (int i = 0; i < 20; i++)
        write_allocating_window(i);
    size_limit.stack_nodes = 4000;
    query(0, 3600);
    expect_message("so many different stacks of alloc");
    cr_expect_null(strstr(messages, "of cpu"));
    cr_expect_eq(busiest_profile()->samples->len, 200);

    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(result);
    const Profile *alloc = profiles->pdata[1];
    cr_expect_eq(alloc->totals.weight, UINT64_C(20) * (10 * 100000 + 490 * 10 + 500 * 30));
    cr_expect_eq(alloc->totals.count, 40000);
    cr_expect_leq(alloc->samples->len, 4000);
    unsigned large = 0;
    for (size_t i = 0; i < alloc->samples->len; i++)
        large += profile_sample(alloc, i)->weight == 100000;
    cr_expect_eq(large, 200);
}

Test(query, only_the_events_that_are_asked_for_are_taken)
{
    write_allocating_window(0);
    queried_events = EVENT_BIT(EVENT_ALLOC);
    query(0, 60);
    cr_expect_eq(recording_events(result), queried_events);
    queried_events = EVENT_BIT(EVENT_WALL);
    query(0, 60);
    expect_message("error: --event asks for wall, but from 2026-01-01T00:00");
    expect_message(" the agent sampled only cpu, alloc; give the agent --event too");
}
