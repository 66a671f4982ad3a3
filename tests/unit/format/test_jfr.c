/* What real JVMs cannot be made to write: exact times, odd strings, huge counts and damage. */
#include "tests/unit/jfr_files.h"

#include <criterion/criterion.h>

static Recording *read_foreign(GString *file, GError **error)
{
    foreign_file_end(file, 1000, 100);
    return read_jfr(file->str, file->len, error);
}

static void expect_samples(const Recording *recording, size_t profile, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    describe_samples(text, recording_profile(recording, profile));
    cr_expect_str_eq(text->str, expected);
}

static void expect_refused(GString *file, const char *cause)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(read_foreign(file, &error));
    cr_expect(strstr(error->message, cause), "%s", error->message);
}

Test(jfr, our_file_gives_back_what_jfr_can_hold)
{
    g_autoptr(Recording) recording = recording_for_jfr();
    recording->facts.whole_runs = 3;
    recording->facts.has_closed_gaps = true;
    g_autoptr(GString) file = write_jfr(recording);
    g_autoptr(Recording) again = read_jfr(file->str, file->len, NULL);
    g_autofree char *before = describe_recording(recording);
    g_autofree char *after = describe_recording(again);
    cr_expect_str_eq(after, before);
    cr_expect_eq(again->facts.id, recording->facts.id);
    cr_expect_eq(again->facts.whole_runs, 3);
    cr_expect(again->facts.has_closed_gaps);
}

Test(jfr, joined_files_of_different_rates_are_refused)
{
    g_autoptr(Recording) recording = recording_for_jfr();
    g_autoptr(GString) joined = write_jfr(recording);
    recording->facts.frequency_hz = 99;
    g_autoptr(GString) faster = write_jfr(recording);
    g_string_append_len(joined, faster->str, (gssize)faster->len);
    g_autoptr(GError) error = NULL;
    cr_assert_null(read_jfr(joined->str, joined->len, &error));
    cr_expect(strstr(error->message, "chunk 2: its CPU samples have another"), "%s",
              error->message);
}

Test(jfr, samples_have_times_threads_tiers_and_signatures)
{
    g_autoptr(GString) file = foreign_file_begin();
    put_event(file, ID_EXECUTION, 5, 1, 1, 2);
    put_event(file, ID_EXECUTION, 6, 2, 2, 2);
    put_event(file, ID_EXECUTION, 7, 3, 0, 2);
    g_autoptr(Recording) recording = read_foreign(file, NULL);
    expect_samples(recording, 0,
                   "1 ns=5000000 tid=101 thread='\xf0\x9f\x98\x80'|T:a.B.c:12 signature='(I)V'\n"
                   "1 ns=6000000 tid=102 thread='pooled'|T:a.B.c:12 signature='(I)V'|N:read\n"
                   "1 ns=7000000 tid=103 thread='\xc3\xa4' truncated='no stack in the JFR file'\n");
}

Test(jfr, a_hidden_class_loses_its_address_and_hash)
{
    g_autoptr(GString) file = foreign_file_begin();
    size_t start = file->len;
    put_numbers(file, JFR_CHECKPOINT_ID, 0, 0, 0, 0, 2, ID_CLASS, 1, 9, 9, ID_SYMBOL, 1, 9);
    put_text(file, "a/Shop$$Lambda$83+0x00007fb5dd007c10.46141826");
    end_event(file, start);
    put_event(file, ID_TLAB, 5, 1, 1, 9, 16);
    g_autoptr(Recording) recording = read_foreign(file, NULL);
    const Profile *profile = recording_profile(recording, 0);
    cr_expect_str_eq(profile_top_frame(profile, profile_sample(profile, 0)->stack)->name,
                     "a.Shop$$Lambda");
}

static unsigned rate_with(const char *engine, const char *event, const char *interval)
{
    g_autoptr(GString) file = foreign_file_begin();
    put_setting(file, "engine", engine);
    put_setting(file, "event", event);
    put_setting(file, "interval", interval);
    put_event(file, ID_EXECUTION, 5, 1, 1, 1);
    g_autoptr(Recording) recording = read_foreign(file, NULL);
    cr_expect_eq(recording->totals[EVENT_CPU].count, 1);
    return recording->facts.frequency_hz;
}

