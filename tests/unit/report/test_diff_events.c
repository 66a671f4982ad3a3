#include "format/folded/writer.h"
#include "profile/recording.h"
#include "report/diff/diff.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

#define BEFORE 0
#define AFTER 1

static Recording *sides[2];
static Recording *aligned[2];

static void set_up(void)
{
    sides[BEFORE] = recording_new();
    sides[AFTER] = recording_new();
}

static void tear_down(void)
{
    for (size_t side = 0; side < 2; side++) {
        recording_free(sides[side]);
        g_clear_pointer(&aligned[side], recording_free);
    }
}

TestSuite(diff_events, .init = set_up, .fini = tear_down);

static void add(size_t side, Measure measure, const char *frames, uint64_t weight)
{
    Profile *profile = recording_add_profile(sides[side], &(ProfileIdentity){0}, measure);
    add_samples(sides[side], profile, (Sample){.time_ns = NO_TIME, .weight = weight}, frames, 1);
}

static bool keep(EventSet wanted, GError **error)
{
    return common_event_keep(sides, (const char *[]){"old", "new"}, wanted, error);
}

static void expect_refusal(EventSet wanted, const char *words)
{
    g_autoptr(GError) error = NULL;
    cr_assert_not(keep(wanted, &error));
    cr_expect_not_null(strstr(error->message, words), "%s", error->message);
}

static void expect_aligned(const char *before, const char *after)
{
    alignment_apply(sides, aligned);
    for (size_t side = 0; side < 2; side++) {
        char text[200] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        folded_write(recording_profile(aligned[side], 0), true, true, out);
        fclose(out);
        cr_expect_str_eq(text, side == BEFORE ? before : after);
    }
}

Test(diff_events, takes_the_only_event_that_both_sides_have)
{
    add(BEFORE, measure_of(EVENT_CPU), "N:f", 0);
    add(AFTER, measure_of(EVENT_ALLOC), "N:f", 8);
    expect_refusal(0, "old has cpu and new has alloc; give two");
    add(BEFORE, measure_of(EVENT_ALLOC), "N:f", 4);
    expect_refusal(EVENT_BIT(EVENT_CPU), "old has cpu, alloc and new has alloc");
    cr_assert(keep(0, NULL));
    expect_aligned("f 4\n", "f 8\n");
}

Test(diff_events, asks_which_of_several)
{
    for (size_t side = 0; side < 2; side++) {
        add(side, measure_of(EVENT_CPU), "N:f", 0);
        add(side, measure_of(EVENT_LOCK), "N:g", 5);
    }
    expect_refusal(0, "old has cpu, lock and new has cpu, lock; choose one with --event");
    cr_assert(keep(EVENT_BIT(EVENT_LOCK), NULL));
    expect_aligned("g 5\n", "g 5\n");
}

Test(diff_events, wall_stands_for_lock_and_lock_for_holder)
{
    for (size_t side = 0; side < 2; side++) {
        add(side, measure_of(EVENT_WALL), "N:wall", 5);
        add(side, measure_of(EVENT_LOCK), "N:lock", 5);
        add(side, measure_of(EVENT_HOLDER), "N:holder", 5);
    }
    cr_assert(keep(0, NULL));
    expect_aligned("wall 5\n", "wall 5\n");
}

static char *format_changes(bool with_idle)
{
    if (!aligned[BEFORE])
        alignment_apply(sides, aligned);
    g_autoptr(Comparison) comparison =
        comparison_new(recording_profile(aligned[BEFORE], 0), recording_profile(aligned[AFTER], 0),
                       BASIS_BY_INPUT, with_idle, NULL);
    return change_table_format(comparison);
}

Test(diff_events, waits_go_by_method_and_state_and_without_idle_threads)
{
    add(BEFORE, measure_of(EVENT_WALL), "C:A.f|C:java.lang.Thread.sleep|O:[sleep]", 300);
    add(BEFORE, measure_of(EVENT_WALL), "C:B.g|K:schedule|O:[disk]", 100);
    add(BEFORE, measure_of(EVENT_WALL), "C:Pool.take|O:[idle]", 400);
    add(AFTER, measure_of(EVENT_WALL), "C:B.g|K:schedule|O:[disk]", 100);
    g_autofree char *table = format_changes(false);
    cr_expect_str_eq(
        table, "In all, wall went from 400 µs to 100 µs: -75.0%.\n\n"
               " CHANGE  BEFORE  AFTER  OF ALL BEFORE  METHOD, WITH ITS CALLEES\n"
               "-300 µs  300 µs      -         -75.0%  A.f\n\n"
               " CHANGE  BEFORE  AFTER  OF ALL BEFORE  STACKS THAT END IN\n"
               "-300 µs  300 µs      -         -75.0%  [sleep]\n\n"
               "This is from 400 µs before and 100 µs after.\n"
               "Idle threads are left out: 400 µs before and 0 µs after; --idle counts them.\n");
    g_autofree char *with_idle = format_changes(true);
    cr_expect_not_null(strstr(with_idle, " -50.0%  [idle]\n"), "%s", with_idle);
}

