/* A process whose tables find no room, in the arena or in BPF's maps. */

#include "capture/process.h"

#include <bpf/bpf.h>
#include <criterion/criterion.h>

static bool map_is_full;
static unsigned updates;

/* These two stand in for libbpf's. */
int bpf_map_update_elem(int fd, const void *key, const void *value, __u64 flags)
{
    updates += !map_is_full;
    return map_is_full ? -E2BIG : 0;
}

int bpf_map_delete_elem(int fd, const void *key)
{
    return 0;
}

static uint32_t round_of_tables;
static UnwindTables tables = {.round = &round_of_tables};
static ProcessServices services = {.tables = &tables};
static Process *process;

static void set_up(void)
{
    tables.arena = arena_new(-1);
    services.warnings.warnings = g_ptr_array_new();
    process = process_new(&services, 1, mappings_parse("1000-2000 r-xp 0 fe:00 11 /app\n"));
    process->active = true;
}

TestSuite(full_tables, .init = set_up);

static void let_a_second_pass(void)
{
    arena_recycle(tables.arena);
    arena_recycle(tables.arena);
    process_keep_up(process);
    process_refresh(process);
}

Test(full_tables, mappings_that_do_not_fit_are_tried_again_with_one_warning)
{
    static const uint64_t page[ARENA_PAGE_WORDS];
    for (uint32_t first = 0; arena_store(tables.arena, page, ARENA_PAGE_WORDS, &first);)
        ;
    process_refresh(process);
    let_a_second_pass();
    cr_assert_eq(process->entry.mappings.count, 0);
    cr_assert_eq(services.warnings.warnings->len, 1);

    arena_release(tables.arena, 0, ARENA_PAGE_WORDS);
    let_a_second_pass();
    cr_assert_eq(process->entry.mappings.count, 1);
}

Test(full_tables, a_full_map_is_tried_again_with_one_warning)
{
    map_is_full = true;
    process_refresh(process);
    let_a_second_pass();
    cr_assert_eq(services.warnings.warnings->len, 1);

    map_is_full = false;
    let_a_second_pass();
    let_a_second_pass();
    cr_assert_eq(updates, 1);
}
