#include "capture/process.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"
#include "capture/moved_code.h"
#include "system/process/access.h"

#define MAPPINGS_BEFORE_PRUNING 512
#define GUARD_REVIEW_INTERVAL_NS (5 * SECOND_NS)

/* Those of a process's runtimes that have this member of RuntimeOps. */
#define FOR_EACH_RUNTIME(runtime, process, operation)                                              \
    for (Runtime * (runtime) = (process)->runtimes; runtime; (runtime) = (runtime)->next)          \
        if ((runtime)->ops->operation)

Process *process_new(ProcessServices *services, pid_t pid, Mappings *mappings)
{
    Process *process = g_new(Process, 1);
    *process = (Process){
        .services = services,
        .space = {.pid = pid,
                  .mappings = mappings,
                  .modules = services->modules,
                  .generation = generations_take(&services->generations),
                  .outdated = true},
        .seeking_time = {.burst_ns = 20 * MILLISECOND_NS, .one_part_in = 2000},
    };
    return process;
}

static void withdraw(const Process *process)
{
    if (process->entry.generation && !process->space.replaced)
        unwind_tables_withdraw(process->services->tables, process->space.pid, &process->entry);
}

void process_free(Process *process)
{
    withdraw(process);
    if (process->active)
        unwind_tables_release(process->services->tables, &process->entry);
    for (Runtime *runtime; (runtime = process->runtimes); runtime_free(runtime))
        process->runtimes = runtime->next;
    generations_return(&process->services->generations, process->space.generation);
    replacements_clear(&process->replacements);
    g_array_unref(process->space.mappings);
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
                     (Replacement){range, mapping_code(old), time_ns, process->space.generation});
    generations_return(&process->services->generations, process->space.generation);
    process->space.generation = generations_take(&process->services->generations);
    process->space.outdated = true;
}

void process_add_mapping(Process *process, const Mapping *mapping)
{
    for (const Mapping *old = NULL;
         (old = mappings_next_replaced(process->space.mappings, mapping, old));)
        note_replaced_code(process, old, mapping->start, mapping->end, mapping->seen_ns);
    mappings_insert(process->space.mappings, mapping);
    const Mapping *added = mappings_find(process->space.mappings, mapping->start);
    if (added && mapping_is_anonymous(added) && !added->is_writable && added->move == MOVE_NONE)
        process->anonymous_code_ns = process->anonymous_code_ns ?: mapping->seen_ns;
    process->space.outdated = true;
    if (process->space.mappings->len > 2 * process->mappings_when_read + MAPPINGS_BEFORE_PRUNING) {
        /* No event tells of munmap, so they pile up. Its next sample has /proc read again. */
        process->mappings_in_doubt = true;
        mappings_remove(process->space.mappings, mapping->start);
    }
}

void process_miss_mapping(Process *process, const Mapping *mapping)
{
    /* One replacement for the whole range, which may cover thousands of mappings. */
    if (mappings_next_replaced(process->space.mappings, mapping, NULL))
        note_replaced_code(process, &(Mapping){.end = UINT64_MAX}, mapping->start, mapping->end,
                           mapping->seen_ns);
    process->mappings_in_doubt = true;
}

static bool is_still_mapped(const Mapping *old, const Mappings *current)
{
    const Mapping *now = old ? mappings_find(current, old->start) : NULL;
    return now && mapping_same_placement(now, old);
}

