#include "agent/store/ages.h"

#include <stdlib.h>
#include <time.h>

/* NTP slews both clocks alike, so they move apart only by a step, or a delay between readings. */
#define SMALLEST_STEP_MS 900

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *read_boot_id(void *unused)
{
    char *text = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL);
    if (text && g_uuid_string_is_valid(g_strchomp(text)))
        return text;
    g_free(text);
    return g_uuid_string_random(); /* so that every start counts as a reboot */
}

Moment moment_now(void)
{
    static GOnce boot_id = G_ONCE_INIT;
    Moment now;
    g_strlcpy(now.boot_id, g_once(&boot_id, read_boot_id, NULL), UUID_SIZE);
    do {
        now.boot_ms = read_ms(CLOCK_BOOTTIME);
        now.unix_ms = read_ms(CLOCK_REALTIME);
    } while (read_ms(CLOCK_BOOTTIME) - now.boot_ms > SMALLEST_STEP_MS / 4);
    return now;
}

static bool is_same_boot(const SteadyClock *steady, const Moment *now)
{
    return g_str_equal(steady->boot_id, now->boot_id);
}

int64_t ages_step_ms(const SteadyClock *steady, const Moment *now)
{
    int64_t step = now->unix_ms - now->boot_ms - steady->boot_unix_ms;
    return is_same_boot(steady, now) && llabs(step) >= SMALLEST_STEP_MS ? step : 0;
}

void ages_note_window(SteadyClock *steady, const StoredWindow *window, const Moment *end)
{
    if (!is_same_boot(steady, end) || ages_step_ms(steady, end) != 0) {
        g_strlcpy(steady->boot_id, end->boot_id, UUID_SIZE);
        steady->boot_unix_ms = end->unix_ms - end->boot_ms;
        steady->first_sequence = (int64_t)window->sequence;
    }
    /* The clock was stepped, or the machine slept, within this window: its end is not reliable. */
    if (llabs(stored_window_end_ms(window) - end->unix_ms) >= SMALLEST_STEP_MS)
        steady->first_sequence = (int64_t)window->sequence + 1;
}

int64_t ages_latest_end_ms(const SteadyClock *steady, const StoredWindow *window, const Moment *now,
                           int64_t next_ms)
{
    if (!is_same_boot(steady, now) || (int64_t)window->sequence < steady->first_sequence)
        return next_ms;
    return MIN(next_ms, stored_window_end_ms(window) - steady->boot_unix_ms);
}

char *ages_format(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", 24 * 3600}, {"h", 3600}, {"min", 60}, {"s", 1}};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(units) && seconds < 2 * units[i].seconds)
        i++;
    double count = seconds / units[i].seconds;
    return g_strdup_printf(count < 10 ? "%.2g %s" : "%.0f %s", count, units[i].name);
}
