#include "base/clock.h"
#include "format/bounds.h"
#include "format/pprof/format.h"
#include "tests/unit/pprof_files.h"

#include <criterion/criterion.h>

#define RANDOM_RECORDINGS 300
#define FRAMES_TO_CHOOSE_FROM 12
#define MAX_DEPTH 8

static char *describe_file(const GByteArray *file)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = pprof_read(file->data, file->len, &error);
    cr_assert(recording, "%s", error->message);
    return describe_recording(recording);
}

static int below(GRand *random, size_t limit)
{
    return g_rand_int_range(random, 0, (int)limit);
}

/* Many of them mean something in the format. */
static const char *random_text(GRand *random)
{
    static const char *const TEXTS[] = {
        NULL,
        NULL,
        "",
        "Shop.main",
        "a/B.c_[j]",
        "read_[k]",
        "[truncated]",
        "[main]",
        "[java c1]",
        "[jprof-bpf]",
        "[kernel.kallsyms]",
        "/lib/libc.so.6",
        "x.go",
        "A.java",
        "a;b\n",
        "\xff\xe2\x82\xac",
    };
    return TEXTS[below(random, G_N_ELEMENTS(TEXTS))];
}

static const char *rare_text(GRand *random)
{
    return below(random, 4) ? NULL : random_text(random);
}

static uint64_t random_number(GRand *random, int bits)
{
    uint64_t number = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return below(random, 3) ? number >> (63 - below(random, bits)) : 0;
}

static double random_seconds(GRand *random)
{
    return below(random, 4) ? g_rand_double_range(random, 0, 500) : 0;
}

static FrameId random_frame(GRand *random, Recording *recording)
{
    Frame frame = {.name = random_text(random)};
    bool is_inlined_java = below(random, 3) == 0;
    frame.language =
        is_inlined_java || below(random, 3) == 0 ? LANGUAGE_JAVA : below(random, LANGUAGE_COUNT);
    frame.tier = is_inlined_java ? TIER_INLINED : below(random, TIER_COUNT);
    frame.line = random_number(random, 32);
    const char *signatures[] = {"(I)V", "(I)J", "(La(b;[JLc;)Lc;", "(Lcut", random_text(random)};
    frame.signature = signatures[below(random, G_N_ELEMENTS(signatures))];
    frame.source_file = random_text(random);
    frame.unnamed_cause = rare_text(random);
    frame.is_coarse = below(random, 4) == 0;
    frame.binary = rare_text(random);
    frame.build_id = rare_text(random);
    frame.address = below(random, 4) ? 0 : random_number(random, 64);
    return recording_intern_frame(recording, &frame);
}

static void add_random_samples(GRand *random, Profile *profile, const FrameId *choices)
{
    FrameId frames[MAX_DEPTH];
    Sample sample = {.frames = frames, .frame_count = below(random, MAX_DEPTH)};
    for (size_t i = 0; i < sample.frame_count; i++)
        frames[i] = choices[below(random, FRAMES_TO_CHOOSE_FROM)];
    sample.process = random_text(random);
    sample.thread = random_text(random);
    sample.truncation = rare_text(random);
    sample.state = rare_text(random);
    sample.class_name = rare_text(random);
    for (int left = below(random, 6); left >= 0; left--) {
        sample.pid = below(random, 3) * 2000000;
        sample.tid = below(random, 2) ? random_number(random, 32) : 0;
        sample.weight = random_number(random, 44);
        sample.time_ns = below(random, 5) ? random_number(random, 40) : NO_TIME;
        profile_add_samples(profile, &sample, below(random, 2) ? 1 : 1 + random_number(random, 44));
    }
}

static void add_random_profile(GRand *random, Recording *recording, const FrameId *frames,
                               Measure measure)
{
    ProfileIdentity identity = {0};
    const char **fields[] = {&identity.name,      &identity.cgroup, &identity.container_id,
                             &identity.container, &identity.image,  &identity.pod,
                             &identity.namespace, &identity.pod_uid};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        *fields[i] = rare_text(random);
    Profile *profile = recording_add_profile(recording, &identity, measure);
    profile->throttling = (Throttling){random_seconds(random), random_seconds(random)};
    profile->duration_seconds = random_seconds(random);
    for (int left = below(random, 3); left > 0; left--)
        profile_add_jvm(profile, &(JvmSummary){below(random, 99999), random_text(random),
                                               below(random, HELPER_FAILED + 1),
                                               random_text(random), below(random, 2)});
    for (int left = below(random, 10); left > 0; left--)
        add_random_samples(random, profile, frames);
}

