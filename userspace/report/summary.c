#include "report/summary.h"

#include <jansson.h>
#include <math.h>

#define SUMMARY_FORMAT 1

static const char *const HELPER_OUTCOMES[] = {
    [HELPER_LOADED] = "loaded",
    [HELPER_SKIPPED] = "skipped",
    [HELPER_FAILED] = "failed",
};

static const char *const ACTIVITIES[ACTIVITY_COUNT] = {
    [ACTIVITY_JAVA] = "java",     [ACTIVITY_GC] = "gc",         [ACTIVITY_JIT] = "jit",
    [ACTIVITY_NATIVE] = "native", [ACTIVITY_KERNEL] = "kernel",
};

static const char *const LOSS_CAUSES[LOSS_CAUSE_COUNT] = {
    [LOSS_COLLECTOR_BEHIND] = "collector fell behind",
    [LOSS_CGROUP_UNKNOWN] = "cgroup unknown",
    [LOSS_NO_MEMORY] = "memory limit reached",
};

static const char *const MERGED_KINDS[] = {
    [MERGED_ALL] = "all",
    [MERGED_REPLICAS] = "replicas",
};

static json_t *integer_unless_zero(json_int_t value)
{
    return value ? json_integer(value) : json_null();
}

/* An integer, as far as a double is exact. */
static json_t *describe_count(double count)
{
    return count <= (double)MAX_SAMPLE_COUNT ? json_integer((json_int_t)count) : json_real(count);
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *describe_jvms(const Profile *profile)
{
    json_t *jvms = json_array();
    for (size_t i = 0; i < profile_jvm_count(profile); i++) {
        const JvmSummary *jvm = profile_jvm(profile, i);
        json_array_append_new(jvms, json_pack("{s:i, s:s?, s:s, s:s?}", "pid", jvm->pid, "version",
                                              jvm->version, "helper", HELPER_OUTCOMES[jvm->helper],
                                              "reason", jvm->reason));
    }
    return jvms;
}

static json_t *describe_causes(const GArray *tallies)
{
    json_t *causes = json_object();
    for (guint i = 0; i < tallies->len; i++) {
        const Tally *cause = &g_array_index(tallies, Tally, i);
        json_object_set_new(causes, cause->name, describe_count(cause->count));
    }
    return causes;
}

static json_t *describe_methods(const GArray *tallies)
{
    json_t *methods = json_array();
    for (guint i = 0; i < tallies->len; i++) {
        const Tally *method = &g_array_index(tallies, Tally, i);
        json_array_append_new(methods, json_pack("{s:s, s:o}", "name", method->name, "samples",
                                                 describe_count(method->count)));
    }
    return methods;
}

static json_t *describe_activity(const ActivitySplit *split)
{
    json_t *json = json_object();
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        json_object_set_new(json, ACTIVITIES[activity], json_integer(split->samples[activity]));
    return json;
}

static void add_stats(json_t *json, const ProfileStats *stats)
{
    json_object_set_new(json, "samples_by_activity", describe_activity(&stats->activity));
    json_object_set_new(json, "truncated_samples", json_integer(stats->truncated_samples));
    json_object_set_new(json, "truncated_by_cause", describe_causes(stats->truncation_causes));
    json_object_set_new(json, "java_frames", describe_count(stats->java_frames));
    json_object_set_new(json, "unnamed_java_frames", describe_count(stats->unnamed_java_frames));
    json_object_set_new(json, "unnamed_by_cause", describe_causes(stats->unnamed_causes));
    json_object_set_new(json, "coarse_samples", json_integer(stats->coarse_samples));
    json_t *hottest = describe_methods(stats->hottest);
    json_object_set(json, "hottest_method", json_array_get(hottest, 0) ?: json_null());
    json_object_set_new(json, "hottest_methods", hottest);
}

static json_t *describe_identity(const ProfileIdentity *identity)
{
    return json_pack("{s:s, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?}", "name", identity->name,
                     "cgroup", identity->cgroup, "container_id", identity->container_id,
                     "container", identity->container, "image", identity->image, "pod",
                     identity->pod, "namespace", identity->namespace, "pod_uid", identity->pod_uid);
}

static json_t *describe_entry(const ReportEntry *entry)
{
    const ProfileStats *stats = &entry->stats;
    json_t *json = describe_identity(profile_identity(entry->profile));
    json_object_set_new(json, "samples", json_integer(stats->samples));
    json_object_set_new(json, "cores_used", real_or_null(entry->cores_used));
    json_object_set_new(json, "sampled_seconds",
                        real_or_null(profile_duration_seconds(entry->profile) ?: NAN));
    Throttling throttling = profile_throttling(entry->profile);
    bool has_limit = throttling.limit_cores > 0;
    json_object_set_new(json, "cpu_limit_cores",
                        real_or_null(has_limit ? throttling.limit_cores : NAN));
    json_object_set_new(json, "throttled_seconds",
                        real_or_null(has_limit ? throttling.throttled_seconds : NAN));
    add_stats(json, stats);
    json_object_set_new(json, "files",
                        json_pack("{s:s, s:s, s:s}", "html", entry->html_file, "folded",
                                  entry->folded_file, "pprof", entry->pprof_file));
    json_object_set_new(json, "jvms", describe_jvms(entry->profile));
    return json;
}

/* Names need not be unique, so its profiles go by their pages. */
static json_t *describe_merged(const MergedPage *page)
{
    json_t *members = json_array();
    uint64_t samples = 0;
    for (guint i = 0; i < page->entries->len; i++) {
        const ReportEntry *entry = g_ptr_array_index(page->entries, i);
        json_array_append_new(members, json_string(entry->html_file));
        samples += entry->stats.samples;
    }
    return json_pack("{s:s, s:s, s:I, s:{s:s}, s:o}", "kind", MERGED_KINDS[page->kind], "name",
                     page->name, "samples", (json_int_t)samples, "files", "html", page->html_file,
                     "members", members);
}

static json_t *describe_losses(const RecordingFacts *facts)
{
    json_t *causes = json_object();
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
        if (facts->losses[EVENT_CPU].by_cause[cause] > 0)
            json_object_set_new(causes, LOSS_CAUSES[cause],
                                json_integer(facts->losses[EVENT_CPU].by_cause[cause]));
    }
    if (facts->losses[EVENT_CPU].unexplained > 0)
        json_object_set_new(causes, UNRECORDED_CAUSE,
                            json_integer(facts->losses[EVENT_CPU].unexplained));
    return causes;
}

