#include "profile/stats.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

#define PARK "C:java.util.concurrent.locks.LockSupport.park|C:jdk.internal.misc.Unsafe.park|" FUTEX
#define FUTEX "N:Parker::park|N:pthread_cond_wait|K:futex_wait|K:schedule"

static Recording *recording;
static Profile *profile;

static void set_up(void)
{
    recording = recording_new();
    profile = recording_add_profile(recording, &(ProfileIdentity){0}, measure_of(EVENT_WALL));
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(waits, .init = set_up, .fini = tear_down);

static StackId add(const char *frames, uint64_t weight)
{
    add_samples(recording, profile, (Sample){.weight = weight}, frames, 1);
    return profile_sample(profile, profile->samples->len - 1)->stack;
}

Test(waits, a_site_is_the_nearest_frame_that_tells_something)
{
    static const char *const CASES[][2] = {
        {"C:shop.Api.pay|C:db.Pool.borrow|" PARK "|O:[wait]", "db.Pool.borrow"},
        {"C:shop.Api.nap|C:java.util.concurrent.TimeUnit.sleep|C:java.lang.Thread.sleep0",
         "shop.Api.nap"},
        {"C:shop.Api.ask|C:sun.net.www.http.HttpClient.parseHTTP|C:sun.nio.ch.Net.poll|N:poll",
         "shop.Api.ask"},
        {"C:shop.Api.pay|C:" UNKNOWN_JAVA_NAME "|S:stub|N:ObjectMonitor::enter", "shop.Api.pay"},
        {"C:java.lang.Thread.run|C:java.util.TimerThread.mainLoop|C:java.lang.Object.wait|" FUTEX,
         "java.util.TimerThread.mainLoop"},
        {"N:main|N:aeApiPoll|N:epoll_wait|N:libc.so.6+0x10|K:schedule", "aeApiPoll"},
        {"P:work /app/a.py|P:get /usr/lib/python3.11/queue.py|N:sem_wait", "work /app/a.py"},
        {"P:work /app/a.py|P:send /usr/lib/python3/dist-packages/b.py",
         "send /usr/lib/python3/dist-packages/b.py"},
        {"V:load /app/a.js|V:readFileSync node:fs|N:read", "load /app/a.js"},
        {"C:java.util.concurrent.DelayQueue.take|"
         "C:java.util.concurrent.ForkJoinPool.managedBlock|" PARK,
         "java.util.concurrent.DelayQueue.take"},
        {"N:main.save|N:os.(*File).Sync|N:syscall.Fsync|N:internal/runtime/syscall.Syscall6",
         "main.save"},
        {"K:kthread|K:schedule|O:[other]", "schedule"},
        {"N:" UNKNOWN_NAME "|O:[other]", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const Frame *site = site_of_stack(profile, add(CASES[i][0], 1));
        cr_expect_str_eq(site ? site->name : "none", CASES[i][1]);
    }
}

Test(waits, the_c_library_is_known_by_its_file)
{
    FrameId frames[] = {
        recording_intern_frame(recording, &(Frame){.name = "ask", .binary = "/bin/shop"}),
        recording_intern_frame(recording, &(Frame){.name = "recv", .binary = "/lib/libc.so.6"}),
    };
    profile_add_samples(profile, &(Sample){.weight = 1, .frames = frames, .frame_count = 2}, 1);
    cr_assert_str_eq(site_of_stack(profile, profile_sample(profile, 0)->stack)->name, "ask");
}

Test(waits, only_an_ending_is_a_state)
{
    cr_expect_eq(state_of_stack(profile, add("N:f|O:[lock shop.Ledger]", 1)), STATE_LOCK);
    cr_expect_eq(state_of_stack(profile, add("N:f|O:[lock]", 1)), STATE_LOCK);
    cr_expect_eq(state_of_stack(profile, add("N:f|N:[idle]", 1)), STATE_COUNT);
    cr_expect_eq(state_of_stack(profile, add("N:f|O:[idleness, and much more]", 1)), STATE_COUNT);
    cr_expect_eq(state_of_stack(profile, EMPTY_STACK), STATE_COUNT);
}

Test(waits, are_ranked_by_state_and_site_unless_they_strike_anywhere)
{
    add("C:A.f:1|" PARK "|O:[wait]", 20);
    add("C:B.g|T:A.f:2|C:java.lang.Object.wait|O:[wait]", 19);
    add("C:B.g|" PARK "|O:[wait]", 25);
    add("C:A.f|O:[throttled]", 15);
    add("C:B.g|O:[throttled]", 16);
    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < stats.waits->len; i++) {
        const Wait *wait = &g_array_index(stats.waits, Wait, i);
        g_string_append_printf(text, "%s %s %d;", wait->ending, wait->site ?: "-",
                               (int)wait->weight);
    }
    cr_expect_str_eq(text->str, "[wait] A.f 39;[throttled] - 31;[wait] B.g 25;");
    cr_expect_eq(stats.by_state[STATE_WAIT], 64);
}

Test(waits, idle_threads_hide_neither_a_method_nor_truncated_stacks)
{
    add("C:Pool.take|" PARK "|O:[idle]", 990);
    add_samples(recording, profile, (Sample){.weight = 10, .truncation = "cut"}, "C:A.f|O:[disk]",
                1);
    g_auto(ProfileStats) stats = profile_stats_compute_without_idle(profile);
    cr_expect_eq(stats.weight, 10);
    cr_expect_eq(stats.truncated_weight, 10);
    cr_expect_eq(stats.java_frames, 10);
    cr_assert_eq(stats.hottest->len, 1);
    cr_expect_str_eq(g_array_index(stats.hottest, Tally, 0).name, "A.f");
}
