#include "format/bounds.h"
#include "tests/unit/imported.h"

#include <zlib.h>

#define PLAIN "java;Shop.main;operator new 3\njava;[truncated];read 2\n"

TestSuite(folded_reader, .init = enter_scratch_folder, .fini = scratch_tear_down);

/* Each stored sample as "process/thread/cut/kinds", with the letters of stack_notation.h. */
static void assert_read_as(const char *text, const char *expected)
{
    g_auto(Import) import = import_text(text);
    const Recording *recording = import.recording;
    const Profile *profile = ranked_profile(recording, 0);
    const StackTree *stacks = profile->stacks;
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        g_string_append_printf(
            all, "%s%s/%s/%s/", i ? " " : "",
            recording_name(recording, profile_labels(profile, sample)->process) ?: "",
            recording_name(recording, profile_labels(profile, sample)->thread) ?: "",
            profile_labels(profile, sample)->truncation ? "cut" : "");
        gssize start = (gssize)all->len;
        for (StackId at = sample->stack; at != EMPTY_STACK; at = stack_tree_parent(stacks, at))
            g_string_insert_c(all, start,
                              frame_letter(recording_frame(recording, stack_tree_top(stacks, at))));
    }
    cr_assert_str_eq(all->str, expected, "%s, not %s", all->str, expected);
}

static void assert_refused(const char *text, const char *message_start)
{
    scratch_write("in", text);
    assert_import_fails("in", message_start);
}

static void append_gzip_member(const char *text, size_t times)
{
    gzFile file = gzopen("in", "a1");
    for (size_t i = 0; i < times; i++)
        gzputs(file, text);
    cr_assert_eq(gzclose(file), Z_OK);
}

Test(folded_reader, ours_have_a_process_and_may_have_threads)
{
    assert_read_as("java;[main];clone3;Shop.main:12;write;vfs_write_[k] 5\n"
                   "java;[pool 1];[truncated];[unknown java] 1\njava;[idle] 1\n",
                   "java/main//NJNK java/pool 1/cut/J java/idle//");
    assert_read_as("java;Shop.main 1\nxz;_start;main 1\n", "java///J xz///NN");
    assert_read_as("main;_start;main 1\n", "main///NN");
    assert_read_as("Shop.main;_start 1\njava;[truncated];read 1\n", "///JN java//cut/N");
}

Test(folded_reader, async_profiler_has_tiers_and_no_process)
{
    const char *text = "[main tid=7];A.a_[0];x/B.b:3_[1];x/C.c_[j];x/D.d_[i];x/E.e;write;f_[k] 4\n"
                       "[tid=8];clone3;start_thread 1\n";
    assert_read_as(text, "/main//T1CIJNK /tid=8//NN");
    g_auto(Import) import = import_text(text);
    assert_folded(import.recording, "[main];A.a;x.B.b:3;x.C.c;x.D.d;x.E.e;write;f_[k] 4\n"
                                    "[tid=8];clone3;start_thread 1\n");
    assert_read_as("java/lang/Thread.run 1\nGC_active;[unknown] 1\n", "///J ///NN");
}

Test(folded_reader, perf_has_a_process_and_brackets_that_are_no_threads)
{
    assert_read_as("xz-12/13;[unknown];[xz] 10101010\nxz-12/13;[xz] 10101010\n",
                   "xz-12/13///NN xz-12/13///N");
    assert_read_as("node;start_thread;LazyCompile:*run a.js_[j];inlined_[i] 1\n", "node///NNN");
}

Test(folded_reader, in_doubt_all_words_are_frames)
{
    assert_read_as("a;b;c 1\n", "///NNN");
    assert_read_as("main;work;vfs_read_[k] 1\nmain;vfs_read_[k] 1\n", "///NNK ///NK");
    assert_read_as("runtime.goexit;main.work 1\n", "///NN");
    assert_read_as("<module> (a.py:3);run (a.py:9) 2\n 1\n", "///PP ///N");
}

