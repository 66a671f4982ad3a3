#include "profile/merge.h"

#include "base/clock.h"
#include "base/hash.h"
#include "format/bounds.h"
#include "format/import/path_names.h"
#include "profile/timeline.h"
#include "profile/editing.h"

#include <inttypes.h>
#include <string.h>

/* No count of samples in a real file is at least this on every line. */
#define LEAST_PERIOD 10000

/* A profile of the result. */
typedef struct {
    Profile *profile;
    GHashTable *spans; /* those that it has samples of */
    GHashTable *jvms;  /* as text */
    double seconds;
    bool lacks_duration;
} Target;

/* The stored samples that came from one profile of one file. */
typedef struct {
    Profile *profile;
    size_t first, end;
    const Span *span;
} Part;

struct Merger {
    Recording *recording;
    GPtrArray *warnings;
    GHashTable *targets; /* by describe_identity() */
    GPtrArray *spans;
    GHashTable *spans_by_facts;
    GHashTable *counted_losses;
    GHashTable *paths_by_content; /* to find copies */
    GArray *parts;
    GPtrArray *unnamed_paths; /* of the files without an identity */
    Profile *unnamed;
    char *path_with_periods, *path_with_samples;
};

static void target_free(gpointer data)
{
    Target *target = data;
    g_hash_table_unref(target->spans);
    g_hash_table_unref(target->jvms);
    g_free(target);
}

static void span_free(gpointer span)
{
    g_free(((Span *)span)->path);
    g_free(span);
}

Merger *merger_new(Recording *recording, GPtrArray *warnings)
{
    Merger *merger = g_new(Merger, 1);
    *merger = (Merger){
        .recording = recording,
        .warnings = warnings,
        .targets = g_hash_table_new_full(text_hash, g_str_equal, g_free, target_free),
        .spans = g_ptr_array_new_with_free_func(span_free),
        .spans_by_facts = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
        .counted_losses = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
        .paths_by_content = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free),
        .parts = g_array_new(false, false, sizeof(Part)),
        .unnamed_paths = g_ptr_array_new_with_free_func(g_free),
    };
    return merger;
}

void merger_free(Merger *merger)
{
    g_hash_table_unref(merger->targets);
    g_ptr_array_unref(merger->spans);
    g_hash_table_unref(merger->spans_by_facts);
    g_hash_table_unref(merger->counted_losses);
    g_hash_table_unref(merger->paths_by_content);
    g_array_unref(merger->parts);
    g_ptr_array_unref(merger->unnamed_paths);
    g_free(merger->path_with_periods);
    g_free(merger->path_with_samples);
    g_free(merger);
}

static bool has_identity(const Profile *profile)
{
    return !g_str_equal(profile_identity(profile)->name, UNKNOWN_NAME);
}

/* The separator is no UTF-8, so no name holds it. */
static char *describe_identity(const ProfileIdentity *id)
{
    return g_strjoin("\xff", id->name, id->cgroup ?: "", id->container_id ?: "",
                     id->container ?: "", id->image ?: "", id->pod ?: "", id->namespace ?: "",
                     id->pod_uid ?: "", NULL);
}

static bool are_losses_new(Merger *merger, const Span *span, Recording *source)
{
    char *key =
        g_strdup_printf("%p/%" PRIu64, (const void *)span, recording_lost_count(source, EVENT_CPU));
    return g_hash_table_add(merger->counted_losses, key);
}

/*
 * Our files of one recording have the same facts. So have the queries of one range on several
 * nodes, but for their losses. Nothing says so of others' files.
 */
static const Span *find_span(Merger *merger, Recording *source, bool is_ours, const char *path)
{
    const RecordingFacts *facts = recording_facts(source);
    g_autofree char *key =
        g_strdup_printf("%" PRId64 "/%u/%.7g/%" PRIu64, facts->start_unix_seconds,
                        facts->frequency_hz, facts->duration_seconds, facts->peak_memory_bytes);
    is_ours &= facts->start_unix_seconds != 0;
    Span *known = is_ours ? g_hash_table_lookup(merger->spans_by_facts, key) : NULL;
    Span *span = known ?: g_new(Span, 1);
    if (!known) {
        *span = (Span){.facts = *facts, .path = g_strdup(path)};
        g_ptr_array_add(merger->spans, span);
        if (is_ours)
            g_hash_table_insert(merger->spans_by_facts, g_steal_pointer(&key), span);
    }
    if (are_losses_new(merger, span, source) && known)
        span_facts_add_losses(&span->facts, facts, 1);
    return span;
}