static Recording *random_recording(GRand *random)
{
    Recording *recording = recording_new();
    recording->facts = (RecordingFacts){
        .frequency_hz = random_number(random, 17),
        .start_unix_seconds = (int64_t)random_number(random, 37),
        .start_nanoseconds = below(random, SECOND_NS),
        .duration_seconds = random_seconds(random),
        .losses[EVENT_CPU].by_cause = {random_number(random, 50), random_number(random, 50)},
        .losses[EVENT_CPU].unexplained = random_number(random, 50),
        .truncation_is_unknown = below(random, 2),
        .collector_cpu_seconds = random_seconds(random),
        .peak_memory_bytes = random_number(random, 50),
    };
    FrameId frames[FRAMES_TO_CHOOSE_FROM];
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
        frames[i] = random_frame(random, recording);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        Measure measure = {event, below(random, 4) ? EVENTS[event].unit : UNIT_SAMPLES};
        for (int left = below(random, 2) ? below(random, 4) : 0; left > 0; left--)
            add_random_profile(random, recording, frames, measure);
    }
    return recording;
}

Test(pprof_round_trip, any_recording_comes_back_the_same)
{
    for (guint32 seed = 0; seed < RANDOM_RECORDINGS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Recording) recording = random_recording(random);
        g_autoptr(GByteArray) file = write_pprof(recording);
        g_autofree char *before = describe_recording(recording);
        g_autofree char *after = describe_file(file);
        cr_assert_str_eq(after, before, "seed %u:\n%s\nbecame\n%s", seed, before, after);
    }
}

static void expect_round_trip(Recording *recording)
{
    g_autoptr(GByteArray) file = write_pprof(recording);
    g_autofree char *before = describe_recording(recording);
    g_autofree char *after = describe_file(file);
    cr_expect_str_eq(after, before);
}

Test(pprof_round_trip, a_window_without_samples_keeps_its_facts)
{
    g_autoptr(Recording) recording = recording_new();
    recording->facts = (RecordingFacts){
        .frequency_hz = 19,
        .start_unix_seconds = 1750000000,
        .start_nanoseconds = 999999999,
        .duration_seconds = 15,
        .losses[EVENT_CPU].by_cause = {3, 4},
    };
    expect_round_trip(recording);
}

Test(pprof_round_trip, a_window_may_have_more_profiles_than_render_takes)
{
    g_autoptr(Recording) recording = recording_new();
    for (int i = 0; i <= MAX_PROFILES_IN_FILE; i++) {
        g_autofree char *name = g_strdup_printf("job-%d", i);
        add_samples(recording, add_named_profile(recording, name), (Sample){0}, "N:main", 1);
    }
    expect_round_trip(recording);
}

Test(pprof_round_trip, a_stored_file_of_version_1_reads_as_it_was_written)
{
    g_autoptr(GByteArray) file = read_stored_version_1();
    g_autofree char *text = describe_file(file);
    cr_assert_str_eq(
        text,
        "hz=99 start=1750000000 seconds=60.5 cpu=0.25 memory=41000000\n"
        "lost=3,4,5 truncation_is_unknown=1\n"
        "shop/cart/server cgroup='/kubepods/4102' id='4102' container='server' image='shop/app:1'"
        " pod='cart' namespace='shop' uid='3f1c' limit=2 throttled=1.5 seconds=60.5\n"
        "jvm 7 helper=0 virtual=0 version='17.0.15'\n"
        "jvm 8 helper=1 virtual=0 reason='it is busy'\n"
        "jvm 9 helper=2 virtual=0 version='21' reason='it ended'\n"
        "1 ns=0 process='java' thread='main'|N:start binary='/lib/libc.so.6' id='ab12' at=5a30"
        "|2:Shop.main:12 file='Shop.java'|I:Cart.add:34 file='Cart.java'\n"
        "2 ns=10101010 process='java' thread='main'|N:start binary='/lib/libc.so.6' id='ab12' "
        "at=5a30"
        "|2:Shop.main:12 file='Shop.java'|I:Cart.add:34 file='Cart.java'\n"
        "1 ns=59000000001 process='java' thread='' truncated='too deep'"
        "|1:[unknown java] cause='unloaded'|K:ext4_read binary='[ext4]' id='cd34'\n"
        "cron limit=0 throttled=0 seconds=30\n"
        "3|N:a|S:b|T:c|C:d|J:e|I:f|N:g|I:h|K:i\n");
}