Test(folded_reader, no_fact_is_invented)
{
    g_auto(Import) import = import_text("a;b 1\n");
    const RecordingFacts *facts = &import.recording->facts;
    cr_assert(!facts->frequency_hz && !facts->start_unix_seconds && facts->duration_seconds == 0);
    cr_assert(facts->truncation_is_unknown);
    cr_assert_eq(profile_sample(ranked_profile(import.recording, 0), 0)->time_ns, NO_TIME);
}

Test(folded_reader, files_as_people_have_them)
{
    const char *variants[] = {
        "java;Shop.main;operator new 3\r\njava;[truncated];read 2\r\n",
        "\xef\xbb\xbfjava;Shop.main;operator new 3\n\xef\xbb\xbfjava;[truncated];read 2",
        "\n\n \t\njava;[truncated];read\t2 \n\n  java;Shop.main;operator new   3\t\n\n",
        ("# Event count: 5\n#\n" PLAIN "java;unused 0\n"),
        "java;Shop.main;operator new 1\njava;[truncated];read 2.0\njava;Shop.main;operator new 2\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_auto(Import) import = import_text(variants[i]);
        assert_folded(import.recording, PLAIN);
    }
}

Test(folded_reader, frames_may_end_in_numbers_on_every_line)
{
    const char *text = "main;step 1 10\nmain;step 2 20\n";
    g_auto(Import) import = import_text(text);
    assert_folded(import.recording, text);
}

Test(folded_reader, a_control_character_does_not_make_text_pprof)
{
    g_auto(Import) import = import_text("# a note\na;b\1 2\n");
    assert_folded(import.recording, "a;b_ 2\n");
    assert_refused("main;\1\n", "in:1: the line does not end");
}

Test(folded_reader, gzip_members_are_joined_across_any_buffer)
{
    append_gzip_member(PLAIN, 10000);
    append_gzip_member("", 1);
    append_gzip_member("java;Shop.main;oper", 1);
    append_gzip_member("ator new 7", 1);
    g_auto(Import) import = import_files("in");
    assert_folded(import.recording,
                  "java;Shop.main;operator new 30007\njava;[truncated];read 20000\n");
}

Test(folded_reader, damaged_gzip_is_refused)
{
    append_gzip_member(PLAIN, 1);
    FILE *file = fopen("in", "ae");
    long size = ftell(file);
    (void)fputs(PLAIN, file);
    (void)fclose(file);
    assert_import_fails("in", "in: its gzip data is damaged");
    for (long length = size - 1; length >= 2; length--) {
        cr_assert_eq(truncate("in", length), 0);
        assert_import_fails("in", "in: its gzip data is cut short");
    }
}