static Target *find_target(Merger *merger, const ProfileIdentity *identity)
{
    g_autofree char *key = describe_identity(identity);
    Target *target = g_hash_table_lookup(merger->targets, key);
    if (target)
        return target;
    target = g_new(Target, 1);
    *target = (Target){
        .profile = recording_add_profile(merger->recording, identity, measure_of(EVENT_CPU)),
        .spans = g_hash_table_new(NULL, NULL),
        .jvms = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
    };
    g_hash_table_insert(merger->targets, g_steal_pointer(&key), target);
    return target;
}

/* Tells apart a unit's samples on two nodes, which may be equally many. */
static uint64_t sum_of_times(const Profile *profile)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < profile_stored_count(profile); i++)
        sum += profile_sample(profile, i)->time_ns * profile_sample(profile, i)->count;
    return sum;
}

static bool is_copy(Merger *merger, const Target *target, const Span *span, const Profile *profile,
                    const char *path)
{
    g_autofree char *key =
        g_strdup_printf("%p/%p/%" PRIu64 "/%" PRIu64, (const void *)target, (const void *)span,
                        profile_sample_count(profile), sum_of_times(profile));
    const char *original = g_hash_table_lookup(merger->paths_by_content, key);
    if (original)
        g_ptr_array_add(merger->warnings, g_strdup_printf(SAME_SAMPLES_WARNING, path, original));
    else
        g_hash_table_insert(merger->paths_by_content, g_steal_pointer(&key), g_strdup(path));
    return original;
}

static void add_facts(Target *target, const Span *span, const Profile *from)
{
    if (g_hash_table_add(target->spans, (gpointer)span)) {
        target->seconds += profile_duration_seconds(from);
        target->lacks_duration |= profile_duration_seconds(from) <= 0;
        profile_set_duration(target->profile, target->lacks_duration ? 0 : target->seconds);
    }
    Throttling throttling = profile_throttling(target->profile);
    throttling.limit_cores = MAX(throttling.limit_cores, profile_throttling(from).limit_cores);
    throttling.throttled_seconds += profile_throttling(from).throttled_seconds;
    profile_set_throttling(target->profile, throttling);

    /* Two JVMs of one file are two, even if they read the same. */
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    for (size_t i = 0; i < profile_jvm_count(from); i++) {
        const JvmSummary *jvm = profile_jvm(from, i);
        g_autofree char *key = g_strdup_printf("%d/%d/%s/%s", jvm->pid, jvm->helper,
                                               jvm->version ?: "", jvm->reason ?: "");
        if (g_hash_table_contains(target->jvms, key))
            continue;
        profile_add_jvm(target->profile, jvm);
        g_ptr_array_add(added, g_steal_pointer(&key));
    }
    for (guint i = 0; i < added->len; i++)
        g_hash_table_add(target->jvms, added->pdata[i]);
}

/* perf's tools add up periods, in cycles or nanoseconds, where others count samples. */
static void note_unit(Merger *merger, const Profile *profile, const char *path)
{
    bool has_periods = true;
    for (size_t i = 0; i < profile_stored_count(profile); i++)
        has_periods &= profile_sample(profile, i)->count >= LEAST_PERIOD;
    char **example = has_periods ? &merger->path_with_periods : &merger->path_with_samples;
    *example = *example ?: g_strdup(path);
}

