#include "cli/survey.h"

#include "base/clock.h"
#include "base/fd.h"
#include "runtime/hotspot/java_process.h"
#include "system/process/access.h"

#include <fcntl.h>

#define TICK_MS 10

/* Enough for most JVMs to start. A program may also load libjvm and never create one. */
#define MAX_START_NS (500 * MILLISECOND_NS)

/* For a container's files, which take milliseconds each unless they stall. */
#define MAX_WORKER_NS (10 * SECOND_NS)

typedef struct {
    SurveyedContainer *found;
    AddressSpace space;
    Runtime *jvm; /* once it is found */
} Candidate;

typedef struct {
    ModuleCache *modules;
    RuntimeSettings settings;
    GPtrArray *found;
    GHashTable *by_container; /* the same */
    GPtrArray *candidates;    /* those that are not settled yet */
} Survey;

static void clear_jvm(void *data)
{
    SurveyedJvm *jvm = data;
    g_free(jvm->version);
    g_free(jvm->reason);
}

static void surveyed_container_free(SurveyedContainer *found)
{
    g_array_unref(found->jvms);
    g_free(found);
}

static SurveyedContainer *find_or_add(Survey *survey, Container *container)
{
    SurveyedContainer *found = g_hash_table_lookup(survey->by_container, container);
    if (found)
        return found;
    found = g_new(SurveyedContainer, 1);
    *found = (SurveyedContainer){.container = container,
                                 .jvms = g_array_new(false, false, sizeof(SurveyedJvm))};
    g_array_set_clear_func(found->jvms, clear_jvm);
    container->share->worker_time.burst_ns = MAX_WORKER_NS;
    g_hash_table_insert(survey->by_container, container, found);
    g_ptr_array_add(survey->found, found);
    return found;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const SurveyedJvm *)a)->pid - ((const SurveyedJvm *)b)->pid;
}

static void finish(void *data)
{
    SurveyedContainer *found = data;
    g_array_sort(found->jvms, compare_pids);
    found->is_incomplete |=
        found->container->share->was_exceeded || stalls_have_occurred(found->container->stalls);
}

static Forecast forecast_of(const JvmSummary *summary)
{
    if (summary->helper == HELPER_LOADED)
        return summary->reason ? FORECAST_IS_LOADED : FORECAST_LOAD;
    return summary->helper == HELPER_SKIPPED ? FORECAST_SKIP : FORECAST_FAIL;
}

static void add_jvm(Candidate *candidate)
{
    const JavaProcess *java = (const JavaProcess *)candidate->jvm;
    if (java->is_fork || memory_is_gone(java->jvm.memory))
        return;
    JvmSummary summary = java_process_summary(java);
    SurveyedJvm jvm = {
        .pid = candidate->space.pid,
        .version = g_strdup(summary.version),
        .feature = java->jvm.facts.feature,
        .unwalkable = java->state == JVM_UNSUPPORTED ? unwalkable_words(java->kind) : NULL,
        .forecast = forecast_of(&summary),
        .unchecked = java->helper ? helper_unchecked(java->helper) : (Unchecked){0},
    };
    if (java->state == JVM_STARTING) {
        jvm.forecast = FORECAST_UNKNOWN;
        summary.reason = java->next_look_ns && !guard_is_paused(&candidate->space.guard)
                             ? "it has loaded libjvm, but no JVM has started in it yet"
                             : "it could not be read in time";
    }
    jvm.reason = summary.reason ? g_utf8_make_valid(summary.reason, -1) : NULL;
    g_array_append_val(candidate->found->jvms, jvm);
}

/* A process that shows no JVM may still be one, if we were not allowed to look. */
static void note_if_closed(Candidate *candidate)
{
    AddressSpace *space = &candidate->space;
    if (space->mappings->len && !find_library(space->mappings, HOTSPOT_RUNTIME.library))
        return;
    scoped_fd int proc_fd = proc_open(space->pid, NULL);
    const char *needed = space->mappings->len ? "mem" : "maps";
    scoped_fd int fd = proc_fd < 0 ? -1 : guard_open_proc(&space->guard, proc_fd, needed, O_RDONLY);
    candidate->found->is_incomplete |= fd < 0 && (errno == EACCES || errno == EPERM);
}