Test(pprof_round_trip, a_file_that_is_cut_anywhere_is_refused)
{
    g_autoptr(GByteArray) file = read_stored_version_1();
    for (size_t length = 0; length < file->len; length++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Recording) recording = pprof_read(file->data, length, &error);
        cr_assert(!recording && error, "at %zu", length);
    }
}

static Pprof__Profile *write_and_unpack(Recording *recording)
{
    g_autoptr(GByteArray) file = write_pprof(recording);
    return pprof__profile__unpack(NULL, file->len, file->data);
}

Test(pprof_writer, without_a_rate_there_is_no_cpu_time)
{
    g_autoptr(Recording) recording = recording_new();
    add_samples(recording, add_named_profile(recording, "app"), (Sample){.time_ns = NO_TIME},
                "N:main", 5);
    Pprof__Profile *file = write_and_unpack(recording);
    Pprof__Sample *sample =
        pprof__sample__unpack(NULL, file->samples[0].len, file->samples[0].data);
    cr_expect(file->n_sample_types == 1 && !file->period_type && file->period == 0);
    cr_expect(file->start_unix_ns == 0 && file->duration_ns == 0);
    cr_expect(sample->n_values == 1 && sample->values[0] == 5);
    cr_assert_eq(sample->n_labels, 1);
    cr_expect_str_eq(file->strings[sample->labels[0]->key], "profile");
    pprof__sample__free_unpacked(sample, NULL);
    pprof__profile__free_unpacked(file, NULL);
}

Test(pprof_writer, a_stack_is_not_repeated_for_each_sample)
{
    const uint64_t seconds = 3600;
    g_autoptr(Recording) recording = recording_new();
    recording->facts.duration_seconds = (double)seconds;
    Profile *profile = add_named_profile(recording, "app");
    for (uint64_t second = 0; second < seconds; second++)
        add_samples(recording, profile, (Sample){.time_ns = second * SECOND_NS}, "N:main|N:spin",
                    1);
    Pprof__Profile *file = write_and_unpack(recording);
    cr_expect_eq(file->n_samples, 60);
    pprof__profile__free_unpacked(file, NULL);
}

/*
 * As "VERSION: TYPE/UNIT ... by TYPE/UNIT, DEFAULT", for a sample of each of the events. Without
 * holders, the locks are another profiler's.
 */
static void expect_header(EventSet events, bool is_counted, const char *expected)
{
    g_autoptr(Recording) recording = recording_new();
    recording->facts.frequency_hz = 100;
    recording->facts.sampled_events = events & EVENT_BIT(EVENT_HOLDER) ? events : 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        Measure measure = {event, is_counted ? UNIT_SAMPLES : EVENTS[event].unit};
        if (events & EVENT_BIT(event))
            add_samples(recording, recording_add_profile(recording, &(ProfileIdentity){0}, measure),
                        (Sample){.weight = 7}, "N:main", 2);
    }
    Pprof__Profile *file = write_and_unpack(recording);
    Pprof__Sample *last = pprof__sample__unpack(NULL, file->samples[file->n_samples - 1].len,
                                                file->samples[file->n_samples - 1].data);
    g_autoptr(GString) found = g_string_new(NULL);
    g_string_printf(found, "%u:", file->facts->version);
    for (size_t i = 0; i < file->n_sample_types; i++)
        g_string_append_printf(found, " %s/%s=%" PRId64, file->strings[file->sample_types[i]->type],
                               file->strings[file->sample_types[i]->unit], last->values[i]);
    g_string_append_printf(found, " by %s, %s", file->strings[file->period_type->type],
                           file->strings[file->default_sample_type]);
    cr_expect_str_eq(found->str, expected, "%s", found->str);
    pprof__sample__free_unpacked(last, NULL);
    pprof__profile__free_unpacked(file, NULL);

    g_autoptr(GByteArray) bytes = write_pprof(recording);
    cr_expect(pprof_begins_as_ours(bytes->data, bytes->len));
}

