#include "agent/metrics/exposition.h"

#include "base/clock.h"

/* A row without help is another cause of the one above. */
static const struct {
    const char *name, *cause, *help;
} SAMPLE_METRICS[SAMPLE_COUNTER_COUNT] = {
    [SAMPLES_TAKEN] = {"samples_total", NULL, "Samples in finished windows."},
    [SAMPLES_TRUNCATED] = {"truncated_samples_total", NULL,
                           "Samples whose stack does not reach its thread's first frame."},
    [SAMPLES_LOST + LOSS_COLLECTOR_BEHIND] = {"lost_samples_total", "collector_behind",
                                              "Samples that never reached the store."},
    [SAMPLES_LOST + LOSS_CGROUP_UNKNOWN] = {"lost_samples_total", "cgroup_unknown", NULL},
    [SAMPLES_UNWRITTEN] = {"lost_samples_total", "store_failed", NULL},
    [SAMPLES_SENT] = {"push_sent_samples_total", NULL, "Samples delivered."},
};
_Static_assert(AGENT_LOSS_CAUSES == 2, "each cause has a row");

static void describe(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP jprof_%s %s\n# TYPE jprof_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

/* Either label may be NULL. */
static void add_value(GString *out, const char *name, const char *event, const char *cause,
                      uint64_t value)
{
    g_string_append_printf(out, "jprof_%s", name);
    if (event)
        g_string_append_printf(out, "{event=\"%s\"%c", event, cause ? ',' : '}');
    if (cause)
        g_string_append_printf(out, "%scause=\"%s\"}", event ? "" : "{", cause);
    g_string_append_printf(out, " %" G_GUINT64_FORMAT "\n", value);
}

static void add(GString *out, const char *name, uint64_t value, const char *help)
{
    describe(out, name, help);
    add_value(out, name, NULL, NULL, value);
}

static void add_seconds(GString *out, const char *name, double value, const char *help)
{
    describe(out, name, help);
    g_string_append_printf(out, "jprof_%s %.3f\n", name, value);
}

/*
 * A sample of one event is not comparable to one of another, so they are never added up. The plain
 * metrics count the CPU's. Those named jprof_event_* count each of `events`, under a label.
 */
static void add_samples(GString *out, const Counters *counters, EventSet events)
{
    SampleCounter end = counters->push.is_enabled ? SAMPLE_COUNTER_COUNT : SAMPLES_SENT;
    for (SampleCounter row = 0; row < end; row++) {
        const char *cause = SAMPLE_METRICS[row].cause;
        g_autofree char *name = g_strconcat(events ? "event_" : "", SAMPLE_METRICS[row].name, NULL);
        if (SAMPLE_METRICS[row].help)
            describe(out, name, SAMPLE_METRICS[row].help);
        if (!events)
            add_value(out, name, NULL, cause, counters->samples[EVENT_CPU][row]);
        for (Event event = 0; event < EVENT_COUNT; event++) {
            if (events & EVENT_BIT(event))
                add_value(out, name, EVENTS[event].name, cause, counters->samples[event][row]);
        }
    }
}

static void add_sampling(GString *out, const Counters *counters)
{
    add_samples(out, counters, 0);
    if (counters->collector.events & ~EVENT_BIT(EVENT_CPU))
        add_samples(out, counters, counters->collector.events);
    add_seconds(out, "window_seconds", (double)counters->collector.window_ns / SECOND_NS,
                "The length of a window.");
    add_seconds(out, "last_window_age_seconds",
                (double)counters_window_age_ns(counters) / SECOND_NS,
                "Time since the last window ended.");
    add(out, "bpf_map_entries", counters->collector.bpf_map_entries,
        "Entries in the BPF maps that grow with processes, cgroups and files.");
    add(out, "bpf_table_bytes", counters->collector.bpf_table_bytes,
        "Size of the unwind tables in use.");
}

static void add_jvms(GString *out, const Counters *counters)
{
    const char *unwalkable = "unwalkable_jvms";
    describe(out, unwalkable, "JVMs in the last window whose Java frames cannot be walked.");
    for (UnwalkableKind kind = 0; kind < UNWALKABLE_KIND_COUNT; kind++)
        add_value(out, unwalkable, NULL, unwalkable_words(kind)->key,
                  counters->collector.unwalkable_jvms[kind]);
    add(out, "untested_jvms", counters->collector.untested_jvms,
        "JVMs in the last window of a release newer than those tested.");
}

static void add_usage(GString *out, const Usage *usage)
{
    if (usage->open_fds)
        add(out, "open_fds", usage->open_fds, "Open descriptors of the agent's main process.");
    if (!usage->processes)
        return;
    add(out, "processes", usage->processes, "The agent and its running children.");
    add_seconds(out, "cpu_seconds_total", usage->cpu_seconds,
                "CPU time of the agent and all its children, without the BPF programs.");
    add(out, "resident_memory_bytes", usage->resident_bytes,
        "Sum of the resident sets of the agent and its running children.");
}

static void add_store(GString *out, const Counters *counters)
{
    add(out, "store_windows", counters->store.windows, "Windows in the store.");
    add(out, "store_size_bytes", counters->store.bytes, "Size of the store.");
    add(out, "store_history_seconds", counters->store.history_seconds,
        "History that --retain and --max-store allow at the present rate.");
    add(out, "store_written_windows_total", counters->store.written_windows, "Windows written.");
    add(out, "store_lost_windows_total", counters->store.lost_windows,
        "Windows that could never be written.");
    add(out, "store_write_errors_total", counters->store.write_errors, "Failed writes.");
    add(out, "store_failing", counters->store.is_failing, "1 if the last write failed.");
    add(out, "store_clock_steps_total", counters->store.clock_steps, "Steps of the wall clock.");
}

/* It also grows while the push process hangs, or cannot start. */
static uint64_t count_backlog(const Counters *counters)
{
    /* That process sees a window a moment before the agent counts it. */
    uint64_t known = counters->push.known_windows + 1;
    uint64_t written = counters->store.written_windows;
    return counters->push.backlog_windows + (written > known ? written - known : 0);
}

static void add_push(GString *out, const Counters *counters)
{
    add(out, "push_backlog_windows", count_backlog(counters), "Windows yet to be sent.");
    add(out, "push_sent_windows_total", counters->push.sent_windows, "Windows delivered.");
    add(out, "push_sent_bytes_total", counters->push.sent_bytes, "Bytes delivered.");
    add(out, "push_errors_total", counters->push.errors,
        "Failed requests, whether or not they were tried again.");

    const char *dropped = "push_dropped_windows_total";
    describe(out, dropped, "Windows of which all or part will never be delivered.");
    static const char *const causes[] = {"too_old", "rejected", "damaged", "expired"};
    for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++)
        add_value(out, dropped, NULL, causes[cause], counters->push.dropped_windows[cause]);
}

char *exposition_format(const Counters *counters, const Usage *usage)
{
    GString *out = g_string_new(NULL);
    describe(out, "build_info", "Always 1.");
    g_string_append(out, "jprof_build_info{version=\"" JPROF_VERSION "\"} 1\n");
    add_sampling(out, counters);
    add_jvms(out, counters);
    add_usage(out, usage);
    add_store(out, counters);
    if (counters->push.is_enabled)
        add_push(out, counters);
    return g_string_free(out, false);
}
