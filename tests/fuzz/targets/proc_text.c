/* /proc/PID/status, limits and mountinfo. */

#include "system/process/proc_text.h"
#include "base/fd.h"
#include "runtime/hotspot/attach/identity.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

static void check_field(const char *text, const char *key)
{
    g_auto(GStrv) words = text_field(text, key);
    g_assert(!words[0] || strstr(text, key));
    for (char **word = words; *word; word++)
        g_assert(**word && !strpbrk(*word, " \t\n") && strstr(text, *word));
    g_assert(words[0] || text_number(text, key, 7) == 7);
}

static void check_identity(const char *text)
{
    fuzz_write("status", text, strlen(text));
    scoped_fd int folder_fd = open(fuzz_folder(), O_PATH | O_CLOEXEC);
    Identity identity;
    g_autoptr(GError) error = NULL;
    bool is_read = identity_read(folder_fd, &identity, &error);
    g_assert(is_read == !error);
    g_assert(!is_read || identity.group_count <= G_N_ELEMENTS(identity.groups));
    if (is_read && text_number(text, "Max open files", 0))
        fuzz_reached_depth();
}

static void run(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    check_field(text, "Uid:");
    check_field(text, "Max open files");
    check_identity(text);

    /* The kernel writes a backslash as \134, and GLib would warn of one that ends a path. */
    if (strstr(text, "\\ "))
        return;
    g_autoptr(GPtrArray) mounts = mounts_parse(text);
    for (guint i = 0; i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        g_assert(strlen(mount->root) + strlen(mount->point) < size);
        g_assert(strstr(text, mount->type) && strstr(text, mount->options));
        fuzz_reached_depth();
    }
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("Name:\tjava\nUid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\nGroups:\t9 10 \n"
                   "NSpid:\t4242\t1\nMax open files   1024   unlimited   files\n");
    FUZZ_SEED_TEXT("25 1 0:23 / /my\\040dev rw shared:2 - tmpfs none rw,size=1k\n"
                   "26 1 8:1 /a\\134b /sys/fs/cgroup/pids rw - cgroup cgroup rw,pids\n");
}

FUZZ_TARGET(proc_text, .ci_runs = 8000)
