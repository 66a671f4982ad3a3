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
static Tenants *tenants;
static unsigned forgotten_cgroups;

static void set_up(void)
{
    scratch_set_up();
    cgroups = cgroup_tree_new(NULL, NULL);
    tenants = tenants_new(cgroups, &(NameSelectors){0}, scratch_folder, NULL);
}

static void tear_down(void)
{
    tenants_free(tenants);
    cgroup_tree_free(cgroups);
    scratch_tear_down();
}

TestSuite(tenants, .init = set_up, .fini = tear_down);

static void count_cgroup(uint64_t id, void *unused)
{
    forgotten_cgroups++;
}

static bool release_unless(const CgroupOwner *owner, void *in_use)
{
    return owner != in_use;
}

static guint owners_after_forgetting(uint64_t quiet_since_ns, const CgroupOwner *in_use)
{
    tenants_forget_ended(tenants, quiet_since_ns,
                         &(Forgetting){count_cgroup, release_unless, (void *)in_use});
    g_autoptr(GPtrArray) owners = tenants_owners(tenants);
    return owners->len;
}

Test(tenants, an_ended_cgroup_is_kept_while_its_samples_may_yet_come)
{
    tenants_add_cgroup(tenants, OUTER, CONTAINER("a"));
    tenants_add_cgroup(tenants, LATER, CONTAINER("b"));
    g_usleep(1);
    uint64_t between_ns = clock_now_ns();
    tenants_add_cgroup(tenants, LATER, CONTAINER("b"));

    cr_expect_eq(owners_after_forgetting(between_ns, NULL), 1);
    cr_expect_eq(forgotten_cgroups, 1);
    cr_expect_null(tenants_owner_of_cgroup(tenants, OUTER));
    cr_expect_str_eq(tenants_owner_of_cgroup(tenants, LATER)->cgroup, CONTAINER("b"));
    tenants_review_names(tenants);
}

Test(tenants, an_owner_that_is_in_use_stays_and_so_does_the_container_around_it)
{
    tenants_add_cgroup(tenants, OUTER, CONTAINER("a"));
    tenants_add_cgroup(tenants, INNER, CONTAINER("a") CONTAINER("b"));
    const CgroupOwner *inner = tenants_owner_of_cgroup(tenants, INNER);

    cr_expect_eq(owners_after_forgetting(UINT64_MAX, inner), 2);
    owners_after_forgetting(UINT64_MAX, NULL);
    cr_expect_eq(owners_after_forgetting(UINT64_MAX, NULL), 0);
}

Test(tenants, a_container_may_nest_any_number_of_others_in_turn)
{
    for (unsigned i = 0; i < 300; i++) {
        g_autofree char *path = g_strdup_printf(CONTAINER("a") "/docker/%064x", i);
        tenants_add_cgroup(tenants, OUTER, CONTAINER("a"));
        tenants_add_cgroup(tenants, LATER + i, path);
        cr_assert_str_eq(tenants_owner_of_cgroup(tenants, LATER + i)->cgroup, path);
        owners_after_forgetting(UINT64_MAX, tenants_owner_of_cgroup(tenants, OUTER));
    }
}
