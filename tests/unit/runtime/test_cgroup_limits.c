#include "runtime/hotspot/attach/headroom.h"
#include "system/process/proc_text.h"
#include "tests/unit/scratch_folder.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define V2 "0::/pod/app\n"
#define HYBRID "3:freezer:/pod/app\n2:pids:/pod/app\n1:cpu,memory:/pod/app\n" V2

static GString *mountinfo;

static void add_mount(const char *name, const char *root, const char *type, const char *options)
{
    g_autofree char *app = g_build_filename(scratch_folder, name, "pod/app", NULL);
    g_mkdir_with_parents(app, 0700);
    struct stat status;
    cr_assert_eq(stat(app, &status), 0);
    g_string_append_printf(mountinfo, "1 1 %u:%u %s %s/%s rw shared:1 - %s none %s\n",
                           major(status.st_dev), minor(status.st_dev), root, scratch_folder, name,
                           type, options);
}

static void set_up(void)
{
    scratch_set_up(); /* stands for /sys/fs/cgroup */
    mountinfo = g_string_new(NULL);
    add_mount("v2", "/", "cgroup2", "rw");
    add_mount("freezer", "/", "cgroup", "rw,freezer");
    add_mount("pids", "/", "cgroup", "rw,pids");
    add_mount("memory", "/", "cgroup", "rw,cpu,memory");
}

TestSuite(cgroup_limits, .init = set_up, .fini = scratch_tear_down);

/* `reason` is part of the message, or NULL if the JVM is to be admitted. */
static void expect(const char *cgroups, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo->str);
    cgroups_have_headroom(cgroups, "1:pids:/\n0::/\n", mounts, &error);
    const char *message = error ? error->message : "admitted";
    cr_expect(strstr(message, reason ? reason : "admitted"), "%s", message);
}

Test(cgroup_limits, heeds_the_task_limit_of_an_ancestor)
{
    scratch_write("v2/pod/app/pids.max", "max\n");
    scratch_write("v2/pod/pids.max", "100\n");
    scratch_write("v2/pod/pids.current", "90\n");
    expect(V2, NULL);
    scratch_write("v2/pod/pids.current", "91\n");
    expect(V2, "v2/pod has 91 of 100 tasks");
}

Test(cgroup_limits, heeds_v1_task_limits)
{
    scratch_write("pids/pod/app/pids.max", "20\n");
    scratch_write("pids/pod/app/pids.current", "20\n");
    expect(HYBRID, "pids.max");
}

Test(cgroup_limits, counts_page_cache_as_free_memory)
{
    scratch_write("v2/pod/app/memory.max", "104857600\n");
    scratch_write("v2/pod/app/memory.current", "104857600\n");
    scratch_write("v2/pod/app/memory.stat", "anon 1\ninactive_file 20971520\nactive_file 0\n");
    expect(V2, "uses 80 of 100 MB");
    scratch_write("v2/pod/app/memory.stat",
                  "anon 1\ninactive_file 20971520\nactive_file 20971520\n");
    expect(V2, NULL);
}

Test(cgroup_limits, heeds_v1_memory_limits)
{
    scratch_write("memory/pod/memory.limit_in_bytes", "104857600\n");
    scratch_write("memory/pod/memory.usage_in_bytes", "104857600\n");
    expect(HYBRID, "memory limit");
    scratch_write("memory/pod/memory.stat", "inactive_file 0\ntotal_inactive_file 52428800\n");
    expect(HYBRID, NULL);
}

Test(cgroup_limits, heeds_both_freezers_of_a_hybrid_host)
{
    scratch_write("freezer/pod/app/freezer.state", "FREEZING\n");
    expect(HYBRID, "frozen");
    scratch_write("freezer/pod/app/freezer.state", "THAWED\n");
    expect(HYBRID, NULL);
    scratch_write("v2/pod/cgroup.freeze", "1\n");
    expect(HYBRID, "frozen");
}

Test(cgroup_limits, finds_a_cgroup_outside_our_namespace_only_through_a_wider_mount)
{
    expect("0::/../pod/app\n", "cannot be read");
    add_mount("host", "/..", "cgroup2", "rw");
    expect("0::/../pod/app\n", NULL);
    scratch_write("host/pod/pids.max", "1\n");
    expect("0::/../pod/app\n", "pids.max");
}

Test(cgroup_limits, ignores_a_hidden_hierarchy_only_if_we_share_the_cgroup)
{
    g_string_truncate(mountinfo, 0);
    add_mount("v2", "/", "cgroup2", "rw");
    expect("1:pids:/\n" V2, NULL);
    expect("1:pids:/pod/app\n" V2, "cannot be read");
}
