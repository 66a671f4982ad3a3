#include "format/folded/writer.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

static Recording *recording;
static Profile *profile;

static void set_up(void)
{
    recording = recording_new();
    profile = add_named_profile(recording, "app");
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(folded, .init = set_up, .fini = tear_down);

static void add(const char *frames, unsigned count)
{
    add_samples(recording, profile, (Sample){.process = "java", .thread = "main"}, frames, count);
}

static void expect_folded(bool threads, bool lines, const char *expected)
{
    g_autofree char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    folded_write(profile, threads, lines, out);
    fclose(out);
    cr_assert_str_eq(text, expected);
}

Test(folded, sorts_lines_and_marks_kernel_frames)
{
    add("N:main|N:write|K:write", 3);
    add("N:main|N:read", 2);
    add("N:main", 1);
    add("", 4);
    expect_folded(false, false,
                  "java 4\n"
                  "java;main 1\n"
                  "java;main;read 2\n"
                  "java;main;write;write_[k] 3\n");
}

Test(folded, merges_equal_lines_whatever_their_kinds)
{
    add("T:A.run:1|C:B.get", 1);
    add("C:A.run:2|I:B.get", 2);
    add("N:A.run|S:B.get", 4);
    expect_folded(false, false, "java;A.run;B.get 7\n");
}

Test(folded, shows_known_lines_of_java_frames_only)
{
    add("T:A.run:1|C:B.get|N:read:9", 1);
    add("C:A.run:2", 2);
    add("I:A.run:2", 4);
    expect_folded(false, true, "java;A.run:1;B.get;read 1\njava;A.run:2 6\n");
}

Test(folded, keeps_one_stack_apart_by_process_thread_and_truncation)
{
    add("N:f|N:g", 1);
    add_samples(recording, profile, (Sample){.process = "java", .thread = "gc"}, "N:f|N:g", 2);
    add_samples(recording, profile, (Sample){.process = "xz", .thread = "xz"}, "N:f|N:g", 4);
    add_samples(recording, profile, (Sample){.process = "java", .thread = "gc", .truncation = "a"},
                "N:f|N:g", 8);
    add_samples(recording, profile, (Sample){.process = "java", .thread = "gc", .truncation = "b"},
                "N:f|N:g", 16);
    add("N:f|N:g", 32);

    expect_folded(false, false, "java;[truncated];f;g 24\njava;f;g 35\nxz;f;g 4\n");
    expect_folded(true, false,
                  "java;[gc];[truncated];f;g 24\n"
                  "java;[gc];f;g 2\n"
                  "java;[main];f;g 33\n"
                  "xz;[xz];f;g 4\n");
}

Test(folded, replaces_separators_and_controls_before_merging)
{
    Sample sample = {.process = "a;b", .thread = "t\n1"};
    add_samples(recording, profile, sample, "N:x;y 𝒳", 1);
    add_samples(recording, profile, sample, "N:x\x1by 𝒳", 2);
    add_samples(recording, profile, sample, "N:x\xc2\x9by 𝒳", 4);
    add_samples(recording, profile, sample, "N:x\u2028y 𝒳", 8);
    expect_folded(true, false, "a_b;[t_1];x_y 𝒳 15\n");
}

Test(folded, leaves_no_hole_for_a_missing_name)
{
    add_samples(recording, profile, (Sample){.process = "", .thread = ""}, "N:", 1);
    expect_folded(true, false, "[unknown];[];[unknown] 1\n");
}

Test(folded, writes_a_stack_deeper_than_recursion_could_go)
{
    enum {
        DEPTH = 500000
    };
    g_autofree FrameId *frames = g_new(FrameId, DEPTH);
    g_autoptr(GString) expected = g_string_new("java");
    for (size_t i = 0; i < DEPTH; i++) {
        frames[i] = recording_intern_frame(
            recording, &(Frame){.name = "f", .language = LANGUAGE_JAVA, .tier = TIER_INLINED});
        g_string_append(expected, ";f");
    }
    profile_add_samples(profile,
                        &(Sample){.process = "java", .frames = frames, .frame_count = DEPTH}, 1);
    expect_folded(false, false, g_string_append(expected, " 1\n")->str);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Letters sort after ` ` and `;`, so sorting these lines as text sorts them frame by frame. */
static char *join_sorted(GHashTable *counts)
{
    g_autofree gpointer *stacks = g_hash_table_get_keys_as_array(counts, NULL);
    qsort(stacks, g_hash_table_size(counts), sizeof *stacks, compare_texts);
    GString *text = g_string_new(NULL);
    for (gpointer *stack = stacks; *stack; stack++)
        g_string_append_printf(text, "%s %u\n", (char *)*stack,
                               GPOINTER_TO_UINT(g_hash_table_lookup(counts, *stack)));
    return g_string_free(text, false);
}

/* Stacks fork and end within each other, kinds merge, and a frame may read as a process does. */
Test(folded, random_stacks_give_the_lines_that_counting_them_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < 3000; i++) {
        Sample sample = {.process = g_rand_boolean(random) ? "a" : NULL};
        g_autoptr(GString) frames = g_string_new(NULL);
        g_autoptr(GString) line = g_string_new(sample.process ? ";a" : "");
        for (int depth = g_rand_int_range(random, 1, 30); depth > 0; depth--) {
            char name = g_rand_int_range(random, 0, 8) ? 'a' : 'b';
            g_string_append_printf(frames, "|%c:%c", g_rand_int_range(random, 0, 20) ? 'C' : 'T',
                                   name);
            g_string_append_printf(line, ";%c", name);
        }
        add_samples(recording, profile, sample, frames->str + 1, 1);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, line->str + 1));
        g_hash_table_insert(counts, g_strdup(line->str + 1), GUINT_TO_POINTER(count + 1));
    }
    g_autofree char *expected = join_sorted(counts);
    expect_folded(false, false, expected);
}
