#include "collector/clocks.h"

#include "base/clock.h"
#include "collector/clock_plan.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct Clocks {
    GArray *fds; /* CLOCKS_PER_CPU in a row for each CPU */
    ClockPlan plan;
    GRand *random;
    volatile struct spare_ticks *spare;
    guint round_timer;
};

static int fd_at(const Clocks *clocks, guint index)
{
    return g_array_index(clocks->fds, int, index);
}

/* A child that has not yet called exec holds it too, and would keep it ticking. */
static void close_clock(void *fd)
{
    ioctl(*(int *)fd, PERF_EVENT_IOC_DISABLE, 0);
    close(*(int *)fd);
}

/* The kernel checks a frequency against its limit, and from then on keeps it as a period. */
static int open_clock(int cpu, unsigned frequency_hz)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .freq = 1,
        .sample_freq = frequency_hz,
        .exclude_idle = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool open_clocks_of_cpu(Clocks *clocks, int cpu, unsigned frequency_hz, GError **error)
{
    for (guint opened = 0; opened < CLOCKS_PER_CPU; opened++) {
        int fd = open_clock(cpu, frequency_hz);
        if (fd < 0 && errno == ENODEV) { /* offline, perhaps only just now */
            g_array_set_size(clocks->fds, clocks->fds->len - opened);
            return true;
        }
        if (fd < 0 && errno == EINVAL)
            return fail(error,
                        "the kernel refuses %u Hz: lower --frequency, or raise the sysctl "
                        "kernel.perf_event_max_sample_rate",
                        frequency_hz);
        if (fd < 0)
            return fail_errno(error, "cannot sample CPU %d", cpu);
        g_array_append_val(clocks->fds, fd);
    }
    return true;
}

static bool redraw_periods(Clocks *clocks)
{
    uint64_t periods_ns[CLOCKS_PER_CPU] = {};
    for (guint i = 0; i < clocks->fds->len; i++) {
        if (i % CLOCKS_PER_CPU == 0)
            clock_plan_draw_periods(&clocks->plan, clocks->random, periods_ns);
        if (ioctl(fd_at(clocks, i), PERF_EVENT_IOC_PERIOD, &periods_ns[i % CLOCKS_PER_CPU]) < 0)
            return false;
    }
    return true;
}

Clocks *clocks_open(unsigned frequency_hz, GError **error)
{
    g_autoptr(Clocks) clocks = g_new0(Clocks, 1);
    clocks->fds = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(clocks->fds, close_clock);
    clocks->random = g_rand_new();
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        if (!open_clocks_of_cpu(clocks, cpu, frequency_hz, error))
            return NULL;
    }
    clocks->plan = clock_plan_for(frequency_hz, clocks->fds->len / CLOCKS_PER_CPU);
    if (!redraw_periods(clocks)) {
        fail_errno(error, "cannot set the periods of the CPUs' clocks");
        return NULL;
    }
    return g_steal_pointer(&clocks);
}

void clocks_free(Clocks *clocks)
{
    g_clear_handle_id(&clocks->round_timer, g_source_remove);
    g_array_unref(clocks->fds);
    g_rand_free(clocks->random);
    g_free(clocks);
}

static gboolean on_round_end(void *context);

/* Rounds have a timer of their own, since the collector's ticks are periodic too. */
static uint64_t schedule_round_end(Clocks *clocks)
{
    guint round_ms = clock_plan_draw_round_ns(&clocks->plan, clocks->random) / MILLISECOND_NS;
    clocks->round_timer = g_timeout_add(round_ms, on_round_end, clocks);
    return clock_now_ns() + round_ms * MILLISECOND_NS;
}

/* If the kernel refuses, the old periods go on, as they do when the collector is stalled. */
static gboolean on_round_end(void *context)
{
    Clocks *clocks = context;
    bool has_restarted = redraw_periods(clocks);
    uint64_t end_ns = schedule_round_end(clocks);
    if (has_restarted)
        clocks->spare->needed_until_ns = end_ns;
    return G_SOURCE_REMOVE;
}

/* A pause keeps the phase, and no tick can find the program half attached. */
static bool attach_while_paused(int fd, int program_fd)
{
    return ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) == 0 &&
           ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd) == 0 &&
           ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

bool clocks_attach(Clocks *clocks, int program_fd, volatile struct spare_ticks *spare,
                   GError **error)
{
    clocks->spare = spare;
    spare->share = clocks->plan.spare_share;
    for (guint i = 0; i < clocks->fds->len; i++) {
        if (!attach_while_paused(fd_at(clocks, i), program_fd))
            return fail_errno(error, "cannot attach the BPF program to the CPUs' clocks");
    }
    schedule_round_end(clocks);
    return true;
}
