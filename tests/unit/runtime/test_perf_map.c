#include "runtime/perf_map/perf_map.h"

#include <criterion/criterion.h>
#include <string.h>

static PerfMap *parse(const char *text)
{
    PerfMap *map = perf_map_new();
    cr_assert_eq(perf_map_parse(map, text, strlen(text)), strlen(text));
    return map;
}

static void expect_current(PerfMap *map, const char *expected)
{
    g_autoptr(GString) text = perf_map_format_current(map);
    cr_expect_str_eq(text->str, expected);
}

Test(perf_map, names_exactly_the_addresses_of_a_line)
{
    g_autoptr(PerfMap) map = parse("100 10 first\n0x110 0x10 second one\n");
    cr_expect_null(perf_map_find_unambiguous(map, 0xff));
    cr_expect_str_eq(perf_map_find_unambiguous(map, 0x10f), "first");
    cr_expect_str_eq(perf_map_find_unambiguous(map, 0x110), "second one");
    cr_expect_null(perf_map_find_unambiguous(map, 0x120));
    cr_expect_null(perf_map_find_unambiguous(map, UINT64_MAX));
}

Test(perf_map, leaves_an_unfinished_line_for_later)
{
    g_autoptr(PerfMap) map = perf_map_new();
    const char *text = "100 10 whole\n200 10 ha";
    cr_expect_eq(perf_map_parse(map, text, strlen(text)), strlen("100 10 whole\n"));
    cr_expect_null(perf_map_find_unambiguous(map, 0x200));
}

Test(perf_map, skips_malformed_lines)
{
    g_autoptr(PerfMap) map = parse("\n0\nzz 1 a\n100\n100 10\n100 10 \n100 0 empty\n-1 1 a\n"
                                   "ffffffffffffffff 2 wraps\n10000000000000100 1 long\n5 1 ok\n");
    expect_current(map, "5 1 ok\n");
}

Test(perf_map, an_overlap_anywhere_makes_both_lines_ambiguous)
{
    g_autoptr(PerfMap) map = parse("100 20 old\n130 10 also old\n200 10 apart\n");
    cr_expect_str_eq(perf_map_find_unambiguous(map, 0x100), "old");
    perf_map_add(map, 0x11f, 0x12, "new");
    perf_map_add(map, 0x100, 0x20, "old");
    for (uint64_t address = 0x100; address < 0x140; address++)
        cr_expect_null(perf_map_find_unambiguous(map, address));
    cr_expect_str_eq(perf_map_find_unambiguous(map, 0x200), "apart");
}

Test(perf_map, only_lines_with_one_start_and_name_count_as_one)
{
    g_autoptr(PerfMap) map = parse("100 10 a\n100 10 a\n200 10 a\n200 10 b\n300 8 a\n300 10 a\n"
                                   "400 10 a\n408 8 a\n500 8 a\n508 8 b\n500 10 a\n");
    cr_expect_str_eq(perf_map_find_unambiguous(map, 0x100), "a");
    cr_expect_null(perf_map_find_unambiguous(map, 0x200));
    cr_expect_str_eq(perf_map_find_unambiguous(map, 0x30f), "a");
    cr_expect_null(perf_map_find_unambiguous(map, 0x408));
    cr_expect_null(perf_map_find_unambiguous(map, 0x508));
}

Test(perf_map, a_superseded_line_still_supersedes_older_ones)
{
    g_autoptr(PerfMap) map = parse("100 10 a\n108 10 b\n110 10 c\n200 10 d\n200 10 d\n");
    expect_current(map, "110 10 c\n200 10 d\n");
}

Test(perf_map, a_blob_keeps_what_no_later_stub_covers)
{
    g_autoptr(PerfMap) map = parse("100 40 [stub] blob\n110 8 [stub] a\n120 8 [stub] b\n"
                                   "120 8 [stub] b\n138 10 Shop.sell\n");
    expect_current(map, "128 10 [stub] blob\n118 8 [stub] blob\n100 10 [stub] blob\n"
                        "110 8 [stub] a\n120 8 [stub] b\n138 10 Shop.sell\n");
}

Test(perf_map, names_become_one_line_of_utf8)
{
    g_autoptr(PerfMap) map = perf_map_new();
    perf_map_add(map, 0x100, 1, "a\n1 1 \xff");
    expect_current(map, "100 1 a_1 1 \ufffd\n");
}
