/* jprof-bpf agent: samples without end, a window at a time. */
#include "cli/commands.h"

#include "agent/metrics/server.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"
#include "cli/sampling.h"
#include "report/memory_need.h"
#include "runtime/hotspot/jvm_support.h"
#include "system/container/cgroup_memory.h"

/* Memory holds the open window, one that is being encoded, and one that is being pushed. */
#define WINDOWS_IN_MEMORY_LIMIT 8
#define MOST_WINDOW_BYTES (128 << 20)

typedef struct {
    const Options *options;
    int counters_fd;
    Counters *counters;
    Store *store;
    Service *push, *metrics;
    Sampling sampling; /* its recording holds the open window */
} Agent;

static void agent_clear(Agent *agent)
{
    sampling_clear(&agent->sampling);
    if (agent->store)
        store_close(agent->store, NULL);
    g_clear_pointer(&agent->push, service_stop);
    g_clear_pointer(&agent->metrics, service_stop);
    fd_clear(&agent->counters_fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agent, agent_clear)

static bool start_outputs(Agent *agent, GError **error)
{
    const Options *options = agent->options;
    if ((agent->counters_fd = counters_create(error)) < 0 ||
        !(agent->counters = counters_map(agent->counters_fd, error)) ||
        !(agent->store = store_open(&options->store, agent->counters, error)))
        return false;
    agent->counters->collector.events = options->collector.events;
    agent->counters->collector.window_ns = (uint64_t)(options->window_seconds * SECOND_NS);
    agent->counters->push.is_enabled = options->push.url != NULL;
    if (options->push.url &&
        !(agent->push = push_start(&options->push, options->store.path, agent->counters_fd, error)))
        return false;
    return !options->listen ||
           (agent->metrics = metrics_start(options->listen, agent->counters_fd, error));
}

static bool start_sampling(Agent *agent, GError **error)
{
    const Options *options = agent->options;
    if (!sampling_start(&agent->sampling, options, error))
        return false;
    agent->counters->collector.last_window_ns = clock_now_ns();
    g_ptr_array_extend_and_steal(
        agent->sampling.warnings,
        selection_explain_misses(collector_selection(agent->sampling.collector)));
    sampling_print_warnings(&agent->sampling);
    fprintf(stderr, "Sampling at %u Hz, in windows of %g s.\n", options->collector.frequency_hz,
            options->window_seconds);
    return true;
}

static void update_counters(const Agent *agent, Recording *window)
{
    Counters *counters = agent->counters;
    MapUse maps = collector_map_use(agent->sampling.collector);
    counters->collector.bpf_map_entries = maps.entries;
    counters->collector.bpf_table_bytes = maps.table_bytes;
    JvmCounts jvms = jvm_support_take_counts();
    for (UnwalkableKind kind = 0; kind < UNWALKABLE_KIND_COUNT; kind++)
        counters->collector.unwalkable_jvms[kind] = jvms.unwalkable[kind];
    counters->collector.untested_jvms = jvms.untested;
    counters_add_window(counters, window);
    counters->collector.last_window_ns = clock_now_ns();
}

static void end_window(Agent *agent)
{
    Recording *window = collector_take_window(agent->sampling.collector);
    if (agent->metrics)
        update_counters(agent, window);
    store_add(agent->store, window);
    sampling_print_warnings(&agent->sampling);
}

static gboolean on_window_end(void *agent)
{
    end_window(agent);
    return G_SOURCE_CONTINUE;
}

static void sample(Agent *agent)
{
    sampling_stop_after(&agent->sampling, agent->options->duration_seconds);
    guint window_ms = (guint)(agent->options->window_seconds * 1000);
    guint windows = g_timeout_add(window_ms, on_window_end, agent);
    uint64_t share = own_memory_limit() / WINDOWS_IN_MEMORY_LIMIT;
    while (sampling_iterate(&agent->sampling)) {
        if (memory_of_samples(agent->sampling.recording) > MIN(share, MOST_WINDOW_BYTES)) {
            print_verbose("the window ends early, as its samples have filled their memory");
            end_window(agent);
            g_source_remove(windows);
            windows = g_timeout_add(window_ms, on_window_end, agent);
        }
    }
    g_source_remove(windows);
    collector_finish(agent->sampling.collector);
    end_window(agent);
    if (!agent->sampling.should_stop)
        fputs("The selected processes have ended.\n", stderr);
}

bool agent_command(const Options *options, GError **error)
{
    if ((options->push.url && !push_check_library(error)) ||
        (options->listen && !metrics_check_library(error)) || !sampling_check(options, error))
        return false;
    g_auto(Agent) agent = {.options = options, .counters_fd = -1};
    sampling_stop_on_signals(&agent.sampling);
    if (!start_outputs(&agent, error) || !start_sampling(&agent, error))
        return false;
    sample(&agent);
    g_clear_pointer(&agent.sampling.collector, collector_free); /* the disk may keep us waiting */
    return store_close(g_steal_pointer(&agent.store), error);
}