Test(jfr, async_profilers_interval_is_a_rate_only_where_it_is_kept)
{
    cr_expect_eq(rate_with("perf_events", "cpu", "1000000"), 1000);
    cr_expect_eq(rate_with("ctimer", "cpu", "0"), 100);
    cr_expect_eq(rate_with("ctimer", "cpu", "1000000"), 0);
    cr_expect_eq(rate_with("itimer", "itimer", "0"), 0);
    cr_expect_eq(rate_with("perf_events", "cycles", "1000000"), 0);
    cr_expect_eq(rate_with("perf_events", "cpu", "700000000"), 0);
}

Test(jfr, a_batch_of_wall_samples_is_spread_over_its_time)
{
    g_autoptr(GString) file = foreign_file_begin();
    put_setting(file, "event", "wall");
    put_event(file, ID_WALL, 1000, 2, 1, 2, 41, 2000);
    g_autoptr(Recording) recording = read_foreign(file, NULL);
    expect_samples(recording, 0,
                   "21 weight=1050000 ns=1500000000 tid=102 thread='pooled' "
                   "state='running'|T:a.B.c:12 signature='(I)V'|O:[running]\n"
                   "20 weight=1000000 ns=2500000000 tid=102 thread='pooled' "
                   "state='running'|T:a.B.c:12 signature='(I)V'|O:[running]\n");
}

Test(jfr, the_gap_between_joined_files_is_not_time_sampled)
{
    g_autoptr(GString) file = foreign_file_begin();
    put_event(file, ID_CPU_TIME, 5, 1, 1, 20);
    foreign_file_end(file, 2000, 10);
    g_autoptr(GString) joined = g_string_new_len(file->str, (gssize)file->len);
    foreign_file_end(file, 1000, 20);
    g_string_append_len(joined, file->str, (gssize)file->len);
    g_autoptr(Recording) recording = read_jfr(joined->str, joined->len, NULL);
    cr_expect_eq(recording->facts.start_unix_seconds, 1000);
    cr_expect_eq(recording->facts.duration_seconds, 1010);
    cr_expect_eq(profile_duration_seconds(recording_profile(recording, 0)), 30);
    cr_expect_eq(recording->facts.frequency_hz, 50);
}

Test(jfr, no_allocation_counts_twice)
{
    for (int has_new_tlab = 0; has_new_tlab < 2; has_new_tlab++) {
        g_autoptr(GString) file = foreign_file_begin();
        put_event(file, ID_ALLOCATION, 5, 1, 1, 1, 100);
        put_event(file, ID_OUTSIDE_TLAB, 5, 1, 1, 1, 20);
        if (has_new_tlab)
            put_event(file, ID_TLAB, 5, 1, 1, 1, 3);
        g_autoptr(Recording) recording = read_foreign(file, NULL);
        cr_expect_eq(recording->totals[EVENT_ALLOC].weight, has_new_tlab ? 23 : 100);
    }
}

/* A chunk for each size, with one allocation of it. A size of 0 makes a damaged event. */
static Recording *read_chunks(const uint64_t *sizes, size_t count, GError **error)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) chunk = foreign_file_begin();
        if (sizes[i])
            put_event(chunk, ID_TLAB, 5, 1, 1 + i % 2, 1, sizes[i]);
        else
            put_event(chunk, ID_TLAB, 5, 1);
        foreign_file_end(chunk, 1000 + i, 1);
        g_string_append_len(joined, chunk->str, (gssize)chunk->len);
    }
    return read_jfr(joined->str, joined->len, error);
}

Test(jfr, chunks_add_up_in_one_profile_with_callers_first)
{
    g_autoptr(Recording) recording = read_chunks((uint64_t[]){1, 20, 300, 4000, 50000}, 5, NULL);
    cr_assert_eq(recording->profiles->len, 1);
    const Profile *profile = recording_profile(recording, 0);
    const uint64_t expected[] = {1, 300, 50000, 20, 4000};
    cr_assert_eq(profile->samples->len, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        StackId code = stack_tree_parent(profile->stacks, sample->stack);
        cr_expect_eq(sample->weight, expected[i]);
        cr_expect_str_eq(profile_top_frame(profile, code)->name, i < 3 ? "a.B.c" : "read");
    }
    cr_expect_eq(recording->totals[EVENT_ALLOC].weight, 54321);
}

