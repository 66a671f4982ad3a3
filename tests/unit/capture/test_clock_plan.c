/* Runs the plan on a model of the kernel's timers, and compares the result with random sampling. */
#include "capture/events/cpu/clock_plan.h"

#include "base/clock.h"
#include "bpf/spare_ticks.h"

#include <criterion/criterion.h>
#include <math.h>

#define NEVER_NS (UINT64_MAX / 2)

typedef struct {
    unsigned frequency_hz;
    unsigned cpus;          /* of the host, of which one is simulated */
    uint64_t max_delay_ns;  /* of the collector, at the end of each round */
    unsigned samples_asked; /* which decides the length of a recording */
} Host;

static GRand *dice;

static void set_up(void)
{
    dice = g_rand_new_with_seed(1);
}

static void tear_down(void)
{
    g_rand_free(dice);
}

TestSuite(clock_plan, .init = set_up, .fini = tear_down);

static uint64_t draw_below(uint64_t limit)
{
    return (uint64_t)(g_rand_double(dice) * (double)limit);
}

static void add_ticks(GArray *times, const struct spare_ticks *spare, uint64_t first_ns,
                      uint64_t period_ns, uint64_t end_ns)
{
    for (uint64_t time_ns = first_ns; time_ns < end_ns; time_ns += period_ns) {
        if (!tick_is_skipped(spare, time_ns, g_rand_int(dice)))
            g_array_append_val(times, time_ns);
    }
}

static uint64_t length_ns(const Host *host)
{
    return host->samples_asked * SECOND_NS / host->frequency_hz;
}

/* The times of a recording's samples. A restarted clock first ticks after a whole period. */
static GArray *record(const Host *host)
{
    GArray *times = g_array_new(false, false, sizeof(uint64_t));
    ClockPlan plan = clock_plan_for(host->frequency_hz, host->cpus);
    struct spare_ticks spare = {.share = plan.spare_share};
    uint64_t end_ns = length_ns(host);
    for (uint64_t now_ns = 0, next_ns = 0; now_ns < end_ns; now_ns = next_ns) {
        bool is_restart = now_ns > 0;
        uint64_t due_ns = now_ns + clock_plan_draw_round_ns(&plan, dice);
        spare.needed_until_ns = is_restart ? due_ns : 0;
        next_ns = due_ns + draw_below(host->max_delay_ns);
        uint64_t periods_ns[CLOCKS_PER_CPU];
        clock_plan_draw_periods(&plan, dice, periods_ns);
        for (int i = 0; i < CLOCKS_PER_CPU; i++) {
            uint64_t first_ns = now_ns + (is_restart ? periods_ns[i] : draw_below(periods_ns[i]));
            add_ticks(times, &spare, first_ns, periods_ns[i], MIN(next_ns, end_ns));
        }
    }
    return times;
}

static uint64_t busy_time_until(uint64_t time_ns, uint64_t period_ns, uint64_t busy_ns)
{
    return time_ns / period_ns * busy_ns + MIN(time_ns % period_ns, busy_ns);
}

/* Of a job that runs for this share of each period, in standard deviations of random sampling. */
static double error_of_job(const Host *host, const GArray *times, uint64_t period_ns, double share)
{
    uint64_t busy_ns = (uint64_t)((double)period_ns * share);
    uint64_t phase_ns = draw_below(period_ns);
    unsigned hits = 0;
    for (guint i = 0; i < times->len; i++)
        hits += (phase_ns + g_array_index(times, uint64_t, i)) % period_ns < busy_ns;
    uint64_t true_ns = busy_time_until(phase_ns + length_ns(host), period_ns, busy_ns) -
                       busy_time_until(phase_ns, period_ns, busy_ns);
    double expected = (double)true_ns / SECOND_NS * host->frequency_hz;
    return (hits - expected) / sqrt(host->samples_asked * share * (1 - share));
}

/* From 1 ms to a minute, with the sampler's own and those that are related to it. */
static GArray *periods_to_try(const Host *host)
{
    static const uint64_t whole_ms[] = {1, 4, 10, 100, 500, 1000, 15000, 60000};
    GArray *periods = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(whole_ms); i++)
        g_array_append_vals(periods, &(uint64_t){whole_ms[i] * MILLISECOND_NS}, 1);
    for (uint64_t period_ns = MILLISECOND_NS; period_ns < 60 * SECOND_NS;
         period_ns += period_ns / 3)
        g_array_append_val(periods, period_ns);
    for (uint64_t sixths = 1; sixths <= 24; sixths++)
        g_array_append_vals(periods, &(uint64_t){SECOND_NS / host->frequency_hz * sixths / 6}, 1);
    ClockPlan plan = clock_plan_for(host->frequency_hz, host->cpus);
    g_array_append_vals(periods, &(uint64_t){llround(SECOND_NS / plan.ticks_per_second)}, 1);
    g_array_append_val(periods, plan.mean_round_ns);
    return periods;
}

