#include "capture/process.h"

#include "base/clock.h"
#include "base/fd.h"
#include "capture/moved_code.h"
#include "runtime/native/worker_queue.h"
#include "runtime/perf_map/map_search.h"
#include "system/process/access.h"

#include <string.h>

#define MAPPINGS_BEFORE_PRUNING 512
#define JVM_REVIEW_INTERVAL_NS (5 * SECOND_NS)
#define MAX_SEARCHED_MAPPINGS 256
#define MAX_V8_LOOKS 3 /* the first may come before the map has a line */
#define V8_LOOK_INTERVAL_NS (200 * MILLISECOND_NS)

Process *process_new(ProcessServices *services, pid_t pid, Mappings *mappings)
{
    Process *process = g_new(Process, 1);
    *process = (Process){
        .services = services,
        .pid = pid,
        .mappings = mappings,
        .generation = generations_take(&services->generations),
        .outdated = true,
        .seeking_time = {.burst_ns = 20 * MILLISECOND_NS, .one_part_in = 2000},
    };
    return process;
}

static void withdraw(const Process *process)
{
    if (process->entry.generation && !process->replaced)
        unwind_tables_withdraw(process->services->tables, process->pid, &process->entry);
}

void process_free(Process *process)
{
    withdraw(process);
    if (process->active)
        unwind_tables_release(process->services->tables, &process->entry);
    g_clear_pointer(&process->java, java_process_free);
    g_clear_pointer(&process->v8, v8_code_map_free);
    generations_return(&process->services->generations, process->generation);
    replacements_clear(&process->replacements);
    g_array_unref(process->mappings);
    g_free(process);
}

/* Starts a generation, which voids the cached rules. BPF keeps the old one until the refresh. */
static void note_replaced_code(Process *process, const Mapping *old, uint64_t start, uint64_t end,
                               uint64_t time_ns)
{
    if (!process->active)
        return;
    struct address_range range = {MAX(start, old->start), MIN(end, old->end)};
    replacements_add(&process->replacements,
                     (Replacement){range, mapping_code(old), time_ns, process->generation});
    generations_return(&process->services->generations, process->generation);
    process->generation = generations_take(&process->services->generations);
    process->outdated = true;
}

void process_add_mapping(Process *process, const Mapping *mapping)
{
    for (const Mapping *old = NULL;
         (old = mappings_next_replaced(process->mappings, mapping, old));)
        note_replaced_code(process, old, mapping->start, mapping->end, mapping->seen_ns);
    mappings_insert(process->mappings, mapping);
    const Mapping *added = mappings_find(process->mappings, mapping->start);
    if (added && mapping_is_anonymous(added) && !added->is_writable && added->move == MOVE_NONE)
        process->anonymous_code_ns = process->anonymous_code_ns ?: mapping->seen_ns;
    process->outdated = true;
    if (process->mappings->len > 2 * process->mappings_when_read + MAPPINGS_BEFORE_PRUNING) {
        /* Its next sample finds this one in /proc. Without one, they would pile up for ever. */
        process->mappings_in_doubt = true;
        mappings_remove(process->mappings, mapping->start);
    }
}

void process_miss_mapping(Process *process, const Mapping *mapping)
{
    /* One note for the whole range, since it may cover thousands. */
    if (mappings_next_replaced(process->mappings, mapping, NULL))
        note_replaced_code(process, &(Mapping){.end = UINT64_MAX}, mapping->start, mapping->end,
                           mapping->seen_ns);
    process->mappings_in_doubt = true;
}

static Mapping *find_libjvm(const Mappings *mappings)
{
    for (guint i = 0; i < mappings->len; i++) {
        if (mapping_is_libjvm(mappings_at(mappings, i)))
            return mappings_at(mappings, i);
    }
    return NULL;
}

static bool is_still_mapped(const Mapping *old, const Mappings *current)
{
    const Mapping *now = old ? mappings_find(current, old->start) : NULL;
    return now && mapping_same_placement(now, old);
}

