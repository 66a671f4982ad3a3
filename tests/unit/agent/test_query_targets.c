#include "tests/unit/query_store.h"

TestSuite(query_targets, .init = store_set_up, .fini = scratch_tear_down);

#define LIST(...) ((char *[]){__VA_ARGS__, NULL})
#define UID "3f1c2b7e-9a44-4c1d-8e55-0123456789ab"

static ProfileIdentity unnamed(const char *id)
{
    g_autofree char *cgroup = g_strconcat("/kubepods/pod" UID "/", id, NULL);
    g_autofree char *name = g_strdup_printf(UID "/%.12s", id);
    return (ProfileIdentity){.name = g_intern_string(name),
                             .cgroup = g_intern_string(cgroup),
                             .container_id = id,
                             .pod_uid = UID};
}

static ProfileIdentity named(const char *id, const char *container)
{
    ProfileIdentity identity = unnamed(id);
    g_autofree char *name = g_strconcat("shop/cart-0/", container, NULL);
    identity.name = g_intern_string(name);
    identity.namespace = "shop";
    identity.pod = "cart-0";
    identity.container = container;
    return identity;
}

static const ProfileIdentity CRON = {.name = "cron.service",
                                     .cgroup = "/system.slice/cron.service"};

#define write_window(start, ...)                                                                   \
    do {                                                                                           \
        const ProfileIdentity identities[] = {__VA_ARGS__};                                        \
        begin_window(start, 5, 19);                                                                \
        for (size_t i = 0; i < G_N_ELEMENTS(identities); i++)                                      \
            add_container(identities[i]);                                                          \
        end_window();                                                                              \
    } while (0)

static void expect_until(double until, const char *expected)
{
    query(0, until);
    cr_assert(result, "%s", messages);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(result);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < profiles->len; i++)
        g_string_append_printf(text, "%s%s=%" PRIu64, i ? " " : "",
                               ((Profile *)profiles->pdata[i])->identity.name,
                               ((Profile *)profiles->pdata[i])->totals.count);
    cr_expect_str_eq(text->str, expected);
}

static void expect_profiles(const char *expected)
{
    expect_until(3600, expected);
}

Test(query_targets, a_name_from_any_window_counts_for_all)
{
    write_window(0, unnamed("aaaa11112222ffff"), unnamed("bbbb11112222ffff"), CRON);
    write_window(5, named("aaaa11112222ffff", "server"), named("bbbb11112222ffff", "proxy"));
    write_window(10, unnamed("aaaa11112222ffff"));
    expect_profiles("shop/cart-0/server=3 shop/cart-0/proxy=2 cron.service=1");
    targets.names.containers = LIST("serv*");
    expect_profiles("shop/cart-0/server=3");
    expect_until(1, "shop/cart-0/server=1");

    targets.names = (NameSelectors){.excludes = LIST("*/proxy")};
    expect_profiles("shop/cart-0/server=3 cron.service=1");
    cr_expect_str_eq(messages, "");
}

Test(query_targets, exclude_leaves_out_a_pod_that_never_got_a_name)
{
    write_window(0, unnamed("aaaa11112222ffff"), CRON);
    targets.names.pods = LIST("3f1c2b7e_9a44_4c1d_8e55_0123456789ab");
    expect_profiles(UID "/aaaa11112222=1");
    targets.names = (NameSelectors){.excludes = LIST("kube-system/*")};
    expect_profiles("cron.service=1");
    expect_message("--exclude also leaves out 1 container whose pod has no name");
}

Test(query_targets, a_restarted_container_has_a_second_profile)
{
    write_window(0, named("aaaa11112222ffff", "server"));
    write_window(5, named("aaaa11112222ffff", "server"), named("bbbb11112222ffff", "server"));
    targets.names = (NameSelectors){.pods = LIST("shop/cart*"), .namespaces = LIST("sh?p", "x")};
    expect_profiles("shop/cart-0/server=2 shop/cart-0/server=1");
}

