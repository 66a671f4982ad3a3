#include "format/jfr/settings.h"

#include "base/clock.h"
#include "profile/measure.h"

/* async-profiler's, for an interval of 0. */
#define DEFAULT_CPU_NS (10 * MILLISECOND_NS)
#define DEFAULT_WALL_NS (50 * MILLISECOND_NS)

#define SLOWEST_KERNEL_TICK_NS (10 * MILLISECOND_NS)
#define SHORTEST_PERF_PERIOD_NS 10000
#define LONGEST_PERIOD_NS (3600 * SECOND_NS)

typedef enum {
    SETTING_ENGINE,
    SETTING_EVENT,
    SETTING_INTERVAL,
    SETTING_WALL,
    SETTING_COUNT
} Name;

static const char *const NAMES[SETTING_COUNT] = {"engine", "event", "interval", "wall"};
static const char *const CLOCK_EVENTS[] = {"cpu", "cpu-clock", "ctimer", "itimer", NULL};
/* These follow the CPU's time, but their interval is none. */
static const char *const CYCLE_EVENTS[] = {"cycles", "cpu-cycles", "ref-cycles", NULL};

Record chunk_description(const Chunk *chunk, size_t index)
{
    uint64_t id;
    Cursor cursor = chunk_cursor(chunk, g_array_index(chunk->descriptions, uint32_t, index));
    Cursor event = cursor_event(&cursor, &id);
    Record record = {.type = metadata_event_type(&chunk->metadata, id)};
    chunk_read_fields(chunk, &record, &event);
    return record;
}

static uint64_t period_in(const char *text, uint64_t by_default)
{
    uint64_t period_ns = g_ascii_strtoull(text ?: "", NULL, 10);
    return MIN(period_ns, LONGEST_PERIOD_NS) ?: by_default;
}

/*
 * A thread's timer fires at most once in a tick of the kernel. `itimer` is one for all threads, and
 * drops signals when several are busy.
 */
static uint64_t true_cpu_period(char *const *values)
{
    uint64_t period_ns = period_in(values[SETTING_INTERVAL], DEFAULT_CPU_NS);
    const char *engine = values[SETTING_ENGINE] ?: "";
    bool is_true = (g_str_equal(engine, "perf_events") && period_ns >= SHORTEST_PERF_PERIOD_NS) ||
                   (g_str_equal(engine, "ctimer") && period_ns >= SLOWEST_KERNEL_TICK_NS);
    return is_true ? period_ns : 0;
}

static Settings of_async_profiler(char *const *values)
{
    const char *event = values[SETTING_EVENT] ?: "wall"; /* without one, there is no other engine */
    bool is_clock = g_strv_contains(CLOCK_EVENTS, event);
    bool is_wall = g_str_equal(event, "wall");
    Settings settings = {
        .writer = WRITER_ASYNC_PROFILER,
        .has_cpu = is_clock || g_strv_contains(CYCLE_EVENTS, event),
        .has_wall = is_wall || values[SETTING_WALL],
        .cpu_period_ns = is_clock ? (double)true_cpu_period(values) : 0,
        .wall_period_ns =
            period_in(values[SETTING_WALL] ?: values[SETTING_INTERVAL], DEFAULT_WALL_NS),
    };
    if (!settings.has_cpu && !is_wall)
        g_strlcpy(settings.other_event, event, sizeof settings.other_event);
    return settings;
}

static void note_setting(Chunk *chunk, const Record *setting, char **values)
{
    g_autofree char *name = chunk_text(chunk, setting, FIELD_NAME);
    for (Name i = 0; i < SETTING_COUNT; i++) {
        if (!values[i] && g_strcmp0(name, NAMES[i]) == 0)
            values[i] = chunk_text(chunk, setting, FIELD_VALUE);
    }
}

void settings_read(Settings *settings, Chunk *chunk)
{
    char *values[SETTING_COUNT] = {0};
    uint64_t own_hz = 0;
    for (size_t i = 0; i < chunk->descriptions->len; i++) {
        Record record = chunk_description(chunk, i);
        if (record.type->name == TYPE_SETTING)
            note_setting(chunk, &record, values);
        own_hz = record.values[FIELD_FREQUENCY] ?: own_hz;
    }

    bool is_async_profiler = chunk->metadata.named[TYPE_PROFILER_LOG];
    if (chunk->metadata.named[TYPE_RECORDING])
        *settings = (Settings){WRITER_OURS, .has_cpu = true,
                               .cpu_period_ns = own_hz ? (double)SECOND_NS / (double)own_hz : 0,
                               .wall_period_ns = MICROSECOND_NS};
    else if (values[SETTING_EVENT] || values[SETTING_ENGINE])
        *settings = of_async_profiler(values);
    else if (!is_async_profiler || settings->writer != WRITER_ASYNC_PROFILER)
        *settings = (Settings){is_async_profiler ? WRITER_ASYNC_PROFILER : WRITER_JDK,
                               .has_cpu = true, .wall_period_ns = DEFAULT_WALL_NS};
    for (Name i = 0; i < SETTING_COUNT; i++)
        g_free(values[i]);
}
