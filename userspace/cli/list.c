#include "cli/commands.h"

#include "base/fd.h"
#include "base/messages.h"
#include "cli/survey.h"
#include "report/columns.h"
#include "report/helper_notes.h"
#include "runtime/hotspot/jvm_support.h"
#include "system/host/checks.h"

#include <jansson.h>

#define LIST_FORMAT 1

static const struct {
    const char *json; /* as summary.json would say */
    const char *cell;
    const char *note; /* NULL if the cell says all */
} WORDS[] = {
    [FORECAST_LOAD] = {"loaded", "would load", NULL},
    [FORECAST_IS_LOADED] = {"loaded", "loaded", NULL},
    [FORECAST_SKIP] = {"skipped", "would skip", "would be skipped"},
    [FORECAST_FAIL] = {"failed", "would fail", "would fail"},
    [FORECAST_UNKNOWN] = {NULL, "unknown", "unknown"},
};

enum {
    NAME,
    ID,
    IMAGE,
    PID,
    JAVA,
    HELPER,
    COLUMN_COUNT,
};

/* Names are never cut, so that they can be copied. An image is cut at its start, the registry. */
static const Column COLUMNS[COLUMN_COUNT] = {
    [NAME] = {"NAME", .elision = ELIDE_NEVER},   [ID] = {"ID", .elision = ELIDE_NEVER},
    [IMAGE] = {"IMAGE", .elision = ELIDE_START}, [PID] = {"PID", .is_number = true},
    [JAVA] = {"JAVA", .elision = ELIDE_NEVER},   [HELPER] = {"HELPER", .elision = ELIDE_NEVER},
};

static char *helper_cell(const SurveyedJvm *jvm)
{
    const char *words = WORDS[jvm->forecast].cell;
    if (jvm->forecast == FORECAST_IS_LOADED)
        return g_strjoin(" ", words, jvm->reason, NULL);
    return g_strconcat(words, jvm->unchecked.seccomp || jvm->unchecked.map_lock ? "*" : "", NULL);
}

static char *java_cell(const SurveyedJvm *jvm)
{
    const char *title = jvm->unwalkable ? jvm->unwalkable->title : NULL;
    return title ? g_strjoin(" ", title, jvm->version, NULL) : g_strdup(jvm->version ?: "unknown");
}

/* `jvm` is NULL for a container without one. */
static GStrv row_of(const Container *container, const SurveyedJvm *jvm)
{
    GStrv row = g_new0(char *, COLUMN_COUNT + 1);
    row[NAME] = g_utf8_make_valid(container->name, -1);
    row[ID] = g_strndup(container->id ?: NO_VALUE, SHORT_ID_LENGTH);
    row[IMAGE] = g_utf8_make_valid(container->image ?: NO_VALUE, -1);
    row[PID] = jvm ? g_strdup_printf("%d", jvm->pid) : g_strdup(NO_VALUE);
    row[JAVA] = jvm ? java_cell(jvm) : g_strdup(NO_VALUE);
    row[HELPER] = jvm ? helper_cell(jvm) : g_strdup(NO_VALUE);
    return row;
}

static void note_jvm(HelperNotes *notes, const char *name, const SurveyedJvm *jvm)
{
    const char *doubt = "not certain (*)";
    if (WORDS[jvm->forecast].note)
        helper_notes_add(notes, WORDS[jvm->forecast].note, name, jvm->reason);
    if (jvm->unchecked.seccomp)
        helper_notes_add(notes, doubt, name,
                         "only a recording checks its seccomp filter; most containers have one, "
                         "and Docker's default allows the helper");
    if (jvm->unchecked.map_lock)
        helper_notes_add(
            notes, doubt, name,
            "only a recording checks whether the perf map in its /tmp is still in use");
}

static char *format_table(const GPtrArray *surveyed)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(HelperNotes) notes = helper_notes_new();
    for (guint i = 0; i < surveyed->len; i++) {
        const SurveyedContainer *found = g_ptr_array_index(surveyed, i);
        if (found->jvms->len == 0)
            g_ptr_array_add(rows, row_of(found->container, NULL));
        for (guint j = 0; j < found->jvms->len; j++) {
            const SurveyedJvm *jvm = &g_array_index(found->jvms, SurveyedJvm, j);
            GStrv row = row_of(found->container, jvm);
            g_ptr_array_add(rows, row);
            note_jvm(notes, row[NAME], jvm);
        }
    }

    GString *text = g_string_new(NULL);
    if (rows->len)
        columns_append(text, COLUMNS, COLUMN_COUNT, rows);
    size_t table_end = text->len;
    helper_notes_append(notes, text);
    if (text->len > table_end)
        g_string_insert_c(text, (gssize)table_end, '\n');
    return g_string_free(text, false);
}

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *describe_jvm(const SurveyedJvm *jvm)
{
    json_t *unchecked = json_array();
    if (jvm->unchecked.seccomp)
        json_array_append_new(unchecked, json_string("seccomp"));
    if (jvm->unchecked.map_lock)
        json_array_append_new(unchecked, json_string("map_lock"));
    return json_pack("{s:i, s:s?, s:s?, s:s?, s:o, s:s?, s:b}", "pid", jvm->pid, "version",
                     jvm->version, "helper", WORDS[jvm->forecast].json, "reason", jvm->reason,
                     "unchecked", unchecked, "unwalkable",
                     jvm->unwalkable ? jvm->unwalkable->key : NULL, "untested",
                     jvm->feature > NEWEST_TESTED_RELEASE);
}