Test(pprof_writer,
     events_have_the_types_that_readers_know_and_the_lowest_version_that_can_read_them)
{
    expect_header(EVENT_BIT(EVENT_CPU), false,
                  "1: samples/count=2 cpu/nanoseconds=20000000 by cpu, ");
    expect_header(EVENT_BIT(EVENT_WALL), false,
                  "1: samples/count=2 wall/nanoseconds=7000 by wall, ");
    expect_header(EVENT_BIT(EVENT_WALL), true, "1: samples/count=2 by wall, ");
    expect_header(EVENT_BIT(EVENT_LOCK), false,
                  "1: contentions/count=2 delay/nanoseconds=7000 by contentions, ");
    expect_header(EVENT_BIT(EVENT_HOLDER), false,
                  "3: holder_samples/count=2 holder/nanoseconds=7000 by contentions, ");
    expect_header(EVENT_BIT(EVENT_CPU) | EVENT_BIT(EVENT_WALL), true,
                  "2: samples/count=0 cpu/nanoseconds=0 wall_samples/count=2 by cpu, cpu");
    expect_header(EVENT_BIT(EVENT_ALLOC), false,
                  "1: alloc_objects/count=2 alloc_space/bytes=7 by space, ");
    expect_header(EVENT_BIT(EVENT_ALLOC), true, "1: alloc_objects/count=2 by space, ");
    expect_header(
        ALL_EVENTS, false,
        "3: samples/count=0 cpu/nanoseconds=0 wall_samples/count=0 wall/nanoseconds=0 "
        "lock_samples/count=0 delay/nanoseconds=0 alloc_objects/count=0 alloc_space/bytes=0 "
        "inuse_objects/count=0 inuse_space/bytes=0 holder_samples/count=2 holder/nanoseconds=7000 "
        "by cpu, cpu");
}

Test(pprof_writer, the_threads_of_a_pool_share_their_stacks)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "app");
    for (uint32_t i = 0; i < 1000; i++)
        add_samples(recording, profile,
                    (Sample){.time_ns = i, .tid = 4000000 + i % 200, .thread = "pool"},
                    "N:main|N:spin", 1);
    Pprof__Profile *file = write_and_unpack(recording);
    cr_expect_eq(file->n_samples, 1);
    pprof__profile__free_unpacked(file, NULL);
    expect_round_trip(recording);
}

Test(pprof_writer, a_long_chain_of_inlined_frames_is_cut_up_and_comes_back)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "app");
    g_autoptr(GString) stack = g_string_new("2:A.a");
    for (int i = 0; i < 200; i++)
        add_samples(recording, profile, (Sample){0}, g_string_append(stack, "|I:B.b")->str, 1);
    Pprof__Profile *file = write_and_unpack(recording);
    for (size_t i = 0; i < file->n_locations; i++)
        cr_expect_leq(file->locations[i]->n_lines, 64);
    pprof__profile__free_unpacked(file, NULL);

    g_autoptr(GByteArray) bytes = write_pprof(recording);
    g_autofree char *before = describe_recording(recording);
    g_autofree char *after = describe_file(bytes);
    cr_assert_str_eq(after, before);
}

Test(pprof_reader, a_signature_that_is_too_long_is_left_out)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile =
        recording_add_profile(recording, &(ProfileIdentity){0}, measure_of(EVENT_CPU));
    g_autofree char *signature = g_strnfill(10000, 'I');
    FrameId frame =
        recording_intern_frame(recording, &(Frame){"A.f", LANGUAGE_JAVA, .signature = signature});
    profile_add_samples(profile, &(Sample){.frames = &frame, .frame_count = 1, .weight = 1}, 1);
    g_autoptr(GByteArray) file = write_pprof(recording);
    g_autofree char *read = describe_file(file);
    cr_expect(strstr(read, "A.f") && !strstr(read, "signature"), "%s", read);
}
