#include "system/container/name_selectors.h"

#include <criterion/criterion.h>

#define UID "3f1c2b7e-9a44-4c1d-8e55-0b6a7d9c1e22"
#define UNNAMED_UID "7d0e5a10-2b3c-4f6a-9c88-51e2f3a4b5c6"

/* Tests call each by its letter. */
static const struct {
    char letter;
    const char *parent, *id_start, *namespace, *pod, *container;
} node[] = {
    {'s', "/kubepods/pod" UID, "4102648a", "shop", "checkout-7d9f", "server"},
    {'p', "/kubepods/pod" UID, "13389d2c", "shop", "checkout-7d9f", "POD"},
    {'h', "/kubepods/pod" UID, "db111111", "shop", "checkout-7d9f", NULL},
    {'l', "/kubepods/pod44a7007a34bedeee98c944039a7a5c78", "faf2", "bank", "ledger-0", "server"},
    {'u', "/kubepods/pod" UNNAMED_UID, "db222222", NULL, NULL, NULL},
    {'d', "/docker", "d56fae02", NULL, NULL, "redis"},
    {'n', "/docker", "db333333", NULL, NULL, NULL},
    {'x', "/lxc.payload.web", NULL, NULL, NULL, NULL},
    {'y', "/system.slice/fsck@by\\x2duuid.service", NULL, NULL, NULL, NULL},
};

static Container *make_container(size_t i)
{
    if (!node[i].id_start)
        return container_new(node[i].parent, NULL);
    g_autofree char *path = g_strdup_printf("%s/%s%0*d", node[i].parent, node[i].id_start,
                                            64 - (int)strlen(node[i].id_start), 0);
    Container *container = container_new(path, NULL);
    container->namespace = g_strdup(node[i].namespace);
    container->pod = g_strdup(node[i].pod);
    container->own_name = g_strdup(node[i].container);
    container->is_sandbox = g_strcmp0(container->own_name, "POD") == 0;
    container_update_name(container);
    return container;
}

#define VALUES(...) ((char *[]){__VA_ARGS__, NULL})
#define CONTAINER(...) ((NameSelectors){.containers = VALUES(__VA_ARGS__)})
#define POD(...) ((NameSelectors){.pods = VALUES(__VA_ARGS__)})
#define NAMESPACE(...) ((NameSelectors){.namespaces = VALUES(__VA_ARGS__)})
#define EXCLUDE(...) ((NameSelectors){.excludes = VALUES(__VA_ARGS__)})
#define ALL "sphludnxy"

static GPtrArray *containers_of(const char *letters)
{
    GPtrArray *containers = g_ptr_array_new_with_free_func((GDestroyNotify)container_free);
    for (size_t i = 0; i < G_N_ELEMENTS(node); i++) {
        if (strchr(letters, node[i].letter))
            g_ptr_array_add(containers, make_container(i));
    }
    return containers;
}

static void expect_selected(NameSelectors selectors, const char *expected)
{
    g_autoptr(GPtrArray) containers = containers_of(ALL);
    g_auto(GStrv) completed =
        selectors.containers ? name_selectors_complete_ids(selectors.containers, containers) : NULL;
    selectors.containers = completed;
    g_autoptr(GString) letters = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(node); i++) {
        g_autoptr(Container) container = make_container(i);
        if (name_selectors_include(&selectors, container) &&
            !name_selectors_exclude(&selectors, container))
            g_string_append_c(letters, node[i].letter);
    }
    cr_expect_str_eq(letters->str, expected, "got '%s', not '%s'", letters->str, expected);
}

static void expect_explained(NameSelectors selectors, const char *letters, const char *expected)
{
    g_autoptr(GPtrArray) containers = containers_of(letters);
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
    name_selectors_explain_misses(&selectors, containers, messages);
    g_ptr_array_add(messages, NULL);
    g_autofree char *text = g_strjoinv("\n", (char **)messages->pdata);
    cr_expect_str_eq(text, expected, "got \"%s\", not \"%s\"", text, expected);
}

Test(name_selectors, a_container_goes_by_its_name_or_its_profiles)
{
    expect_selected(CONTAINER("server"), "sl");
    expect_selected(CONTAINER("serve"), "");
    expect_selected(CONTAINER("[rw]e*"), "dx");
    expect_selected(CONTAINER("/redis"), "d");
    expect_selected(CONTAINER("/server"), "");
    expect_selected(CONTAINER("shop/checkout-7d9f/server"), "s");
    expect_selected(CONTAINER("*/server"), "sl");
    expect_selected(CONTAINER("shop/check*"), "sph");
    expect_selected(CONTAINER("shop*"), "");
    expect_selected(CONTAINER("*"), "sphludnx");
    expect_selected(CONTAINER("*.service"), "");
    expect_selected(CONTAINER(""), "");
}

Test(name_selectors, a_container_goes_by_four_or_more_digits_of_its_id)
{
    expect_selected(CONTAINER("4102"), "s");
    expect_selected(CONTAINER("db33"), "n");
    expect_selected(
        CONTAINER("containerd://4102648a00000000000000000000000000000000000000000000000000000000"),
        "s");
    expect_selected(CONTAINER("102648"), "");
    expect_selected(CONTAINER("db", "410", "docker://d56", "docker://"), "");
}

