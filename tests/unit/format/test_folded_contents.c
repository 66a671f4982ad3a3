/* What a folded file is found to measure, and what its words are found to be. */

#include "base/fd.h"
#include "format/import/profile_file.h"
#include "tests/unit/pprof_files.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

/* Most cases have no options and no name. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define ALLOC EVENT_BIT(EVENT_ALLOC)
#define LOCK EVENT_BIT(EVENT_LOCK)
#define HOLDER EVENT_BIT(EVENT_HOLDER)
#define WALL EVENT_BIT(EVENT_WALL)
#define CPU EVENT_BIT(EVENT_CPU)

#define PARK "a/B.c;jdk/internal/misc/Unsafe.park;java.util.concurrent.locks.ReentrantLock$Sync_[i]"
#define COPY "a/B.c;java/util/Arrays.copyOf;byte[]_[i]"
#define CART "a/B.c;shop.Cart_[i]"

static Recording *read_text(const char *path, const char *text, StatedMeasure stated,
                            GError **error)
{
    scoped_fd int fd = memfd_create("folded", MFD_CLOEXEC);
    cr_assert_eq(pwrite(fd, text, strlen(text), 0), (ssize_t)strlen(text));
    return profile_file_read(fd, path, stated, &(FileNotes){0}, error);
}

typedef struct {
    const char *expected; /* "EVENT WEIGHT UNIT", or a part of the error */
    const char *text;
    StatedMeasure stated;
    const char *path;
} Case;

static void expect_cases(const Case *cases, size_t count)
{
    for (const Case *each = cases; each < cases + count; each++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Recording) recording =
            read_text(each->path ?: "in", each->text, each->stated, &error);
        if (!recording) {
            cr_expect(strstr(error->message, each->expected), "%s: %s", each->text, error->message);
            continue;
        }
        const Profile *profile = recording_profile(recording, 0);
        Measure measure = profile->measure;
        g_autofree char *found = g_strdup_printf("%s %" PRIu64 " %s", EVENTS[measure.event].name,
                                                 profile->totals.weight, UNIT_NAMES[measure.unit]);
        cr_expect_str_eq(found, each->expected, "%s: %s, not %s", each->text, found,
                         each->expected);
    }
}
#define EXPECT_CASES(...) expect_cases((Case[]){__VA_ARGS__}, G_N_ELEMENTS(((Case[]){__VA_ARGS__})))

static void expect_samples(const char *path, const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = read_text(path, text, (StatedMeasure){0}, &error);
    cr_assert(recording, "%s", error->message);
    g_autoptr(GString) found = g_string_new(NULL);
    describe_samples(found, recording_profile(recording, 0));
    cr_expect_str_eq(found->str, expected, "%s\nnot\n%s", found->str, expected);
}

Test(folded_contents, async_profilers_events_are_told_where_that_is_sure)
{
    EXPECT_CASES(
        {"alloc 152 samples", COPY " 150\n" CART " 2\n"},
        {"alloc 1572861 bytes", COPY " 1048574\n" CART " 524287\n"},
        {"alloc 524287 bytes", "a/B.c;shop.Cart_[k] 524287\n"},
        {"alloc 1572861 bytes", "a.B.c;java.util.Arrays.copyOf;byte[] 1048574\na.B.c;a.B 524287\n"},
        {"lock 271 samples", PARK " 268\n" CART " 3\n"},
        {"lock 896053 microseconds", PARK " 891975393\n" CART " 4077989\n"},
        {"lock 2000004 microseconds", PARK " 2000000000\n" CART " 4000\n"});
}

