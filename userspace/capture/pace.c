#include "capture/pace.h"

#include "base/clock.h"

/* A JVM's last samples can be named only until it exits, and a command's last ones matter. */
#define COMMAND_TICK_MS 10

/* Short enough to name a JVM's code before it is replaced. */
#define QUICK_TICK_MS 50

/* A JVM that has settled has little new code in its last samples. */
#define CALM_TICK_MS 200
#define RESTLESS_SECONDS 10
#define MAX_CALM_SAMPLES_PER_SECOND 500
#define MAX_CALM_HZ 99 /* whoever asks for more cares less about the cost */

#define FEW_SAMPLES_PER_SECOND 80

static unsigned choose_tick_ms(const Pace *pace, uint64_t now_ns)
{
    if (pace->runs_command)
        return COMMAND_TICK_MS;
    if (pace->frequency_hz * pace->cpus <= FEW_SAMPLES_PER_SECOND)
        return SLOWEST_TICK_MS;
    bool is_calm = pace->frequency_hz <= MAX_CALM_HZ &&
                   pace->samples * 1000 < MAX_CALM_SAMPLES_PER_SECOND * pace->tick_ms &&
                   now_ns > pace->restless_at_ns + RESTLESS_SECONDS * SECOND_NS;
    return is_calm ? CALM_TICK_MS : QUICK_TICK_MS;
}

unsigned pace_next_tick(Pace *pace, uint64_t now_ns)
{
    pace->tick_ms = choose_tick_ms(pace, now_ns);
    pace->samples = 0;
    return pace->tick_ms;
}
