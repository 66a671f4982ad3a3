#include "base/fd.h"
#include "system/container/node_files.h"
#include "system/container/node_names.h"
#include "tests/unit/scratch_folder.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ID "4102648a765b1e4a28785976dfe58a8f5a3a44d4cf6092ca7eeda4012ac0be3d"
#define SHORT_ID "4102648a765b"
#define OTHER_ID "d56fae02e9a503fd8a9dfecede0a18f8a9157fef358eaba99a8c7d59452d7a06"
#define UID "3f1c2b7e-9a44-4c1d-8e55-0b6a7d9c1e22"
#define OTHER_UID "7d0e5a10-2b3c-4f6a-9c88-51e2f3a4b5c6"
#define IN_POD "/kubepods/burstable/pod" UID "/" ID
#define PLAIN "/docker/" ID
#define SECRET "hunter2"

#define LOG_LINK "/var/log/containers/checkout-7d9f_shop_my-server-" ID ".log"
#define POD_LOGS(uid) "/var/log/pods/shop_checkout-7d9f_" uid
#define TASK(namespace) "/io.containerd.runtime.v2.task/" namespace "/" ID "/config.json"
#define CONTAINERD_FILE "/run/containerd" TASK("k8s.io")
#define CRIO_FILE "/run/containers/storage/overlay-containers/" ID "/userdata/config.json"
#define IN_DOCKER_HOME "/containers/" ID "/config.v2.json"
#define DOCKER_FILE "/var/lib/docker" IN_DOCKER_HOME
#define PODMAN_FILE "/var/lib/containers/storage/overlay-containers/containers.json"
#define FULL_NAME "shop/checkout-7d9f/my-server"

/* put() turns ' into ". */
#define ENVIRONMENT "['PATH=/bin', 'PASSWORD=" SECRET "']"
#define SPEC(annotations)                                                                          \
    "{'process': {'env': " ENVIRONMENT ", 'rlimits': [{'hard': 18446744073709551615}]}, "          \
    "'annotations': {'note': '\\u0000', " annotations "}}"
#define CRI(uid, type)                                                                             \
    "'io.kubernetes.cri.sandbox-namespace': 'shop', 'io.kubernetes.cri.sandbox-uid': '" uid "', "  \
    "'io.kubernetes.cri.sandbox-name': 'checkout-7d9f', "                                          \
    "'io.kubernetes.cri.container-type': '" type "', "                                             \
    "'io.kubernetes.cri.container-name': 'my-server', 'io.kubernetes.cri.image-name': 'a/b:1'"
#define LABELS(uid, container)                                                                     \
    "'io.kubernetes.pod.namespace': 'shop', 'io.kubernetes.pod.name': 'checkout-7d9f', "           \
    "'io.kubernetes.pod.uid': '" uid "', 'io.kubernetes.container.name': '" container "'"
#define CRIO(uid, container) LABELS(uid, container) ", 'io.kubernetes.cri-o.ImageName': 'a/b:1'"
#define DOCKER(name, labels)                                                                       \
    "{'Config': {'Env': " ENVIRONMENT ", 'Image': 'a/b:1', 'Labels': {" labels "}}, "              \
    "'Image': 'sha256:e614', 'Name': '/" name "'}"
#define PODMAN(name)                                                                               \
    "[{'id': '" OTHER_ID "', 'names': ['other']}, {'id': '" ID "', 'names': ['" name "'], "        \
    "'image': 'e614', 'metadata': '{\\'image-name\\':\\'a/b:1\\'}'}]"

static NodeNames *names;

static void set_up(void)
{
    scratch_set_up();
    names = node_names_new(scratch_folder, NULL);
    cr_assert(names);
    alarm(60); /* ends a test that hangs */
}

static void tear_down(void)
{
    node_names_free(names);
    scratch_tear_down();
}

TestSuite(node_names, .init = set_up, .fini = tear_down);

/* Where a path of the node is, with its folder made. Good until the next call. */
static const char *at(const char *path)
{
    static char whole[PATH_MAX];
    g_snprintf(whole, sizeof whole, "%s%s", scratch_folder, path);
    g_autofree char *folder = g_path_get_dirname(whole);
    g_mkdir_with_parents(folder, 0700);
    return whole;
}

