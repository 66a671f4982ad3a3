/* A pprof file. Whatever can be read is the same after it is written and read again. */

#include "format/pprof/format.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/pprof_files.h"

static void run(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = pprof_read(data, size, &error);
    if (!recording) {
        assert_one_line(error->message);
        return;
    }
    for (Event event = 0; event < EVENT_COUNT; event++)
        g_assert(MAX(recording->totals[event].count, recording->totals[event].weight) <=
                 MAX_SAMPLE_COUNT);
    g_autoptr(GByteArray) file = write_pprof(recording);
    g_autoptr(Recording) again = pprof_read(file->data, file->len, &error);
    g_assert_no_error(error);
    g_autofree char *before = describe_recording(recording);
    g_autofree char *after = describe_recording(again);
    g_assert_cmpstr(after, ==, before);
    if (recording_events(recording))
        fuzz_reached_depth();
}

static void seed(const Pprof__Profile *file)
{
    g_autofree uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(file));
    fuzz_seed(bytes, pprof__profile__pack(file, bytes));
}

static void seed_all_events(void)
{
    g_autoptr(Recording) window = recording_new();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        Profile *profile = recording_add_profile(window, &(ProfileIdentity){0}, measure_of(event));
        for (uint32_t tid = 1; tid <= 2; tid++)
            add_samples(window, profile, (Sample){.tid = tid, .weight = tid, .state = "idle"},
                        "P:f|O:[idle]", tid);
    }
    g_autoptr(GByteArray) file = write_pprof(window);
    fuzz_seed(file->data, file->len);
}

/* Ours, ours as another tool rewrites it, and another profiler's with and without counts. */
static void write_seeds(void)
{
    g_autoptr(GByteArray) stored = read_stored_version_1();
    Pprof__Profile *ours = pprof__profile__unpack(NULL, stored->len, stored->data);
    Pprof__Profile file = *ours;
    seed(&file);
    file.facts = NULL;
    seed(&file);
    for (size_t i = 0; i < file.n_mappings; i++)
        file.mappings[i]->kind = 0;
    file.mappings[0]->file = 0;
    seed(&file);
    file.sample_types[0]->type = 0;
    seed(&file);
    pprof__profile__free_unpacked(ours, NULL);
    seed_all_events();
}

FUZZ_TARGET(pprof, .ci_runs = 5000)