static bool may_yet_change(const JavaProcess *java)
{
    return HOTSPOT_RUNTIME.is_busy(&java->runtime) ||
           (java->state == JVM_STARTING && clock_now_ns() < java->found_ns + MAX_START_NS);
}

/* Until a libjvm is found, any file may turn out to be one. */
static bool awaits_file(const Mappings *mappings)
{
    const Mapping *libjvm = find_library(mappings, HOTSPOT_RUNTIME.library);
    for (guint i = 0; !libjvm && i < mappings->len; i++) {
        if (mapping_is_loading(mappings_at(mappings, i)))
            return true;
    }
    return libjvm && mapping_is_loading(libjvm);
}

/* Returns true once all is known about it, and it is freed. */
static bool try_to_settle(const Survey *survey, Candidate *candidate)
{
    AddressSpace *space = &candidate->space;
    share_begin_work(space->share);
    candidate->jvm = candidate->jvm ?: HOTSPOT_RUNTIME.recognise(&survey->settings, space);
    if (candidate->jvm)
        HOTSPOT_RUNTIME.update(candidate->jvm);
    share_end_work(space->share);
    /* If no worker runs, the container has used up its share of them. */
    if ((awaits_file(space->mappings) && module_cache_is_loading(survey->modules)) ||
        (candidate->jvm && may_yet_change((const JavaProcess *)candidate->jvm)))
        return false;
    if (candidate->jvm)
        add_jvm(candidate);
    else
        note_if_closed(candidate);
    g_clear_pointer(&candidate->jvm, runtime_free);
    g_array_unref(space->mappings);
    g_free(candidate);
    return true;
}

static void add_process(Survey *survey, const SelectedProcess *selected)
{
    Container *container = selected->container;
    SurveyedContainer *found = find_or_add(survey, container);
    if (!share_has_time(container->share))
        return;
    Candidate *candidate = g_new0(Candidate, 1);
    candidate->found = found;
    AddressSpace *space = &candidate->space;
    *space = (AddressSpace){.pid = selected->pid,
                            .modules = survey->modules,
                            .guard.stalls = container->stalls,
                            .share = container->share,
                            .outdated = true};
    share_begin_work(container->share);
    scoped_fd int proc_fd = proc_open(space->pid, NULL);
    space->mappings = mappings_read(&space->guard, proc_fd) ?: mappings_new();
    share_end_work(container->share);
    if (!try_to_settle(survey, candidate))
        g_ptr_array_add(survey->candidates, candidate);
}

/* So that children who have ended are not taken for stuck while the next processes are read. */
static void hear_from_children(void)
{
    while (g_main_context_iteration(NULL, false)) {
    }
}

static gboolean set_flag(void *flag)
{
    *(bool *)flag = true;
    return G_SOURCE_REMOVE;
}

static void wait_for_tick(void)
{
    bool has_ticked = false;
    g_timeout_add(TICK_MS, set_flag, &has_ticked);
    while (!has_ticked)
        g_main_context_iteration(NULL, true);
}

static void settle_candidates(Survey *survey)
{
    GPtrArray *candidates = survey->candidates;
    while (candidates->len) {
        wait_for_tick();
        for (guint i = candidates->len; i-- > 0;) {
            if (try_to_settle(survey, candidates->pdata[i]))
                g_ptr_array_remove_index_fast(candidates, i);
        }
    }
}

GPtrArray *survey_processes(const GArray *processes, HelperMode helper_mode)
{
    Survey survey = {
        .modules = module_cache_new_for_outlines(),
        .settings = {.helper_mode = helper_mode, .stage = STAGE_LISTING},
        .found = g_ptr_array_new_with_free_func((GDestroyNotify)surveyed_container_free),
        .by_container = g_hash_table_new_full(NULL, NULL, NULL, finish),
        .candidates = g_ptr_array_new(),
    };
    for (guint i = 0; i < processes->len; i++) {
        add_process(&survey, &g_array_index(processes, SelectedProcess, i));
        hear_from_children();
    }
    settle_candidates(&survey);

    g_ptr_array_unref(survey.candidates);
    module_cache_free(survey.modules);
    g_hash_table_unref(survey.by_container);
    return survey.found;
}
