#include "system/container/container.h"

#include <criterion/criterion.h>

#define ID "4102648a765b1e4a28785976dfe58a8f5a3a44d4cf6092ca7eeda4012ac0be3d"
#define NODE_ID "d56fae02e9a503fd8a9dfecede0a18f8a9157fef358eaba99a8c7d59452d7a06"
#define UID "3f1c2b7e-9a44-4c1d-8e55-0b6a7d9c1e22"
#define STATIC_UID "44a7007a34bedeee98c944039a7a5c78"
#define SYSTEMD_UID "3f1c2b7e_9a44_4c1d_8e55_0b6a7d9c1e22"
#define POD_SLICE "kubepods-burstable-pod" SYSTEMD_UID ".slice"
#define POD "/kubepods.slice/kubepods-burstable.slice/" POD_SLICE

static const struct {
    const char *cgroup;
    const char *pod_uid;
} containers[] = {
    {POD "/cri-containerd-" ID ".scope", UID},
    {POD "/crio-" ID ".scope", UID},
    {POD "/docker-" ID ".scope", UID},
    {"/kubepods.slice/kubepods-pod" SYSTEMD_UID ".slice/cri-containerd-" ID ".scope", UID},
    {"/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod" STATIC_UID
     ".slice/cri-containerd-" ID ".scope",
     STATIC_UID},
    {"/kubepods/burstable/pod" UID "/" ID, UID},
    {"/kubepods/pod" UID "/" ID, UID},
    {"/kubepods/pod" UID "/crio-" ID, UID},
    {"/kubepods/besteffort/pod" STATIC_UID "/" ID, STATIC_UID},
    {"/system.slice/containerd.service/" POD_SLICE ":cri-containerd:" ID, UID},
    {"/system.slice/docker-" NODE_ID ".scope/kubelet.slice/kubelet-" POD_SLICE "/cri-containerd-" ID
     ".scope",
     UID},
    {"/system.slice/docker-" ID ".scope", NULL},
    {"/system.slice/nerdctl-" ID ".scope", NULL},
    {"/docker/" NODE_ID "/kubelet/kubepods/burstable/pod" UID "/" ID, UID},
    {"/docker/" NODE_ID "/kubepods/pod" UID "/" ID, UID},
    {"/docker/" ID, NULL},
    {"/default/" ID, NULL},
    {"/lxc.payload.web/system.slice/docker-" ID ".scope", NULL},
    {"/machine.slice/machine-libpod_pod_" NODE_ID ".slice/libpod-" ID ".scope", NULL},
    {"/ecstasks.slice/ecstasks-" STATIC_UID ".slice/docker-" ID ".scope", NULL},
    {"/machine.slice/libpod-" ID ".scope", NULL},
    {"/user.slice/libpod-payload-" ID, NULL},
    {"/libpod_parent/libpod-" ID, NULL},
    {"/ecs/0123456789abcdef0123456789abcdef/" ID, NULL},
};

Test(cgroup_name, a_container_owns_its_cgroup_and_those_below)
{
    const char *children[] = {"", "/container", "/system.slice/cron.service", "/lxc.payload.a"};
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++) {
        for (size_t child = 0; child < G_N_ELEMENTS(children); child++) {
            g_autofree char *path = g_strconcat(containers[i].cgroup, children[child], NULL);
            g_autoptr(Container) container = container_new(path, NULL);
            cr_assert_str_eq(container->id, ID, "%s", path);
            const char *uid = containers[i].pod_uid;
            g_autofree char *name =
                g_strconcat(uid ? uid : "", uid ? "/" : "", "4102648a765b", NULL);
            cr_assert_str_eq(container->name, name);
            cr_assert_null(container->own_name);
            cr_assert_str_eq(container->cgroup, containers[i].cgroup);
            cr_assert_eq(g_strcmp0(container->pod_uid, uid), 0, "%s", path);
        }
    }
}

Test(cgroup_name, other_cgroups_go_by_unit_or_path)
{
    const char *cases[][2] = {
        {"/system.slice/ssh.service", "ssh.service"},
        {"/system.slice/postgresql@15.service/workers", "postgresql@15.service"},
        {"/user.slice/user@0.service/app.slice/shell.scope", "shell.scope"},
        {POD "/crio-conmon-" ID ".scope", "crio-conmon-" ID ".scope"},
        {"/machine.slice/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope"},
        {"/kubepods/pod" UID "/crio-conmon-" ID, "/kubepods/pod" UID "/crio-conmon-" ID},
        {"/libpod_parent/conmon", "/libpod_parent/conmon"},
        {"/lxc.monitor.web", "/lxc.monitor.web"},
        {"/lxc.monitor/web", "/lxc.monitor/web"},
        {"/lxc", "/lxc"},
        {"/system.slice/build.service/lxc/web", "build.service"},
        {"/batch/" ID "0", "/batch/" ID "0"},
        {"/batch/\xff\n", "/batch/\xff\n"},
        {"/", "host"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Container) container = container_new(cases[i][0], NULL);
        cr_assert_str_eq(container->name, cases[i][1]);
        cr_assert_not(container_is_real(container));
    }
}

Test(cgroup_name, an_lxc_container_has_its_name_in_the_path)
{
    const char *cases[][2] = {
        {"/lxc.payload.web.1", ""},
        {"/lxc.payload.web.1", "/system.slice/cron.service"},
        {"/lxc.payload/web.1", "/init.scope"},
        {"/lxc/web.1", "/ns/system.slice/cron.service"},
        {"/lxc.payload.outer/lxc.payload.web.1", ""},
        {"/user.slice/user@1000.service/app.slice/run-1.scope/lxc.payload.web.1", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat(cases[i][0], cases[i][1], NULL);
        g_autoptr(Container) container = container_new(path, NULL);
        cr_assert_str_eq(container->name, "web.1", "%s", path);
        cr_assert_str_eq(container->own_name, "web.1");
        cr_assert_str_eq(container->cgroup, cases[i][0]);
        cr_assert_null(container->id);
    }
}

#define NODE "/docker/" NODE_ID
#define NODE_POD "/kubepods/pod" STATIC_UID "/" NODE_ID

Test(cgroup_name, in_a_node_that_is_a_container_units_and_containers_go_by_their_own_names)
{
    const struct {
        const char *node, *cgroup, *child, *name;
    } cases[] = {
        {NODE, NODE "/system.slice/kubelet.service", "/a", "kubelet.service"},
        {NODE, NODE NODE "/system.slice/kubelet.service", "", "kubelet.service"},
        {NODE, NODE "/kubelet/kubepods/pod" UID "/" ID, "/a.service", UID "/4102648a765b"},
        {NODE, NODE, "", "d56fae02e9a5"},
        {NODE, NODE, "/batch", "d56fae02e9a5"},
        {NODE, "/docker/" ID, "/system.slice/kubelet.service", "4102648a765b"},
        {NODE, "/system.slice/docker.service", "", "docker.service"},
        {NODE_POD, NODE_POD "/docker/" ID, "", "4102648a765b"},
        {"/lxc/node", "/lxc/node/system.slice/k3s.service", "", "k3s.service"},
        {"/lxc/node", "/lxc/node2", "/system.slice/k3s.service", "node2"},
        {"/", "/", "", "host"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat(cases[i].cgroup, cases[i].child, NULL);
        g_autoptr(Container) container = container_new(path, cases[i].node);
        cr_assert_str_eq(container->name, cases[i].name, "%s is %s", path, container->name);
        cr_assert_str_eq(container->cgroup, cases[i].cgroup);
    }
}
