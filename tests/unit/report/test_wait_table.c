#include "report/table.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

#define PARK "|C:jdk.internal.misc.Unsafe.park|K:schedule|O:"

static Recording *recording;

static void set_up(void)
{
    recording = recording_new();
    recording->facts = (RecordingFacts){.duration_seconds = 10};
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(wait_table, .init = set_up, .fini = tear_down);

static Profile *add_profile(const char *name, Event event)
{
    return recording_add_profile(recording, &(ProfileIdentity){.name = name}, measure_of(event));
}

static void add(Profile *profile, const char *frames, double seconds)
{
    add_samples(recording, profile, (Sample){.weight = (uint64_t)(seconds * 1e6)}, frames, 1);
}

static void expect_table(bool with_idle, const char *expected)
{
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    g_autofree char *table = table_format(entries, "out", with_idle);
    *strstr(table, "\nOpen ") = '\0';
    cr_expect_str_eq(table, expected);
}

static void add_shop(void)
{
    Profile *shop = add_profile("shop", EVENT_WALL);
    add(shop, "C:Pool.borrow" PARK "[wait]", 60);
    add(shop, "C:Api.pay|O:[lock Ledger]", 37);
    add(shop, "C:Api.pay|O:[running]", 3);
    add(shop, "C:Pool.take" PARK "[idle]", 300);
    add(add_profile("spare", EVENT_WALL), "C:Pool.take" PARK "[idle]", 900);
}

Test(wait_table, says_what_each_container_waits_for_and_leaves_out_idle_threads)
{
    add_shop();
    Profile *quiet = add_profile("quiet", EVENT_WALL);
    add(quiet, "C:Log.flush|O:[disk]", 0.03);
    add(quiet, "C:Log.flush|O:[running]", 0.01);
    expect_table(
        false,
        "CONTAINER  THREADS  IDLE   WHOLE  SHARE  STATE          METHOD\n"
        "shop          10.0  30.0  100.0%  60.0%  [wait]         Pool.borrow\n"
        "                                  37.0%  [lock Ledger]  Api.pay\n"
        "quiet        <0.01     -  100.0%  75.0%  [disk]         Log.flush\n"
        "spare         0.00  90.0       -         only idle\n"
        "THREADS and SHARE leave out idle threads, which wait for work; --idle counts them\n");
}

Test(wait_table, counts_idle_threads_when_asked)
{
    add_shop();
    expect_table(true, "CONTAINER  THREADS  IDLE   WHOLE   SHARE  STATE          METHOD\n"
                       "spare         90.0  90.0  100.0%  100.0%  [idle]         Pool.take\n"
                       "shop          40.0  30.0  100.0%   75.0%  [idle]         Pool.take\n"
                       "                                   15.0%  [wait]         Pool.borrow\n"
                       "                                    9.3%  [lock Ledger]  Api.pay\n");
}

Test(wait_table, has_the_holders_under_their_lock)
{
    Profile *lock = add_profile("shop", EVENT_LOCK);
    add(lock, "C:Api.pay|O:[lock Ledger]", 80);
    add(lock, "C:Api.list" PARK "[lock]", 20);
    add(add_profile("shop", EVENT_HOLDER), "C:Audit.write|C:java.lang.Thread.sleep|O:[lock Ledger]",
        70);
    expect_table(false, "CONTAINER  THREADS   WHOLE  SHARE  LOCK              METHOD\n"
                        "shop          10.0  100.0%  80.0%  [lock Ledger]\n"
                        "                            80.0%    waited for in   Api.pay\n"
                        "                            70.0%    held in         Audit.write\n"
                        "                            10.0%    holder unknown\n"
                        "                            20.0%  [lock]\n"
                        "                            20.0%    waited for in   Api.list\n"
                        "                            20.0%    holder unknown\n");
}

Test(wait_table, a_holder_has_no_more_than_its_lock)
{
    Profile *lock = add_profile("shop", EVENT_LOCK);
    add(lock, "C:Api.pay|O:[lock Ledger]", 98);
    add(lock, "C:Api.list|O:[lock]", 2);
    add(add_profile("shop", EVENT_HOLDER), "C:Api.pay|O:[lock Ledger]", 99);
    expect_table(false, "CONTAINER  THREADS   WHOLE  SHARE  LOCK             METHOD\n"
                        "shop          10.0  100.0%  98.0%  [lock Ledger]\n"
                        "                            98.0%    waited for in  Api.pay\n"
                        "                            98.0%    held in        Api.pay\n");
}

Test(wait_table, leaves_out_locks_that_take_little_of_their_container)
{
    Profile *wall = add_profile("shop", EVENT_WALL);
    add(wall, "C:Api.pay|O:[running]", 96);
    add(wall, "C:Api.pay|O:[lock Ledger]", 4);
    add(add_profile("shop", EVENT_LOCK), "C:Api.pay|O:[lock Ledger]", 4);
    expect_table(false, "CONTAINER  THREADS   WHOLE   SHARE  STATE      METHOD\n"
                        "shop          10.0  100.0%   96.0%  [running]\n"
                        "                            100.0%  any state  Api.pay\n");
}

Test(wait_table, names_the_application_s_method_behind_a_library_s_wait)
{
    add(add_profile("shop", EVENT_WALL),
        "C:Api.list|C:Orders.find|C:org.postgresql.Stream.read|O:[network]", 10);
    expect_table(false,
                 "CONTAINER  THREADS   WHOLE   SHARE  STATE      METHOD\n"
                 "shop          1.00  100.0%  100.0%  [network]  org.postgresql.Stream.read\n"
                 "                            100.0%  any state  Orders.find\n");
}

Test(wait_table, gives_time_for_a_file_without_a_duration_and_claims_nothing_of_holders)
{
    recording->facts = (RecordingFacts){.truncation_is_unknown = true};
    add(add_profile("a", EVENT_LOCK), "C:Api.pay|O:[lock Ledger]", 2);
    expect_table(false, "CONTAINER  WAITED   SHARE  LOCK             METHOD\n"
                        "a          2.00 s  100.0%  [lock Ledger]\n"
                        "                   100.0%    waited for in  Api.pay\n");
}