Test(diff_events, idle_threads_count_if_a_side_has_no_others)
{
    add(BEFORE, measure_of(EVENT_WALL), "C:Pool.take|O:[idle]", 400);
    add(AFTER, measure_of(EVENT_WALL), "C:B.g|O:[disk]", 100);
    g_autofree char *table = format_changes(false);
    cr_expect_not_null(strstr(table, " -100.0%  [idle]\n"), "%s", table);
}

Test(diff_events, refuses_unlike_units)
{
    add(BEFORE, measure_of(EVENT_WALL), "N:f", 5);
    add(AFTER, (Measure){EVENT_WALL, UNIT_SAMPLES}, "N:f", 0);
    expect_refusal(0, "old has wall in microseconds and new in samples");
}

Test(diff_events, changes_go_by_weight_for_methods_and_for_classes)
{
    add(BEFORE, measure_of(EVENT_ALLOC), "C:A.add|O:byte[]", 3072);
    add(BEFORE, measure_of(EVENT_ALLOC), "C:B.add|O:byte[]", 1024);
    add(AFTER, measure_of(EVENT_ALLOC), "C:A.add|O:byte[]", 1 << 20);
    add(AFTER, measure_of(EVENT_ALLOC), "C:B.add|O:Cart", 1 << 20);
    g_autofree char *table = format_changes(false);
    cr_assert_str_eq(table,
                     "In all, alloc went from 4.00 KiB to 2.00 MiB: +51100.0%.\n\n"
                     "   CHANGE    BEFORE     AFTER  OF ALL BEFORE  METHOD, WITH ITS CALLEES\n"
                     "+1.00 MiB  1.00 KiB  1.00 MiB      +25575.0%  B.add\n"
                     "+1.00 MiB  3.00 KiB  1.00 MiB      +25525.0%  A.add\n\n"
                     "   CHANGE    BEFORE     AFTER  OF ALL BEFORE  STACKS THAT END IN\n"
                     "+1.00 MiB         -  1.00 MiB      +25600.0%  Cart\n"
                     "+1.00 MiB  4.00 KiB  1.00 MiB      +25500.0%  byte[]\n\n"
                     "This is from 4.00 KiB before and 2.00 MiB after.\n");
}

Test(diff_events, a_few_heavy_samples_may_be_chance_and_many_light_ones_are_not)
{
    for (size_t side = 0; side < 2; side++) {
        Profile *profile =
            recording_add_profile(sides[side], &(ProfileIdentity){0}, measure_of(EVENT_ALLOC));
        add_samples(sides[side], profile, (Sample){.weight = (2 + side) << 20}, "C:A.add",
                    2 + side);
        add_samples(sides[side], profile, (Sample){.weight = (2 + side) << 29}, "C:B.add",
                    (2 + side) << 9);
    }
    g_autofree char *table = format_changes(false);
    cr_expect(strstr(table, "%  B.add\n") && strstr(table, "may be chance\n"), "%s", table);
}

Test(diff_events, endings_of_one_side_go)
{
    add(BEFORE, measure_of(EVENT_WALL), "C:A.poll|O:[sleep]", 5);
    add(AFTER, measure_of(EVENT_WALL), "C:A.poll", 7);
    expect_aligned("A.poll 5\n", "A.poll 7\n");
}

Test(diff_events, a_script_keeps_its_lines_and_lends_its_language)
{
    add(BEFORE, measure_of(EVENT_CPU), "P:work:7|P:read:3|N:read", 0);
    add(AFTER, measure_of(EVENT_CPU), "N:work|P:other:9", 0);
    expect_aligned("work:7;read:3;read 1\n", "work;other:9 1\n");
    const Profile *profiles[] = {recording_profile(aligned[0], 0),
                                 recording_profile(aligned[1], 0)};
    StackId after = profile_sample(profiles[AFTER], 0)->stack;
    StackId work = stack_tree_parent(profiles[AFTER]->stacks, after);
    cr_expect_eq(profile_top_frame(profiles[AFTER], work)->language, LANGUAGE_PYTHON);
    StackId read = profile_sample(profiles[BEFORE], 0)->stack;
    cr_expect_eq(profile_top_frame(profiles[BEFORE], read)->language, LANGUAGE_NATIVE);
}
