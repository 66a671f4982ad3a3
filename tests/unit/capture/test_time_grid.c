#include "bpf/time_grid.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>

#define FINEST_BITS 20
#define START_NS UINT64_C(123456789012345)

static const uint8_t DOUBLINGS[] = {0, 1, 5, 12};

static struct time_grid random_grid(GRand *random, uint8_t doublings)
{
    return (struct time_grid){
        .seed = g_rand_int(random), .finest_bits = FINEST_BITS, .doublings = doublings};
}

Test(time_grid, a_grid_of_zeros_gives_exact_lengths)
{
    cr_expect_eq(grid_weight_ns(&(struct time_grid){.seed = 7}, START_NS, START_NS + 12345), 12345);
    cr_expect_eq(grid_weight_ns(&(struct time_grid){0}, START_NS + 1, START_NS), 0);
}

Test(time_grid, a_threads_waits_add_up_to_its_time_within_two_periods)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 100 * G_N_ELEMENTS(DOUBLINGS); i++) {
        struct time_grid grid = random_grid(random, DOUBLINGS[i % G_N_ELEMENTS(DOUBLINGS)]);
        double period_ns = ldexp(1, FINEST_BITS + grid.doublings);
        uint64_t now_ns = START_NS;
        uint64_t total_ns = 0;
        for (int wait = 0; wait < 200; wait++) {
            uint64_t length_ns = (uint64_t)g_rand_double_range(random, 0, period_ns);
            total_ns += grid_weight_ns(&grid, now_ns, now_ns + length_ns);
            now_ns += length_ns;
        }
        cr_assert_leq(fabs((double)total_ns - (double)(now_ns - START_NS)), 2 * period_ns);
    }
}

/* A grid with its points at a fixed place would give such work all or nothing. */
Test(time_grid, work_that_keeps_step_with_the_period_gets_its_true_share)
{
    enum {
        PERIODS = 20000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(DOUBLINGS); i++) {
        struct time_grid grid = random_grid(random, DOUBLINGS[i]);
        uint64_t period_ns = UINT64_C(1) << (FINEST_BITS + grid.doublings);
        uint64_t total_ns = 0;
        for (uint64_t from_ns = START_NS; from_ns < START_NS + PERIODS * period_ns;
             from_ns += period_ns)
            total_ns += grid_weight_ns(&grid, from_ns, from_ns + period_ns / 4);
        cr_expect_float_eq((double)total_ns / (double)(PERIODS * period_ns), 0.25, 0.015);
    }
}

/* BPF relies on this to pass over most waits. */
Test(time_grid, a_wait_without_a_finest_point_weighs_nothing_at_any_period)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    unsigned checked = 0;
    for (int i = 0; i < 10000; i++) {
        struct time_grid grid = random_grid(random, 0);
        uint64_t from_ns = START_NS + g_rand_int(random);
        uint64_t until_ns = from_ns + (g_rand_int(random) >> (32 - FINEST_BITS));
        if (grid_weight_ns(&grid, from_ns, until_ns))
            continue;
        grid.doublings = 1 + i % 3;
        cr_assert_eq(grid_weight_ns(&grid, from_ns, until_ns), 0);
        checked++;
    }
    cr_expect_gt(checked, 1000);
}
