#include "cli/commands.h"

#include "base/fd_limit.h"
#include "base/messages.h"
#include "cli/list_output.h"
#include "runtime/hotspot/jvm_support.h"
#include "system/host/confinement.h"
#include "system/host/namespaces.h"
#include "system/host/privileges.h"

#include <stdio.h>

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
    g_autofree char *text = options->json ? list_format_json(shown) : list_format_table(shown);
    fputs(text, stdout);
    return true;
}