Test(name_selectors, no_glob_matches_the_id_that_stands_in_for_a_name)
{
    expect_selected(CONTAINER("db*", "shop/*/db*", "*0000", "7*/*", "shop/*/"), "");
    expect_selected(CONTAINER("shop/checkout-7d9f/db1111110000"), "h");
    expect_selected(CONTAINER(UNNAMED_UID "/db2222220000"), "u");
}

Test(name_selectors, a_pod_goes_by_name_or_uid)
{
    expect_selected(POD("checkout-7d9f"), "sph");
    expect_selected(POD("shop/checkout*"), "sph");
    expect_selected(POD("bank/checkout*", "checkout", "redis", "shop", "shop/", "/ledger-0"), "");
    expect_selected(POD("*/ledger-?"), "l");
    expect_selected(POD(UID), "sph");
    expect_selected(POD("shop/" UID), "sph");
    expect_selected(POD("44a7007a34bedeee98c944039a7a5c78"), "l");
    expect_selected(POD(UNNAMED_UID), "u");
    expect_selected(POD("7d0e5a10_2b3c_4f6a_9c88_51e2f3a4b5c6"), "u");
}

Test(name_selectors, an_unknown_pod_name_or_namespace_matches_no_glob)
{
    expect_selected(POD("*"), "sphl");
    expect_selected(POD("*/*"), "sphl");
    expect_selected(POD("7d0e*"), "");
    expect_selected(NAMESPACE("*"), "sphl");
}

Test(name_selectors, values_are_alternatives_and_kinds_are_conditions)
{
    expect_selected((NameSelectors){0}, ALL);
    expect_selected(NAMESPACE("sh?p", "bank"), "sphl");
    expect_selected((NameSelectors){VALUES("server", "redis"), NULL, VALUES("shop"), NULL}, "s");
    expect_selected((NameSelectors){NULL, VALUES("ledger*"), VALUES("shop"), NULL}, "");
}

Test(name_selectors, exclude_takes_the_whole_profile_name)
{
    expect_selected(EXCLUDE("shop*"), "ludnxy");
    expect_selected(EXCLUDE("*/POD", "redis"), "shlunxy");
    expect_selected(EXCLUDE("server"), ALL);
    expect_selected(EXCLUDE("fsck@by\\x2d*"), "sphludnx");
}

Test(name_selectors, a_miss_shows_the_nearest_names)
{
    expect_explained(POD("checkout"), "sphl",
                     "--pod checkout matches nothing; nearest: shop/checkout-7d9f, bank/ledger-0; "
                     "try --pod 'checkout*'");
    expect_explained(POD("Chekcout*"), "sphl",
                     "--pod Chekcout* matches nothing; nearest: shop/checkout-7d9f, bank/ledger-0");
    expect_explained(NAMESPACE("bank", "shpo", "an"), ALL,
                     "--namespace shpo matches nothing; nearest: shop, bank\n"
                     "--namespace an matches nothing; nearest: bank, shop");
    expect_explained(CONTAINER("sever"), "spldx",
                     "--container sever matches nothing; nearest: bank/ledger-0/server, "
                     "shop/checkout-7d9f/server, redis");
    expect_explained(CONTAINER("pod"), "pd", "--container pod matches nothing; nearest: redis");
    expect_explained(POD("a"), "u", "--pod a matches nothing; nearest: " UNNAMED_UID);
}

Test(name_selectors, a_miss_says_that_an_id_is_too_short)
{
    expect_explained(CONTAINER("db"), "n",
                     "--container db matches nothing; nearest: db3333330000; "
                     "an id needs at least 4 digits");
}

Test(name_selectors, a_miss_says_if_there_is_nothing_of_the_kind)
{
    expect_explained(CONTAINER("x"), "y", "--container x matches nothing: there are no containers");
    expect_explained(POD("x"), "dxy", "--pod x matches nothing: there are no pods");
    expect_explained(NAMESPACE("x"), "u",
                     "--namespace x matches nothing: there are no pods with a known namespace");
    expect_explained((NameSelectors){0}, "", "");
}

Test(name_selectors, selectors_that_leave_nothing_together_say_so)
{
    expect_explained((NameSelectors){VALUES("redis"), NULL, VALUES("shop"), NULL}, ALL,
                     "each selector matches something, but no container matches them all");
    expect_explained((NameSelectors){VALUES("redis"), NULL, NULL, VALUES("r*")}, ALL,
                     "--exclude drops all that is selected");
    expect_explained((NameSelectors){VALUES("server"), NULL, NULL, VALUES("shop/*", "x")}, ALL, "");
}

Test(name_selectors, a_name_of_hex_digits_selects_no_stranger_by_its_id)
{
    g_autoptr(GPtrArray) containers = containers_of("dn");
    Container *named = containers->pdata[0];
    const Container *stranger = containers->pdata[1];
    g_free(named->own_name);
    named->own_name = g_strdup("db33");
    g_auto(GStrv) completed = name_selectors_complete_ids(VALUES("db33"), containers);
    NameSelectors selectors = {.containers = completed};
    cr_assert(name_selectors_include(&selectors, named));
    cr_assert_not(name_selectors_include(&selectors, stranger));
}
