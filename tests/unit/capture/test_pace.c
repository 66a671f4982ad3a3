#include "capture/pace.h"

#include "base/clock.h"

#include <criterion/criterion.h>

#define NOW_NS (100 * SECOND_NS)

static unsigned tick_after(Pace pace)
{
    pace.cpus = 4;
    pace.tick_ms = 50;
    return pace_next_tick(&pace, NOW_NS);
}

Test(pace, it_is_slow_only_while_samples_are_few_and_code_stays)
{
    cr_expect_eq(tick_after((Pace){.frequency_hz = 99, .samples = 10}), 200);
    cr_expect_eq(tick_after((Pace){.frequency_hz = 99, .samples = 30}), 50);
    cr_expect_eq(tick_after((Pace){.frequency_hz = 99, .restless_at_ns = NOW_NS - SECOND_NS}), 50);
    cr_expect_eq(tick_after((Pace){.frequency_hz = 499}), 50);
}

Test(pace, a_command_and_a_low_rate_have_their_own)
{
    cr_expect_eq(tick_after((Pace){.frequency_hz = 19, .runs_command = true}), 10);
    cr_expect_eq(tick_after((Pace){.frequency_hz = 19, .restless_at_ns = NOW_NS}), 500);
}
