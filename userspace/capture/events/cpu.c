/* Time on a CPU: perf events on each CPU that is online run bpf/events/cpu.bpf.h at their ticks. */
#include "capture/event_sources.h"

#include "base/clock.h"
#include "capture/events/cpu/clock_plan.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    int number;
    int fds[CLOCKS_PER_CPU];
    unsigned opened;
} Cpu;

typedef struct {
    GPtrArray *cpus;
    ClockPlan plan;
    GRand *random;
    volatile struct spare_ticks *spare; /* NULL until the program is attached */
    guint round_timer;
} Clocks;

/* A child that has not yet called exec holds the clocks too, and would keep them ticking. */
static void cpu_free(Cpu *cpu)
{
    for (unsigned i = 0; i < cpu->opened; i++) {
        ioctl(cpu->fds[i], PERF_EVENT_IOC_DISABLE, 0);
        close(cpu->fds[i]);
    }
    g_free(cpu);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cpu, cpu_free)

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

static bool add_cpu(Clocks *clocks, int number, unsigned frequency_hz, GError **error)
{
    g_autoptr(Cpu) cpu = g_new0(Cpu, 1);
    cpu->number = number;
    while (cpu->opened < CLOCKS_PER_CPU) {
        int fd = open_clock(number, frequency_hz);
        if (fd < 0 && errno == ENODEV) /* offline */
            return true;
        if (fd < 0 && errno == EINVAL)
            return fail(error,
                        "the kernel refuses %u Hz: lower --frequency, or raise the sysctl "
                        "kernel.perf_event_max_sample_rate",
                        frequency_hz);
        if (fd < 0)
            return fail_errno(error, "cannot sample CPU %d", number);
        cpu->fds[cpu->opened++] = fd;
    }
    g_ptr_array_add(clocks->cpus, g_steal_pointer(&cpu));
    return true;
}

static bool redraw_periods_of(const Clocks *clocks, const Cpu *cpu)
{
    uint64_t periods_ns[CLOCKS_PER_CPU];
    clock_plan_draw_periods(&clocks->plan, clocks->random, periods_ns);
    for (int i = 0; i < CLOCKS_PER_CPU; i++) {
        if (ioctl(cpu->fds[i], PERF_EVENT_IOC_PERIOD, &periods_ns[i]) < 0)
            return false;
    }
    return true;
}

/*
 * The collector's own CPU comes last: restarting its clocks first would hide this work from them.
 */
static bool redraw_periods(const Clocks *clocks)
{
    int own_number = sched_getcpu();
    const Cpu *own = NULL;
    for (guint i = 0; i < clocks->cpus->len; i++) {
        const Cpu *cpu = clocks->cpus->pdata[i];
        if (cpu->number == own_number)
            own = cpu;
        else if (!redraw_periods_of(clocks, cpu))
            return false;
    }
    return !own || redraw_periods_of(clocks, own);
}

/* They tick at once, so that they are at no particular phase when the program is attached. */
static bool open_clocks(EventContext *context, GError **error)
{
    Clocks *clocks = context->state = g_new0(Clocks, 1);
    clocks->cpus = g_ptr_array_new_with_free_func((GDestroyNotify)cpu_free);
    clocks->random = g_rand_new();
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        if (!add_cpu(clocks, cpu, context->frequency_hz, error))
            return false;
    }
    clocks->plan = clock_plan_for(context->frequency_hz, clocks->cpus->len);
    return redraw_periods(clocks) ||
           fail_errno(error, "cannot set the periods of the CPUs' clocks");
}

static void close_clocks(EventContext *context)
{
    Clocks *clocks = context->state;
    g_clear_handle_id(&clocks->round_timer, g_source_remove);
    g_ptr_array_unref(clocks->cpus);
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

/* Pausing a clock keeps its phase, and keeps a tick from finding the program half attached. */
static bool attach_while_paused(const Cpu *cpu, int program_fd)
{
    for (int i = 0; i < CLOCKS_PER_CPU; i++) {
        if (ioctl(cpu->fds[i], PERF_EVENT_IOC_DISABLE, 0) < 0 ||
            ioctl(cpu->fds[i], PERF_EVENT_IOC_SET_BPF, program_fd) < 0 ||
            ioctl(cpu->fds[i], PERF_EVENT_IOC_ENABLE, 0) < 0)
            return false;
    }
    return true;
}

/* From now on the main loop redraws their periods, as clock_plan.h has it. */
static bool attach_clocks(EventContext *context, GError **error)
{
    Clocks *clocks = context->state;
    int program_fd = bpf_program__fd(context->bpf->progs.cpu_tick);
    clocks->spare = &context->bpf->bss->spare_ticks;
    clocks->spare->share = clocks->plan.spare_share;
    for (guint i = 0; i < clocks->cpus->len; i++) {
        if (!attach_while_paused(clocks->cpus->pdata[i], program_fd))
            return fail_errno(error, "cannot attach the BPF program to the CPUs' clocks");
    }
    schedule_round_end(clocks);
    return true;
}

/* If new clocks cannot be had, the old ones go on. */
static bool renew_clocks(EventContext *context, GError **error)
{
    EventContext old = *context;
    bool was_attached = ((Clocks *)old.state)->spare;
    bool is_renewed =
        open_clocks(context, error) && (!was_attached || attach_clocks(context, error));
    close_clocks(is_renewed ? &old : context);
    if (!is_renewed)
        *context = old;
    return is_renewed;
}

bool cpu_clocks_can_open(unsigned frequency_hz, GError **error)
{
    EventContext context = {.frequency_hz = frequency_hz};
    bool is_open = open_clocks(&context, error);
    close_clocks(&context);
    return is_open;
}

const EventSource cpu_source = {
    .open = open_clocks,
    .attach = attach_clocks,
    .follow_cpus = renew_clocks,
    .detach = close_clocks,
};
