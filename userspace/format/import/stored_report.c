#include "format/import/stored_report.h"

#include "base/fd.h"
#include "format/bounds.h"
#include "format/input.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define SUMMARY_FORMAT 1
#define MAX_SUMMARY_BYTES ((size_t)MAX_SUMMARY_MIB << 20)
#define MAX_SECONDS 1e11
#define MAX_RATE_HZ 1e9

static json_t *parse_summary(int fd, GError **error)
{
    g_autoptr(Input) input = input_new(fd, error);
    if (!input || !input_fill(input, MAX_SUMMARY_BYTES + 1, error))
        return NULL;
    size_t length;
    const char *text = input_bytes(input, &length);
    if (length > MAX_SUMMARY_BYTES) {
        fail(error, "it holds more than %d MiB", MAX_SUMMARY_MIB);
        return NULL;
    }
    json_error_t problem;
    json_t *summary = json_loadb(text, length, 0, &problem);
    if (!summary)
        fail(error, "line %d is no valid JSON: %s", problem.line, problem.text);
    return summary;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* 0, which stands for unknown, unless it is a number from there to `most`. */
static double number_of(const json_t *object, const char *key, double most)
{
    double number = json_number_value(json_object_get(object, key));
    return number > 0 && number <= most ? number : 0;
}

static const char *file_of(const StoredReport *report, size_t index, Event event, const char *kind)
{
    const json_t *json = json_array_get(report->profiles, index);
    if (event != EVENT_CPU)
        json = json_object_get(json_object_get(json, "events"), EVENTS[event].name);
    return text_of(json_object_get(json, "files"), kind);
}

static bool names_own_files(const StoredReport *report, size_t index)
{
    bool names_any = false;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const char *folded = file_of(report, index, event, "folded");
        const char *pprof = file_of(report, index, event, "pprof");
        if (strchr(folded ?: "", '/') || strchr(pprof ?: "", '/'))
            return false;
        names_any |= pprof || (folded && event == EVENT_CPU);
    }
    return names_any;
}

static bool check_summary(const StoredReport *report, GError **error)
{
    if (json_integer_value(json_object_get(report->summary, "format")) != SUMMARY_FORMAT ||
        !json_is_array(report->profiles))
        return fail(error, "it is no summary of format %d", SUMMARY_FORMAT);
    for (size_t i = 0; i < json_array_size(report->profiles); i++) {
        if (!names_own_files(report, i))
            return fail(error, "profile %zu does not name files of this folder", i + 1);
    }
    return true;
}

int stored_report_open_file(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fail(error, "%s is no plain file; to read what it leads to, name that file itself", path);
        return -1;
    }
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "cannot open %s", path);
    return fd;
}

StoredReport *stored_report_open(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, SUMMARY_FILE, NULL);
    if (access(path, F_OK) < 0 && errno == ENOENT) {
        fail(error, "%s is no report folder, as it has no " SUMMARY_FILE "; name the files in it",
             folder);
        return NULL;
    }
    scoped_fd int fd = stored_report_open_file(path, error);
    if (fd < 0)
        return NULL;

    g_autoptr(StoredReport) report = g_new(StoredReport, 1);
    *report = (StoredReport){.folder = g_strdup(folder), .summary = parse_summary(fd, error)};
    report->profiles = json_object_get(report->summary, "profiles");
    if (report->summary && check_summary(report, error))
        return g_steal_pointer(&report);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

void stored_report_free(StoredReport *report)
{
    json_decref(report->summary);
    g_free(report->folder);
    g_free(report);
}

char *stored_report_path(const StoredReport *report, size_t index, Event event, const char *kind)
{
    const char *file = file_of(report, index, event, kind);
    return file ? g_build_filename(report->folder, file, NULL) : NULL;
}

static RecordingFacts read_facts(const json_t *summary)
{
    const json_t *cost = json_object_get(summary, "cost");
    return (RecordingFacts){
        .frequency_hz = (unsigned)number_of(summary, "frequency_hz", MAX_RATE_HZ),
        .start_unix_seconds = (int64_t)number_of(summary, "start_unix_seconds", MAX_SECONDS),
        .duration_seconds = number_of(summary, "duration_seconds", MAX_SECONDS),
        .losses[EVENT_CPU].unexplained =
            (uint64_t)number_of(summary, "lost_samples", MAX_SAMPLE_COUNT),
        .truncation_is_unknown = json_is_false(json_object_get(summary, "truncation_is_known")),
        .collector_cpu_seconds = number_of(cost, "collector_cpu_seconds", MAX_SECONDS),
        .peak_memory_bytes = (uint64_t)number_of(cost, "peak_memory_bytes", MAX_SAMPLE_COUNT),
    };
}

static ProfileIdentity read_identity(const json_t *json)
{
    return (ProfileIdentity){
        .name = text_of(json, "name"),
        .cgroup = text_of(json, "cgroup"),
        .container_id = text_of(json, "container_id"),
        .container = text_of(json, "container"),
        .image = text_of(json, "image"),
        .pod = text_of(json, "pod"),
        .namespace = text_of(json, "namespace"),
        .pod_uid = text_of(json, "pod_uid"),
    };
}

static JvmSummary read_jvm(const json_t *json)
{
    const char *helper = text_of(json, "helper");
    bool is_loaded = g_strcmp0(helper, "loaded") == 0;
    HelperOutcome otherwise = g_strcmp0(helper, "failed") == 0 ? HELPER_FAILED : HELPER_SKIPPED;
    return (JvmSummary){
        .pid = (int)number_of(json, "pid", G_MAXINT),
        .version = text_of(json, "version"),
        .helper = is_loaded ? HELPER_LOADED : otherwise,
        .reason = text_of(json, "reason") ?: (is_loaded ? NULL : UNKNOWN_NAME),
        .has_virtual_threads = json_is_true(json_object_get(json, "virtual_threads")),
    };
}

void stored_report_describe(const StoredReport *report, size_t index, Recording *recording)
{
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    if (profiles->len == 0)
        return;
    Profile *profile = g_ptr_array_index(profiles, 0);
    const json_t *json = json_array_get(report->profiles, index);
    recording->facts = read_facts(report->summary);
    ProfileIdentity identity = read_identity(json);
    profile_set_identity(profile, &identity);
    profile->throttling = (Throttling){
        .limit_cores = number_of(json, "cpu_limit_cores", G_MAXINT),
        .throttled_seconds = number_of(json, "throttled_seconds", MAX_SECONDS),
    };
    profile->duration_seconds = number_of(json, "sampled_seconds", MAX_SECONDS);
    const json_t *jvms = json_object_get(json, "jvms");
    for (size_t i = 0; i < json_array_size(jvms); i++) {
        JvmSummary jvm = read_jvm(json_array_get(jvms, i));
        profile_add_jvm(profile, &jvm);
    }
}
