#include "runtime/perf_map/code_map.h"

#include "base/clock.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <sys/mman.h>

#define FIRST_LINE "10 8 Builtin:Abort\n"

static int writer;
static V8CodeMap *map;

static void append(const char *text)
{
    cr_assert_eq(write(writer, text, strlen(text)), (ssize_t)strlen(text));
}

static V8CodeMap *map_of(const char *text)
{
    writer = memfd_create("map", 0);
    append(text);
    return map = v8_code_map_new(dup(writer));
}

static const char *name_at(uint64_t address, uint64_t time_ns)
{
    return v8_code_map_find(map, address, time_ns).name ?: "none";
}

static const char *name_now(uint64_t address)
{
    return name_at(address, clock_now_ns());
}

Test(v8_code_map, another_runtimes_map_is_refused)
{
    cr_expect_null(map_of("1000 b py::main:app.py\n"));
    cr_expect_null(map_of("1000 b JS:*only_functions app.js:1:1\n"));
    cr_expect_null(map_of(""));
}

Test(v8_code_map, all_tiers_of_a_function_have_one_name)
{
    map_of(FIRST_LINE "100 10 JS:^serve /app.js:3:9\n200 10 LazyCompile:*serve /app.js:3:9\n"
                      "300 10 JS:* /app.js:1:1\n400 10 RegExp:a;b\033\n");
    cr_expect_str_eq(name_now(0x100), "serve /app.js:3:9");
    cr_expect_str_eq(name_now(0x20f), "serve /app.js:3:9");
    cr_expect_str_eq(name_now(0x210), "none");
    cr_expect_str_eq(name_now(0x300), "/app.js:1:1");
    cr_expect_str_eq(name_now(0x400), "RegExp:a;b_");
}

Test(v8_code_map, code_in_the_place_of_other_code_names_only_later_samples)
{
    map_of(FIRST_LINE "100 100 JS:*old\n");
    cr_expect_str_eq(name_now(0x180), "old");
    uint64_t before_ns = clock_now_ns();
    append("100 20 JS:*first\n170 20 JS:*second\n300 20 JS:*elsewhere\n");
    cr_expect_str_eq(name_at(0x180, before_ns), "none");
    cr_expect_str_eq(name_at(0x300, before_ns), "elsewhere");
    cr_expect_str_eq(name_now(0x180), "second");
    cr_expect_str_eq(name_now(0x150), "none");
}

Test(v8_code_map, half_a_line_waits_and_a_huge_one_is_cut)
{
    map_of(FIRST_LINE "100 10 JS:*ha");
    cr_expect_str_eq(name_now(0x100), "none");
    g_autofree char *pattern = g_strnfill(200000, 'a');
    g_autofree char *rest = g_strdup_printf("lf\n200 10 RegExp:%s\n300 10 JS:*next\n", pattern);
    append(rest);
    cr_expect_str_eq(name_now(0x100), "half");
    cr_expect_eq(strlen(name_now(0x200)), 1024);
    cr_expect_str_eq(name_now(0x300), "next");
}

Test(v8_code_map, one_sample_reads_only_so_much)
{
    map_of(FIRST_LINE);
    g_autofree char *filler = g_strnfill(1500000, '\n');
    append(filler);
    append("100 10 JS:*late\n");
    uint64_t sampled_ns = clock_now_ns();
    for (int frame = 0; frame < 3; frame++)
        cr_expect_str_eq(name_at(0x100, sampled_ns), "none");
    cr_expect_str_eq(name_now(0x100), "late");
}

Test(v8_code_map, past_the_limit_the_largest_forgets_old_names_and_invents_none)
{
    V8CodeMap *neighbour = map_of(FIRST_LINE "100 10 JS:*small\n");
    name_now(0x100);
    map_of(FIRST_LINE "100 10 JS:*old\n");
    cr_expect_str_eq(name_now(0x100), "old");
    uint64_t before_ns = clock_now_ns();
    for (unsigned i = 1; i <= 33000; i++) {
        g_autofree char *line = g_strdup_printf("%x000 10 JS:*%01000u\n", i, i);
        append(line);
        if (i % 500 == 0)
            name_now(0);
    }
    cr_expect_str_neq(name_now(33000 << 12), "none");
    cr_expect_str_eq(name_now(0x100), "none");
    append("100 10 JS:*new\n");
    name_now(0x100);
    cr_expect_str_eq(name_at(0x100, before_ns), "none");
    cr_expect_str_eq(name_now(0x100), "new");
    map = neighbour;
    cr_expect_str_eq(name_now(0x100), "small");
}