Test(folded_reader, a_refusal_has_file_line_and_cause)
{
    const char *cases[][2] = {
        {"a;b 1\r\n\r\na;b\r\n", "in:3: the line does not end in a space and a count"},
        {"a;b 1\na;b -4\n", "in:2: the count \"-4\" is not"},
        {"a;b 1.5\n", "in:1: the count \"1.5\" is not"},
        {"a;b 1,000\n", "in:1: the count \"1,000\" is not"},
        {"a;b 1\n12\n", "in:2: the line has a count but no stack"},
        {"a;b 1\ra;c 2\r", "in:1: the line holds a carriage return"},
        {"a 9007199254740992\nb 1\n", "in:2: the counts add up"},
        {"a 99999999999999999999999\n", "in:1: the counts add up"},
        {"\na;b 1 2\na;c 0 4\n", "in:2: every line has two counts"},
        {"", "in: it is empty"},
        {"a;b 0\n", "in: it is empty"},
        {"<!DOCTYPE html>\n", "in:1: it is an HTML"},
        {"{\"shared\": {}}", "in:1: it is JSON"},
        {"java   184  1985.093160:   10101010 cpu-clock: \n",
         "in:1: it is the output of perf script"},
        {"# Samples\n    68.94%  java\n", "in:2: it is the output of perf report"},
        {"--- Execution profile ---\n", "in:1: it is async-profiler's text"},
        {"PERFILE2h", "in: it is perf's own data"},
        {"\xff\xfe", "in: it is UTF-16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
    static const char WITH_NUL[] = "a;b 1\na\0b 1\n";
    g_file_set_contents("in", WITH_NUL, sizeof WITH_NUL - 1, NULL);
    assert_import_fails("in", "in:2: the line holds a NUL");
    assert_import_fails("missing", "cannot open missing");
}

Test(folded_reader, depth_line_length_and_size_are_limited)
{
    g_autoptr(GString) deep = g_string_new("a 1\n");
    for (size_t i = 1; i < MAX_STACK_DEPTH; i++)
        g_string_insert(deep, (gssize)deep->len - 3, ";a");
    g_auto(Import) import = import_text(deep->str);
    assert_folded(import.recording, deep->str);
    assert_refused(g_string_prepend(deep, "a;")->str, "in:1: the stack has more than");

    cr_assert_eq(truncate("in", MAX_INPUT_BYTES + 1), 0);
    assert_import_fails("in", "in: it holds more than 2 GiB");

    unlink("in");
    g_autofree char *mebibyte = g_strnfill(1 << 20, 'a');
    append_gzip_member(mebibyte, MAX_LINE_MIB + 1);
    assert_import_fails("in", "in:1: the line is longer than");
}

static const char *pick(GRand *random, const char *const *words, size_t count)
{
    return words[g_rand_int_range(random, 0, (gint32)count)];
}
#define PICK(random, words) pick(random, words, G_N_ELEMENTS(words))

static void add_random_samples(GRand *random, Recording *recording, Profile *profile)
{
    static const char *const tasks[] = {"java",      "main",    "Shop.main", "a tid=1", "[x]",
                                        "#1 x",      "a;b",     "</script>", "clone",   "unknown",
                                        "truncated", "\x1b[2J", "a_[k]"};
    static const char *const frames[] = {"N:_start",
                                         "T:Shop.main:12",
                                         "2:java.util.HashMap.get:564",
                                         "I:a.b.c:3",
                                         "J:Shop$$Lambda.run",
                                         "J:[unknown java]",
                                         "S:call_stub",
                                         "N:operator new",
                                         "N:libz.so.1+0x5a30",
                                         "K:vfs_read",
                                         "N:[vdso]",
                                         "N:net/http.(*conn).serve",
                                         "C:Shop.\U0001d4b3:7",
                                         "N:[truncated]"};
    g_autoptr(GString) stack = g_string_new(NULL);
    for (int depth = g_rand_int_range(random, 0, 5); depth > 0; depth--)
        g_string_append_printf(stack, "%s%s", stack->len ? "|" : "", PICK(random, frames));
    Sample sample = {.process = PICK(random, tasks), .thread = PICK(random, tasks)};
    sample.truncation = g_rand_int_range(random, 0, 4) == 0 ? "cause" : NULL;
    add_samples(recording, profile, sample, stack->str, g_rand_int_range(random, 1, 100));
}

Test(folded_reader, what_we_wrote_is_written_again_byte_for_byte)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        g_autoptr(Recording) recording = recording_new();
        Profile *profile = add_named_profile(recording, "a");
        for (int count = g_rand_int_range(random, 1, 6); count > 0; count--)
            add_random_samples(random, recording, profile);
        g_autofree char *written = folded_text_of(profile, round & 1, round & 2);
        g_auto(Import) import = import_text(written);
        g_autofree char *again = folded_text_of(ranked_profile(import.recording, 0),
                                                import.has_folded_threads, import.has_folded_lines);
        cr_assert_str_eq(again, written, "%s\nnot\n%s", again, written);
    }
}