static json_t *describe_cost(const RecordingFacts *facts)
{
    return json_pack("{s:o, s:o}", "collector_cpu_seconds",
                     real_or_null(facts->collector_cpu_seconds ?: NAN), "peak_memory_bytes",
                     integer_unless_zero(facts->peak_memory_bytes));
}

static json_t *describe_recording(Recording *recording)
{
    const RecordingFacts *facts = recording_facts(recording);
    json_t *json = json_object();
    json_object_set_new(json, "format", json_integer(SUMMARY_FORMAT));
    json_object_set_new(json, "start_unix_seconds", integer_unless_zero(facts->start_unix_seconds));
    json_object_set_new(json, "frequency_hz", integer_unless_zero(facts->frequency_hz));
    json_object_set_new(json, "duration_seconds", real_or_null(facts->duration_seconds ?: NAN));
    json_object_set_new(json, "samples",
                        json_integer(recording_sample_count(recording, EVENT_CPU)));
    json_object_set_new(json, "lost_samples",
                        json_integer(recording_lost_count(recording, EVENT_CPU)));
    json_object_set_new(json, "lost_by_cause", describe_losses(facts));
    json_object_set_new(json, "truncation_is_known", json_boolean(!facts->truncation_is_unknown));
    json_object_set_new(json, "cost", describe_cost(facts));
    return json;
}

/* In JSON, `<` can occur only inside a string, where its escape means the same. */
static int append_without_tags(const char *bytes, size_t length, void *text)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<')
            g_string_append(text, "\\u003C");
        else
            g_string_append_c(text, bytes[i]);
    }
    return 0;
}

static json_t *describe_profiles(Recording *recording, const ReportEntry *const *entries,
                                 size_t count)
{
    json_t *profiles = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(profiles, describe_entry(entries[i]));
    json_t *summary = describe_recording(recording);
    json_object_set_new(summary, "profiles", profiles);
    return summary;
}

static char *as_text(const json_t *summary)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(summary, append_without_tags, text,
                       JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7));
    return g_string_free(g_string_append_c(text, '\n'), false);
}

char *summary_format(Recording *recording, const ReportEntry *const *entries, size_t count)
{
    json_auto_t *summary = describe_profiles(recording, entries, count);
    return as_text(summary);
}

char *summary_format_report(Recording *recording, const GPtrArray *entries,
                            const GPtrArray *merged_pages, const GPtrArray *left_out)
{
    json_auto_t *summary =
        describe_profiles(recording, (const ReportEntry *const *)entries->pdata, entries->len);
    json_t *merged = json_array();
    for (guint i = 0; i < merged_pages->len; i++)
        json_array_append_new(merged, describe_merged(g_ptr_array_index(merged_pages, i)));
    json_object_set_new(summary, "merged", merged);
    json_auto_t *names = json_array();
    for (guint i = 0; i < left_out->len; i++)
        json_array_append_new(names, json_string(left_out->pdata[i]));
    if (left_out->len > 0)
        json_object_set(summary, "left_out", names);
    return as_text(summary);
}