/* Also notes where a file that the walker knows is no longer mapped. */
static void carry_modules_over(Process *process, Mappings *current)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        const Mapping *old = mappings_at(process->mappings, i);
        uint64_t kept_until = old->start;
        if (is_still_mapped(old, current)) {
            Mapping *same = mappings_find(current, old->start);
            same->module = old->module;
            same->debug_files_sought = old->debug_files_sought;
            same->inherited = old->inherited;
            kept_until = same->end;
        }
        if (old->module && kept_until < old->end)
            note_replaced_code(process, old, kept_until, old->end, clock_now_ns());
    }
}

bool process_reread_mappings(Process *process)
{
    scoped_fd int proc_fd = proc_open(process->pid, NULL);
    g_autoptr(Mappings) current = mappings_read(&process->guard, proc_fd);
    process->mappings_in_doubt = guard_is_paused(&process->guard);
    if (current && current->len) {
        if (process->exit_ns ||
            (process->java && !is_still_mapped(find_libjvm(process->mappings), current)))
            return false;
    } else if (process->java) {
        return true; /* it is gone, and a JVM does not turn into another program before that */
    }

    Mappings *mappings = g_steal_pointer(&current) ?: mappings_new();
    carry_modules_over(process, mappings);
    g_array_unref(process->mappings);
    process->mappings = mappings;
    process->mappings_when_read = mappings->len;
    process->read_ns = clock_now_ns();
    process->outdated = true;
    return true;
}

void process_note_exit(Process *process, uint64_t time_ns)
{
    if (process->exit_ns)
        return;
    process->exit_ns = time_ns;
    if (process->java && process->java->helper)
        helper_note_jvm_exit(process->java->helper, time_ns);
}

void process_note_replaced(Process *process, uint64_t time_ns)
{
    process_note_exit(process, time_ns);
    withdraw(process);
    process->replaced = true;
}

static bool has_head_of(const FileSource *source, const Mapping *mapping, const ElfDigest *digest)
{
    uint64_t bias = 0;
    return elf_digest_bias(digest, mapping->start, mapping->end, mapping->offset, &bias) &&
           !file_source_contradicts(source, mapping, digest->head, bias);
}

static bool is_what_is_mapped(const FileSource *source, const Mapping *mapping)
{
    const ElfDigest *digest = mapping->module->digest;
    if (has_head_of(source, mapping, digest))
        return true;
    for (guint i = 0; source->current && i < MIN(source->current->len, MAX_SEARCHED_MAPPINGS);
         i++) {
        const Mapping *other = mappings_at(source->current, i);
        if (file_source_shows_copy(source, mapping, other))
            return has_head_of(source, other, digest);
    }
    return false;
}

static void link_debug_files(const Process *process, ModuleFiles *files, int root_fd,
                             Mapping *mapping, bool load)
{
    if (files->fds[0] >= 0)
        module_files_add_debug(files, mapping->module, root_fd, mapping->path);
    Module *complete =
        files->count > 1 ? module_cache_get(process->services->modules, files, process->share, load)
                         : mapping->module;
    mapping->debug_files_sought = complete != NULL;
    mapping->module = complete ?: mapping->module;
}

/* A file is read alone first, since that tells where its debug files would be. */
static void link_module(const Process *process, const FileSource *source, Mapping *mapping,
                        bool load)
{
    ModuleCache *modules = process->services->modules;
    if (strcmp(mapping->path, "[vdso]") == 0) {
        mapping->module = module_cache_vdso(modules, process->share);
        mapping->debug_files_sought = true;
        return;
    }
    g_auto(ModuleFiles) files = {
        .fds = {file_source_open_file(source, mapping)}, .count = 1, .guard = source->guard};
    bool was_withdrawn = mapping->module && mapping->module->state == MODULE_WITHDRAWN;
    load |= was_withdrawn;
    if (!mapping->module || was_withdrawn) {
        files.is_private = was_withdrawn && !mapping->debug_files_sought;
        mapping->module = module_cache_get(modules, &files, process->share, load);
        mapping->debug_files_sought = false;
    }
    if (!mapping->module || mapping->module->state != MODULE_READY)
        return;

    files.is_private = was_withdrawn;
    if (is_what_is_mapped(source, mapping))
        link_debug_files(process, &files, source->root_fd, mapping, load);
    else if (!guard_is_paused(source->guard))
        mapping->module = module_cache_missing(modules);
}