/* Also notes where a file that the walker knows is no longer mapped. */
static void carry_modules_over(Process *process, Mappings *current)
{
    for (guint i = 0; i < process->space.mappings->len; i++) {
        const Mapping *old = mappings_at(process->space.mappings, i);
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
    scoped_fd int proc_fd = proc_open(process->space.pid, NULL);
    g_autoptr(Mappings) current = mappings_read(&process->space.guard, proc_fd);
    process->mappings_in_doubt = guard_is_paused(&process->space.guard);
    uint64_t vm = process->space.vm_address;
    if (current && current->len) {
        if (process->space.exit_ns ||
            (vm && !is_still_mapped(mappings_find(process->space.mappings, vm), current)))
            return false;
    } else if (vm) {
        return true; /* it is gone, and cannot have turned into another program before that */
    }

    Mappings *mappings = g_steal_pointer(&current) ?: mappings_new();
    const Mappings *known = process->space.mappings;
    const Mapping *program = known->len ? mappings_at(known, 0) : NULL;
    process->read_unknown_program = mappings->len && !is_still_mapped(program, mappings);
    carry_modules_over(process, mappings);
    g_array_unref(process->space.mappings);
    process->space.mappings = mappings;
    process->mappings_when_read = mappings->len;
    process->read_ns = clock_now_ns();
    process->space.outdated = true;
    return true;
}

void process_note_exit(Process *process, uint64_t time_ns)
{
    if (process->space.exit_ns)
        return;
    process->space.exit_ns = time_ns;
    FOR_EACH_RUNTIME (runtime, process, update)
        runtime->ops->update(runtime);
}

void process_note_replaced(Process *process, uint64_t time_ns)
{
    process_note_exit(process, time_ns);
    withdraw(process);
    process->space.replaced = true;
}

static void note_lack_of_room(Process *process, const char *warning)
{
    process->lacks_room = true;
    rare_warnings_add(&process->services->warnings, warning);
}

static void update_tables(Process *process)
{
    const UnwindTables *tables = process->services->tables;
    process->layout = (ProcessLayout){0};
    FOR_EACH_RUNTIME (runtime, process, publish)
        runtime->ops->publish(runtime, &process->layout);
    moved_code_suspect_builtins(process);
    struct process_entry previous = process->entry;
    process->space.outdated = process->lacks_room = false;
    if (!unwind_tables_describe(tables, &process->layout, &process->entry))
        note_lack_of_room(process, "the unwind tables have no room for a process's mappings: its "
                                   "stacks are truncated until there is");
    if (!process->space.replaced &&
        !unwind_tables_publish(tables, process->space.pid, &process->entry, process->layout.jvm,
                               &previous))
        note_lack_of_room(process, "more processes or JVMs are sampled than BPF has room for: the "
                                   "stacks of the rest may be truncated until others end");
}

static void recognise(Process *process, const RuntimeOps *ops)
{
    for (const Runtime *known = process->runtimes; known; known = known->next) {
        if (known->ops == ops)
            return;
    }
    Runtime *runtime = ops->recognise(&process->services->runtimes, &process->space);
    if (!runtime)
        return;
    print_verbose("process %d in %s runs %s", process->space.pid, process->container->name,
                  ops->name);
    runtime->next = process->runtimes;
    process->runtimes = runtime;
}

void process_refresh(Process *process)
{
    if (!process->active)
        return;
    for (const RuntimeOps *const *ops = RUNTIMES; *ops && process->space.outdated; ops++)
        recognise(process, *ops);
    FOR_EACH_RUNTIME (runtime, process, update)
        runtime->ops->update(runtime);
    if (process->space.outdated)
        update_tables(process);
}

void process_keep_up(Process *process)
{
    uint64_t now = clock_now_ns();
    process->space.outdated |= process->lacks_room;
    /* Other runtimes than the native one keep its memory open, and read it without a review. */
    if (process->runtimes && process->runtimes->next && !process->space.replaced &&
        now >= process->next_review_ns) {
        scoped_fd int proc_fd = proc_open(process->space.pid, NULL);
        guard_review(&process->space.guard, proc_fd);
        process->next_review_ns = now + GUARD_REVIEW_INTERVAL_NS;
    }
    for (guint i = 0; i < process->space.mappings->len; i++) {
        Module *module = mappings_at(process->space.mappings, i)->module;
        if (module)
            module->used_ns = now;
    }
}

void process_stop(Process *process)
{
    FOR_EACH_RUNTIME (runtime, process, stop) {
        if (!runtime->is_stopped)
            runtime->ops->stop(runtime);
        runtime->is_stopped = true;
    }
}

bool process_can_stop(const Process *process)
{
    FOR_EACH_RUNTIME (runtime, process, stop) {
        if (!runtime->is_stopped)
            return true;
    }
    return false;
}

bool process_is_busy(const Process *process)
{
    FOR_EACH_RUNTIME (runtime, process, is_busy) {
        if (runtime->ops->is_busy(runtime))
            return true;
    }
    return false;
}

CodeState process_request_code(Process *process, uint64_t address)
{
    Mapping *mapping = mappings_find(process->space.mappings, address);
    if (mapping && mapping_awaits_comparison(mapping) && !mapping_is_loading(mapping) &&
        address_space_may_open_files(&process->space)) {
        moved_code_compare(process, mapping);
        mapping = mappings_find(process->space.mappings, address);
    }
    if (mapping && mapping_needs_linking(mapping))
        address_space_link(&process->space, mapping);
    process_refresh(process);
    if (!mapping)
        return CODE_UNMAPPED;
    bool loading = mapping_is_anonymous(mapping)
                       ? (process->layout.jvm_is_starting && !process->space.exit_ns) ||
                             mapping_awaits_comparison(mapping)
                       : !mapping_is_resolved(mapping);
    return loading || process->entry.mappings.count == 0 ? CODE_LOADING : CODE_KNOWN;
}

WalkedProcess process_for_walker(const Process *process, const struct sample_record *sample)
{
    WalkedProcess walked = {&process->entry, process->layout.jvm, NULL};
    FOR_EACH_RUNTIME (runtime, process, memory_since)
        walked.memory = walked.memory ?: runtime->ops->memory_since(runtime, sample);
    return walked;
}

bool process_thread_name_is_coming(Process *process, const struct sample_record *sample)
{
    FOR_EACH_RUNTIME (runtime, process, thread_name_is_coming) {
        if (runtime->ops->thread_name_is_coming(runtime, sample))
            return true;
    }
    return false;
}

bool process_read_awaited(Process *process, const struct sample_record *sample,
                          struct awaited *awaited, uint32_t *owner_own_tid)
{
    bool is_read = true;
    *awaited = (struct awaited){0};
    *owner_own_tid = 0;
    FOR_EACH_RUNTIME (runtime, process, read_awaited)
        is_read &= runtime->ops->read_awaited(runtime, sample, awaited, owner_own_tid);
    return is_read;
}

const char *process_awaited_class(Process *process, const struct sample_record *sample)
{
    const char *name = NULL;
    FOR_EACH_RUNTIME (runtime, process, awaited_class)
        name = name ?: runtime->ops->awaited_class(runtime, sample);
    return name;
}