/* The root mean square over many recordings, which is 1 for random sampling. */
static double typical_error(const Host *host, const GPtrArray *recordings, uint64_t period_ns,
                            double share)
{
    double squares = 0;
    for (guint i = 0; i < recordings->len; i++)
        squares += pow(error_of_job(host, recordings->pdata[i], period_ns, share), 2);
    return sqrt(squares / recordings->len);
}

static void expect_shares_as_if_random(const Host *host, unsigned recording_count)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (recordings->len < recording_count)
        g_ptr_array_add(recordings, record(host));
    g_autoptr(GArray) periods = periods_to_try(host);
    for (guint i = 0; i < periods->len; i++) {
        uint64_t period_ns = g_array_index(periods, uint64_t, i);
        double error = MAX(typical_error(host, recordings, period_ns, 0.02),
                           typical_error(host, recordings, period_ns, 0.5));
        cr_expect_lt(error, 1.5, "%u Hz, work of %g ms: %.2f times the error of random sampling",
                     host->frequency_hz, (double)period_ns / MILLISECOND_NS, error);
    }
}

Test(clock_plan, work_of_any_period_gets_its_share_as_in_random_sampling)
{
    expect_shares_as_if_random(&(Host){1, 2, .samples_asked = 600}, 100);
    expect_shares_as_if_random(&(Host){19, 2, .samples_asked = 19 * 60}, 100);
    expect_shares_as_if_random(&(Host){99, 8, .samples_asked = 99 * 30}, 200);
    expect_shares_as_if_random(&(Host){1000, 2, .samples_asked = 5000}, 200);
    expect_shares_as_if_random(&(Host){10000, 2, .samples_asked = 10000}, 100);
}

Test(clock_plan, so_it_does_on_a_large_host_and_with_a_starved_collector)
{
    expect_shares_as_if_random(&(Host){19, 256, .samples_asked = 19 * 120}, 100);
    expect_shares_as_if_random(&(Host){19, 2, 2 * SECOND_NS, 19 * 120}, 100);
}

Test(clock_plan, the_mean_rate_is_as_asked_however_late_the_collector_is)
{
    static const unsigned rates_hz[] = {1, 19, 99, 999, 10000};
    static const uint64_t delays_ns[] = {0, 100 * MILLISECOND_NS, 10 * SECOND_NS, NEVER_NS};
    for (size_t rate = 0; rate < G_N_ELEMENTS(rates_hz); rate++) {
        for (size_t delay = 0; delay < G_N_ELEMENTS(delays_ns); delay++) {
            Host host = {rates_hz[rate], 2, delays_ns[delay], .samples_asked = 200000};
            g_autoptr(GArray) times = record(&host);
            cr_expect_float_eq((double)times->len / host.samples_asked, 1, 0.002,
                               "%u Hz, delay %zu: %u samples", rates_hz[rate], delay, times->len);
        }
    }
}

/* Random sampling would be off by 14 in a typical one. */
Test(clock_plan, the_count_of_a_short_recording_is_steady)
{
    for (int i = 0; i < 5000; i++) {
        g_autoptr(GArray) times = record(&(Host){99, 2, .samples_asked = 200});
        cr_assert_leq(fabs(times->len - 200.0), 10);
    }
}

Test(clock_plan, no_clock_is_faster_than_the_rate_that_the_kernel_has_allowed)
{
    ClockPlan plan = clock_plan_for(19, 1);
    uint64_t shortest_ns = UINT64_MAX;
    for (int i = 0; i < 100000; i++) {
        uint64_t periods_ns[CLOCKS_PER_CPU];
        clock_plan_draw_periods(&plan, dice, periods_ns);
        shortest_ns = MIN(shortest_ns, MIN(periods_ns[0], periods_ns[1]));
    }
    cr_assert_geq(shortest_ns, SECOND_NS / 19);
}

Test(clock_plan, the_collector_restarts_at_most_200_clocks_a_second)
{
    for (unsigned cpus = 1; cpus <= 1024; cpus *= 2) {
        ClockPlan plan = clock_plan_for(10000, cpus);
        cr_assert_leq(SECOND_NS * cpus * CLOCKS_PER_CPU / plan.mean_round_ns, 200);
    }
}