static bool is_loading(const Mapping *mapping)
{
    return mapping->module && mapping->module->state == MODULE_LOADING;
}

static bool needs_linking(const Mapping *mapping)
{
    return !mapping_is_anonymous(mapping) && !mapping_is_resolved(mapping) && !is_loading(mapping);
}

static bool may_open_files(const Process *process)
{
    return worker_queue_has_room(process->share) && share_has_time(process->share);
}

/* Gives each mapping its module if that is known already. Loads that of `wanted`, or all if NULL.
 */
static void link_modules(Process *process, const Mapping *wanted)
{
    if (!may_open_files(process))
        return;
    g_auto(FileSource) source =
        file_source_new(&process->guard, process->pid, process->replaced, process->ancestors);
    for (guint i = 0; i < process->mappings->len && !guard_is_paused(&process->guard); i++) {
        Mapping *mapping = mappings_at(process->mappings, i);
        /* The way to the file of moved code is another reading of /proc. */
        if (needs_linking(mapping) && (mapping->move == MOVE_NONE || mapping == wanted))
            link_module(process, &source, mapping, !wanted || mapping == wanted);
    }
    process->outdated = true;
}

bool process_maps_libjvm(const Process *process)
{
    return find_libjvm(process->mappings) != NULL;
}

/* An upgrade, or NFS, renames a file that is in use. Only reading them all tells which it is. */
static Mapping *find_renamed_libjvm(Process *process)
{
    bool has_code_cache = false;
    bool has_unread_file = false;
    for (guint i = 0; i < process->mappings->len; i++) {
        const Mapping *mapping = mappings_at(process->mappings, i);
        has_code_cache |= mapping_may_be_code_cache(mapping);
        has_unread_file |= needs_linking(mapping) && mapping->move == MOVE_NONE;
    }
    if (!has_code_cache || !has_unread_file)
        return NULL;
    link_modules(process, NULL);
    return find_libjvm(process->mappings);
}

static bool libjvm_gets_another_try(const Process *process)
{
    if (!process->java || !process->java->lacks_libjvm || !process->outdated || process->exit_ns)
        return false;
    const Mapping *libjvm = find_libjvm(process->mappings);
    return libjvm && !(libjvm->module && libjvm->module->state == MODULE_FAILED);
}

static void advance_jvm(Process *process)
{
    if (libjvm_gets_another_try(process))
        java_process_reconsider(process->java);
    bool may_change = process->java ? process->java->state == JVM_STARTING : process->outdated;
    if (!may_change || process->exit_ns)
        return;
    const Mapping *libjvm = find_libjvm(process->mappings) ?: find_renamed_libjvm(process);
    if (!libjvm)
        return;
    if (!process->java)
        process->java = java_process_new(&process->services->runtimes, process->pid,
                                         &process->guard, libjvm->inherited);
    /* Java stacks are too deep to be finished from copies, so all their tables come first. */
    if (needs_linking(libjvm))
        link_modules(process, process->active && libjvm->move == MOVE_NONE ? NULL : libjvm);
    if (process->java && share_has_time(process->share) &&
        java_process_advance(process->java, libjvm))
        process->outdated = true;
}

bool process_seek_jvm(Process *process)
{
    advance_jvm(process);
    const Mapping *libjvm = find_libjvm(process->mappings);
    for (guint i = 0; !libjvm && i < process->mappings->len; i++) {
        if (is_loading(mappings_at(process->mappings, i)))
            return true;
    }
    return libjvm && is_loading(libjvm);
}

static bool jvm_is_starting(const Process *process)
{
    return process->java && process->java->state == JVM_STARTING && !process->exit_ns;
}

static const struct jvm_entry *ready_jvm(const Process *process)
{
    return process->java && process->java->state == JVM_READY ? &process->java->jvm.entry : NULL;
}

