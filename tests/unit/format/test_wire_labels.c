#include "format/wire/labels.h"
#include "profile/replicas.h"

#include <criterion/criterion.h>

#define ID "4102648a5b0c4102648a5b0c4102648a5b0c4102648a5b0c4102648a5b0c4102"
#define UID "3f1c2b7e-9a44-4c1d-8e0f-0123456789ab"
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const ProfileIdentity CHECKOUT = {
    .name = "shop/checkout-7d9f8b6c5d-x2k4p/server",
    .namespace = "shop",
    .pod = "checkout-7d9f8b6c5d-x2k4p",
    .pod_uid = UID,
    .container = "server",
    .container_id = ID,
};

static void expect_service(ProfileIdentity identity, const char *expected)
{
    g_autofree char *service = service_name_of(&identity, "ip-10-0-0-1");
    cr_expect_str_eq(service, expected);
}

Test(wire_service, of_a_pod_is_its_workload)
{
    const char *cases[][2] = {
        {"web-7d9f8b6c5d-x2k4p", "ns/web/app"},
        {"web-66b6c48dd-24567", "ns/web/app"},
        {"kafka-12", "ns/kafka/app"},
        {"kube-proxy-x2k4p", "ns/kube-proxy/app"},
        {"backup-29166667-x2k4p", "ns/backup/app"},
        {"etcd-ip-10-0-0-1", "ns/etcd/app"},
        {"debug", "ns/debug/app"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_service((ProfileIdentity){.namespace = "ns", .pod = cases[i][0], .container = "app"},
                       cases[i][1]);
}

Test(wire_service, of_a_container_lacks_what_its_runtime_adds)
{
    const char *cases[][2] = {
        {"billing", "billing"},
        {"java-17", "java-17"},
        {"shop-web-10", "shop-web"},
        {"shop_web_1", "shop_web"},
        {"shop_web.3.x8v0qk2m1r7t5y9w4e6u3i0op", "shop_web"},
        {"server-" UID, "server"},
        {"ecs-shop-4-web-e4d7c8b0f2a1c3d5e601", "ecs-shop-4-web"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_service((ProfileIdentity){.container = cases[i][0], .image = "app:1"}, cases[i][1]);
}

Test(wire_service, of_a_unit_or_cgroup_is_the_same_at_each_start)
{
    const char *cases[][2] = {
        {"tomcat9.service", "tomcat9.service"},
        {"kafka-2.service", "kafka-2.service"},
        {"tomcat@shop.service", "tomcat@shop.service"},
        {"user@1000.service", "user@.service"},
        {"sshd@3-10.0.0.1:22-10.0.0.2:4242.service", "sshd@.service"},
        {"session-42.scope", "session.scope"},
        {"session-c1.scope", "session.scope"},
        {"run-u17.service", "run.service"},
        {"run-p4242-i4243.scope", "run.scope"},
        {"run-rf3a9c0d1e2b34f56a7b8c9d0e1f2a3b4.scope", "run.scope"},
        {"run-backup.service", "run-backup.service"},
        {"app-gnome-firefox-4242.scope", "app-gnome-firefox.scope"},
        {"crio-conmon-" ID ".scope", "crio-conmon.scope"},
        {"vte-spawn-" UID ".scope", "vte-spawn.scope"},
        {"host", "host"},
        {"/batch/reports", "/batch/reports"},
        {"/slurm/uid_1000/job_4242/step_0", "/slurm/uid/job/step"},
        {"/hadoop-yarn/container_e17_1410901177871_0001_01_000005", "/hadoop-yarn/container_e17"},
        {"/kubepods/burstable/pod" UID, "/kubepods/burstable/pod"},
        {"/4242", "unnamed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_service((ProfileIdentity){.name = cases[i][0]}, cases[i][1]);
}

Test(wire_service, is_never_an_id)
{
    expect_service((ProfileIdentity){.name = "4102648a5b0c", .container_id = ID}, "unnamed");
    expect_service((ProfileIdentity){.name = UID, .container_id = ID, .pod_uid = UID}, "unnamed");
    expect_service((ProfileIdentity){.namespace = "ns", .pod = "kafka-0", .container_id = ID},
                   "ns/kafka/unnamed");
}

static void expect_labels(const ProfileIdentity *identity, const char *const *given,
                          LabelSpelling spelling, const char *expected)
{
    cr_assert(wire_check_labels(given, NULL));
    WindowOrigin origin = {.node = "n1", .labels = given};
    g_autoptr(GArray) labels = labels_of(identity, NULL, &origin, spelling);
    g_autofree char *text = g_strchomp(g_strdelimit(labels_key(labels), "\xff", ' '));
    cr_expect_str_eq(text, expected);
}

Test(wire_labels, are_spelled_as_each_backend_expects)
{
    expect_labels(&CHECKOUT, LABELS("zone=a=b"), SPELLING_PYROSCOPE,
                  "service_name=shop/checkout/server node=n1 namespace=shop "
                  "pod=checkout-7d9f8b6c5d-x2k4p container=server zone=a=b");
    expect_labels(&CHECKOUT, LABELS("cloud.region=é"), SPELLING_OTEL,
                  "service.name=shop/checkout/server host.name=n1 k8s.node.name=n1 "
                  "k8s.namespace.name=shop k8s.pod.name=checkout-7d9f8b6c5d-x2k4p k8s.pod.uid=" UID
                  " k8s.container.name=server container.id=" ID " cloud.region=é");
}

Test(wire_labels, that_are_not_known_are_left_out)
{
    ProfileIdentity unit = {.name = "cron.service"};
    expect_labels(&unit, NULL, SPELLING_PYROSCOPE, "service_name=cron.service node=n1");
    ProfileIdentity nameless = {.name = "4102648a5b0c", .container_id = ID};
    expect_labels(&nameless, NULL, SPELLING_OTEL,
                  "service.name=unnamed host.name=n1 container.name=4102648a5b0c container.id=" ID);
}

Test(wire_labels, for_node_and_service_can_be_given_in_either_spelling)
{
    ProfileIdentity unit = {.name = "cron.service"};
    expect_labels(&unit, LABELS("node=n2", "service_name=s"), SPELLING_OTEL,
                  "service.name=s host.name=n2");
    expect_labels(&unit, LABELS("host.name=n2", "service.name=s"), SPELLING_PYROSCOPE,
                  "service_name=s node=n2");
    expect_labels(&unit, LABELS("k8s.node.name=n2"), SPELLING_PYROSCOPE,
                  "service_name=cron.service node=n2");
}

Test(wire_labels, have_values_that_are_short_and_valid)
{
    g_autofree char *name = g_strnfill(100000, 'a');
    ProfileIdentity identity = {.name = name, .namespace = name, .pod = name, .container = name};
    g_autoptr(GArray) labels =
        labels_of(&identity, NULL, &(WindowOrigin){.node = "\xc3"}, SPELLING_OTEL);
    cr_assert_eq(labels->len, 6);
    for (guint i = 0; i < labels->len; i++) {
        const char *value = g_array_index(labels, Label, i).value;
        cr_expect(strlen(value) <= 2048 && g_utf8_validate(value, -1, NULL));
    }
}

static void expect_refusal(const char *const *labels, const char *cause)
{
    g_autoptr(GError) error = NULL;
    cr_assert_not(wire_check_labels(labels, &error), "%s", labels[0]);
    cr_expect(strstr(error->message, cause), "%s", error->message);
}

Test(wire_labels, that_a_backend_would_refuse_are_refused_at_the_start)
{
    expect_refusal(LABELS("zone"), "--label 'zone': a label is written KEY=VALUE");
    expect_refusal(LABELS("zone="), "is empty");
    expect_refusal(LABELS("zone=a\r"), "control character");
    expect_refusal(LABELS("zone=\xff"), "UTF-8");
    for (const char *const *bad = LABELS("=a", "1a=b", "a-b=c", "a b=c", "__name__=a", ".a=b",
                                         "_.a=b", "a\n=b", "é=b", "\xff=b");
         *bad; bad++)
        expect_refusal(LABELS(*bad), "a name has");
    expect_refusal(LABELS("\x1b[2J=a"), "'\\033[2J'");
    expect_refusal(LABELS("a=1", "a=2"), "twice");
    expect_refusal(LABELS("a.b=1", "a_b=2"), "twice");
    expect_refusal(LABELS("node=1", "host.name=2"), "twice");
    expect_refusal(LABELS("node=1", "k8s.node.name=2"), "twice");
    expect_refusal(LABELS("pod=a"), "sets this label itself");
    expect_refusal(LABELS("k8s_namespace_name=a"), "sets this label itself");

    g_autofree char *long_name = g_strdup_printf("k%01024d=a", 0);
    expect_refusal(LABELS(long_name), "longer than 1024");
    g_autofree char *long_value = g_strdup_printf("k=%02049d", 0);
    expect_refusal(LABELS(long_value), "longer than 2048");
    g_auto(GStrv) many = g_strsplit("a=1 b=1 c=1 d=1 e=1 f=1 g=1 h=1 i=1 j=1 k=1 l=1 m=1 n=1 o=1 "
                                    "p=1 q=1",
                                    " ", 0);
    expect_refusal((const char *const *)many, "at most 16");
}