static json_t *describe_container(const SurveyedContainer *found)
{
    const Container *container = found->container;
    json_t *json = json_object();
    json_object_set_new(json, "name", text_or_null(container->name));
    json_object_set_new(json, "cgroup", text_or_null(container->cgroup));
    json_object_set_new(json, "container_id", text_or_null(container->id));
    json_object_set_new(json, "container", text_or_null(container->own_name));
    json_object_set_new(json, "image", text_or_null(container->image));
    json_object_set_new(json, "pod", text_or_null(container->pod));
    json_object_set_new(json, "namespace", text_or_null(container->namespace));
    json_object_set_new(json, "pod_uid", text_or_null(container->pod_uid));

    json_t *jvms = json_array();
    for (guint i = 0; i < found->jvms->len; i++)
        json_array_append_new(jvms, describe_jvm(&g_array_index(found->jvms, SurveyedJvm, i)));
    json_object_set_new(json, "jvms", jvms);
    return json;
}

static char *format_json(const GPtrArray *surveyed)
{
    json_t *profiles = json_array();
    for (guint i = 0; i < surveyed->len; i++)
        json_array_append_new(profiles, describe_container(g_ptr_array_index(surveyed, i)));
    json_auto_t *list = json_pack("{s:i, s:o}", "format", LIST_FORMAT, "profiles", profiles);
    g_autofree char *text = json_dumps(list, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    return g_strconcat(text, "\n", NULL);
}

static void warn_of_gaps(const Selection *selection, const GPtrArray *surveyed)
{
    g_autoptr(Finding) privileges = privileges_check();
    if (privileges->status == CHECK_WARNING)
        print_message("warning", "%s", privileges->message);

    g_autoptr(GPtrArray) misses = selection_explain_misses(selection);
    print_warnings(misses);

    for (guint i = 0; i < surveyed->len; i++) {
        const SurveyedContainer *found = g_ptr_array_index(surveyed, i);
        if (found->is_incomplete)
            print_message("warning", "not all of %s could be read, so JVMs in it may be missing",
                          found->container->name);
    }
}

static void warn_of_releases(const GPtrArray *surveyed)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < surveyed->len; i++) {
        const GArray *jvms = ((const SurveyedContainer *)g_ptr_array_index(surveyed, i))->jvms;
        for (guint j = 0; j < jvms->len; j++)
            jvm_support_warn_of_release(g_array_index(jvms, SurveyedJvm, j).feature, warnings);
    }
    print_warnings(warnings);
}

/* A host has many units and pause containers, and few of them are of interest. */
static bool is_worth_showing(const SurveyedContainer *found, const Targets *targets)
{
    bool was_asked_for = targets->pids->len || targets->cgroups;
    if (found->jvms->len)
        return true;
    if (found->container->is_sandbox)
        return targets->pids->len;
    return container_is_real(found->container) || was_asked_for;
}

static int compare_names(const void *a, const void *b)
{
    const Container *first = (*(SurveyedContainer *const *)a)->container;
    const Container *second = (*(SurveyedContainer *const *)b)->container;
    return strcmp(first->name, second->name) ?: strcmp(first->cgroup, second->cgroup);
}

static GPtrArray *choose_shown(const GPtrArray *surveyed, const Targets *targets)
{
    GPtrArray *shown = g_ptr_array_new();
    for (guint i = 0; i < surveyed->len; i++) {
        if (is_worth_showing(g_ptr_array_index(surveyed, i), targets))
            g_ptr_array_add(shown, g_ptr_array_index(surveyed, i));
    }
    g_ptr_array_sort(shown, compare_names);
    return shown;
}

/* The rest of what a recording needs from the kernel is checked by `doctor`. */
static bool can_read_processes(GError **error)
{
    return finding_passes(privileges_check(), error) &&
           finding_passes(namespaces_check_proc(), error) &&
           finding_passes(confinement_check_user_namespace(), error);
}

bool list_command(const Options *options, GError **error)
{
    const Targets *targets = &options->collector.targets;
    g_autoptr(Selection) selection =
        can_read_processes(error) ? selection_new(targets, error) : NULL;
    if (!selection)
        return false;
    fd_limit_raise();
    g_autoptr(GArray) processes = selection_scan(selection);
    g_autoptr(GPtrArray) surveyed = survey_processes(processes, options->collector.helper_mode);
    g_autoptr(GPtrArray) shown = choose_shown(surveyed, targets);

    warn_of_gaps(selection, surveyed);
    warn_of_releases(shown);
    if (shown->len == 0)
        fputs("No container or JVM was found.\n", stderr);
    g_autofree char *text = options->json ? format_json(shown) : format_table(shown);
    fputs(text, stdout);
    return true;
}
