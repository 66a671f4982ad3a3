#include "system/process/mappings.h"

#include <criterion/criterion.h>
#include <limits.h>

#define PAGE 0x1000

Test(mapping_limits, the_lowest_are_listed)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i <= MAX_LISTED_MAPPINGS; i++)
        g_string_append_printf(text, "%x-%x r-xp 0 00:00 1 /f\n", i * PAGE, (i + 1) * PAGE);
    g_autoptr(Mappings) mappings = mappings_parse(text->str);
    cr_assert_not_null(mappings_find(mappings, MAX_LISTED_MAPPINGS * PAGE - 1));
    cr_assert_null(mappings_find(mappings, MAX_LISTED_MAPPINGS * PAGE));
}

Test(mapping_limits, a_full_list_still_forgets_what_is_replaced)
{
    g_autoptr(Mappings) mappings = mappings_new();
    for (uint64_t i = 0; i <= MAX_MAPPINGS; i++)
        mappings_insert(mappings,
                        &(Mapping){.start = i * PAGE, .end = (i + 1) * PAGE, .path = "/a"});
    cr_assert_eq(mappings->len, MAX_MAPPINGS);
    const Mapping added = {.start = 1, .end = 2, .path = "/b"};
    cr_assert(mappings_next_replaced(mappings, &added, NULL));
    mappings_insert(mappings, &added);
    cr_assert_eq(mappings->len, MAX_MAPPINGS);
    cr_assert_null(mappings_find(mappings, 1));
}

Test(mapping_limits, a_child_inherits_the_highest)
{
    g_autoptr(Mappings) parent = mappings_new();
    for (uint64_t i = 0; i <= MAX_INHERITED_MAPPINGS; i++)
        mappings_insert(parent, &(Mapping){.start = i, .end = i + 1, .path = "/a"});
    g_autoptr(Mappings) child = mappings_inherit(parent);
    cr_assert_eq(child->len, MAX_INHERITED_MAPPINGS);
    cr_assert_null(mappings_find(child, 0));
}

Test(mapping_limits, a_longer_path_is_cut_and_its_rest_is_no_line)
{
    for (size_t length = PATH_MAX; length < PATH_MAX + 200; length++) {
        g_autofree char *path = g_strnfill(length, '/');
        g_autofree char *text = g_strdup_printf(
            "1000-2000 r-xp 0 00:00 1 %s3000-4000 r-xp 0 00:00 1 /b\n5000-6000 r-xp 0 00:00 1 /c\n",
            path);
        g_autoptr(Mappings) mappings = mappings_parse(text);
        cr_assert_eq(mappings->len, 2);
        cr_assert_geq(strlen(mappings_find(mappings, 0x1000)->path), PATH_MAX);
        cr_assert_str_eq(mappings_find(mappings, 0x5000)->path, "/c");
    }
}
