/* Inputs just past the limits of format/bounds.h. gzip keeps them small. */

#include "format/bounds.h"
#include "format/pprof/writer.h"
#include "tests/unit/imported.h"

#include <zlib.h>

#define MEBIBYTE (1 << 20)

TestSuite(import_limits, .init = enter_scratch_folder, .fini = scratch_tear_down);

/* Appends to the file "in", compressing only once. */
static void append_repeated(const void *bytes, size_t length, size_t times)
{
    gzFile packed = gzopen("member", "w1");
    gzwrite(packed, bytes, length);
    cr_assert_eq(gzclose(packed), Z_OK);
    g_autofree char *member = NULL;
    size_t size;
    cr_assert(g_file_get_contents("member", &member, &size, NULL));
    FILE *file = fopen("in", "ae");
    for (size_t i = 0; i < times; i++)
        cr_assert_eq(fwrite(member, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
}

/* Fields of a number that pprof does not use. */
static void append_padding(size_t mebibytes)
{
    static const char FIELD_100_OF_A_MEBIBYTE[] = {'\xa2', '\x06', '\x80', '\x80', '\x40'};
    size_t length = sizeof FIELD_100_OF_A_MEBIBYTE + MEBIBYTE;
    g_autofree char *field = g_malloc0(length);
    memcpy(field, FIELD_100_OF_A_MEBIBYTE, sizeof FIELD_100_OF_A_MEBIBYTE);
    append_repeated(field, length, mebibytes);
}

Test(import_limits, a_large_pprof_file_of_another_profiler_is_refused)
{
    append_padding(MAX_PPROF_MIB);
    assert_import_fails("in", "in: it is no text, and another profiler's pprof file may hold only");
}

Test(import_limits, a_pprof_file_of_ours_may_be_larger)
{
    g_autoptr(Recording) recording = recording_new();
    /* These make the longest header. */
    recording->facts = (RecordingFacts){
        .frequency_hz = 1, .start_unix_seconds = 9000000000, .duration_seconds = 9e9};
    Profile *profile = add_named_profile(recording, "a");
    add_samples(recording, profile, (Sample){0}, "N:main", 3);
    FILE *file = fopen("in", "we");
    pprof_write(recording, (const Profile *[]){profile}, 1, file);
    cr_assert_eq(fclose(file), 0);
    append_padding(MAX_PPROF_MIB);
    g_auto(Import) import = import_files("in");
    assert_folded(import.recording, "main 3\n");
}

Test(import_limits, lines_are_limited)
{
    g_autofree char *blank_lines = g_strnfill(MAX_LINES / 100, '\n');
    append_repeated(blank_lines, strlen(blank_lines), 100);
    append_repeated("a 1", strlen("a 1"), 1);
    assert_import_fails("in", "in:20000001: there are more than 20000000 lines");
}

Test(import_limits, different_frames_are_limited)
{
    FILE *file = fopen("in", "we");
    for (int frame = 1; frame <= MAX_FRAME_NAMES; frame++)
        (void)fprintf(file, frame % 1000 ? "%x;" : "%x 1\n", frame);
    (void)fputs("1 1\nnew 1\n", file);
    cr_assert_eq(fclose(file), 0);
    assert_import_fails("in", "in:2002: there are more than 2000000 different frames");
}

Test(import_limits, zeros_are_not_read_whole_as_pprof)
{
    g_autofree char *zeros = g_malloc0(MEBIBYTE);
    append_repeated(zeros, MEBIBYTE, MAX_PPROF_MIB + 1);
    assert_import_fails("in", "in:1: the line is longer than");
}

/* Its samples may be up to DEEPEST frames deep, all of one name. */
#define DEEPEST 4096
static void add_long_names(Profile *profile, Recording *recording, size_t depth, const char *thread,
                           uint32_t line)
{
    g_autofree char *name = g_strnfill(MEBIBYTE, 'a');
    FrameId frame = recording_intern_frame(
        recording, &(Frame){.name = name, .language = LANGUAGE_JAVA, .line = line});
    FrameId frames[DEEPEST];
    for (size_t i = 0; i < depth; i++)
        frames[i] = frame;
    profile_add_samples(profile,
                        &(Sample){.thread = thread, .frames = frames, .frame_count = depth}, 1);
}

Test(import_limits, folded_text_is_limited_as_it_would_be_written)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "a");
    /* 90 lines make 4095 MiB. */
    for (size_t depth = 1; depth <= 90; depth++)
        add_long_names(profile, recording, depth, "one", 1);
    cr_assert(bounds_check_folded(recording, true, true, NULL));

    add_long_names(profile, recording, 2, "other", 2);
    cr_assert(bounds_check_folded(recording, false, false, NULL));
    cr_assert_not(bounds_check_folded(recording, true, false, NULL));
    cr_assert_not(bounds_check_folded(recording, false, true, NULL));
    cr_assert(bounds_check(recording, NULL), "diff writes no folded file");
}

Test(import_limits, the_names_of_the_call_trees_are_limited)
{
    g_autoptr(Recording) recording = recording_new();
    add_long_names(add_named_profile(recording, "a"), recording, DEEPEST - 1, NULL, 0);
    cr_assert(bounds_check(recording, NULL));
    add_long_names(add_named_profile(recording, "b"), recording, 1, NULL, 0);
    cr_assert_not(bounds_check(recording, NULL));
}
