/* A runtime's JSON file and kubelet's log names, and a selector that is tried on the result. */

#include "system/container/node_names.h"
#include "system/container/name_selectors.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "01234567-89ab-cdef-0123-456789abcdef"

/* All lead to one file. */
static const char *const json_paths[] = {
    "run/containerd/io.containerd.runtime.v2.task/k8s.io/" ID "/config.json",
    "run/containers/storage/overlay-containers/" ID "/userdata/config.json",
    "var/lib/docker/containers/" ID "/config.v2.json",
    "var/lib/containers/storage/overlay-containers/containers.json",
    "etc/docker/daemon.json",
};

/* Returns the new link's path, or NULL if `name` can be no file's name. */
static char *add_link(const char *folder, const char *name, const char *target)
{
    g_autofree char *parent = g_build_filename(fuzz_folder(), folder, NULL);
    g_mkdir_with_parents(parent, 0700);
    g_autofree char *path = g_build_filename(parent, name, NULL);
    return !strchr(name, '/') && symlink(target, path) == 0 ? g_steal_pointer(&path) : NULL;
}

static void link_json_paths(void)
{
    static bool is_done;
    for (size_t i = 0; i < G_N_ELEMENTS(json_paths) && !is_done; i++) {
        g_autofree char *folder = g_path_get_dirname(json_paths[i]);
        g_free(add_link(folder, strrchr(json_paths[i], '/') + 1, "/input"));
    }
    is_done = true;
}

static void try_selector(char *value, Container *container)
{
    char *values[] = {value, NULL};
    NameSelectors selectors = {values, values, values, values};
    g_autoptr(GPtrArray) containers = g_ptr_array_new();
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(containers, container);
    name_selectors_explain_misses(&selectors, containers, messages);
    bool is_selected = name_selectors_include(&selectors, container) &&
                       !name_selectors_exclude(&selectors, container);
    g_assert(is_selected == (messages->len == 0));
}

static void check(NodeNames *names, const char *cgroup, char *selector)
{
    g_autoptr(Container) container = container_new(cgroup, NULL);
    bool is_in_pod = container->pod_uid;
    bool is_final = node_names_fill(names, container);
    g_assert(!is_in_pod || strcmp(container->pod_uid, UID) == 0);
    g_assert(!container->pod == !container->namespace);

    g_auto(GStrv) parts = g_strsplit(container->name, "/", 0);
    g_assert_cmpuint(g_strv_length(parts), ==, container->pod ? 3 : is_in_pod ? 2 : 1);
    g_assert(!g_strv_contains((const char *const *)parts, ""));
    try_selector(selector, container);
    if (is_final)
        fuzz_reached_depth();
}

static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_texts(data, size, 4);
    link_json_paths();
    fuzz_write("input", texts[0], strlen(texts[0]));
    g_autofree char *container_log = add_link("var/log/containers", texts[2], texts[3]);
    g_autofree char *pod_log = add_link("var/log/pods", texts[2], texts[3]);

    g_autoptr(NodeNames) names = node_names_new(fuzz_folder(), NULL);
    check(names, "/kubepods/pod" UID "/" ID, texts[1]);
    check(names, "/docker/" ID, texts[1]);
    g_assert(!container_log || unlink(container_log) == 0);
    g_assert(!pod_log || unlink(pod_log) == 0);
}

#define LABELS                                                                                     \
    "{\"io.kubernetes.pod.uid\":\"" UID "\",\"io.kubernetes.pod.name\":\"p\","                     \
    "\"io.kubernetes.pod.namespace\":\"n\",\"io.kubernetes.container.name\":\"c\"}"

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("{\"annotations\":{\"io.kubernetes.cri.sandbox-namespace\":\"n\","
                   "\"io.kubernetes.cri.sandbox-name\":\"p\",\"nerdctl/name\":\"c\","
                   "\"io.kubernetes.cri.container-type\":\"sandbox\"}}\0n/p*");
    FUZZ_SEED_TEXT("{\"annotations\":" LABELS "}\0*\0n_p_" UID "\0a");
    FUZZ_SEED_TEXT("{\"Name\":\"/c\",\"data-root\":\"/var/lib/docker\","
                   "\"Config\":{\"Image\":\"i\",\"Labels\":" LABELS "}}\0/c");
    FUZZ_SEED_TEXT("[{\"id\":\"" ID "\",\"names\":[\"c\"],"
                   "\"metadata\":\"{\\\"image-name\\\":\\\"i\\\"}\"}]\0docker://0123");
    FUZZ_SEED_TEXT("\0" UID "\0p_n_c-" ID ".log\0/var/log/pods/n_p_" UID "/c/0.log");
}

FUZZ_TARGET(node_names, .ci_runs = 800)