Test(folded_contents, what_is_in_doubt_needs_an_option)
{
    EXPECT_CASES(
        {"give --event alloc or --event lock", CART " 5\na/B.c;byte[]_[i] 2\n"},
        {"give --event alloc or --event lock", CART " 5\n", {CPU}},
        {"lock 5 samples", CART " 5\n", {LOCK}}, {"alloc 5 samples", CART " 5\n", {CPU | ALLOC}},
        {"alloc 48 bytes", CART " 48\n", {0, "bytes"}},
        {"samples or bytes; give --unit", COPY " 600001\n"},
        {"nanoseconds or microseconds; give --unit", PARK " 50000\n" CART " 20000\n"},
        {"lock 70 microseconds", PARK " 50000\n" CART " 20000\n", {0, "nanoseconds"}},
        {"give --unit", "a;b 50000000\na;c 150000000\n", {WALL}},
        {"give --unit", "a;b 3\na;c 30000000\n", {WALL}},
        {"give --unit", "a;b 3\n", {WALL, "bytes"}},
        {"give one --event", "a;b 3\n", {0, "nanoseconds"}},
        {"give one --event", "a;b 3\n", {WALL | LOCK}}, {"give one --event", "a/B.c 50000000\n"},
        {"cpu 5 samples", "a/B.c 20000000\nf 30000000\n", {CPU}},
        {"wall 14 samples", "a;b 13\na;c 1\n", {WALL}}, {"cpu 3 samples", "a;b 3\n", {CPU | WALL}},
        {"wall 3 microseconds", "a;b 3\n", {WALL, "microseconds"}});
}

Test(folded_contents, functions_are_not_taken_for_classes)
{
    EXPECT_CASES({"cpu 3 samples", "a/B.c_[j];Cart.add_[i] 1\na/B.c;Cart.lambda$add$0_[i] 2\n"},
                 {"cpu 3 samples", "a/B.c;a/B.Run_[i] 1\na/B.c;read;SyS_read_[k] 2\n"},
                 {"cpu 3 samples", "main.main;fmt.Println_[i] 1\nmain;operator[]_[i] 2\n"},
                 {"cpu 3 samples", "a.B.c;JVM_Sleep 3\n"},
                 {"cpu 3 samples", "shop.Cart.add;shop.NewItem 1\nshop.Cart.add 2\n"},
                 {"cpu 3 samples", "shop.Cart.add;shop.NewItem 3\n", {CPU}});
}

Test(folded_contents, our_names_tell_the_unit_only_of_our_files)
{
    EXPECT_CASES({"wall 30000 microseconds", "java;a.B.c 30000\n", .path = "r/a.wall.folded"},
                 {"rss 3 bytes", "java;a.B.c 3\n", {WALL, "nanoseconds"}, "a.rss.folded.gz"},
                 {"alloc 4096 samples", "a.B.c;byte[] 4096\n", .path = "a.alloc.samples.folded"},
                 {"cpu 3 samples", "java;a.B.c 3\n", .path = "a.wall.folded/b.mall.folded"},
                 {"wall 3 samples", "a/B.c 3\n", .path = "a.wall.folded"},
                 {"wall 50000 microseconds", "a/B.c 50000000\n", .path = "a.wall.folded"},
                 {"alloc 3 samples", CART " 3\n", .path = "a.alloc.folded"},
                 {"lock 3 samples", "a.B.c;shop.Cart 3\n", .path = "a.lock.folded"},
                 {"wall 7 microseconds", "a.B.c;[sleep] 3\na.B.c;[lock a.B] 4\n"},
                 {"wall 9 microseconds", "a.B.c;[sleep] 3\na.B.d;[idle] 4\na.B.e 2\n"},
                 {"lock 4 microseconds", "a.B.c;[lock a.B] 4\n"});
}

Test(folded_contents, only_a_name_or_an_option_tells_the_holders_of_locks_from_their_waiters)
{
    EXPECT_CASES({"holder 4 microseconds", "a.B.c;[lock a.B] 4\n", .path = "a.holder.folded"},
                 {"holder 4 microseconds", "a.B.c;[lock] 4\n", {LOCK}, "a.holder.folded"},
                 {"holder 4 microseconds", "a.B.c;[lock a.B] 4\n", {HOLDER}},
                 {"lock 4 microseconds", "a.B.c;[lock a.B] 4\n", {LOCK | HOLDER}},
                 {"lock 3 samples", "a;b 3\n", {LOCK | HOLDER}});
    expect_samples("a.holder.folded", "a.B.c;[lock a.B] 4\n",
                   "1 weight=4 state='lock' class='a.B'|J:a.B.c|O:[lock a.B]\n");
}

