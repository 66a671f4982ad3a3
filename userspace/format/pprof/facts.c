#include "format/pprof/facts.h"

#include "base/clock.h"
#include "profile/recording.h"

#include <inttypes.h>

#define USE_LATER_RELEASE "use the release that wrote it, or a later one"
#define MAX_UNIX_SECONDS INT64_C(253402300799) /* the end of the year 9999 */

G_STATIC_ASSERT(LOSS_CAUSE_COUNT == 3); /* each has a field */

static Pprof__Jvm *describe_jvm(const JvmSummary *jvm, Dictionary *dictionary)
{
    Pprof__Jvm message = PPROF__JVM__INIT;
    message.pid = jvm->pid;
    message.version = dictionary_string(dictionary, jvm->version);
    message.helper = dictionary_string(dictionary, PPROF_HELPER_NAMES[jvm->helper]);
    message.reason = dictionary_string(dictionary, jvm->reason);
    message.has_virtual_threads = jvm->has_virtual_threads;
    return g_memdup2(&message, sizeof message);
}

static Pprof__ProfileFacts *describe_profile(const Profile *profile, const RecordingFacts *facts,
                                             Dictionary *dictionary)
{
    const ProfileIdentity *identity = &profile->identity;
    Pprof__ProfileFacts entry = PPROF__PROFILE_FACTS__INIT;
    entry.name = dictionary_string(dictionary, identity->name);
    entry.cgroup = dictionary_string(dictionary, identity->cgroup);
    entry.container_id = dictionary_string(dictionary, identity->container_id);
    entry.container = dictionary_string(dictionary, identity->container);
    entry.image = dictionary_string(dictionary, identity->image);
    entry.pod = dictionary_string(dictionary, identity->pod);
    entry.pod_namespace = dictionary_string(dictionary, identity->namespace);
    entry.pod_uid = dictionary_string(dictionary, identity->pod_uid);
    entry.limit_cores = profile->throttling.limit_cores;
    entry.throttled_seconds = profile->throttling.throttled_seconds;
    if (profile_duration_seconds(profile) != facts->duration_seconds)
        entry.duration_seconds = profile_duration_seconds(profile);
    Measure measure = profile->measure;
    if (measure.event != EVENT_CPU) {
        entry.event = g_strdup(EVENTS[measure.event].name);
        entry.unit = g_strdup(UNIT_NAMES[measure.unit]);
    }
    entry.n_jvms = profile->jvms->len;
    entry.jvms = g_new(Pprof__Jvm *, entry.n_jvms);
    for (size_t i = 0; i < entry.n_jvms; i++)
        entry.jvms[i] = describe_jvm(profile_jvm(profile, i), dictionary);
    return g_memdup2(&entry, sizeof entry);
}

/* Those of the CPU have fields of their own. Returns how many other events have any. */
static size_t describe_other_losses(const RecordingFacts *facts, Pprof__EventLosses **messages)
{
    size_t count = 0;
    for (Event event = EVENT_CPU + 1; event < EVENT_COUNT; event++) {
        const Losses *losses = &facts->losses[event];
        if (memcmp(losses, &(Losses){0}, sizeof *losses) == 0)
            continue;
        Pprof__EventLosses message = PPROF__EVENT_LOSSES__INIT;
        message.event = (char *)EVENTS[event].name;
        message.by_cause = (uint64_t *)losses->by_cause;
        message.n_by_cause = LOSS_CAUSE_COUNT;
        message.unexplained = losses->unexplained;
        messages[count++] = g_memdup2(&message, sizeof message);
    }
    return count;
}