Test(query_targets, a_few_digits_are_an_id_unless_they_are_a_name)
{
    write_window(0, named("db0111112222ffff", "server"));
    write_window(5, named("aaaa11112222ffff", "db01"));
    targets.names.containers = LIST("db01");
    expect_until(5, "shop/cart-0/server=1");
    expect_profiles("shop/cart-0/db01=1");
}

Test(query_targets, cgroups_go_by_their_stored_paths)
{
    write_window(0, named("aaaa11112222ffff", "server"), CRON,
                 (ProfileIdentity){.name = "host", .cgroup = "/"});
    char *const spellings[] = {"/system.slice", "system.slice/", "//system.slice/./cron.service",
                               "/sys/fs/cgroup/system.slice",
                               "/sys/fs/cgroup/cpu,cpuacct/system.slice"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        targets.cgroups = LIST(spellings[i]);
        expect_profiles("cron.service=1");
    }
    targets.cgroups = LIST("/system", "/sys/fs/cgroup");
    expect_profiles("cron.service=1 host=1 shop/cart-0/server=1");
    cr_expect_str_eq(messages, "--cgroup /system matches nothing");

    targets.cgroups = LIST("/system.slice/cron.service/job");
    query(0, 60);
    expect_message("error: the store does not keep /system.slice/cron.service/job apart from the "
                   "rest of cron.service");
}

Test(query_targets, a_pid_selects_its_samples_and_its_jvm)
{
    begin_window(0, 5, 19);
    Profile *profile = add_container(CRON);
    for (int pid = 7; pid <= 9; pid++) {
        add_samples(window, profile, (Sample){.pid = pid}, "N:main", pid);
        profile_add_jvm(profile, &(JvmSummary){.pid = pid});
    }
    end_window();
    g_array_append_vals(targets.pids, (pid_t[]){7, 9}, 2);
    expect_profiles("cron.service=16");
    cr_expect_eq(busiest_profile()->jvms->len, 2);
    cr_expect_eq(profile_jvm(busiest_profile(), 1)->pid, 9);
    cr_expect_str_eq(messages, "");

    g_array_append_vals(targets.pids, (pid_t[]){70, 70}, 2);
    expect_profiles("cron.service=16");
    cr_expect_str_eq(messages, "--pid 70 has no sample in this range; it must be a process's id "
                               "as the agent saw it");
}

Test(query_targets, a_miss_says_what_the_range_holds)
{
    write_window(0, named("aaaa11112222ffff", "server"), CRON);
    targets.names.pods = LIST("shop/cart");
    query(0, 4);
    cr_expect_str_eq(
        messages, "--pod shop/cart matches nothing; nearest: shop/cart-0; try --pod 'shop/cart*'\n"
                  "error: no sample is selected from 2026-01-01T00:00:00+00:00 to "
                  "2026-01-01T00:00:04+00:00; that time holds cron.service, shop/cart-0/server");
}

Test(query_targets, what_ran_only_in_the_rest_of_a_cut_window_is_not_in_the_range)
{
    begin_window(0, 5, 19);
    add_container(named("aaaa11112222ffff", "db01"));
    ProfileIdentity later = named("db0111112222ffff", "server");
    add_samples(window, recording_add_profile(window, &later, measure_of(EVENT_CPU)),
                (Sample){.time_ns = ns_of(3)}, "N:main", 1);
    end_window();
    targets.names.containers = LIST("server");
    query(0, 2);
    expect_message("--container server matches nothing");
    cr_expect(g_str_has_suffix(messages, "that time holds shop/cart-0/db01"), "%s", messages);

    targets.names.containers = LIST("db01");
    query(2, 4);
    cr_expect_str_eq(busiest_profile()->identity.container, "server");

    query(4, 5);
    expect_message("but nothing that it samples used the CPU");
}
