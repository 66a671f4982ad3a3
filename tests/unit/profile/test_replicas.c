#include "profile/replicas.h"

#include <criterion/criterion.h>

/* 52 characters, which leave room for 5 of a hash. */
#define LONG_NAME "observability-platform-opentelemetry-collector-agent"

static ProfileIdentity in_pod(const char *pod)
{
    return (ProfileIdentity){.namespace = "ns", .pod = pod, .container = "app", .image = "app:1"};
}

static ProfileIdentity in_docker(const char *container)
{
    return (ProfileIdentity){.container = container, .image = "app:1"};
}

static bool are_replicas(ProfileIdentity first, ProfileIdentity second)
{
    g_auto(ReplicaSetId) a = replica_set_of(&first);
    g_auto(ReplicaSetId) b = replica_set_of(&second);
    return a.key && b.key && g_str_equal(a.key, b.key);
}

static void expect_set(ProfileIdentity first, ProfileIdentity second, const char *name)
{
    g_auto(ReplicaSetId) id = replica_set_of(&first);
    cr_assert_str_eq(id.name, name);
    cr_assert(are_replicas(first, second), "%s", name);
}

Test(replicas, of_each_controller_are_found)
{
    expect_set(in_pod("web-7d9f8b6c5d-x2k4p"), in_pod("web-66b6c48dd-24567"), "ns/web-*/app");
    expect_set(in_pod("web-2-7d9f8b6c5d-x2k4p"), in_pod("web-2-7d9f8b6c5d-zzzzz"),
               "ns/web-2-*/app");
    expect_set(in_pod("kafka-0"), in_pod("kafka-12"), "ns/kafka-*/app");
    expect_set(in_pod("kube-proxy-x2k4p"), in_pod("kube-proxy-m9q7z"), "ns/kube-proxy-*/app");
    expect_set(in_pod("backup-29166667-x2k4p"), in_pod("backup-30000001-m9q7z"), "ns/backup-*/app");
    expect_set(in_pod("train-0-x2k4p"), in_pod("train-17-m9q7z"), "ns/train-*/app");
    expect_set(in_pod("etl-29166667-0-x2k4p"), in_pod("etl-29166668-1-m9q7z"), "ns/etl-*/app");
}

Test(replicas, are_found_in_names_that_were_cut)
{
    const char *name = "ns/" LONG_NAME "-*/app";
    expect_set(in_pod(LONG_NAME "-7d9f8x2k4p"), in_pod(LONG_NAME "-66b6cm9q7z"), name);
    expect_set(in_pod(LONG_NAME "-29166x2k4p"), in_pod(LONG_NAME "-29167m9q7z"), name);
    expect_set(in_pod(LONG_NAME "-europx2k4p"), in_pod(LONG_NAME "-europm9q7z"),
               "ns/" LONG_NAME "-europ-*/app");
}

Test(replicas, of_compose_are_found)
{
    expect_set(in_docker("shop-web-1"), in_docker("shop-web-10"), "shop-web-*");
    expect_set(in_docker("shop_web_1"), in_docker("shop_web_2"), "shop_web_*");
    cr_assert_not(are_replicas(in_docker("shop-web-1"), in_docker("shop-db-1")));
    cr_assert_not(are_replicas(in_docker("java-11"), in_docker("java-17")));
}

Test(replicas, are_not_pods_that_only_start_alike)
{
    const char *pairs[][2] = {
        {"web-admin", "web-proxy"},
        {"web-7d9f8b6c5d-x2k4p", "web-canary-7d9f8b6c5d-x2k4p"},
        {"web-1-7d9f8b6c5d-x2k4p", "web-2-7d9f8b6c5d-x2k4p"},
        {"web-7d9f8b6c5d-x2k4p", "web-0"},
        {"web-7d9f8b6c5d-x2k4p", "web-m9q7z"},
        {"agent-smtptls-x2k4p", "agent-httptls-x2k4p"},
        {"shard-0-0", "shard-1-0"},
        {"run-01", "run-02"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        cr_expect_not(are_replicas(in_pod(pairs[i][0]), in_pod(pairs[i][1])), "%s", pairs[i][1]);
}

Test(replicas, share_namespace_container_and_repository_but_not_the_tag)
{
    ProfileIdentity first = in_pod("db-0");
    first.image = "registry:5000/db";
    ProfileIdentity second = in_pod("db-1");
    second.image = "registry:5000/db:2@sha256:ab";
    cr_assert(are_replicas(first, second));

    ProfileIdentity others[] = {second, second, second, second};
    others[0].namespace = "staging";
    others[1].container = "sidecar";
    others[2].image = "registry:5000/cache";
    others[3].container = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        cr_expect_not(are_replicas(first, others[i]), "%zu", i);
}
