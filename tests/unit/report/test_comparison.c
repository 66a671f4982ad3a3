/* What diff compares, how it ranks the changes, and when its gate fails. */
#include "report/diff/diff.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>
#include <math.h>

#define BEFORE 0
#define AFTER 1
#define JIT_THREAD "N:thread_native_entry|N:CompileBroker::compiler_thread_loop"

static Recording *recordings[2];
static Profile *profiles[2];

static void set_up(void)
{
    for (size_t side = 0; side < 2; side++) {
        recordings[side] = recording_new();
        recordings[side]->facts = (RecordingFacts){.frequency_hz = 100, .duration_seconds = 100};
        profiles[side] = add_named_profile(recordings[side], "shop");
    }
}

static void tear_down(void)
{
    recording_free(recordings[BEFORE]);
    recording_free(recordings[AFTER]);
}

TestSuite(comparison, .init = set_up, .fini = tear_down);

static void add(const char *frames, uint64_t before, uint64_t after)
{
    for (size_t side = 0; side < 2; side++) {
        if (side ? after : before)
            add_samples(recordings[side], profiles[side], (Sample){0}, frames,
                        side ? after : before);
    }
}

static Comparison *compare(Basis basis)
{
    return comparison_new(profiles[BEFORE], profiles[AFTER], basis, false, NULL);
}

static void expect_table(Basis basis, const char *start)
{
    g_autoptr(Comparison) comparison = compare(basis);
    g_autofree char *table = change_table_format(comparison);
    cr_expect(g_str_has_prefix(table, start), "\n%s", table);
}

/* The first method that fails the gate, or "". */
static char *find_growth(double percent)
{
    g_autoptr(Comparison) comparison = compare(BASIS_BY_INPUT);
    g_autoptr(GArray) grown = comparison_find_growth(comparison, percent);
    return g_strdup(grown->len ? g_array_index(grown, Change, 0).name : "");
}

static void expect_growth(double percent, const char *method)
{
    g_autofree char *found = find_growth(percent);
    cr_expect_str_eq(found, method);
}

Test(comparison, leads_with_the_method_whose_total_grew)
{
    add("C:Api.get|C:org.apache.Channel.write|K:finish_task_switch", 5000, 4900);
    add("C:Api.get|C:Prices.quote|C:Rules.match|C:java.util.regex.Pattern.atom", 0, 2000);
    add("C:Api.get|C:Prices.quote|C:Rules.match|C:java.util.regex.Pattern.expr", 0, 1900);
    add("C:Api.list", 200, 220);
    expect_table(
        BASIS_BY_INPUT,
        "In all, cpu went from 0.5200 to 0.9020 cores: +73.5%.\n\n"
        " CHANGE  BEFORE   AFTER  OF ALL BEFORE  METHOD, WITH ITS CALLEES\n"
        "+0.3900       -  0.3900         +75.0%  Rules.match\n"
        "+0.0020  0.0200  0.0220          +0.4%  Api.list                  may be chance\n\n"
        "This is from 5200 samples before and 9020 after, in 100.0 s and 100.0 s.\n");
    expect_growth(74, "Rules.match");
    expect_growth(76, "");
}

Test(comparison, a_slowdown_of_everything_shows_unless_shares_are_asked_for)
{
    add("C:Main.main|C:A.f", 3000, 4500);
    add("C:Main.main|C:B.g", 1000, 1500);
    expect_table(BASIS_BY_INPUT,
                 "In all, cpu went from 0.4000 to 0.6000 cores: +50.0%.\n\n"
                 " CHANGE  BEFORE   AFTER  OF ALL BEFORE  METHOD, WITH ITS CALLEES\n"
                 "+0.1500  0.3000  0.4500         +37.5%  A.f\n"
                 "+0.0500  0.1000  0.1500         +12.5%  B.g\n\n");
    expect_growth(45, "Main.main");
    expect_table(BASIS_SHARES, "Shares of cpu are compared, so a slowdown of everything does not "
                               "show.\n\nNo method has changed.\n");
}

Test(comparison, rates_and_durations_may_differ)
{
    recordings[AFTER]->facts = (RecordingFacts){.frequency_hz = 1000, .duration_seconds = 30};
    add("C:A.f", 5000, 15000);
    expect_table(
        BASIS_BY_INPUT,
        "In all, cpu went from 0.5000 to 0.5000 cores: +0.0%, which may be chance.\n\nNo method");
}