static bool has_generated_code(const Mappings *mappings)
{
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = mappings_at(mappings, i);
        bool is_vsyscall_page = (int64_t)mapping->start < 0;
        if (mapping_is_anonymous(mapping) && !is_vsyscall_page)
            return true;
    }
    return false;
}

static void seek_v8(Process *process)
{
    if (process->java || process->v8 || process->exit_ns || process->v8_looks == MAX_V8_LOOKS)
        return;
    bool is_due = process->v8_looks ? clock_now_ns() >= process->next_v8_look_ns
                                    : process->outdated && has_generated_code(process->mappings);
    if (!is_due)
        return;
    process->v8_looks++;
    process->next_v8_look_ns = clock_now_ns() + V8_LOOK_INTERVAL_NS;
    int fd = open_written_perf_map(&process->guard, process->pid);
    process->v8 = fd < 0 ? NULL : v8_code_map_new(fd);
    process->outdated |= process->v8 != NULL;
}

static void note_lack_of_room(Process *process, const char *warning)
{
    process->lacks_room = true;
    rare_warnings_add(&process->services->warnings, warning);
}

static void update_tables(Process *process)
{
    const UnwindTables *tables = process->services->tables;
    ProcessLayout layout = {process->generation, process->mappings, ready_jvm(process),
                            jvm_is_starting(process), process->v8 != NULL};
    moved_code_suspect_builtins(process);
    struct process_entry previous = process->entry;
    process->outdated = process->lacks_room = false;
    if (!unwind_tables_describe(tables, &layout, &process->entry))
        note_lack_of_room(process, "the unwind tables have no room for a process's mappings: its "
                                   "stacks are truncated until there is");
    if (!process->replaced &&
        !unwind_tables_publish(tables, process->pid, &process->entry, layout.jvm, &previous))
        note_lack_of_room(process, "more processes or JVMs are sampled than BPF has room for: the "
                                   "stacks of the rest may be truncated until others end");
}

void process_refresh(Process *process)
{
    if (!process->active)
        return;
    advance_jvm(process);
    seek_v8(process);
    if (process->outdated)
        update_tables(process);
}

void process_activate(Process *process)
{
    if (process->active)
        return;
    process->active = true;
    process_refresh(process);
}

void process_request_all_code(Process *process)
{
    link_modules(process, NULL);
    process_refresh(process);
}

void process_keep_up(Process *process)
{
    uint64_t now = clock_now_ns();
    process->outdated |= process->lacks_room;
    if (process->java && now >= process->next_review_ns) {
        guard_review(&process->guard, process->java->proc_fd);
        process->next_review_ns = now + JVM_REVIEW_INTERVAL_NS;
    }
    for (guint i = 0; i < process->mappings->len; i++) {
        Module *module = mappings_at(process->mappings, i)->module;
        if (module)
            module->used_ns = now;
    }
}

CodeState process_request_code(Process *process, uint64_t address)
{
    Mapping *mapping = mappings_find(process->mappings, address);
    if (mapping && mapping_awaits_comparison(mapping) && !is_loading(mapping) &&
        may_open_files(process)) {
        moved_code_compare(process, mapping);
        mapping = mappings_find(process->mappings, address);
    }
    if (mapping && needs_linking(mapping))
        link_modules(process, mapping);
    process_refresh(process);
    if (!mapping)
        return CODE_UNMAPPED;
    bool loading = mapping_is_anonymous(mapping)
                       ? jvm_is_starting(process) || mapping_awaits_comparison(mapping)
                       : !mapping_is_resolved(mapping);
    return loading || process->entry.mappings.count == 0 ? CODE_LOADING : CODE_KNOWN;
}

WalkedProcess process_for_walker(const Process *process, uint32_t epoch)
{
    const struct jvm_entry *jvm = ready_jvm(process);
    /* The copied stack holds addresses of methods, which others may have taken since. */
    bool is_unchanged = jvm && jvm_has_kept_methods_since(&process->java->jvm, epoch);
    return (WalkedProcess){&process->entry, jvm, is_unchanged ? process->java->jvm.memory : NULL};
}
