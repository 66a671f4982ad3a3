/* Queries of windows that hold wall time and locks. */

#include "tests/unit/query_store.h"

#include <criterion/criterion.h>

#define CPU EVENT_BIT(EVENT_CPU)
#define WALL EVENT_BIT(EVENT_WALL)
#define LOCK EVENT_BIT(EVENT_LOCK)
#define HOLDER EVENT_BIT(EVENT_HOLDER)
#define WAITS (WALL | LOCK | HOLDER)

TestSuite(query_waits, .init = store_set_up, .fini = scratch_tear_down);

static Profile *add_event(Event event)
{
    return recording_add_profile(window, &(ProfileIdentity){.name = "app"}, measure_of(event));
}

/* Of 10 s, with a sample of each of `events`. */
static void write_window(double start, unsigned hz, EventSet sampled, EventSet events)
{
    begin_window(start, 10, hz)->sampled_events = sampled;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (events & EVENT_BIT(event))
            add_samples(window, add_event(event), (Sample){.weight = 1000}, "N:main", 1);
    }
    end_window();
}

static const Profile *profile_of(Event event)
{
    cr_assert(result, "%s", messages);
    for (size_t i = 0; i < result->profiles->len; i++) {
        if (recording_profile(result, i)->measure.event == event)
            return recording_profile(result, i);
    }
    cr_assert_fail("there is no profile of %s", EVENTS[event].name);
    return NULL;
}

/* An earlier release, and then an agent that is restarted twice. */
static void write_restarts(void)
{
    write_window(0, 19, 0, CPU);
    write_window(10, 19, 0, 0);
    write_window(20, 19, 0, 0);
    write_window(30, 19, CPU | WAITS, CPU | WAITS);
    write_window(40, 99, WAITS, WALL);
}

Test(query_waits, each_event_counts_only_the_windows_that_sampled_it)
{
    write_restarts();
    query(0, 60);
    cr_expect_float_eq(profile_duration_seconds(profile_of(EVENT_CPU)), 40, 1e-6);
    cr_expect_float_eq(profile_duration_seconds(profile_of(EVENT_WALL)), 20, 1e-6);
    cr_expect_float_eq(profile_duration_seconds(profile_of(EVENT_LOCK)), 20, 1e-6);
    cr_expect_float_eq(result->facts.duration_seconds, 50, 1e-6);
    cr_expect(result->facts.frequency_hz == 19 && result->totals[EVENT_CPU].count == 2);
    cr_expect_str_eq(messages, "only 40.0 s of the 50.0 s in these windows sampled cpu; "
                               "averages are counted over that part\n"
                               "only 20.0 s of the 50.0 s in these windows sampled wall, lock, "
                               "holder; averages are counted over that part");
}

Test(query_waits, windows_without_the_asked_event_are_a_gap)
{
    write_restarts();
    queried_events = WALL;
    query(0, 60);
    cr_assert(result, "%s", messages);
    cr_expect_eq(recording_events(result), WAITS);
    cr_expect(result->facts.start_unix_seconds == EPOCH + 30);
    cr_expect_float_eq(result->facts.duration_seconds, 20, 1e-6);
    expect_message("there are no samples for 30.0 s");

    query(40, 60);
    cr_expect(result && result->facts.frequency_hz == 99 && !*messages, "%s", messages);
}

Test(query_waits, an_event_that_was_not_sampled_differs_from_one_without_samples)
{
    write_restarts();
    queried_events = WALL;
    query(10, 30);
    expect_message("the agent sampled only cpu; give the agent --event too");
    queried_events = CPU;
    query(40, 50);
    expect_message("the agent sampled only wall, lock, holder;");
    queried_events = LOCK;
    query(40, 50);
    expect_message("error: no sample of lock is selected");
    queried_events = WALL | LOCK;
    query(40, 50);
    cr_expect(result, "%s", messages);
}

enum {
    WINDOWS = 20,
    IDLE_THREADS = 500,
    RARE_WAITS = 30,
    RARE_WEIGHT = 26000
};

/* Each wait has a stack of its own, and falls between samples of idle threads. */
static void write_crowded_window(int number)
{
    begin_window(10 * number, 10, 19)->sampled_events = WAITS;
    Profile *wall = add_event(EVENT_WALL);
    Profile *holder = add_event(EVENT_HOLDER);
    for (int i = 0; i < IDLE_THREADS; i++) {
        g_autofree char *name = g_strdup_printf("f%d_%d", number, i);
        g_autofree char *stack = g_strconcat("N:main|N:", name, NULL);
        Sample sample = {.time_ns = ns_of(i * 10.0 / IDLE_THREADS), .weight = 10000000};
        sample.thread = name;
        sample.state = "idle";
        add_samples(window, wall, sample, "N:main|O:[idle]", 1);
        sample.weight = RARE_WEIGHT;
        sample.state = "lock";
        sample.class_name = i == 0 ? "Rare" : "Common";
        if (i < RARE_WAITS)
            add_samples(window, wall, sample, stack, 1);
        add_samples(window, holder, sample, stack, 1);
    }
    end_window();
}

/* Of the samples with that state or class. The count is of stored samples. */
static SampleTotals totals_of(Event event, const char *label)
{
    const Profile *profile = profile_of(event);
    SampleTotals totals = {0};
    for (size_t i = 0; i < profile->samples->len; i++) {
        const Labels *labels = profile_labels(profile, profile_sample(profile, i));
        if (g_strcmp0(recording_name(result, labels->state), label) == 0 ||
            g_strcmp0(recording_name(result, labels->class_name), label) == 0) {
            totals.count++;
            totals.weight += profile_sample(profile, i)->weight;
        }
    }
    return totals;
}

Test(query_waits, idle_threads_cost_other_states_no_stack_and_each_state_and_class_stays_exact)
{
    for (int i = 0; i < WINDOWS; i++)
        write_crowded_window(i);
    size_limit.stored_samples = 8000;
    query(0, 3600);
    expect_message("so many different stacks and threads in the state idle");
    expect_message("so many different stacks of holder");
    cr_expect_leq(profile_of(EVENT_WALL)->samples->len + profile_of(EVENT_HOLDER)->samples->len,
                  8000);
    cr_expect_eq(totals_of(EVENT_WALL, "idle").weight, UINT64_C(10000000) * WINDOWS * IDLE_THREADS);
    cr_expect_eq(totals_of(EVENT_WALL, "lock").count, WINDOWS * RARE_WAITS);
    cr_expect_eq(totals_of(EVENT_WALL, "lock").weight, WINDOWS * RARE_WAITS * RARE_WEIGHT);
    cr_expect_eq(totals_of(EVENT_HOLDER, "Rare").weight, WINDOWS * RARE_WEIGHT);
}

Test(query_waits, a_limit_that_cannot_be_met_leaves_one_sample_of_each_state_and_class)
{
    write_crowded_window(0);
    size_limit.stored_samples = 2;
    query(0, 3600);
    cr_expect_eq(profile_of(EVENT_WALL)->samples->len, 3);
    cr_expect_eq(totals_of(EVENT_WALL, "Rare").weight, RARE_WEIGHT);
}
