#include "base/child.h"
#include "base/clock.h"
#include "base/fd.h"
#include "runtime/native/module.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

static unsigned workers_asked_for;

/* As on a host that is out of memory. */
Child *__wrap_child_start(const ChildRequest *request, GError **error) // NOLINT(*reserved*)
{
    workers_asked_for++;
    return NULL;
}

static void sweep_after(ModuleCache *cache, Module *in_use, uint64_t minutes)
{
    in_use->used_ns = clock_now_ns() + minutes * 60 * SECOND_NS;
    module_cache_sweep(cache, in_use->used_ns);
}

Test(module, a_file_that_failed_is_read_again_after_an_hour)
{
    ModuleCache *cache = module_cache_new_for_outlines();
    Share *share = share_new(&(RingBacklog){0});
    scoped_fd int fd = memfd_create("library", 0);
    const ModuleFiles files = {.fds = {fd}, .count = 1};
    Module *module = module_cache_get(cache, &files, share, true);

    sweep_after(cache, module, 59);
    cr_expect_eq(module->state, MODULE_FAILED);
    cr_expect_eq(module_cache_get(cache, &files, share, true), module);
    cr_expect_eq(workers_asked_for, 1);

    sweep_after(cache, module, 61);
    cr_expect_eq(module->state, MODULE_WITHDRAWN);
    cr_expect_neq(module_cache_get(cache, &files, share, true), module);
    cr_expect_eq(workers_asked_for, 2);
    module_cache_free(cache);
    share_free(share);
}
