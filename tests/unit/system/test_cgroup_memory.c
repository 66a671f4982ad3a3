#include "system/container/cgroup_memory.h"
#include "system/process/proc_text.h"
#include "tests/unit/scratch_folder.h"

#include <criterion/criterion.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define V2 "cgroup2 none rw"
#define V1 "cgroup none rw,cpu,memory"

TestSuite(cgroup_memory, .init = scratch_set_up, .fini = scratch_tear_down);

/* The scratch folder's `mounted` is the only cgroup mount. */
static MemoryCgroups *find(const char *cgroups, const char *mounted, const char *filesystem)
{
    struct stat status;
    cr_assert_eq(stat(scratch_folder, &status), 0);
    g_autofree char *mountinfo =
        g_strdup_printf("1 1 %u:%u / %s/%s rw - %s\n", major(status.st_dev), minor(status.st_dev),
                        scratch_folder, mounted, filesystem);
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo);
    return memory_cgroups_new(cgroups, mounts);
}

Test(cgroup_memory, the_lowest_limit_and_the_fullest_cgroup_may_differ)
{
    scratch_write("v2/node/memory.max", "9000\n");
    scratch_write("v2/node/memory.current", "8900\n");
    scratch_write("v2/node/memory.stat", "anon 1\ninactive_file 20\nactive_file 30\n");
    scratch_write("v2/node/pod/memory.max", "1000\n");
    scratch_write("v2/node/pod/memory.current", "400\n");
    scratch_write("v2/node/pod/app/memory.max", "max\n");
    g_autoptr(MemoryCgroups) cgroups = find("0::/node/pod/app\n", "v2", V2);

    cr_expect_eq(memory_cgroups_limit(cgroups), 1000);
    cr_expect_eq(memory_cgroups_spare(cgroups), 150);
}

Test(cgroup_memory, a_namespace_shows_the_limit_at_its_root)
{
    scratch_write("v2/memory.max", "10\n");
    scratch_write("v2/app/memory.max", "1000\n");
    g_autoptr(MemoryCgroups) cgroups = find("0::/\n", "v2/app", V2);

    cr_expect_eq(memory_cgroups_limit(cgroups), 1000);
}

Test(cgroup_memory, v1_tells_of_a_hidden_ancestor)
{
    scratch_write("v1/memory.limit_in_bytes", "9223372036854771712\n");
    g_autoptr(MemoryCgroups) cgroups = find("1:cpu,memory:/\n0::/\n", "v1", V1);
    cr_expect_eq(memory_cgroups_limit(cgroups), NO_MEMORY_LIMIT);
    cr_expect_eq(memory_cgroups_spare(cgroups), NO_MEMORY_LIMIT);

    scratch_write("v1/memory.stat", "cache 0\nhierarchical_memory_limit 4096\n");
    g_autoptr(MemoryCgroups) limited = find("1:cpu,memory:/\n0::/\n", "v1", V1);
    cr_expect_eq(memory_cgroups_limit(limited), 4096);
}

Test(cgroup_memory, a_check_reads_no_statistics_of_a_cgroup_without_a_limit)
{
    scratch_write("v1/memory.stat", "cache 0\n");
    scratch_write("v1/app/memory.limit_in_bytes", "4096\n");
    scratch_write("v1/app/memory.stat", "hierarchical_memory_limit 4096\n");
    int opens = inotify_init1(IN_NONBLOCK);
    g_autofree char *of_root = g_build_filename(scratch_folder, "v1/memory.stat", NULL);
    cr_assert_geq(inotify_add_watch(opens, of_root, IN_OPEN), 0);

    g_autoptr(MemoryCgroups) cgroups = find("1:cpu,memory:/app\n0::/\n", "v1", V1);
    cr_expect_eq(memory_cgroups_spare(cgroups), 4096);
    struct inotify_event event;
    cr_expect_eq(read(opens, &event, sizeof event), -1);
    close(opens);
}
