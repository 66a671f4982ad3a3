#include "capture/tracker.h"

#include "base/clock.h"
#include "base/fd.h"
#include "capture/moved_code.h"
#include "system/process/access.h"

#include <string.h>

/* Past this, a group's processes are read when they are sampled, out of its share. */
#define MAX_SCAN_NS_PER_GROUP (2 * SECOND_NS)

struct Tracker {
    SubjectServices *services;
    Selection *selection;
    Groups *groups;
    GHashTable *by_pid; /* the current subject of each process */
    GHashTable *all;    /* a set that owns those, and the replaced ones that are still needed */
    GHashTable *active; /* a subset */
};

#define FOR_EACH_SUBJECT(subject, set)                                                             \
    GHashTableIter iterator;                                                                       \
    g_hash_table_iter_init(&iterator, set);                                                        \
    for (Subject * (subject) = NULL; g_hash_table_iter_next(&iterator, (void **)&(subject), NULL);)

Tracker *tracker_new(SubjectServices *services, Selection *selection, Groups *groups)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){
        .services = services,
        .selection = selection,
        .groups = groups,
        .by_pid = g_hash_table_new(NULL, NULL),
        .all = g_hash_table_new(NULL, NULL),
        .active = g_hash_table_new(NULL, NULL),
    };
    return tracker;
}

/* The caller removes it from tracker->all. */
static void drop(Tracker *tracker, Subject *subject)
{
    if (subject->java && subject->profile)
        java_process_list(subject->java, subject->profile);
    if (!subject->replaced)
        g_hash_table_remove(tracker->by_pid, GINT_TO_POINTER(subject->pid));
    g_hash_table_remove(tracker->active, subject);
    subject_free(subject);
}

void tracker_free(Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->all)
        drop(tracker, subject);
    g_hash_table_unref(tracker->by_pid);
    g_hash_table_unref(tracker->all);
    g_hash_table_unref(tracker->active);
    g_free(tracker);
}

static Subject *find(const Tracker *tracker, pid_t pid)
{
    return g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(pid));
}

static void replace(Tracker *tracker, pid_t pid, uint64_t time_ns)
{
    Subject *old = find(tracker, pid);
    if (old)
        subject_note_replaced(old, time_ns);
    g_hash_table_remove(tracker->by_pid, GINT_TO_POINTER(pid));
}

static Subject *add(Tracker *tracker, pid_t pid, Mappings *mappings)
{
    Subject *subject = subject_new(tracker->services, pid, mappings);
    g_hash_table_insert(tracker->by_pid, GINT_TO_POINTER(pid), subject);
    g_hash_table_add(tracker->all, subject);
    return subject;
}

static Subject *add_from_proc(Tracker *tracker, pid_t pid, const Group *group)
{
    Subject *subject = add(tracker, pid, mappings_new());
    subject->guard.stalls = group->stalls;
    subject_reread_mappings(subject);
    return subject;
}

static void scan_process(Tracker *tracker, pid_t pid, Group *group, GHashTable *spent_ns)
{
    uint64_t spent = GPOINTER_TO_SIZE(g_hash_table_lookup(spent_ns, group));
    if (spent > MAX_SCAN_NS_PER_GROUP)
        return;
    uint64_t began = clock_now_ns();
    add_from_proc(tracker, pid, group);
    g_hash_table_insert(spent_ns, group, GSIZE_TO_POINTER(spent + clock_now_ns() - began));
}

void tracker_scan(Tracker *tracker)
{
    g_autoptr(GHashTable) spent_ns = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) processes = selection_scan(tracker->selection);
    for (guint i = 0; i < processes->len; i++) {
        const SelectedProcess *process = &g_array_index(processes, SelectedProcess, i);
        scan_process(tracker, process->pid, groups_get(tracker->groups, process->owner), spent_ns);
    }
}

/* A container's first process is a child of the host's, whose root must not stand in for its own.
 */
static void forget_ancestors_outside(Tracker *tracker, Subject *subject, const CgroupOwner *owner)
{
    for (int i = 0; i < KNOWN_ANCESTORS; i++) {
        if (subject->ancestors[i] &&
            selection_owner_of_process(tracker->selection, subject->ancestors[i], NULL) != owner)
            subject->ancestors[i] = 0;
    }
}

static void assign(Tracker *tracker, Subject *subject, const Group *group)
{
    if (subject->profile == group->profile)
        return;
    subject->profile = group->profile;
    subject->share = group->share;
    subject->guard.stalls = group->stalls;
    if (cgroup_owner_is_container(group->owner))
        forget_ancestors_outside(tracker, subject, group->owner);
}

static void activate(Tracker *tracker, Subject *subject, const Group *group)
{
    assign(tracker, subject, group);
    if (subject->active)
        return;
    g_hash_table_add(tracker->active, subject);
    subject_activate(subject);
}

/* Only a scanned subject has its stalls. Any other comes from events, and may not be selected. */
void tracker_activate_jvms(Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->all) {
        if (!subject->guard.stalls || subject->exit_ns || !subject_maps_libjvm(subject))
            continue;
        bool is_selected = false;
        const CgroupOwner *owner =
            selection_owner_of_process(tracker->selection, subject->pid, &is_selected);
        if (!is_selected)
            continue;
        activate(tracker, subject, groups_get(tracker->groups, owner));
        subject_request_all_code(subject);
    }
}

