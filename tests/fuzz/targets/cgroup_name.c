/* A cgroup's path, whose lower levels a container may choose, and the node's cgroup. */

#include "system/container/container.h"
#include "tests/fuzz/fuzz.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_texts(data, size, 2);
    const char *path = texts[0];
    const char *node = texts[1][0] == '/' ? texts[1] : NULL;
    g_autoptr(Container) container = container_new(path, node);
    g_assert(container->name && g_str_has_prefix(path, container->cgroup));
    char next = path[strlen(container->cgroup)];
    g_assert(next == '\0' || next == '/');
    if (container->id)
        g_assert(strspn(container->id, "0123456789abcdef") == strlen(ID) &&
                 strstr(container->cgroup, container->id));
    if (container->pod_uid)
        g_assert(container->pod_uid[strspn(container->pod_uid, "0123456789abcdef-")] == '\0');

    g_autoptr(Container) again = container_new(container->cgroup, node);
    g_assert_cmpstr(again->cgroup, ==, container->cgroup);
    g_assert_cmpstr(again->name, ==, container->name);
    if (next)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("/kubepods-pod01234567_89ab_cdef_0123_456789abcdef.slice/crio-" ID ".scope/a");
    FUZZ_SEED_TEXT("/system.slice/cron.service/libpod-conmon-" ID "/a");
    FUZZ_SEED_TEXT("/lxc.payload.web/init.scope");
    FUZZ_SEED_TEXT("/docker/" ID "/kubelet.service/a\0/docker/" ID);
}

FUZZ_TARGET(cgroup_name, .ci_runs = 8000)