/* Writes in place, as containerd does. */
static void put(const char *path, const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    cr_assert(g_file_set_contents_full(at(path), json, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void put_link(const char *path, const char *target)
{
    cr_assert_eq(symlink(target, at(path)), 0);
}

static void put_folder(const char *path)
{
    cr_assert_eq(mkdir(at(path), 0700), 0);
}

/* A name is final unless it ends in the short id. */
static void expect_filled(Container *container, const char *name, const char *image)
{
    bool is_final = node_names_fill(names, container);
    cr_expect_str_eq(container->name, name, "got %s, not %s", container->name, name);
    cr_expect_eq(g_strcmp0(container->image, image), 0, "the image of %s", name);
    cr_expect_eq(is_final, !g_str_has_suffix(name, SHORT_ID));
    cr_expect_eq(container->is_sandbox, g_str_has_suffix(name, "/POD"));
}

static void expect_name(const char *cgroup, const char *name, const char *image)
{
    g_autoptr(Container) container = container_new(cgroup, NULL);
    expect_filled(container, name, image);
}

typedef struct {
    const char *cgroup, *path, *text, *name, *image;
} Case;

static void expect_each(const Case *cases, size_t count)
{
    for (const Case *each = cases; each < cases + count; each++) {
        put(each->path, each->text);
        expect_name(each->cgroup, each->name, each->image);
        cr_assert_eq(unlink(at(each->path)), 0);
    }
}

Test(node_names, each_runtime_names_the_containers_of_pods)
{
    const char *cri = SPEC(CRI(UID, "container"));
    const Case cases[] = {
        {IN_POD, CONTAINERD_FILE, cri, FULL_NAME, "a/b:1"},
        {IN_POD, "/run/k3s/containerd" TASK("k8s.io"), cri, FULL_NAME, "a/b:1"},
        {IN_POD, "/run/k0s/containerd" TASK("k8s.io"), cri, FULL_NAME, "a/b:1"},
        {IN_POD, "/var/snap/microk8s/common/run/containerd" TASK("k8s.io"), cri, FULL_NAME,
         "a/b:1"},
        {IN_POD, CRIO_FILE, SPEC(CRIO(UID, "my-server")), FULL_NAME, "a/b:1"},
        {IN_POD, DOCKER_FILE, DOCKER("k8s_x", LABELS(UID, "my-server")), FULL_NAME, "a/b:1"},
        {IN_POD, DOCKER_FILE, DOCKER("k8s_x", LABELS(UID, "POD")), "shop/checkout-7d9f/POD",
         "a/b:1"},
    };
    expect_each(cases, G_N_ELEMENTS(cases));
}

Test(node_names, each_runtime_names_its_plain_containers)
{
    const Case cases[] = {
        {PLAIN, DOCKER_FILE, DOCKER("web", ""), "web", "a/b:1"},
        {PLAIN, "/var/lib/docker/231072.231072" IN_DOCKER_HOME, DOCKER("a", ""), "a", "a/b:1"},
        {PLAIN, "/var/snap/docker/common/var-lib-docker" IN_DOCKER_HOME, DOCKER("b", ""), "b",
         "a/b:1"},
        {PLAIN, "/run/containerd" TASK("default"), SPEC("'nerdctl/name': 'c'"), "c", NULL},
        {PLAIN, PODMAN_FILE, PODMAN("d"), "d", "a/b:1"},
        {PLAIN, "/var/lib/containers/storage/overlay-containers/volatile-containers.json",
         PODMAN("e"), "e", "a/b:1"},
        {PLAIN, "/run/containers/storage/overlay-containers/volatile-containers.json", PODMAN("f"),
         "f", "a/b:1"},
        {PLAIN, "/var/lib/containers/storage/vfs-containers/containers.json", PODMAN("g"), "g",
         "a/b:1"},
    };
    expect_each(cases, G_N_ELEMENTS(cases));
}

Test(node_names, no_container_can_choose_another_name)
{
    const char *unnamed = UID "/" SHORT_ID;
    const Case cases[] = {
        /* An image's labels. */
        {PLAIN, DOCKER_FILE, DOCKER("web", LABELS(UID, "my-server")), "web", "a/b:1"},
        /* A pod's annotations, under keys that the runtime leaves alone for a pause container. */
        {IN_POD, CONTAINERD_FILE, SPEC(CRI(UID, "sandbox")), "shop/checkout-7d9f/POD", NULL},
        {IN_POD, CRIO_FILE, SPEC(CRIO(UID, "POD")), "shop/checkout-7d9f/POD", NULL},
        /* Its annotations under another runtime's keys. */
        {IN_POD, CONTAINERD_FILE, SPEC(LABELS(UID, "a") ", 'nerdctl/name': 'b'"), unnamed, NULL},
        {IN_POD, CRIO_FILE, SPEC(CRI(UID, "container")), unnamed, NULL},
        /* A child cgroup that is called by another container's id. */
        {IN_POD, CONTAINERD_FILE, SPEC(CRI(OTHER_UID, "container")), unnamed, NULL},
        {IN_POD, CRIO_FILE, SPEC(CRIO(OTHER_UID, "my-server")), unnamed, NULL},
        {IN_POD, DOCKER_FILE, DOCKER("web", LABELS(OTHER_UID, "my-server")), unnamed, NULL},
        {IN_POD, DOCKER_FILE, DOCKER("web", ""), unnamed, NULL},
        /* CRI-O shares Podman's list. */
        {IN_POD, PODMAN_FILE, PODMAN("k8s_x"), unnamed, NULL},
        /* A volume's files. */
        {PLAIN, "/var/lib/docker/volumes" IN_DOCKER_HOME, DOCKER("web", ""), SHORT_ID, NULL},
    };
    expect_each(cases, G_N_ELEMENTS(cases));
}

Test(node_names, what_is_no_name_is_not_taken)
{
    g_autofree char *letters = g_strnfill(1025, 'a');
    g_autofree char *overlong = g_strdup_printf(PODMAN("%s"), letters);
    const Case cases[] = {
        {PLAIN, DOCKER_FILE, DOCKER(FULL_NAME, ""), SHORT_ID, NULL},
        {PLAIN, DOCKER_FILE, DOCKER("", ""), SHORT_ID, NULL},
        {PLAIN, DOCKER_FILE, DOCKER("web\\u0000x", ""), SHORT_ID, NULL},
        {PLAIN, DOCKER_FILE, "{'Name': 7, 'Config': []}", SHORT_ID, NULL},
        {PLAIN, DOCKER_FILE, "[]", SHORT_ID, NULL},
        {PLAIN, PODMAN_FILE, "[7, {'id': '" ID "', 'names': 'a', 'metadata': 7}]", SHORT_ID, NULL},
        {PLAIN, PODMAN_FILE, overlong, SHORT_ID, NULL},
    };
    expect_each(cases, G_N_ELEMENTS(cases));
}

Test(node_names, a_name_grows_as_files_appear_and_outlasts_them)
{
    g_autoptr(Container) container = container_new(IN_POD, NULL);
    expect_filled(container, UID "/" SHORT_ID, NULL);
    put_folder(POD_LOGS(UID));
    expect_filled(container, "shop/checkout-7d9f/" SHORT_ID, NULL);
    cr_assert_eq(rmdir(at(POD_LOGS(UID))), 0);
    expect_filled(container, "shop/checkout-7d9f/" SHORT_ID, NULL);
    put_link(LOG_LINK, POD_LOGS(UID) "/my-server/0.log");
    expect_filled(container, FULL_NAME, NULL);
    cr_assert_eq(unlink(at(LOG_LINK)), 0);
    expect_filled(container, FULL_NAME, NULL);
    cr_expect_str_eq(container->namespace, "shop");
    cr_expect_str_eq(container->pod, "checkout-7d9f");
    cr_expect_str_eq(container->own_name, "my-server");
}

Test(node_names, the_runtime_adds_the_image_to_kubelets_names_but_cannot_change_them)
{
    put_link(LOG_LINK, POD_LOGS(UID) "/my-server/0.log");
    const Case cases[] = {
        {IN_POD, CONTAINERD_FILE, SPEC(CRI(UID, "container")), FULL_NAME, "a/b:1"},
        {IN_POD, CRIO_FILE, SPEC(CRIO(UID, "other")), FULL_NAME, NULL},
    };
    expect_each(cases, G_N_ELEMENTS(cases));
}

Test(node_names, a_log_link_names_a_container_whose_cgroup_shows_no_pod)
{
    put_link(LOG_LINK, POD_LOGS(UID) "/my-server/0.log");
    g_autoptr(Container) container = container_new("/k8s.io/" ID, NULL);
    expect_filled(container, FULL_NAME, NULL);
    cr_expect_str_eq(container->pod_uid, UID);
}

Test(node_names, doubtful_log_names_are_not_taken)
{
    put_link(LOG_LINK, POD_LOGS(OTHER_UID) "/my-server/0.log");
    put_folder(POD_LOGS(UID));
    put_folder("/var/log/pods/shop_earlier_" UID);
    expect_name(IN_POD, UID "/" SHORT_ID, NULL);
}

Test(node_names, a_pod_whose_name_is_cut_after_an_id_hides_no_link)
{
    put_link(LOG_LINK, POD_LOGS(UID) "/my-server/0.log");
    for (int i = 0; i < 50; i++) { /* Some will be listed after the true link. */
        g_autofree char *cut = g_strdup_printf("/var/log/containers/pod%d-" ID ".log", i);
        put_link(cut, "nowhere");
    }
    expect_name(IN_POD, FULL_NAME, NULL);
}

Test(node_names, units_and_lxc_containers_are_final_at_once)
{
    expect_name("/system.slice/ssh.service", "ssh.service", NULL);
    expect_name("/lxc.payload.web", "web", NULL);
}

Test(node_names, a_half_written_file_is_read_again_and_never_quoted)
{
    cr_redirect_stdout();
    cr_redirect_stderr();
    const char *whole = DOCKER("web", "");
    g_autoptr(Container) container = container_new(PLAIN, NULL);
    for (size_t length = 0; length < strlen(whole); length++) {
        g_autofree char *part = g_strndup(whole, length);
        cr_assert(unlink(at(DOCKER_FILE)) == 0 || errno == ENOENT);
        put(DOCKER_FILE, part);
        expect_filled(container, SHORT_ID, NULL);
    }
    put(DOCKER_FILE, whole);
    expect_filled(container, "web", "a/b:1");
    cr_expect_str_eq(container->own_name, "web");
    cr_expect(!container->pod && !container->namespace && !container->pod_uid);
    fclose(stdout);
    fclose(stderr);
    cr_expect_stdout_eq_str("");
    cr_expect_stderr_eq_str("");
}

/* Only the first write through a mapping sets the change time. */
static bool sees_change_with_same_time(void)
{
    put(DOCKER_FILE, " 'Name': '/web'}");
    scoped_fd int fd = open(at(DOCKER_FILE), O_RDWR);
    volatile char *first = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0);
    *first = '?';
    g_autoptr(Container) container = container_new(PLAIN, NULL);
    cr_assert_not(node_names_fill(names, container));
    *first = '{';
    munmap((void *)first, 1);
    return node_names_fill(names, container);
}

Test(node_names, a_change_within_one_tick_of_the_clock_is_seen)
{
    /* On a busy machine, an attempt can take longer than a tick. */
    for (int attempts = 1; !sees_change_with_same_time(); attempts++)
        cr_assert_lt(attempts, 100);
}

static bool was_read(int watch_fd)
{
    char events[4096];
    bool has_events = false;
    while (read(watch_fd, events, sizeof events) > 0)
        has_events = true;
    return has_events;
}

Test(node_names, a_miss_reads_nothing_again_until_it_changes)
{
    put(PODMAN_FILE, "[]");
    put(DOCKER_FILE, "{");
    put_link("/var/log/containers/p_n_c-" OTHER_ID ".log", "nowhere");
    int watch_fd = inotify_init1(IN_NONBLOCK);
    const char *watched[] = {PODMAN_FILE, DOCKER_FILE, "/var/log/containers"};
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
        cr_assert_geq(inotify_add_watch(watch_fd, at(watched[i]), IN_ACCESS), 0);

    g_autoptr(Container) container = container_new(PLAIN, NULL);
    expect_filled(container, SHORT_ID, NULL);
    cr_assert(was_read(watch_fd));
    do {
        g_usleep(20 * G_TIME_SPAN_MILLISECOND);
        expect_filled(container, SHORT_ID, NULL);
    } while (was_read(watch_fd));

    put(PODMAN_FILE, PODMAN("web"));
    expect_filled(container, "web", "a/b:1");
    close(watch_fd);
}

Test(node_names, links_are_followed_within_the_host_root)
{
    put_link("/var/lib/docker", "/mnt/disk/docker");
    put("/mnt/disk/docker" IN_DOCKER_HOME, DOCKER("moved", ""));
    expect_name(PLAIN, "moved", "a/b:1");

    g_autofree char *as_seen_outside = g_strdup(at("/mnt/disk/docker"));
    g_autofree char *upwards = g_strconcat("../../../../../../..", as_seen_outside, NULL);
    const char *ways_out[] = {as_seen_outside, upwards};
    for (size_t i = 0; i < G_N_ELEMENTS(ways_out); i++) {
        cr_assert_eq(unlink(at("/var/lib/docker")), 0);
        put_link("/var/lib/docker", ways_out[i]);
        expect_name(PLAIN, SHORT_ID, NULL);
    }
}

Test(node_names, dockers_settings_can_move_its_files)
{
    put("/srv/docker" IN_DOCKER_HOME, DOCKER("web", ""));
    put("/etc/docker/daemon.json", "{'debug': true}");
    expect_name(PLAIN, SHORT_ID, NULL);
    put("/etc/docker/daemon.json", "{'data-root': '/srv/docker/'}");
    expect_name(PLAIN, "web", "a/b:1");
}

Test(node_names, a_fifo_is_not_opened)
{
    cr_assert_eq(mkfifo(at(DOCKER_FILE), 0600), 0);
    cr_assert_eq(mkfifo(at("/var/log/containers"), 0600), 0);
    expect_name(PLAIN, SHORT_ID, NULL);
}

static int error_of_source(const char *path)
{
    g_autoptr(GPtrArray) sources = node_names_try_sources(names);
    for (guint i = 0; i < sources->len; i++) {
        const NameSource *source = sources->pdata[i];
        if (strcmp(source->path, path) == 0)
            return source->error;
    }
    return -1;
}

Test(node_names, a_file_past_the_size_limit_is_refused)
{
    g_autofree char *largest = g_strdup_printf("%*s", NODE_FILE_MAX_BYTES, PODMAN("web"));
    put(PODMAN_FILE, largest);
    expect_name(PLAIN, "web", "a/b:1");
    g_autofree char *larger = g_strconcat(" ", largest, NULL);
    put(PODMAN_FILE, larger);
    expect_name(PLAIN, SHORT_ID, NULL);
    cr_expect_eq(error_of_source(PODMAN_FILE), EFBIG);
}

Test(node_names, each_source_says_whether_it_can_be_read)
{
    put_folder(POD_LOGS(UID));
    put("/var/lib/docker/containers", "");
    put(PODMAN_FILE, "[");
    cr_expect_eq(error_of_source("/var/log/pods"), 0);
    cr_expect_eq(error_of_source("/var/log/containers"), ENOENT);
    cr_expect_eq(error_of_source("/var/lib/docker/containers"), ENOTDIR);
    cr_expect_eq(error_of_source(PODMAN_FILE), EBADMSG);
}

static int count_descriptors(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

Test(node_names, nothing_but_the_root_is_held_open)
{
    put_link(LOG_LINK, POD_LOGS(UID) "/my-server/0.log");
    put(CONTAINERD_FILE, SPEC(CRI(UID, "container")));
    int before = count_descriptors();
    expect_name(IN_POD, FULL_NAME, "a/b:1");
    cr_expect_eq(count_descriptors(), before);
}

Test(node_names, the_host_root_must_be_a_folder)
{
    put("/file", "");
    g_autoptr(GError) error = NULL;
    cr_assert_null(node_names_new(at("/file"), &error));
    cr_expect(strstr(error->message, "/file: Not a directory"), "%s", error->message);
}
