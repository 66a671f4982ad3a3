#include "capture/tracker.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"
#include "capture/advice.h"
#include "capture/moved_code.h"
#include "system/process/access.h"

#include <string.h>

/* Past this, a container's processes are read when they are sampled, out of its share. */
#define MAX_SCAN_NS_PER_CONTAINER (2 * SECOND_NS)

struct Tracker {
    ProcessServices *services;
    Selection *selection;
    Profiles *profiles;
    GHashTable *by_pid; /* the current process of each process */
    GHashTable *all;    /* a set that owns those, and the replaced ones that are still needed */
    GHashTable *active; /* a subset */
    Advice advice;
};

#define FOR_EACH_PROCESS(process, set)                                                             \
    GHashTableIter iterator;                                                                       \
    g_hash_table_iter_init(&iterator, set);                                                        \
    for (Process * (process) = NULL; g_hash_table_iter_next(&iterator, (void **)&(process), NULL);)

Tracker *tracker_new(ProcessServices *services, Selection *selection, Profiles *profiles)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){
        .services = services,
        .selection = selection,
        .profiles = profiles,
        .by_pid = g_hash_table_new(NULL, NULL),
        .all = g_hash_table_new(NULL, NULL),
        .active = g_hash_table_new(NULL, NULL),
    };
    return tracker;
}

static void describe(Tracker *tracker, Process *process)
{
    for (Runtime *runtime = process->runtimes; runtime; runtime = runtime->next) {
        Profile *first = process->container->profiles[0];
        if (runtime->ops->describe)
            runtime->ops->describe(runtime, first);
        container_copy_jvms(process->container);
        advice_add(&tracker->advice, runtime->advice, first, process->space.pid,
                   process->cpu_samples);
    }
    process->cpu_samples = 0;
}

/* The caller removes it from tracker->all. */
static void drop(Tracker *tracker, Process *process)
{
    describe(tracker, process);
    if (!process->space.replaced)
        g_hash_table_remove(tracker->by_pid, GINT_TO_POINTER(process->space.pid));
    g_hash_table_remove(tracker->active, process);
    if (process->container)
        process->container->processes--;
    process_free(process);
}

void tracker_free(Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->all)
        drop(tracker, process);
    advice_give(&tracker->advice, tracker->services->runtimes.warnings);
    g_list_free(tracker->advice.given);
    g_hash_table_unref(tracker->by_pid);
    g_hash_table_unref(tracker->all);
    g_hash_table_unref(tracker->active);
    g_free(tracker);
}

Process *tracker_find(const Tracker *tracker, pid_t pid)
{
    return g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(pid));
}

static void replace(Tracker *tracker, pid_t pid, uint64_t time_ns)
{
    Process *old = tracker_find(tracker, pid);
    if (old)
        process_note_replaced(old, time_ns);
    g_hash_table_remove(tracker->by_pid, GINT_TO_POINTER(pid));
}

static Process *add(Tracker *tracker, pid_t pid, Mappings *mappings)
{
    Process *process = process_new(tracker->services, pid, mappings);
    g_hash_table_insert(tracker->by_pid, GINT_TO_POINTER(pid), process);
    g_hash_table_add(tracker->all, process);
    return process;
}

static void set_container(Process *process, Container *container)
{
    if (process->container)
        process->container->processes--;
    container->processes++;
    process->container = container;
    process->space.guard.stalls = container->stalls;
}

static Process *add_from_proc(Tracker *tracker, pid_t pid, Container *container)
{
    Process *process = add(tracker, pid, mappings_new());
    set_container(process, container);
    process_reread_mappings(process);
    return process;
}

static void scan_process(Tracker *tracker, pid_t pid, Container *container, GHashTable *spent_ns)
{
    uint64_t spent = GPOINTER_TO_SIZE(g_hash_table_lookup(spent_ns, container));
    if (spent > MAX_SCAN_NS_PER_CONTAINER)
        return;
    uint64_t began = clock_now_ns();
    add_from_proc(tracker, pid, container);
    g_hash_table_insert(spent_ns, container, GSIZE_TO_POINTER(spent + clock_now_ns() - began));
}

void tracker_scan(Tracker *tracker)
{
    g_autoptr(GHashTable) spent_ns = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) processes = selection_scan(tracker->selection);
    for (guint i = 0; i < processes->len; i++) {
        const SelectedProcess *selected = &g_array_index(processes, SelectedProcess, i);
        profiles_add(tracker->profiles, selected->container);
        scan_process(tracker, selected->pid, selected->container, spent_ns);
    }
}

/* A container's first process has a parent on the host, whose files are not the container's. */
static void forget_ancestors_outside(Tracker *tracker, Process *process, const Container *container)
{
    for (int i = 0; i < KNOWN_ANCESTORS; i++) {
        if (process->space.ancestors[i] &&
            selection_container_of(tracker->selection, process->space.ancestors[i], NULL) !=
                container)
            process->space.ancestors[i] = 0;
    }
}

/* A process from the scan has its container before it is charged to that one's share. */
static void assign(Tracker *tracker, Process *process, Container *container)
{
    if (process->space.share == container->share)
        return;
    set_container(process, container);
    process->space.share = container->share;
    if (container_is_real(container))
        forget_ancestors_outside(tracker, process, container);
}

static void activate(Tracker *tracker, Process *process, Container *container)
{
    assign(tracker, process, container);
    if (process->active)
        return;
    g_hash_table_add(tracker->active, process);
    process->active = true;
    process_refresh(process);
}

/* Only those from the scan have a container. The others come from events, and may not be selected.
 */