void facts_write(const RecordingFacts *facts, const Profile *const *profiles, size_t count,
                 Dictionary *dictionary, GzipStream *stream)
{
    Pprof__Facts message = PPROF__FACTS__INIT;
    message.version = 1;
    message.id = facts->id;
    message.frequency_hz = facts->frequency_hz;
    message.start_unix_seconds = facts->start_unix_seconds;
    message.start_nanoseconds = facts->start_nanoseconds;
    message.duration_seconds = facts->duration_seconds;
    message.lost_collector_behind = facts->losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND];
    message.lost_cgroup_unknown = facts->losses[EVENT_CPU].by_cause[LOSS_CGROUP_UNKNOWN];
    message.lost_no_memory = facts->losses[EVENT_CPU].by_cause[LOSS_NO_MEMORY];
    message.lost_unexplained = facts->losses[EVENT_CPU].unexplained;
    Pprof__EventLosses *losses[EVENT_COUNT];
    message.losses = losses;
    message.n_losses = describe_other_losses(facts, losses);
    char *sampled_events[EVENT_COUNT];
    message.sampled_events = sampled_events;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (facts->sampled_events & EVENT_BIT(event))
            sampled_events[message.n_sampled_events++] = (char *)EVENTS[event].name;
    }
    message.truncation_is_unknown = facts->truncation_is_unknown;
    message.whole_runs = facts->whole_runs;
    message.has_closed_gaps = facts->has_closed_gaps;
    message.collector_cpu_seconds = facts->collector_cpu_seconds;
    message.peak_memory_bytes = facts->peak_memory_bytes;
    message.n_profiles = count;
    g_autofree Pprof__ProfileFacts **entries = message.profiles =
        g_new(Pprof__ProfileFacts *, count);
    for (size_t i = 0; i < count; i++) {
        entries[i] = describe_profile(profiles[i], facts, dictionary);
        Event event = profiles[i]->measure.event;
        if (event == EVENT_HOLDER || pprof_counts_lock_samples(facts, event))
            message.version = 3;
        else if (event != profiles[0]->measure.event)
            message.version = MAX(message.version, 2);
    }

    Pprof__Profile file = PPROF__PROFILE__INIT;
    file.facts = &message;
    gzip_stream_add(stream, &file.base);
    for (size_t i = 0; i < count; i++)
        protobuf_c_message_free_unpacked(&entries[i]->base, NULL);
    for (size_t i = 0; i < message.n_losses; i++)
        g_free(losses[i]);
}

/* False for a NaN too. */
static bool is_sensible(double number)
{
    return number >= 0 && number <= (double)MAX_SAMPLE_COUNT;
}

static bool refuse_number(GError **error)
{
    return fail(error, "a number that describes the recording is out of range");
}

static bool read_jvm(Unpacked *file, const Pprof__Jvm *message, Profile *profile, GError **error)
{
    JvmSummary jvm = {
        .pid = message->pid,
        .version = unpacked_text(file, message->version),
        .reason = unpacked_text(file, message->reason),
        .has_virtual_threads = message->has_virtual_threads,
    };
    const char *outcome = unpacked_text(file, message->helper);
    while (g_strcmp0(outcome, PPROF_HELPER_NAMES[jvm.helper]) != 0) {
        if (++jvm.helper == G_N_ELEMENTS(PPROF_HELPER_NAMES))
            return fail(error, "the helper's outcome in JVM %d is not known", jvm.pid);
    }
    profile_add_jvm(profile, &jvm);
    return true;
}

static bool read_profile(Unpacked *file, const Pprof__ProfileFacts *entry, Recording *recording,
                         GPtrArray *profiles, GError **error)
{
    if (!is_sensible(entry->limit_cores) || !is_sensible(entry->throttled_seconds) ||
        !is_sensible(entry->duration_seconds))
        return refuse_number(error);
    Measure measure = *entry->event ? (Measure){event_named(entry->event), unit_named(entry->unit)}
                                    : measure_of(EVENT_CPU);
    if (measure.event == EVENT_COUNT || measure.unit == UNIT_COUNT)
        return fail(error, "it has an event or a unit that is not known; " USE_LATER_RELEASE);
    ProfileIdentity identity = {
        .name = unpacked_text(file, entry->name),
        .cgroup = unpacked_text(file, entry->cgroup),
        .container_id = unpacked_text(file, entry->container_id),
        .container = unpacked_text(file, entry->container),
        .image = unpacked_text(file, entry->image),
        .pod = unpacked_text(file, entry->pod),
        .namespace = unpacked_text(file, entry->pod_namespace),
        .pod_uid = unpacked_text(file, entry->pod_uid),
    };
    Profile *profile = recording_add_profile(recording, &identity, measure);
    g_ptr_array_add(profiles, profile);
    profile->throttling = (Throttling){entry->limit_cores, entry->throttled_seconds};
    if (entry->duration_seconds > 0)
        profile->duration_seconds = entry->duration_seconds;
    for (size_t i = 0; i < entry->n_jvms; i++) {
        if (!read_jvm(file, entry->jvms[i], profile, error))
            return false;
    }
    return true;
}

