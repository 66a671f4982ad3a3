/* Unless a test says otherwise, --retain is an hour. */
#include "tests/unit/store_rig.h"

#define WINDOW_MS (11 * MINUTE_MS) /* so that six of them end within the last hour */

TestSuite(retention, .init = rig_set_up, .fini = rig_tear_down);

static uint64_t disk_bytes;

static int add_blocks(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    disk_bytes += status->st_blocks * 512;
    return 0;
}

static uint64_t disk_usage(void)
{
    disk_bytes = 0;
    nftw(options.path, add_blocks, 8, FTW_PHYS);
    return disk_bytes;
}

static void reboot(int64_t clock_change_ms, int64_t uptime_ms)
{
    g_strlcpy(clocks.boot_id, "second boot", UUID_SIZE);
    move_clocks(clock_change_ms, uptime_ms - clocks.boot_ms);
}

static void write_and_stop(unsigned count)
{
    open_store();
    write_windows(count, WINDOW_MS);
    close_store();
}

Test(retention, windows_go_once_they_ended_longer_ago_than_the_limit)
{
    write_and_stop(10);
    assert_sequences(5, 10);
    cr_assert_eq(counters.store.windows, 6);
    cr_assert_eq(counters.store.clock_steps, 0);
}

Test(retention, the_size_limit_counts_blocks)
{
    options.max_bytes = 65536;
    open_store();
    for (int i = 0; i < 30; i++) {
        write_windows(1, 1000);
        cr_assert_leq(disk_usage(), options.max_bytes);
        cr_assert_eq(counters.store.bytes, disk_usage());
    }
    cr_assert_gt(disk_usage() + 4096, options.max_bytes);
    assert_sequences(31 - counters.store.windows, 30);
}

Test(retention, the_size_limit_counts_the_state_of_the_push)
{
    options.max_bytes = 65536;
    open_store();
    g_autofree char *state = g_strnfill(32768, ' ');
    scratch_write("store/push.state", state);
    write_windows(20, 1000);
    cr_assert_leq(disk_usage(), options.max_bytes);
    cr_assert_eq(counters.store.bytes, disk_usage());
}

Test(retention, lower_limits_hold_at_once_but_the_newest_window_and_other_files_stay)
{
    const char *const others[] = {"store/notes.txt", "store/push.state", "store/1.pb.gz",
                                  "store/000000000001-20000101T000000.000Z-1ms.pb.gz.bak",
                                  "store/000000000002-20000101T000000.000Z-1ms.pb.gz/file"};
    write_and_stop(4);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        scratch_write(others[i], "mine");
    options.max_bytes = 1;
    options.retain_seconds = 1;
    move_clocks(HOUR_MS, HOUR_MS);
    write_and_stop(0);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_scratch_text(others[i], "mine");
    scratch_remove("store/000000000002-20000101T000000.000Z-1ms.pb.gz");
    assert_sequences(4, 4);
}

Test(retention, room_that_a_user_has_made_is_used)
{
    options.max_bytes = 65536;
    open_store();
    write_windows(20, 1000);
    g_autofree char *oldest = window_path(0);
    for (uint64_t left = counters.store.windows; left > 1; left--) {
        g_autofree char *path = window_path(1);
        unlink(path);
    }
    write_windows(3, 1000);
    cr_assert(g_file_test(oldest, G_FILE_TEST_EXISTS));
    cr_assert(counters.store.windows == 4 && counters.store.bytes == disk_usage());
}

Test(retention, time_without_an_agent_counts_through_several_restarts)
{
    for (int run = 0; run < 4; run++) {
        open_store();
        write_windows(1, 1000);
        close_store();
        move_clocks(25 * MINUTE_MS, 25 * MINUTE_MS);
    }
    assert_sequences(2, 4);
    assert_said(0, "clock");
}

static void check_step_while_running(int64_t step_ms, const char *report)
{
    open_store();
    write_windows(3, WINDOW_MS);
    Recording *open_window = sample_window(WINDOW_MS);
    move_clocks(step_ms, 0);
    write_window(open_window);
    close_store();
    write_and_stop(2);
    assert_sequences(1, 6);
    write_and_stop(5);
    assert_sequences(6, 11);
    assert_said(1, report);
    cr_assert_eq(counters.store.clock_steps, 1);
}