Test(jfr, the_error_is_that_of_the_first_bad_chunk)
{
    for (size_t first_bad = 1; first_bad < 5; first_bad++) {
        uint64_t sizes[5] = {0};
        for (size_t i = 0; i < first_bad; i++)
            sizes[i] = 1;
        g_autoptr(GError) error = NULL;
        cr_assert_null(read_chunks(sizes, G_N_ELEMENTS(sizes), &error));
        g_autofree char *expected = g_strdup_printf("chunk %zu: an event", first_bad + 1);
        cr_expect(strstr(error->message, expected), "%s", error->message);
    }
}

Test(jfr, a_limit_holds_for_all_chunks_together)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(read_chunks((uint64_t[]){MAX_SAMPLE_COUNT, 1}, 2, &error));
    cr_expect(strstr(error->message, "add up to more than"), "%s", error->message);
}

Test(jfr, many_samples_are_summed_with_exact_totals_and_an_even_timeline)
{
    enum {
        SECONDS = 100,
        PER_SECOND = 6000
    };
    g_autoptr(GString) file = foreign_file_begin();
    for (uint64_t i = 0; i < SECONDS * PER_SECOND; i++)
        put_event(file, ID_TLAB, i * 1000 / PER_SECOND, 1, 1 + i % 2, 1, 1 + i % 2 * 2);
    g_autoptr(Recording) recording = read_foreign(file, NULL);
    const Profile *profile = recording_profile(recording, 0);
    cr_expect_eq(profile->totals.count, SECONDS * PER_SECOND);
    cr_expect_lt(profile->samples->len, SECONDS * PER_SECOND / 4);
    uint64_t by_second[SECONDS] = {0};
    uint64_t in_read = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        StackId code = stack_tree_parent(profile->stacks, sample->stack);
        in_read += g_str_equal(profile_top_frame(profile, code)->name, "read") ? sample->weight : 0;
        by_second[sample->time_ns / SECOND_NS] += sample->weight;
    }
    cr_expect_eq(in_read, SECONDS * PER_SECOND / 2 * 3);
    for (size_t i = 0; i < SECONDS; i++)
        cr_expect_float_eq((double)by_second[i] / PER_SECOND, 2, 0.1);
}

Test(jfr, what_is_past_a_limit_is_refused)
{
    g_autoptr(GString) heavy = foreign_file_begin();
    put_event(heavy, ID_TLAB, 5, 1, 1, 1, MAX_SAMPLE_COUNT + 1);
    expect_refused(heavy, "add up to more than");

    g_autoptr(GString) endless = foreign_file_begin();
    put_event(endless, JFR_CHECKPOINT_ID, 0, 0, 0, 0, 1, ID_NESTED, 1, 1, 0);
    expect_refused(endless, "constants are damaged");

    g_autoptr(GString) cut = foreign_file_begin();
    put_event(cut, ID_EXECUTION, 5, 1);
    put_event(cut, ID_EXECUTION, 5, 1, 1, 1);
    expect_refused(cut, "jdk.ExecutionSample is damaged");
}

Test(jfr, a_long_name_cannot_be_read_again_and_again)
{
    g_autoptr(GString) file = foreign_file_begin();
    size_t start = file->len;
    g_autofree char *name = g_strnfill(100000, 'x');
    put_numbers(file, JFR_CHECKPOINT_ID, 0, 0, 0, 0, 2, ID_CLASS, 1, 9, 9, ID_SYMBOL, 1, 9);
    put_text(file, name);
    end_event(file, start);
    for (uint64_t thread = 0; thread < 1000; thread++)
        put_event(file, ID_TLAB, 5, thread, 1, 9, 1);
    expect_refused(file, "far more text and frames");
}
