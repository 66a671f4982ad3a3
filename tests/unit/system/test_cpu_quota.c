#include "system/container/cpu_quota.h"
#include "tests/unit/scratch_folder.h"

#include <criterion/criterion.h>

static char *container;
static CpuQuota quota;

static void set_up(void)
{
    scratch_set_up();
    container = scratch_path("pod/app");
    scratch_write("pod/cgroup.procs", "");
    scratch_write("pod/app/cgroup.procs", "");
}

static void tear_down(void)
{
    cpu_quota_clear(&quota);
    scratch_tear_down();
}

TestSuite(cpu_quota, .init = set_up, .fini = tear_down);

static void throttle(const char *cgroup, unsigned seconds)
{
    g_autofree char *name = g_build_filename(cgroup, "cpu.stat", NULL);
    g_autofree char *text = g_strdup_printf("usage_usec 9\nthrottled_usec %u000000\n", seconds);
    scratch_write(name, text);
}

static void expect(double limit_cores, uint64_t throttled_seconds)
{
    cpu_quota_find(&quota, container);
    cr_expect_float_eq(quota.limit_cores, limit_cores, 1e-9);
    cr_expect_eq(quota.throttled_ns, throttled_seconds * 1000000000);
}

Test(cpu_quota, counts_only_the_time_since_its_first_look)
{
    scratch_write("pod/app/cpu.max", "25000 50000\n");
    throttle("pod/app", 100);
    expect(0.5, 0);
    throttle("pod/app", 103);
    expect(0.5, 3);
}

Test(cpu_quota, reads_v1)
{
    scratch_write("pod/app/cpu.cfs_period_us", "100000\n");
    scratch_write("pod/app/cpu.cfs_quota_us", "-1\n");
    scratch_write("pod/app/cpu.stat", "nr_throttled 1\nthrottled_time 5000000000\n");
    expect(0, 0);
    scratch_write("pod/app/cpu.cfs_quota_us", "150000\n");
    scratch_write("pod/app/cpu.stat", "nr_throttled 2\nthrottled_time 7000000000\n");
    expect(1.5, 2);
}

Test(cpu_quota, takes_the_tightest_limit_and_the_innermost_of_equals)
{
    scratch_write("pod/cpu.max", "100000 100000\n");
    scratch_write("pod/app/cpu.max", "max 100000\n");
    throttle("pod", 50);
    throttle("pod/app", 70);
    expect(1, 0);
    throttle("pod", 52);
    expect(1, 2);

    scratch_write("pod/app/cpu.max", "100000 100000\n");
    expect(1, 2);
    throttle("pod/app", 75);
    expect(1, 7);
}

Test(cpu_quota, follows_crun_into_its_child_cgroup)
{
    scratch_write("pod/app/cpu.max", "200000 100000\n");
    scratch_write("pod/app/container/cgroup.procs", "");
    scratch_write("pod/app/container/cpu.max", "200000 100000\n");
    throttle("pod/app/container", 1);
    expect(2, 0);
    throttle("pod/app/container", 5);
    expect(2, 4);
}

Test(cpu_quota, outlasts_a_cgroup_that_is_removed_and_made_anew)
{
    scratch_write("pod/app/cpu.max", "100000 100000\n");
    throttle("pod/app", 10);
    expect(1, 0);
    throttle("pod/app", 14);
    cpu_quota_count(&quota);
    scratch_write("pod/app/cpu.stat", "");
    cpu_quota_find(&quota, NULL);
    throttle("pod/app", 1);
    expect(1, 5);
}

Test(cpu_quota, a_lifted_limit_counts_for_its_window_only)
{
    scratch_write("pod/app/cpu.max", "100000 100000\n");
    throttle("pod/app", 10);
    expect(1, 0);
    throttle("pod/app", 14);
    scratch_write("pod/app/cpu.max", "max 100000\n");
    expect(1, 4);
    cpu_quota_restart(&quota);
    expect(0, 0);
}