/* Facts may come twice in a file, and then so does each of these. */
static void read_other_losses(const Pprof__EventLosses *message, RecordingFacts *facts)
{
    Event event = event_named(message->event);
    if (event == EVENT_COUNT)
        return;
    facts->losses[event].unexplained = message->unexplained;
    for (size_t i = 0; i < MIN(message->n_by_cause, LOSS_CAUSE_COUNT); i++)
        facts->losses[event].by_cause[i] = message->by_cause[i];
}

static bool has_sensible_numbers(const Pprof__Facts *message, const RecordingFacts *facts)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        double lost = (double)facts->losses[event].unexplained;
        for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
            lost += (double)facts->losses[event].by_cause[cause];
        if (!is_sensible(lost))
            return false;
    }
    return message->frequency_hz <= SECOND_NS && message->start_unix_seconds >= 0 &&
           message->start_unix_seconds <= MAX_UNIX_SECONDS &&
           message->start_nanoseconds < SECOND_NS && is_sensible(message->duration_seconds) &&
           is_sensible(message->collector_cpu_seconds) &&
           is_sensible((double)message->peak_memory_bytes);
}

bool facts_read(Unpacked *file, Recording *recording, GPtrArray *profiles, GError **error)
{
    const Pprof__Facts *message = file->message->facts;
    if (message->version == 0 || message->version > PPROF_VERSION)
        return fail(error,
                    "it has version %" PRIu32
                    " of jprof-bpf's additions to pprof; " USE_LATER_RELEASE,
                    message->version);
    if (message->n_profiles > PPROF_MAX_PROFILES)
        return fail(error, "it holds more than %d profiles", PPROF_MAX_PROFILES);

    recording->facts = (RecordingFacts){
        .id = message->id,
        .frequency_hz = message->frequency_hz,
        .start_unix_seconds = message->start_unix_seconds,
        .start_nanoseconds = message->start_nanoseconds,
        .duration_seconds = message->duration_seconds,
        .losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND] = message->lost_collector_behind,
        .losses[EVENT_CPU].by_cause[LOSS_CGROUP_UNKNOWN] = message->lost_cgroup_unknown,
        .losses[EVENT_CPU].by_cause[LOSS_NO_MEMORY] = message->lost_no_memory,
        .losses[EVENT_CPU].unexplained = message->lost_unexplained,
        .truncation_is_unknown = message->truncation_is_unknown,
        .whole_runs = message->whole_runs,
        .has_closed_gaps = message->has_closed_gaps,
        .collector_cpu_seconds = message->collector_cpu_seconds,
        .peak_memory_bytes = message->peak_memory_bytes,
    };
    for (size_t i = 0; i < message->n_losses; i++)
        read_other_losses(message->losses[i], &recording->facts);
    for (size_t i = 0; i < message->n_sampled_events; i++)
        recording->facts.sampled_events |=
            EVENT_BIT(event_named(message->sampled_events[i])) & ALL_EVENTS;
    if (!has_sensible_numbers(message, &recording->facts))
        return refuse_number(error);
    for (size_t i = 0; i < message->n_profiles; i++) {
        if (!read_profile(file, message->profiles[i], recording, profiles, error))
            return false;
    }
    return unpacked_check_texts(file, error);
}
