#include "runtime/perf_map/code_map.h"

#include "base/clock.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <sys/mman.h>

#define FIRST_LINE "10 8 Builtin:Abort\n"

static int writer;
static CodeMap *map;

static void append(const char *text)
{
    cr_assert_eq(write(writer, text, strlen(text)), (ssize_t)strlen(text));
}

static CodeMap *map_of(const char *text)
{
    writer = memfd_create("map", 0);
    append(text);
    return map = code_map_open(dup(writer), NULL);
}

static const char *name_at(uint64_t address, uint64_t time_ns)
{
    const NamedCode *found = code_map_find(map, NULL, address, time_ns);
    return found ? found->code.name : "none";
}

static const char *name_now(uint64_t address)
{
    return name_at(address, clock_now_ns());
}

Test(v8_code_map, another_runtimes_map_is_refused)
{
    cr_expect_null(map_of("1000 b void [App] App::Main()[QuickJitted]\n"));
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
    CodeMap *neighbour = map_of(FIRST_LINE "100 10 JS:*small\n");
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

Test(v8_code_map, a_mark_gives_the_tier)
{
    map_of(FIRST_LINE
           "100 1 JS:~a\n101 1 JS:^a\n102 1 JS:+a\n103 1 JS:*a\n104 1 JS:a\n105 1 RegExp:a\n");
    const Tier tiers[] = {TIER_INTERPRETED, TIER_COMPILED, TIER_COMPILED,
                          TIER_COMPILED,    TIER_UNKNOWN,  TIER_STUB};
    for (size_t i = 0; i < G_N_ELEMENTS(tiers); i++)
        cr_expect_eq(code_map_find(map, NULL, 0x100 + i, clock_now_ns())->code.tier, tiers[i]);
    cr_expect_eq(code_map_dialect(map)->language, LANGUAGE_JAVASCRIPT);
}

Test(cpython_code_map, only_python_functions_are_named)
{
    map_of("100 b py::Cart.add:/app/a:b.py\n10b b py::<module>:<string>\n200 40 numba::kernel\n");
    cr_expect_eq(code_map_dialect(map)->language, LANGUAGE_PYTHON);
    cr_expect_str_eq(name_now(0x10a), "Cart.add /app/a:b.py");
    cr_expect_str_eq(name_now(0x10b), "<module> <string>");
    cr_expect_str_eq(name_now(0x200), "none");
}

Test(cpython_code_map, lines_of_several_processes_name_only_what_they_agree_on)
{
    map_of("100 8 py::same:a.py\n120 8 py::one:a.py\n100 8 py::same:a.py\n120 8 py::other:a.py\n"
           "120 8 py::other:a.py\n140 b py::one:a.py\n145 b py::one:a.py\n");
    cr_expect_str_eq(name_now(0x100), "same a.py");
    cr_expect_str_eq(name_now(0x120), "none");
    cr_expect_str_eq(name_now(0x146), "none");
}

Test(cpython_code_map, forks_share_it_and_a_dead_nodes_first_line_does_not_mislead)
{
    const Dialect *cpython = code_map_dialect(map_of("100 8 py::f:a.py\n"));
    cr_expect_eq(code_map_open(dup(writer), cpython), map);
    code_map_unref(map);
    cr_expect_str_eq(name_now(0x100), "f a.py");

    map_of(FIRST_LINE "100 8 py::g:a.py\n");
    cr_expect_neq(code_map_open(dup(writer), NULL), map);
    map = code_map_open(dup(writer), cpython);
    cr_expect_str_eq(name_now(0x100), "g a.py");
}

static const char *name_in_fork(CodeMap *ancestors, uint64_t address)
{
    const NamedCode *found = code_map_find(map, ancestors, address, clock_now_ns());
    return found ? found->code.name : "none";
}

Test(cpython_code_map, a_fork_has_its_ancestors_names_once_its_own_map_cannot_contradict_them)
{
    CodeMap *ancestors = map_of("100 8 py::old:a.py\n120 8 py::theirs:a.py\n");
    map_of("140 8 py::new:a.py\n");
    g_autofree char *filler = g_strnfill(1500000, '\n');
    append(filler);
    append("120 8 py::ours:a.py\n");
    cr_expect_str_eq(name_in_fork(ancestors, 0x120), "none");
    cr_expect_str_eq(name_in_fork(ancestors, 0x100), "old a.py");
    cr_expect_str_eq(name_in_fork(ancestors, 0x120), "none");
    cr_expect_str_eq(name_in_fork(ancestors, 0x140), "new a.py");
}

Test(cpython_code_map, reading_a_forks_map_may_make_its_ancestors_forget)
{
    CodeMap *ancestors = map_of("100 8 py::old:a.py\n");
    for (unsigned i = 1; i <= 33000; i++) {
        if (i == 20000)
            map_of("140 8 py::new:a.py\n");
        g_autofree char *line = g_strdup_printf("%x000 8 py::%01000u:a.py\n", i, i);
        append(line);
        const char *name = i % 500 ? "none" : name_in_fork(ancestors, 0x100);
        cr_assert(g_str_equal(name, "old a.py") || g_str_equal(name, "none"));
    }
    cr_expect_str_eq(name_in_fork(ancestors, 0x100), "none");
    cr_expect_str_eq(name_in_fork(ancestors, 0x140), "new a.py");
}