Test(comparison, whole_runs_of_a_command_go_by_their_totals)
{
    recordings[AFTER]->facts.duration_seconds = 150;
    add("C:A.f", 10000, 15000);
    expect_growth(10, "");
    recordings[BEFORE]->facts.whole_runs = recordings[AFTER]->facts.whole_runs = 1;
    expect_table(BASIS_BY_INPUT, "In all, cpu went from 100 s to 150 s: +50.0%.");
    expect_growth(10, "A.f");
    recordings[BEFORE]->facts.whole_runs = 2;
    expect_table(BASIS_BY_INPUT, "In all, cpu went from 50.0 s to 150 s a run: +200.0%.");
}

static void add_waits(size_t side, const char *frames, uint64_t count, uint64_t each_us)
{
    add_samples(recordings[side], profiles[side], (Sample){.weight = count * each_us}, frames,
                count);
}

Test(comparison, chance_goes_by_the_methods_own_samples)
{
    for (size_t side = 0; side < 2; side++) {
        profiles[side] = recording_add_profile(recordings[side], &(ProfileIdentity){.name = "shop"},
                                               measure_of(EVENT_LOCK));
        add_waits(side, "C:A.often", 10000, 500);
    }
    add_waits(AFTER, "C:A.rare", 2, 2500000);
    expect_growth(10, "");
    add_waits(BEFORE, "C:A.rare", 2, 2500000);
    add_waits(AFTER, "C:A.often", 10000, 500);
    expect_growth(10, "A.often");
}

Test(comparison, without_a_rate_it_compares_shares_and_refuses_more)
{
    recordings[AFTER]->facts = (RecordingFacts){0};
    add("N:m|N:same", 500, 5000);
    add("N:m|N:gone", 300, 0);
    add("N:m|N:less", 200, 1000);
    add("K:new", 0, 4000);
    expect_table(BASIS_BY_INPUT,
                 "Shares of cpu are compared, so a slowdown of everything does not show.\n\n"
                 "CHANGE  BEFORE   AFTER  METHOD, WITH ITS CALLEES\n"
                 "+40.00       -  40.00%  new_[k]\n"
                 "-30.00  30.00%       -  gone\n"
                 "-10.00  20.00%  10.00%  less\n\n");
    g_autoptr(GError) error = NULL;
    cr_assert_null(comparison_new(profiles[BEFORE], profiles[AFTER], BASIS_TOTALS, false, &error));
    cr_expect(strstr(error->message, "its rate of sampling; use --compare shares"));
}

Test(comparison, a_line_of_one_word_is_among_the_changes)
{
    add("C:Shop.main", 3000, 3000);
    profile_add_samples(profiles[AFTER], &(Sample){.process = "swapper"}, 1000);
    expect_growth(10, "swapper");
}

Test(comparison, the_gate_passes_chance_and_the_jit_but_not_garbage_collection)
{
    add("C:A.f", 20, 35);
    add(JIT_THREAD, 0, 900);
    expect_growth(10, "");
    add("N:thread_native_entry|N:WorkerThread::run", 0, 100);
    expect_growth(10, "[garbage collection]");
}

static void draw_samples(GRand *random, size_t side, double slowness_of_first)
{
    for (int method = 0; method < 40; method++) {
        double chance = (method == 0 ? slowness_of_first : 1) * 0.05 / (method + 1);
        uint64_t count = 0;
        for (int tick = 0; tick < 10000; tick++)
            count += g_rand_double(random) < chance;
        g_autofree char *frames =
            g_strdup_printf("C:Main.main|C:Part%d.run|C:Step%d.run", method % 5, method);
        add(frames, side == BEFORE ? count : 0, side == AFTER ? count : 0);
    }
}

/* The first method has 23% of about 2,100 samples. */
Test(comparison, the_gate_tells_sampling_noise_from_a_method_that_got_twice_as_slow)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 40; trial++) {
        tear_down();
        set_up();
        draw_samples(random, BEFORE, 1);
        draw_samples(random, AFTER, 1 + trial % 2);
        expect_growth(1, trial % 2 ? "Step0.run" : "");
    }
}
