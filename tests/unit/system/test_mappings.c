#include "system/process/mappings.h"

#include <criterion/criterion.h>

#define PAGE 0x1000

static const char maps[] =
    "55d0a000-55d0b000 r--p 00000000 fe:00 11    /usr/bin/app\n"
    "55d0b000-55d0f000 r-xp 00001000 fe:00 11    /usr/bin/app\n"
    "7f000000-7f004000 rwxp 00000000 00:00 0 \n"
    "7f010000-7f012000 r-xp 00002000 00:2a 12    /opt/my app/libjvm.so (deleted)\n"
    "7f020000-7f021000 r-xp 00000000 00:00 0     [anon:jit]\n"
    "7f030000-7f032000 r-xp 00000000 00:00 0     [vdso]\n";

Test(mappings, only_executable_areas_are_kept)
{
    g_autoptr(Mappings) mappings = mappings_parse(maps);
    cr_assert_eq(mappings->len, 5);
    cr_assert_null(mappings_find(mappings, 0x55d0afff));
    cr_assert_eq(mappings_find(mappings, 0x55d0b000)->offset, 0x1000);
    cr_assert_eq(mappings_find(mappings, 0x55d0efff)->inode, 11);
    cr_assert_null(mappings_find(mappings, 0x55d0f000));
}

Test(mappings, paths_are_spelled_one_way)
{
    g_autoptr(Mappings) mappings = mappings_parse(maps);
    mappings_insert(mappings, &(Mapping){.start = PAGE, .end = 2 * PAGE, .path = "//anon"});
    cr_assert(mapping_is_anonymous(mappings_find(mappings, PAGE)));
    cr_assert(mapping_is_anonymous(mappings_find(mappings, 0x7f000000)));
    cr_assert(mapping_is_anonymous(mappings_find(mappings, 0x7f020000)));
    cr_assert_str_eq(mappings_find(mappings, 0x7f010000)->path, "/opt/my app/libjvm.so");
    cr_assert_str_eq(mapping_file_name(mappings_find(mappings, 0x7f010000)), "libjvm.so");
    cr_assert_str_eq(mapping_file_name(mappings_find(mappings, 0x7f030000)), "[vdso]");
}

static bool insertion_replaces(Mappings *mappings, const Mapping *added)
{
    bool replaces = mappings_next_replaced(mappings, added, NULL) != NULL;
    mappings_insert(mappings, added);
    return replaces;
}

Test(mappings, only_covering_a_file_changes_what_an_address_means)
{
    g_autoptr(Mappings) mappings = mappings_parse(maps);
    cr_assert_not(insertion_replaces(
        mappings, &(Mapping){.start = 0x7f000000, .end = 0x7f008000, .path = "//anon"}));
    cr_assert_not(insertion_replaces(
        mappings, &(Mapping){.start = 0x7f012000, .end = 0x7f013000, .path = "/new.so"}));
    cr_assert(insertion_replaces(
        mappings, &(Mapping){.start = 0x7f011000, .end = 0x7f012000, .path = "/new.so"}));
}

Test(mappings, a_child_does_not_see_its_parents_later_mappings)
{
    g_autoptr(Mappings) parent = mappings_parse(maps);
    g_autoptr(Mappings) child = mappings_inherit(parent);
    mappings_insert(parent, &(Mapping){.start = 0x55d0b000, .end = 0x55d0f000, .path = "/other"});
    cr_assert_str_eq(mappings_find(child, 0x55d0b000)->path, "/usr/bin/app");
    cr_assert(mappings_find(child, 0x55d0b000)->inherited);
}

Test(mappings, each_page_belongs_to_its_latest_mapping)
{
    enum {
        PAGES = 64
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Mappings) mappings = mappings_new();
    uint64_t inodes[PAGES] = {0};
    uint64_t offsets[PAGES] = {0};
    for (uint64_t inode = 1; inode <= 500; inode++) {
        int first = g_rand_int_range(random, 0, PAGES);
        int end = first + g_rand_int_range(random, 1, MIN(PAGES - first, 12) + 1);
        mappings_insert(
            mappings,
            &(Mapping){.start = first * PAGE, .end = end * PAGE, .inode = inode, .path = "/f"});
        for (int page = first; page < end; page++) {
            inodes[page] = inode;
            offsets[page] = (page - first) * PAGE;
        }
        for (int page = 0; page < PAGES; page++) {
            const Mapping *found = mappings_find(mappings, page * PAGE);
            if ((found ? found->inode : 0) != inodes[page] ||
                (found && found->offset + page * PAGE - found->start != offsets[page]))
                cr_assert_fail("page %d after %d insertions", page, (int)inode);
        }
    }
}

Test(mappings, code_that_the_loader_maps_twice_keeps_its_meaning)
{
    g_autoptr(Mappings) mappings = mappings_new();
    Mapping library = {.start = PAGE, .end = 9 * PAGE, .inode = 7, .seen_ns = 1, .path = "/a.so"};
    mappings_insert(mappings, &library);
    library.end -= PAGE;
    library.seen_ns += 1000;
    cr_expect_not(insertion_replaces(mappings, &library));

    library.end -= PAGE;
    library.seen_ns += 1000000000;
    cr_expect(insertion_replaces(mappings, &library), "it may have been rebuilt by now");
}