void tracker_prepare_running(Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->all) {
        if (!process->container || process->space.exit_ns ||
            !runtimes_need_preparing(process->space.mappings))
            continue;
        bool is_selected = false;
        Container *container =
            selection_container_of(tracker->selection, process->space.pid, &is_selected);
        if (!is_selected)
            continue;
        profiles_add(tracker->profiles, container);
        activate(tracker, process, container);
        address_space_link(&process->space, NULL);
        process_refresh(process);
    }
}

static void apply_fork(Tracker *tracker, const ProcessEvent *event)
{
    replace(tracker, event->pid, event->time_ns);
    const Process *parent = tracker_find(tracker, event->parent);
    Process *child = add(tracker, event->pid,
                         parent ? mappings_inherit(parent->space.mappings) : mappings_new());
    child->mappings_in_doubt = !parent || parent->mappings_in_doubt ||
                               child->space.mappings->len < parent->space.mappings->len;
    child->space.ancestors[0] = event->parent;
    if (!parent)
        return;
    memcpy(child->space.ancestors + 1, parent->space.ancestors,
           (KNOWN_ANCESTORS - 1) * sizeof(pid_t));
    child->anonymous_code_ns = parent->anonymous_code_ns;
}

static void apply_exec(Tracker *tracker, const ProcessEvent *event)
{
    const Process *before = tracker_find(tracker, event->pid);
    replace(tracker, event->pid, event->time_ns);
    Process *after = add(tracker, event->pid, mappings_new());
    if (before)
        memcpy(after->space.ancestors, before->space.ancestors, sizeof after->space.ancestors);
}

/* A process can map code faster than the collector can follow, so its container pays for this. */
static void apply_mapping(Process *process, const Mapping *mapping)
{
    if (!process->space.share) {
        process_add_mapping(process, mapping);
        return;
    }
    share_begin_work(process->space.share);
    if (share_has_time(process->space.share))
        process_add_mapping(process, mapping);
    else
        process_miss_mapping(process, mapping);
    share_end_work(process->space.share);
}

static void doubt_all_mappings(Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->all)
        process->mappings_in_doubt = true;
}

void tracker_apply(Tracker *tracker, const ProcessEvent *event)
{
    Process *process = tracker_find(tracker, event->pid);
    if (process && process->active &&
        (event->kind == PROCESS_EXECED || event->kind == PROCESS_EXITED))
        print_verbose("process %d %s", event->pid,
                      event->kind == PROCESS_EXECED ? "has called exec" : "has ended");
    if (event->kind == PROCESS_EVENTS_LOST)
        doubt_all_mappings(tracker);
    else if (!selection_may_include_pid(tracker->selection, event->pid))
        return;
    else if (event->kind == PROCESS_FORKED)
        apply_fork(tracker, event);
    else if (event->kind == PROCESS_EXECED)
        apply_exec(tracker, event);
    else if (process && event->kind == PROCESS_MAPPED)
        apply_mapping(process, &event->mapping);
    else if (process)
        process_note_exit(process, event->time_ns);
}

Process *tracker_sampled(Tracker *tracker, pid_t pid, uint64_t time_ns, Container *container)
{
    Process *process = tracker_find(tracker, pid) ?: add_from_proc(tracker, pid, container);
    assign(tracker, process, container);
    if (process->mappings_in_doubt && !process_reread_mappings(process)) {
        print_verbose("process %d runs another program by now, as /proc shows", pid);
        replace(tracker, pid, time_ns);
        process = add_from_proc(tracker, pid, container);
    }
    activate(tracker, process, container);
    moved_code_seek(process);
    return process;
}

/* A process that has moved to another cgroup, or got an excluded name, is to be left alone. */
static void stop_if_unselected(Tracker *tracker, Process *process)
{
    const Targets *targets = tracker->selection->targets;
    bool is_selected = true;
    if (process_can_stop(process) && !process->space.exit_ns &&
        (targets->cgroups || targets_go_by_name(targets)) &&
        selection_container_of(tracker->selection, process->space.pid, &is_selected) &&
        !is_selected) {
        print_verbose("process %d is no longer selected", process->space.pid);
        process_stop(process);
    }
}

void tracker_refresh(Tracker *tracker, bool modules_changed)
{
    FOR_EACH_PROCESS (process, tracker->active) {
        if (process_is_busy(process))
            stop_if_unselected(tracker, process);
        process->space.outdated |= modules_changed;
        share_begin_work(process->space.share);
        if (share_has_time(process->space.share))
            process_refresh(process);
        share_end_work(process->space.share);
    }
}

/* A process is sampled while it ends, and its other threads can outlive its first. */
static bool has_ended(const Process *process)
{
    if (process->held_samples || !(process->space.exit_ns || process->mappings_in_doubt))
        return false;
    scoped_fd int proc_fd = process->space.replaced ? -1 : proc_open(process->space.pid, NULL);
    return proc_fd < 0 && clock_now_ns() - process->space.exit_ns > SECOND_NS;
}

void tracker_sweep(Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->all) {
        bool ended = has_ended(process);
        if (ended)
            process_stop(process);
        if (ended && !process_is_busy(process)) {
            g_hash_table_iter_remove(&iterator);
            drop(tracker, process);
        } else {
            process_keep_up(process);
            stop_if_unselected(tracker, process);
        }
    }
}

void tracker_describe_runtimes(Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->active)
        describe(tracker, process);
    advice_give(&tracker->advice, tracker->services->runtimes.warnings);
}

static bool some_are_busy(const Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->active) {
        if (process_is_busy(process))
            return true;
    }
    return false;
}

void tracker_stop_runtimes(Tracker *tracker)
{
    FOR_EACH_PROCESS (process, tracker->active)
        process_stop(process);
    while (some_are_busy(tracker))
        g_main_context_iteration(NULL, true);
}