Test(retention, a_step_forward_while_running)
{
    check_step_while_running(YEAR_MS, "the clock was set forward by 365 days");
}

Test(retention, a_step_back_while_running)
{
    check_step_while_running(-3 * HOUR_MS, "the clock was set back by 3 h");
}

static void check_next_run(const char *report)
{
    write_and_stop(1);
    write_and_stop(1);
    assert_sequences(1, 6);
    assert_said(1, report);
    write_and_stop(2);
    assert_sequences(3, 8);
}

Test(retention, a_step_forward_between_two_runs)
{
    write_and_stop(4);
    move_clocks(YEAR_MS, 0);
    check_next_run("the clock was set forward by 365 days");
}

Test(retention, a_step_back_between_two_runs)
{
    write_and_stop(4);
    move_clocks(-YEAR_MS, 0);
    check_next_run("the clock was set back by 365 days");
}

Test(retention, a_boot_in_1970)
{
    write_and_stop(4);
    reboot(-clocks.unix_ms, 0);
    check_next_run("the clock was set back by 20833 days");
}

Test(retention, a_boot_in_the_future_or_a_move_to_a_machine_that_is_up_for_long)
{
    write_and_stop(4);
    reboot(YEAR_MS, 2 * YEAR_MS);
    check_next_run("the newest window is 365 days old");
}

Test(retention, windows_of_1970_stay_when_the_clock_is_put_right)
{
    write_and_stop(2);
    int64_t right_ms = clocks.unix_ms;
    reboot(-right_ms, 0);
    open_store();
    write_windows(2, WINDOW_MS);
    move_clocks(right_ms, 0);
    write_windows(1, WINDOW_MS);
    close_store();
    write_and_stop(1);
    assert_sequences(1, 6);
    cr_assert_eq(counters.store.clock_steps, 2);
}

/* The model knows each window's true age. */
Test(retention, no_mix_of_steps_pauses_and_reboots_deletes_early_or_keeps_for_ever)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int64_t true_ms = 0, ends_ms[120];
    open_store();
    for (size_t last = 0; last < G_N_ELEMENTS(ends_ms); last++) {
        int64_t step_ms = g_rand_int_range(random, 0, 4) ? 0 : g_rand_int_range(random, -99, 99);
        bool steps_in_window = g_rand_boolean(random);
        if (g_rand_boolean(random)) {
            close_store();
            int64_t pause_ms = g_rand_int_range(random, 0, 20) * MINUTE_MS;
            move_clocks(pause_ms + (steps_in_window ? 0 : step_ms * HOUR_MS), pause_ms);
            true_ms += pause_ms;
            if (g_rand_int_range(random, 0, 4) == 0) {
                g_snprintf(clocks.boot_id, UUID_SIZE, "boot %zu", last);
                clocks.boot_ms = g_rand_int_range(random, 0, 99) * HOUR_MS;
            }
            open_store();
        }
        Recording *window = sample_window(WINDOW_MS);
        move_clocks(steps_in_window ? step_ms * HOUR_MS : 0, 0);
        write_window(window);
        ends_ms[last] = true_ms += WINDOW_MS;
        size_t kept = counters.store.windows;
        cr_assert_leq(kept, 6);
        cr_assert(kept > last || true_ms - ends_ms[last - kept] > HOUR_MS, "window %zu", last);
    }
}

Test(retention, the_history_is_told_once_and_again_when_the_rate_changes_much)
{
    options = (StoreOptions){options.path, .retain_seconds = 7 * 24 * 3600, .max_bytes = 1 << 20};
    open_store();
    write_windows(8, MINUTE_MS);
    uint64_t windows_that_fit = (options.max_bytes - disk_usage()) / 4096 + 8;
    cr_assert_float_eq(counters.store.history_seconds, windows_that_fit * 60, 60);
    assert_said(1, "at 5.6 MiB a day, --max-store allows only 4.2 h of history, not the 7 days");
    assert_said(1, "--max-store allows");
    write_windows(6, 1000);
    assert_said(2, "--max-store allows");
}

Test(retention, the_history_is_no_longer_than_retain)
{
    write_and_stop(4);
    cr_assert_eq(counters.store.history_seconds, 3600);
    assert_said(1, "of which --retain keeps 60 min");
}
