#include "cli/survey.h"

#include "base/clock.h"
#include "base/fd.h"
#include "capture/process.h"
#include "system/process/access.h"

#include <fcntl.h>

#define TICK_MS 10

/* Enough for most JVMs to start. A program may also load libjvm and never create one. */
#define MAX_START_NS (500 * MILLISECOND_NS)

/* For a group's files, which take milliseconds each unless they stall. */
#define MAX_WORKER_NS (10 * SECOND_NS)

/* What keeps one group from holding up the others, as in a recording. */
typedef struct {
    SurveyedGroup *found;
    Share *share;
    Stalls *stalls;
} Group;

typedef struct {
    Group *group;
    Process *process;
} Candidate;

typedef struct {
    ProcessServices services;
    GPtrArray *found;
    GHashTable *groups; /* by owner */
    GArray *candidates; /* those that are not settled yet */
} Survey;

static const uint64_t no_bytes;
static const RingBacklog no_backlog = {.taken_bytes = &no_bytes, .sent_bytes = &no_bytes};

static void clear_jvm(void *data)
{
    SurveyedJvm *jvm = data;
    g_free(jvm->version);
    g_free(jvm->reason);
}

static SurveyedGroup *surveyed_group_new(const CgroupOwner *owner)
{
    SurveyedGroup *group = g_new(SurveyedGroup, 1);
    *group =
        (SurveyedGroup){.owner = owner, .jvms = g_array_new(false, false, sizeof(SurveyedJvm))};
    g_array_set_clear_func(group->jvms, clear_jvm);
    return group;
}

static void surveyed_group_free(SurveyedGroup *group)
{
    g_array_unref(group->jvms);
    g_free(group);
}

static Group *group_of(Survey *survey, const CgroupOwner *owner)
{
    Group *group = g_hash_table_lookup(survey->groups, owner);
    if (group)
        return group;
    group = g_new(Group, 1);
    *group = (Group){surveyed_group_new(owner), share_new(&no_backlog), stalls_new()};
    group->share->worker_time.burst_ns = MAX_WORKER_NS;
    g_hash_table_insert(survey->groups, (void *)owner, group);
    g_ptr_array_add(survey->found, group->found);
    return group;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const SurveyedJvm *)a)->pid - ((const SurveyedJvm *)b)->pid;
}

static void finish_group(void *data)
{
    Group *group = data;
    g_array_sort(group->found->jvms, compare_pids);
    group->found->is_incomplete |=
        group->share->was_exceeded || stalls_have_occurred(group->stalls);
    share_free(group->share);
    stalls_free(group->stalls);
    g_free(group);
}

static Forecast forecast_of(const JvmSummary *summary)
{
    if (summary->helper == HELPER_LOADED)
        return summary->reason ? FORECAST_IS_LOADED : FORECAST_LOAD;
    return summary->helper == HELPER_SKIPPED ? FORECAST_SKIP : FORECAST_FAIL;
}

static void add_jvm(const Candidate *candidate)
{
    const JavaProcess *java = candidate->process->java;
    if (java->is_fork || memory_is_gone(java->jvm.memory))
        return;
    JvmSummary summary = java_process_summary(java);
    SurveyedJvm jvm = {
        .pid = java->pid,
        .version = g_strdup(summary.version),
        .feature = java->jvm.facts.feature,
        .unwalkable = java->state == JVM_UNSUPPORTED ? unwalkable_words(java->kind) : NULL,
        .forecast = forecast_of(&summary),
        .unchecked = java->helper ? helper_unchecked(java->helper) : (Unchecked){0},
    };
    if (java->state == JVM_STARTING) {
        jvm.forecast = FORECAST_UNKNOWN;
        summary.reason = java->next_look_ns && !guard_is_paused(java->guard)
                             ? "it has loaded libjvm, but no JVM has started in it yet"
                             : "it could not be read in time";
    }
    jvm.reason = summary.reason ? g_utf8_make_valid(summary.reason, -1) : NULL;
    g_array_append_val(candidate->group->found->jvms, jvm);
}

/* For one that shows no JVM: that is only news if we were allowed to look. */
static void note_if_closed(const Candidate *candidate)
{
    Process *process = candidate->process;
    if (process->mappings->len && !process_maps_libjvm(process))
        return;
    scoped_fd int proc_fd = proc_open(process->pid, NULL);
    const char *needed = process->mappings->len ? "mem" : "maps";
    scoped_fd int fd =
        proc_fd < 0 ? -1 : guard_open_proc(&process->guard, proc_fd, needed, O_RDONLY);
    candidate->group->found->is_incomplete |= fd < 0 && (errno == EACCES || errno == EPERM);
}

static bool may_yet_change(const JavaProcess *java)
{
    return java_process_is_busy(java) ||
           (java->state == JVM_STARTING && clock_now_ns() < java->found_ns + MAX_START_NS);
}

/* Returns true once all is known about it, and its process is gone. */
static bool try_to_settle(const Survey *survey, const Candidate *candidate)
{
    Process *process = candidate->process;
    share_begin_work(process->share);
    bool awaits_file = process_seek_jvm(process);
    share_end_work(process->share);
    /* If no worker runs, the group has used up its share of them. */
    if ((awaits_file && module_cache_is_loading(survey->services.modules)) ||
        (process->java && may_yet_change(process->java)))
        return false;
    if (process->java)
        add_jvm(candidate);
    else
        note_if_closed(candidate);
    process_free(process);
    return true;
}

static void add_process(Survey *survey, const SelectedProcess *selected)
{
    Group *group = group_of(survey, selected->owner);
    if (!share_has_time(group->share))
        return;
    Process *process = process_new(&survey->services, selected->pid, mappings_new());
    process->share = group->share;
    process->guard.stalls = group->stalls;
    share_begin_work(group->share);
    process_reread_mappings(process);
    share_end_work(group->share);

    Candidate candidate = {group, process};
    if (!try_to_settle(survey, &candidate))
        g_array_append_val(survey->candidates, candidate);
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
    GArray *candidates = survey->candidates;
    while (candidates->len) {
        wait_for_tick();
        for (guint i = candidates->len; i-- > 0;) {
            if (try_to_settle(survey, &g_array_index(candidates, Candidate, i)))
                g_array_remove_index_fast(candidates, i);
        }
    }
}

GPtrArray *survey_processes(const GArray *processes, HelperMode helper_mode)
{
    Survey survey = {
        .services = {.modules = module_cache_new_for_outlines(),
                     .runtimes = {.helper_mode = helper_mode, .stage = STAGE_LISTING}},
        .found = g_ptr_array_new_with_free_func((GDestroyNotify)surveyed_group_free),
        .groups = g_hash_table_new_full(NULL, NULL, NULL, finish_group),
        .candidates = g_array_new(false, false, sizeof(Candidate)),
    };
    for (guint i = 0; i < processes->len; i++) {
        add_process(&survey, &g_array_index(processes, SelectedProcess, i));
        hear_from_children();
    }
    settle_candidates(&survey);

    g_array_unref(survey.candidates);
    module_cache_free(survey.services.modules); /* first, as its files are charged to the shares */
    g_hash_table_unref(survey.groups);
    return survey.found;
}