static bool add_profile(Merger *merger, Recording *source, const Profile *from, const char *path,
                        GError **error)
{
    const Span *span = find_span(merger, source, has_identity(from), path);
    Target *target = find_target(merger, profile_identity(from));
    if (is_copy(merger, target, span, from, path))
        return true;
    if (profile_sample_count(from) >
        MAX_SAMPLE_COUNT - recording_sample_count(merger->recording, EVENT_CPU))
        return fail(error, "the counts add up to more than 2^53");

    Part part = {target->profile, .first = profile_stored_count(target->profile), .span = span};
    profile_copy_samples(target->profile, from);
    part.end = profile_stored_count(target->profile);
    g_array_append_val(merger->parts, part);
    add_facts(target, span, from);
    note_unit(merger, from, path);
    if (!has_identity(from)) {
        merger->unnamed = target->profile;
        g_ptr_array_add(merger->unnamed_paths, g_strdup(path));
    }
    return stack_tree_size(profile_stacks(target->profile)) <= MAX_CALL_NODES ||
           fail(error, "the call tree has more than %d nodes", MAX_CALL_NODES);
}

bool merger_add(Merger *merger, Recording *source, const char *path, GError **error)
{
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(source);
    /* A window of the agent without samples is still time sampled, and may have lost them all. */
    if (profiles->len == 0 && !recording_facts(source)->truncation_is_unknown)
        find_span(merger, source, true, path);
    for (guint i = 0; i < profiles->len; i++) {
        if (!add_profile(merger, source, profiles->pdata[i], path, error))
            return false;
    }
    return true;
}

static void name_after_files(Profile *profile, const GPtrArray *paths)
{
    g_autofree char *first = path_stem(paths->pdata[0]);
    g_autofree char *second = paths->len == 2 ? path_stem(paths->pdata[1]) : NULL;
    g_autofree char *name = paths->len > 2 ? g_strdup_printf("%s+%u", first, paths->len - 1)
                                           : g_strjoin("+", first, second, NULL);
    profile_set_identity(profile, &(ProfileIdentity){.name = name});
}

static void warn_of_rates(Merger *merger, unsigned highest)
{
    const Span *slower = NULL;
    const Span *without_rate = NULL;
    for (guint i = 0; i < merger->spans->len; i++) {
        const Span *span = g_ptr_array_index(merger->spans, i);
        if (span->facts.frequency_hz < highest)
            *(span->facts.frequency_hz ? &slower : &without_rate) = span;
    }
    if (slower)
        g_ptr_array_add(merger->warnings,
                        g_strdup_printf("the files differ in rate; counts such as those of %s, at "
                                        "%u Hz, are scaled to %u Hz",
                                        slower->path, slower->facts.frequency_hz, highest));
    if (without_rate)
        g_ptr_array_add(merger->warnings,
                        g_strdup_printf("%s gives no rate; its shares are right only if it was "
                                        "sampled at %u Hz, and cores used are left out",
                                        without_rate->path, highest));
    if (merger->path_with_periods && merger->path_with_samples)
        g_ptr_array_add(merger->warnings,
                        g_strdup_printf("%s seems to count cycles or nanoseconds; if so, it drowns "
                                        "the samples of %s",
                                        merger->path_with_periods, merger->path_with_samples));
}

static bool adjust_parts(Merger *merger, unsigned rate, GError **error)
{
    for (guint i = 0; i < merger->parts->len; i++) {
        const Part *part = &g_array_index(merger->parts, Part, i);
        double weight = span_weight(part->span, rate);
        double more = 0;
        for (size_t j = part->first; j < part->end; j++)
            more += (double)profile_sample(part->profile, j)->count * (weight - 1);
        if (more >
            (double)(MAX_SAMPLE_COUNT - recording_sample_count(merger->recording, EVENT_CPU)))
            return fail(error, "the counts add up to more than 2^53");
        double delay_ns = MIN(part->span->offset_seconds * SECOND_NS, 0x1p62);
        profile_adjust_samples(part->profile, part->first, part->end, (uint64_t)delay_ns, weight);
    }
    return true;
}

bool merger_finish(Merger *merger, GError **error)
{
    if (merger->parts->len == 0)
        return fail(error, "there are no samples in any of the files");
    if (merger->unnamed)
        name_after_files(merger->unnamed, merger->unnamed_paths);
    *recording_facts(merger->recording) = spans_join(merger->spans);
    unsigned rate = spans_highest_rate(merger->spans);
    warn_of_rates(merger, rate);
    return adjust_parts(merger, rate, error);
}