static void apply_fork(Tracker *tracker, const ProcessEvent *event)
{
    replace(tracker, event->pid, event->time_ns);
    const Subject *parent = find(tracker, event->parent);
    Subject *child =
        add(tracker, event->pid, parent ? mappings_inherit(parent->mappings) : mappings_new());
    child->mappings_in_doubt =
        !parent || parent->mappings_in_doubt || child->mappings->len < parent->mappings->len;
    child->ancestors[0] = event->parent;
    if (!parent)
        return;
    memcpy(child->ancestors + 1, parent->ancestors, (KNOWN_ANCESTORS - 1) * sizeof(pid_t));
    child->anonymous_code_ns = parent->anonymous_code_ns;
}

static void apply_exec(Tracker *tracker, const ProcessEvent *event)
{
    const Subject *before = find(tracker, event->pid);
    replace(tracker, event->pid, event->time_ns);
    Subject *after = add(tracker, event->pid, mappings_new());
    if (before)
        memcpy(after->ancestors, before->ancestors, sizeof after->ancestors);
}

/* A process can map code faster than the collector can follow. */
static void apply_mapping(Subject *subject, const Mapping *mapping)
{
    if (!subject->share) {
        subject_add_mapping(subject, mapping);
        return;
    }
    share_begin_work(subject->share);
    if (share_has_time(subject->share))
        subject_add_mapping(subject, mapping);
    else
        subject_miss_mapping(subject, mapping);
    share_end_work(subject->share);
}

static void doubt_all_mappings(Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->all)
        subject->mappings_in_doubt = true;
}

void tracker_apply(Tracker *tracker, const ProcessEvent *event)
{
    Subject *subject = find(tracker, event->pid);
    if (event->kind == PROCESS_EVENTS_LOST)
        doubt_all_mappings(tracker);
    else if (!selection_may_include_pid(tracker->selection, event->pid))
        return;
    else if (event->kind == PROCESS_FORKED)
        apply_fork(tracker, event);
    else if (event->kind == PROCESS_EXECED)
        apply_exec(tracker, event);
    else if (subject && event->kind == PROCESS_MAPPED)
        apply_mapping(subject, &event->mapping);
    else if (subject)
        subject_note_exit(subject, event->time_ns);
}

Subject *tracker_sampled(Tracker *tracker, pid_t pid, uint64_t time_ns, const Group *group)
{
    Subject *subject = find(tracker, pid) ?: add_from_proc(tracker, pid, group);
    assign(tracker, subject, group);
    if (subject->mappings_in_doubt && !subject_reread_mappings(subject)) {
        replace(tracker, pid, time_ns);
        subject = add_from_proc(tracker, pid, group);
    }
    activate(tracker, subject, group);
    moved_code_seek(subject);
    return subject;
}

/* A JVM that has moved to another cgroup, or got a name that is excluded, is to be left alone. */
static void stop_helper_if_unselected(Tracker *tracker, const Subject *subject)
{
    bool is_selected = true;
    if (subject->java && !subject->java->stopped && !subject->exit_ns &&
        selection_can_be_left(tracker->selection) &&
        selection_owner_of_process(tracker->selection, subject->pid, &is_selected) && !is_selected)
        java_process_stop(subject->java);
}

void tracker_refresh(Tracker *tracker, bool modules_changed)
{
    FOR_EACH_SUBJECT (subject, tracker->active) {
        if (subject->java && java_process_is_busy(subject->java))
            stop_helper_if_unselected(tracker, subject);
        subject->outdated |= modules_changed;
        share_begin_work(subject->share);
        if (share_has_time(subject->share))
            subject_refresh(subject);
        share_end_work(subject->share);
    }
}

/* A process is sampled while it ends, and its other threads can outlive its first. */
static bool has_ended(const Subject *subject)
{
    if (subject->held_samples || !(subject->exit_ns || subject->mappings_in_doubt))
        return false;
    scoped_fd int proc_fd = subject->replaced ? -1 : proc_open(subject->pid, NULL);
    return proc_fd < 0 && clock_now_ns() - subject->exit_ns > SECOND_NS;
}

void tracker_sweep(Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->all) {
        bool ended = has_ended(subject);
        if (ended && subject->java)
            java_process_stop(subject->java);
        if (ended && !(subject->java && java_process_is_busy(subject->java))) {
            g_hash_table_iter_remove(&iterator);
            drop(tracker, subject);
        } else {
            subject_keep_up(subject);
            stop_helper_if_unselected(tracker, subject);
        }
    }
}

void tracker_list_jvms(const Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->active) {
        if (subject->java)
            java_process_list(subject->java, subject->profile);
    }
}

void tracker_forget_frame_ids(const Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->all) {
        if (subject->java && subject->java->frames)
            java_frames_forget_ids(subject->java->frames);
    }
}

GHashTable *tracker_stalls_in_use(const Tracker *tracker)
{
    GHashTable *stalls = g_hash_table_new(NULL, NULL);
    FOR_EACH_SUBJECT (subject, tracker->all)
        g_hash_table_add(stalls, subject->guard.stalls);
    return stalls;
}

void tracker_stop_helpers(Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->active) {
        if (subject->java)
            java_process_stop(subject->java);
    }
}

bool tracker_helpers_are_busy(const Tracker *tracker)
{
    FOR_EACH_SUBJECT (subject, tracker->active) {
        if (subject->java && java_process_is_busy(subject->java))
            return true;
    }
    return false;
}
