#include "capture/replacements.h"

#include <criterion/criterion.h>

static Replacements all;
static RecentReplacements recent;

static void tear_down(void)
{
    replacements_clear(&all);
}

TestSuite(replacements, .fini = tear_down);

static void add(uint64_t start, uint64_t time_ns, uint32_t generation)
{
    replacements_add(&all, (Replacement){{start, start + 10}, {0}, time_ns, generation});
}

Test(replacements, a_walk_is_touched_by_those_from_its_generation_on)
{
    add(100, 1, UINT32_MAX);
    add(200, 2, 7);
    add(200, 3, 9);
    cr_assert(replacements_since_generation(&all, 7, &recent));
    cr_expect_null(replacements_find(recent, 100));
    cr_expect_eq(replacements_find(recent, 209)->generation, 7);
    cr_expect_null(replacements_find(recent, 210));
    cr_expect_not(replacements_since_generation(&all, 8, &recent), "another process's");
}

Test(replacements, one_that_was_seen_late_is_not_hidden_by_an_earlier_event)
{
    add(100, 50, 1);
    add(200, 20, 2);
    cr_assert(replacements_since_time(&all, 30, &recent));
    cr_expect(replacements_find(recent, 100));
    cr_assert(replacements_since_time(&all, 50, &recent));
    cr_expect_eq(recent.count, 0);
}

Test(replacements, what_is_forgotten_leaves_everything_in_doubt)
{
    for (uint32_t i = 1; i <= MAX_REPLACEMENTS + 1; i++)
        add(100, i, i);
    cr_expect_not(replacements_since_generation(&all, MAX_REPLACEMENTS / 2, &recent));
    cr_expect_not(replacements_since_time(&all, MAX_REPLACEMENTS / 2 - 1, &recent));
    cr_assert(replacements_since_time(&all, MAX_REPLACEMENTS / 2, &recent));
    cr_expect_eq(recent.count, MAX_REPLACEMENTS / 2 + 1);
}
