/* /proc/PID/cgroup, and the files that give a cgroup's limits. */

#include "runtime/hotspot/attach/headroom.h"
#include "system/process/proc_text.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

static const char *const files[][2] = {
    {"pids.max", "pids.max"},
    {"pids.current", "pids.current"},
    {"memory.max", "memory.limit_in_bytes"},
    {"memory.current", "memory.usage_in_bytes"},
    {"memory.stat", "memory.stat"},
    {"cgroup.freeze", "freezer.state"},
};

/* Both versions are mounted at our folder, as the cgroup /pod. */
static char *mountinfo(void)
{
    struct stat status;
    g_assert(stat(fuzz_folder(), &status) == 0);
    g_autofree char *start = g_strdup_printf("2 1 %u:%u /pod %s rw -", major(status.st_dev),
                                             minor(status.st_dev), fuzz_folder());
    return g_strdup_printf("%s cgroup2 none rw\n%s cgroup none pids,memory,freezer\n", start,
                           start);
}

static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_texts(data, size, 1 + G_N_ELEMENTS(files));
    bool is_v1 = texts[0][0] != '0';
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        fuzz_write(files[i][!is_v1], "", 0);
        fuzz_write(files[i][is_v1], texts[i + 1], strlen(texts[i + 1]));
    }
    g_autofree char *lines = mountinfo();
    g_autoptr(GPtrArray) mounts = mounts_parse(lines);
    g_autoptr(GError) error = NULL;
    bool has_room = cgroups_have_headroom(texts[0], "0::/\n", mounts, &error);
    g_assert(has_room == !error);
    if (error && strstr(error->message, "memory limit"))
        fuzz_reached_depth();
}

#define USAGE                                                                                      \
    "max\n\0"                                                                                      \
    "3\n\0"                                                                                        \
    "90000000\n\0"                                                                                 \
    "80000000\n\0"

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("0::/pod\n\0" USAGE "anon 1\ninactive_file 4096\nactive_file 1\n\0"
                   "0\n");
    FUZZ_SEED_TEXT("3:pids,freezer:/pod\n2:memory:/pod/.\n\0" USAGE
                   "total_active_file 1\n\0THAWED");
}

FUZZ_TARGET(cgroup_limits, .ci_runs = 3000)
