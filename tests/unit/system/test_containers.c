#include "system/container/containers.h"

#include "base/clock.h"
#include "tests/unit/scratch_folder.h"

#define ID_OF(digit) digit digit digit digit digit digit digit digit
#define CONTAINER(digit) "/docker/" ID_OF(ID_OF(digit))

/* No cgroup of these paths exists, so each counts as ended. */
enum {
    OUTER = 1001,
    INNER,
    LATER
};

static CgroupTree *cgroups;
static Containers *containers;
static unsigned forgotten_cgroups;

static void set_up(void)
{
    scratch_set_up();
    cgroups = cgroup_tree_new(NULL, NULL);
    containers = containers_new(cgroups, &(NameSelectors){0}, scratch_folder, NULL);
}

static void tear_down(void)
{
    containers_free(containers);
    cgroup_tree_free(cgroups);
    scratch_tear_down();
}

TestSuite(containers, .init = set_up, .fini = tear_down);

static void count_cgroup(uint64_t id, void *unused)
{
    forgotten_cgroups++;
}

static bool release_unless(Container *container, void *in_use)
{
    return container != in_use;
}

static guint containers_after_forgetting(uint64_t quiet_since_ns, const Container *in_use)
{
    containers_forget_ended(containers, quiet_since_ns,
                            &(Forgetting){count_cgroup, release_unless, (void *)in_use});
    g_autoptr(GPtrArray) list = containers_list(containers);
    return list->len;
}

Test(containers, an_ended_cgroup_is_kept_while_its_samples_may_yet_come)
{
    containers_at(containers, OUTER, CONTAINER("a"));
    containers_at(containers, LATER, CONTAINER("b"));
    g_usleep(1);
    uint64_t between_ns = clock_now_ns();
    containers_at(containers, LATER, CONTAINER("b"));

    cr_expect_eq(containers_after_forgetting(between_ns, NULL), 1);
    cr_expect_eq(forgotten_cgroups, 1);
    cr_expect_null(containers_by_cgroup(containers, OUTER));
    cr_expect_str_eq(containers_by_cgroup(containers, LATER)->cgroup, CONTAINER("b"));
    containers_review_names(containers);
}

Test(containers, a_container_that_is_in_use_stays_and_so_does_the_container_around_it)
{
    containers_at(containers, OUTER, CONTAINER("a"));
    containers_at(containers, INNER, CONTAINER("a") CONTAINER("b"));
    const Container *inner = containers_by_cgroup(containers, INNER);

    cr_expect_eq(containers_after_forgetting(UINT64_MAX, inner), 2);
    containers_after_forgetting(UINT64_MAX, NULL);
    cr_expect_eq(containers_after_forgetting(UINT64_MAX, NULL), 0);
}

Test(containers, a_container_may_nest_any_number_of_others_in_turn)
{
    for (unsigned i = 0; i < 300; i++) {
        g_autofree char *path = g_strdup_printf(CONTAINER("a") "/docker/%064x", i);
        containers_at(containers, OUTER, CONTAINER("a"));
        containers_at(containers, LATER + i, path);
        cr_assert_str_eq(containers_by_cgroup(containers, LATER + i)->cgroup, path);
        containers_after_forgetting(UINT64_MAX, containers_by_cgroup(containers, OUTER));
    }
}
