#include "system/container/selection.h"

#include "base/messages.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool targets_go_by_name(const Targets *targets)
{
    const NameSelectors *names = &targets->names;
    return names->containers || names->pods || names->namespaces || names->excludes;
}

static bool check_pids(const GArray *pids, GError **error)
{
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        /* Signal 0 is none. The call finds only a process's first thread. */
        if (syscall(SYS_tgkill, pid, pid, 0) < 0 && errno == ESRCH)
            return fail(error,
                        "there is no process %d: give a pid, not a thread id, as ps shows it here",
                        pid);
    }
    return true;
}

Selection *selection_new(const Targets *targets, GError **error)
{
    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){.targets = targets};
    if (check_pids(targets->pids, error) &&
        (selection->cgroups = cgroup_tree_new(targets->cgroups, error)))
        selection->containers =
            containers_new(selection->cgroups, &targets->names, targets->host_root ?: "/", error);
    return selection->containers ? g_steal_pointer(&selection) : NULL;
}

void selection_free(Selection *selection)
{
    g_clear_pointer(&selection->containers, containers_free);
    g_clear_pointer(&selection->cgroups, cgroup_tree_free);
    g_free(selection);
}

static Container *container_at(Selection *selection, const Placement *place)
{
    return place->path ? containers_at(selection->containers, place->id, place->path) : NULL;
}

Container *selection_container_of(Selection *selection, pid_t pid, bool *is_selected)
{
    g_auto(Placement) placement = cgroup_tree_place(selection->cgroups, pid);
    Container *container = container_at(selection, &placement);
    if (is_selected)
        *is_selected = container && placement.is_selected && !container->refusal;
    return container;
}

bool selection_may_include_pid(const Selection *selection, pid_t pid)
{
    const GArray *pids = selection->targets->pids;
    for (guint i = 0; i < pids->len; i++) {
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    }
    return pids->len == 0;
}

/* The processes that are selected, unless their names rule them out. */
static GArray *find_candidates(Selection *selection)
{
    pid_t command_pid = selection->targets->command_pid;
    GArray *found = g_array_new(false, false, sizeof(SelectedProcess));
    g_autoptr(GHashTable) refused = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; proc && (name = g_dir_read_name(proc));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        bool pid_fits =
            selection_may_include_pid(selection, pid) && (!command_pid || pid == command_pid);
        /* To say that a name matches nothing, all names must be known. */
        if (pid <= 0 || !(pid_fits || targets_go_by_name(selection->targets)))
            continue;
        g_auto(Placement) placement = cgroup_tree_place(selection->cgroups, pid);
        Container *container = container_at(selection, &placement);
        if (container && pid_fits && placement.is_selected)
            g_array_append_val(found, ((SelectedProcess){pid, container}));
        else if (container && !placement.is_selected && g_hash_table_add(refused, container))
            print_verbose("%s is not selected: %s is outside --cgroup", container->name,
                          placement.path);
    }
    return found;
}

GArray *selection_scan(Selection *selection)
{
    node_names_begin_batch(selection->containers->names);
    g_autoptr(GArray) candidates = find_candidates(selection);
    node_names_end_batch(selection->containers->names);
    containers_end_scan(selection->containers);

    GArray *found = g_array_new(false, false, sizeof(SelectedProcess));
    for (guint i = 0; i < candidates->len; i++) {
        const SelectedProcess *process = &g_array_index(candidates, SelectedProcess, i);
        if (!process->container->refusal)
            g_array_append_vals(found, process, 1);
    }
    selection->scan_found_some = found->len > 0;
    return found;
}

static void explain_missing_names(const Selection *selection, const GPtrArray *containers,
                                  GPtrArray *lines)
{
    guint count = 0;
    for (guint i = 0; i < containers->len; i++)
        count += container_lacks_pod_name(containers->pdata[i]);
    if (count == 0)
        return;
    g_ptr_array_add(
        lines, g_strdup_printf("no file under %s names the pods of %u container%s; %s. Mount the "
                               "node's /var and /run, and give "
                               "their folder as --host-root",
                               selection->targets->host_root ?: "/", count, count == 1 ? "" : "s",
                               selection->targets->names.excludes ? "--exclude leaves such pods out"
                                                                  : "they go by uid and id"));
}

GPtrArray *selection_explain_misses(const Selection *selection)
{
    g_autoptr(GPtrArray) containers = containers_list(selection->containers);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    name_selectors_explain_misses(&selection->containers->selectors, containers, lines);
    if (lines->len == 0 && !selection->scan_found_some)
        g_ptr_array_add(lines, g_strdup("no running process is selected"));
    explain_missing_names(selection, containers, lines);
    return lines;
}
