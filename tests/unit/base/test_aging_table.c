#include "base/aging_table.h"

#include <criterion/criterion.h>

#define ROUND_NS 10
#define VALUE_BYTES 10000
#define VALUES_PER_ROUND 100

static int held;

static size_t size_of(const void *value)
{
    return VALUE_BYTES;
}

static void free_value(void *value)
{
    held--;
    g_free(value);
}

static const AgingRules rules = {ROUND_NS, VALUES_PER_ROUND *VALUE_BYTES, size_of, free_value};

static void put(AgingTable *table, uint64_t key)
{
    held++;
    aging_table_put(table, key, g_memdup2(&key, sizeof key));
}

Test(aging_table, keeps_what_is_used_and_sheds_the_rest)
{
    AgingTable *table = aging_table_new(&rules);
    put(table, 0);
    put(table, 1);
    for (uint64_t now = 0; now < 3 * ROUND_NS; now++) {
        aging_table_age(table, now);
        cr_assert_not_null(aging_table_find(table, 1));
    }
    cr_assert_null(aging_table_find(table, 0));
    cr_assert_eq(held, 1);
    aging_table_free(table);
    cr_assert_eq(held, 0);
}

Test(aging_table, replaces_a_value_from_the_round_before)
{
    AgingTable *table = aging_table_new(&rules);
    put(table, 1);
    aging_table_age(table, 0);
    put(table, 1);
    cr_assert_eq(held, 1);
    aging_table_free(table);
}

Test(aging_table, holds_two_rounds_however_much_is_in_use)
{
    AgingTable *table = aging_table_new(&rules);
    for (uint64_t key = 0; key < 10 * VALUES_PER_ROUND; key++) {
        put(table, key);
        for (uint64_t older = 0; older < key; older++) {
            const uint64_t *value = aging_table_find(table, older);
            cr_assert(!value || *value == older);
        }
        cr_assert_leq(held, 2 * VALUES_PER_ROUND);
    }
    aging_table_free(table);
}
