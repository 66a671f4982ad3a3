/* For the tests of query: a store that is written by hand, and one query of it at a time. */
#pragma once

#include "agent/query/query.h"
#include "agent/store/windows.h"
#include "base/clock.h"
#include "tests/unit/pprof_files.h"
#include "tests/unit/scratch_folder.h"

#include <math.h>
#include <unistd.h>

#define EPOCH INT64_C(1767225600) /* 2026-01-01T00:00Z, from which the tests count seconds */

static Recording *window; /* the one that is being made */
static uint64_t last_sequence;
static const char *store_name = ".";     /* where in the scratch folder it goes */
static const char *queried_stores = "."; /* separated by spaces */
static EventSet queried_events;
static Targets targets;
static RecordingSize size_limit;

static Recording *result;
static char *messages; /* the warnings and the error, a line for each */

static inline void store_set_up(void)
{
    g_setenv("TZ", "UTC", true);
    scratch_set_up();
    cr_assert_eq(chdir(scratch_folder), 0);
    targets.pids = g_array_new(false, false, sizeof(pid_t));
    size_limit = QUERY_SIZE_LIMIT;
}

static inline int64_t ns_of(double seconds)
{
    return llround(seconds * SECOND_NS);
}

static inline RecordingFacts *begin_window(double start, double seconds, unsigned hz)
{
    window = recording_new();
    window->facts = (RecordingFacts){
        .frequency_hz = hz,
        .start_unix_seconds = EPOCH + (int64_t)start,
        .start_nanoseconds = ns_of(start) % SECOND_NS,
        .duration_seconds = seconds,
    };
    return &window->facts;
}

/* Returns the path of its file. */
static inline const char *end_window(void)
{
    const RecordingFacts *facts = &window->facts;
    StoredWindow stored = {
        .sequence = ++last_sequence,
        .start_unix_ms = facts->start_unix_seconds * 1000 + facts->start_nanoseconds / 1000000,
        .duration_ms = (uint64_t)(facts->duration_seconds * 1000),
    };
    g_autofree char *name = stored_window_name(&stored);
    g_autofree char *path = g_build_filename(store_name, name, NULL);
    scratch_write(path, "");
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(window);
    FILE *out = fopen(path, "w");
    pprof_write(window, (const Profile *const *)profiles->pdata, profiles->len, out);
    fclose(out);
    g_clear_pointer(&window, recording_free);
    return g_intern_string(path);
}

/* With one sample at its start. */
static inline Profile *add_container(ProfileIdentity identity)
{
    Profile *profile = recording_add_profile(window, &identity, measure_of(EVENT_CPU));
    add_samples(window, profile, (Sample){0}, "N:main", 1);
    return profile;
}

/* Of one busy core. */
static inline const char *write_busy_window(double start, double seconds, unsigned hz)
{
    begin_window(start, seconds, hz);
    Profile *profile = add_named_profile(window, "app");
    for (unsigned i = 0; i < seconds * hz; i++)
        add_samples(window, profile, (Sample){.time_ns = i * SECOND_NS / hz}, "N:main|N:spin", 1);
    return end_window();
}

static inline void query(double since, double until)
{
    g_clear_pointer(&result, recording_free);
    g_free(messages);
    g_auto(GStrv) stores = g_strsplit(queried_stores, " ", 0);
    Query asked = {
        .stores = (const char *const *)stores,
        .events = queried_events,
        .targets = &targets,
        .range = {EPOCH * SECOND_NS + ns_of(since), EPOCH * SECOND_NS + ns_of(until)},
        .limit = size_limit,
    };
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    result = query_run(&asked, lines, &error);
    cr_assert(!result != !error);
    if (error)
        g_ptr_array_add(lines, g_strconcat("error: ", error->message, NULL));
    g_ptr_array_add(lines, NULL);
    messages = g_strjoinv("\n", (char **)lines->pdata);
}

static inline const Profile *busiest_profile(void)
{
    cr_assert(result, "%s", messages);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(result);
    return profiles->pdata[0];
}

#define expect_message(part) cr_expect(strstr(messages, part), "%s", messages)
