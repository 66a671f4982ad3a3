/*
 * baseline CGROUP_ID HZ: samples a cgroup with bpf_get_stackid until its input ends, then prints
 * the number of samples and the nanoseconds that they took. Meanwhile the kernel times all BPF.
 */

#include "tests/bench/baseline.skel.h"

#include <bpf/bpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void attach_to_all_cpus(const struct bpf_program *program, unsigned long frequency_hz)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .freq = 1,
        .sample_freq = frequency_hz,
        .exclude_idle = 1,
    };
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, 0);
        if (fd < 0 ? errno != ENODEV : !bpf_program__attach_perf_event(program, fd))
            err(1, "cannot sample CPU %d", cpu);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: baseline CGROUP_ID HZ");
    struct baseline_bpf *bpf = baseline_bpf__open();
    if (!bpf)
        err(1, "cannot open the BPF program");
    bpf->rodata->target_cgroup = strtoull(argv[1], NULL, 10);
    if (baseline_bpf__load(bpf) != 0 || bpf_enable_stats(BPF_STATS_RUN_TIME) < 0)
        err(1, "cannot load and time the BPF program");
    attach_to_all_cpus(bpf->progs.take_stack_ids, strtoul(argv[2], NULL, 10));

    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        ;
    struct bpf_prog_info info = {0};
    __u32 size = sizeof info;
    if (bpf_obj_get_info_by_fd(bpf_program__fd(bpf->progs.take_stack_ids), &info, &size) != 0)
        err(1, "cannot read the program's time");
    printf("%llu %llu\n", bpf->bss->samples, info.run_time_ns);
    return 0;
}