Test(folded_contents, a_name_that_the_numbers_contradict_needs_an_option)
{
    EXPECT_CASES({"give --unit, or --event cpu", "java;a.B.c 3\n", .path = "a.wall.folded"},
                 {"give --unit, or --event cpu", "a.B.c 50000000\n", {WALL}, "a.wall.folded"},
                 {"give --unit, or --event cpu", "a.B.c;byte[] 2\n", .path = "a.alloc.folded"},
                 {"cpu 3 samples", "java;a.B.c 3\n", {CPU}, "a.wall.folded"},
                 {"wall 3 samples", "a.B.c 3\n", {0, "samples"}, "a.wall.folded"},
                 {"wall 3 microseconds", "java;a.B.c 3\n", {0, "microseconds"}, "a.wall.folded"},
                 {"wall 30000 microseconds", "java;a.B.c 30000\n", {CPU}, "a.wall.folded"},
                 {"lock 3 microseconds", "main.main 3\n", .path = "a.lock.folded"});
}

Test(folded_contents, perfs_round_periods_are_not_async_profilers_total_time)
{
    EXPECT_CASES({"cpu 3000000 samples", "java;La/B:::c_[j] 1000000\njava;a/B:::d 2000000\n"},
                 {"cpu 1000000 samples", "java;Interpreter_[j];void a.B.c_[j] 1000000\n"});
}

Test(folded_contents, time_keeps_its_sum)
{
    EXPECT_CASES(
        {"wall 2 microseconds", "a 400\nb 400\nc 400\nd 400\ne 400\n", {WALL, "nanoseconds"}});
    g_autoptr(Recording) cpu =
        read_text("in", "a 10000000\nb 30000000\n", (StatedMeasure){CPU, "nanoseconds"}, NULL);
    cr_expect(cpu->totals[EVENT_CPU].weight == 4 && cpu->facts.frequency_hz == 100);
}

Test(folded_contents, a_class_or_a_state_is_the_last_frame_and_a_label)
{
    expect_samples(
        "in",
        "a/B.c;byte[]_[k] 5242880\na/B.c;a.B$$Lambda.0x00007f0908001208_[i] 1048576\n"
        "a/B.c;jdk.proxy2.$Proxy14[][]_[i] 1048576\n",
        "1 weight=1048576 class='a.B$$Lambda'|J:a.B.c|O:a.B$$Lambda\n"
        "1 weight=5242880 class='byte[]'|J:a.B.c|O:byte[]\n"
        "1 weight=1048576 class='jdk.proxy.$Proxy[][]'|J:a.B.c|O:jdk.proxy.$Proxy[][]\n");
    expect_samples("a.lock.folded", CART " 3\n",
                   "3 state='lock' class='shop.Cart'|J:a.B.c|O:[lock shop.Cart]\n");
    expect_samples(
        "a.wall.folded", "a.B.c;[idle] 3\na.B.c;[lock] 4\n",
        "1 weight=3 state='idle'|J:a.B.c|O:[idle]\n1 weight=4 state='lock'|J:a.B.c|O:[lock]\n");
    expect_samples(
        "a.alloc.folded", "a.B.c;Cart 24\nmain.main;bytes.Repeat 8\n",
        "1 weight=24 class='Cart'|J:a.B.c|O:Cart\n1 weight=8|N:main.main|N:bytes.Repeat\n");
}

Test(folded_contents, a_place_within_a_function_is_no_part_of_its_name)
{
    expect_samples(
        "in", "<module> (my app (1).py:20);load (<frozen os>:3);f (x.py);g (x.c:7);h (libc.so) 2\n",
        "2|P:<module>:20 file='my app (1).py'|P:load:3 file='<frozen os>'|P:f file='x.py'"
        "|N:g:7 file='x.c'|N:h (libc.so)\n");
    expect_samples("in", "sh;_start+37;copy+10_[k] 2\nsh;_start+37;copy+0_[k] 3\n",
                   "5 process='sh'|N:_start|K:copy\n");
    expect_samples("in", "a/B.c:840@19_[j];a/B.d@3_[i];a/B.e:12@0 5\n",
                   "5|C:a.B.c:840|I:a.B.d|J:a.B.e:12\n");
    expect_samples("in",
                   "libz.so.1+0x5a30;app+0x10;operator+;memcpy@GLIBC_2.14;f@8;StubRoutines (1) 1\n",
                   "1|N:libz.so.1+0x5a30|N:app+0x10|N:operator+|N:memcpy@GLIBC_2.14|N:f@8|N:"
                   "StubRoutines (1)\n");
}
