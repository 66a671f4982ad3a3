/* A JFR file. Whatever can be read has the same totals after it is written and read again. */

#include "tests/fuzz/fuzz.h"
#include "tests/unit/jfr_files.h"

#define MOST_WRITTEN 1000

static void run(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = read_jfr(data, size, &error);
    if (!recording) {
        assert_one_line(error->message);
        return;
    }
    bool is_small = recording->totals[EVENT_WALL].weight / INT32_MAX < MOST_WRITTEN;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        g_assert(MAX(recording->totals[event].count, recording->totals[event].weight) <=
                 MAX_SAMPLE_COUNT);
        is_small &= recording->totals[event].count < MOST_WRITTEN;
    }
    if (!is_small || !recording_events(recording))
        return;
    g_autoptr(GString) file = write_jfr(recording);
    g_autoptr(Recording) again = read_jfr(file->str, file->len, &error);
    g_assert_no_error(error);
    for (Event event = 0; event < EVENT_COUNT; event++)
        g_assert_cmpuint(again->totals[event].weight, ==, recording->totals[event].weight);
    fuzz_reached_depth();
}

static void seed_foreign(bool is_async_profiler)
{
    g_autoptr(GString) file = foreign_file_begin();
    if (is_async_profiler) {
        put_setting(file, "engine", "ctimer");
        put_setting(file, "event", "cpu");
        put_setting(file, "wall", "100000000");
        put_event(file, ID_WALL, 1, 2, 2, 3, 40, 4000);
    } else {
        put_event(file, ID_CPU_TIME, 2, 3, 1, 10);
    }
    for (uint64_t i = 1; i <= 3; i++) {
        put_event(file, ID_EXECUTION, i, i, i, i);
        put_event(file, ID_TLAB, i, i, i, i, 1000);
        put_event(file, ID_PARK, i, 20, i, i, i);
    }
    foreign_file_end(file, 1000, 100);
    fuzz_seed(file->str, file->len);
}

static void write_seeds(void)
{
    g_autoptr(Recording) recording = recording_for_jfr();
    g_autoptr(GString) ours = write_jfr(recording);
    fuzz_seed(ours->str, ours->len);
    seed_foreign(false);
    seed_foreign(true);
}

FUZZ_TARGET(jfr, .ci_runs = 3000, .is_image = true)
