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

Subject *subject_new(SubjectServices *services, pid_t pid, Mappings *mappings)
{
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){
        .services = services,
        .pid = pid,
        .mappings = mappings,
        .generation = generations_take(&services->generations),
        .outdated = true,
        .seeking_time = {.burst_ns = 20 * MILLISECOND_NS, .one_part_in = 2000},
    };
    return subject;
}

static void withdraw(const Subject *subject)
{
    if (subject->entry.generation && !subject->replaced)
        unwind_tables_withdraw(subject->services->tables, subject->pid, &subject->entry);
}

void subject_free(Subject *subject)
{
    withdraw(subject);
    if (subject->active)
        unwind_tables_release(subject->services->tables, &subject->entry);
    g_clear_pointer(&subject->java, java_process_free);
    g_clear_pointer(&subject->v8, v8_code_map_free);
    generations_return(&subject->services->generations, subject->generation);
    replacements_clear(&subject->replacements);
    g_array_unref(subject->mappings);
    g_free(subject);
}

/* Starts a generation, which voids the cached rules. BPF keeps the old one until the refresh. */
static void note_replaced_code(Subject *subject, const Mapping *old, uint64_t start, uint64_t end,
                               uint64_t time_ns)
{
    if (!subject->active)
        return;
    struct address_range range = {MAX(start, old->start), MIN(end, old->end)};
    replacements_add(&subject->replacements,
                     (Replacement){range, mapping_code(old), time_ns, subject->generation});
    generations_return(&subject->services->generations, subject->generation);
    subject->generation = generations_take(&subject->services->generations);
    subject->outdated = true;
}

void subject_add_mapping(Subject *subject, const Mapping *mapping)
{
    for (const Mapping *old = NULL;
         (old = mappings_next_replaced(subject->mappings, mapping, old));)
        note_replaced_code(subject, old, mapping->start, mapping->end, mapping->seen_ns);
    mappings_insert(subject->mappings, mapping);
    const Mapping *added = mappings_find(subject->mappings, mapping->start);
    if (added && mapping_is_anonymous(added) && !added->is_writable && added->move == MOVE_NONE)
        subject->anonymous_code_ns = subject->anonymous_code_ns ?: mapping->seen_ns;
    subject->outdated = true;
    if (subject->mappings->len > 2 * subject->mappings_when_read + MAPPINGS_BEFORE_PRUNING) {
        /* Its next sample finds this one in /proc. Without one, they would pile up for ever. */
        subject->mappings_in_doubt = true;
        mappings_remove(subject->mappings, mapping->start);
    }
}

void subject_miss_mapping(Subject *subject, const Mapping *mapping)
{
    /* One note for the whole range, since it may cover thousands. */
    if (mappings_next_replaced(subject->mappings, mapping, NULL))
        note_replaced_code(subject, &(Mapping){.end = UINT64_MAX}, mapping->start, mapping->end,
                           mapping->seen_ns);
    subject->mappings_in_doubt = true;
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
static void carry_modules_over(Subject *subject, Mappings *current)
{
    for (guint i = 0; i < subject->mappings->len; i++) {
        const Mapping *old = mappings_at(subject->mappings, i);
        uint64_t kept_until = old->start;
        if (is_still_mapped(old, current)) {
            Mapping *same = mappings_find(current, old->start);
            same->module = old->module;
            same->debug_files_sought = old->debug_files_sought;
            same->inherited = old->inherited;
            kept_until = same->end;
        }
        if (old->module && kept_until < old->end)
            note_replaced_code(subject, old, kept_until, old->end, clock_now_ns());
    }
}

bool subject_reread_mappings(Subject *subject)
{
    scoped_fd int proc_fd = proc_open(subject->pid, NULL);
    g_autoptr(Mappings) current = mappings_read(&subject->guard, proc_fd);
    subject->mappings_in_doubt = guard_is_paused(&subject->guard);
    if (current && current->len) {
        if (subject->exit_ns ||
            (subject->java && !is_still_mapped(find_libjvm(subject->mappings), current)))
            return false;
    } else if (subject->java) {
        return true; /* it is gone, and a JVM does not turn into another program before that */
    }

    Mappings *mappings = g_steal_pointer(&current) ?: mappings_new();
    carry_modules_over(subject, mappings);
    g_array_unref(subject->mappings);
    subject->mappings = mappings;
    subject->mappings_when_read = mappings->len;
    subject->read_ns = clock_now_ns();
    subject->outdated = true;
    return true;
}

void subject_note_exit(Subject *subject, uint64_t time_ns)
{
    if (subject->exit_ns)
        return;
    subject->exit_ns = time_ns;
    if (subject->java && subject->java->helper)
        helper_note_jvm_exit(subject->java->helper, time_ns);
}

void subject_note_replaced(Subject *subject, uint64_t time_ns)
{
    subject_note_exit(subject, time_ns);
    withdraw(subject);
    subject->replaced = true;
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

static void link_debug_files(const Subject *subject, ModuleFiles *files, int root_fd,
                             Mapping *mapping, bool load)
{
    if (files->fds[0] >= 0)
        module_files_add_debug(files, mapping->module, root_fd, mapping->path);
    Module *complete =
        files->count > 1 ? module_cache_get(subject->services->modules, files, subject->share, load)
                         : mapping->module;
    mapping->debug_files_sought = complete != NULL;
    mapping->module = complete ?: mapping->module;
}

/* A file is read alone first, since that tells where its debug files would be. */
static void link_module(const Subject *subject, const FileSource *source, Mapping *mapping,
                        bool load)
{
    ModuleCache *modules = subject->services->modules;
    if (strcmp(mapping->path, "[vdso]") == 0) {
        mapping->module = module_cache_vdso(modules, subject->share);
        mapping->debug_files_sought = true;
        return;
    }
    g_auto(ModuleFiles) files = {
        .fds = {file_source_open_file(source, mapping)}, .count = 1, .guard = source->guard};
    bool was_withdrawn = mapping->module && mapping->module->state == MODULE_WITHDRAWN;
    load |= was_withdrawn;
    if (!mapping->module || was_withdrawn) {
        files.is_private = was_withdrawn && !mapping->debug_files_sought;
        mapping->module = module_cache_get(modules, &files, subject->share, load);
        mapping->debug_files_sought = false;
    }
    if (!mapping->module || mapping->module->state != MODULE_READY)
        return;

    files.is_private = was_withdrawn;
    if (is_what_is_mapped(source, mapping))
        link_debug_files(subject, &files, source->root_fd, mapping, load);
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

static bool may_open_files(const Subject *subject)
{
    return worker_queue_has_room(subject->share) && share_has_time(subject->share);
}

/* Gives each mapping its module if that is known already. Loads that of `wanted`, or all if NULL.
 */
static void link_modules(Subject *subject, const Mapping *wanted)
{
    if (!may_open_files(subject))
        return;
    g_auto(FileSource) source =
        file_source_new(&subject->guard, subject->pid, subject->replaced, subject->ancestors);
    for (guint i = 0; i < subject->mappings->len && !guard_is_paused(&subject->guard); i++) {
        Mapping *mapping = mappings_at(subject->mappings, i);
        /* The way to the file of moved code is another reading of /proc. */
        if (needs_linking(mapping) && (mapping->move == MOVE_NONE || mapping == wanted))
            link_module(subject, &source, mapping, !wanted || mapping == wanted);
    }
    subject->outdated = true;
}

bool subject_maps_libjvm(const Subject *subject)
{
    return find_libjvm(subject->mappings) != NULL;
}

/* An upgrade, or NFS, renames a file that is in use. Only reading them all tells which it is. */
static Mapping *find_renamed_libjvm(Subject *subject)
{
    bool has_code_cache = false;
    bool has_unread_file = false;
    for (guint i = 0; i < subject->mappings->len; i++) {
        const Mapping *mapping = mappings_at(subject->mappings, i);
        has_code_cache |= mapping_may_be_code_cache(mapping);
        has_unread_file |= needs_linking(mapping) && mapping->move == MOVE_NONE;
    }
    if (!has_code_cache || !has_unread_file)
        return NULL;
    link_modules(subject, NULL);
    return find_libjvm(subject->mappings);
}

static bool libjvm_gets_another_try(const Subject *subject)
{
    if (!subject->java || !subject->java->lacks_libjvm || !subject->outdated || subject->exit_ns)
        return false;
    const Mapping *libjvm = find_libjvm(subject->mappings);
    return libjvm && !(libjvm->module && libjvm->module->state == MODULE_FAILED);
}

static void advance_jvm(Subject *subject)
{
    if (libjvm_gets_another_try(subject))
        java_process_reconsider(subject->java);
    bool may_change = subject->java ? subject->java->state == JVM_STARTING : subject->outdated;
    if (!may_change || subject->exit_ns)
        return;
    const Mapping *libjvm = find_libjvm(subject->mappings) ?: find_renamed_libjvm(subject);
    if (!libjvm)
        return;
    if (!subject->java)
        subject->java = java_process_new(&subject->services->java, subject->pid, &subject->guard,
                                         libjvm->inherited);
    /* Java stacks are too deep to be finished from copies, so all their tables come first. */
    if (needs_linking(libjvm))
        link_modules(subject, subject->active && libjvm->move == MOVE_NONE ? NULL : libjvm);
    if (subject->java && share_has_time(subject->share) &&
        java_process_advance(subject->java, libjvm))
        subject->outdated = true;
}

bool subject_seek_jvm(Subject *subject)
{
    advance_jvm(subject);
    const Mapping *libjvm = find_libjvm(subject->mappings);
    for (guint i = 0; !libjvm && i < subject->mappings->len; i++) {
        if (is_loading(mappings_at(subject->mappings, i)))
            return true;
    }
    return libjvm && is_loading(libjvm);
}

static bool jvm_is_starting(const Subject *subject)
{
    return subject->java && subject->java->state == JVM_STARTING && !subject->exit_ns;
}

static const struct jvm_entry *ready_jvm(const Subject *subject)
{
    return subject->java && subject->java->state == JVM_READY ? &subject->java->jvm.entry : NULL;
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

static void seek_v8(Subject *subject)
{
    if (subject->java || subject->v8 || subject->exit_ns || subject->v8_looks == MAX_V8_LOOKS)
        return;
    bool is_due = subject->v8_looks ? clock_now_ns() >= subject->next_v8_look_ns
                                    : subject->outdated && has_generated_code(subject->mappings);
    if (!is_due)
        return;
    subject->v8_looks++;
    subject->next_v8_look_ns = clock_now_ns() + V8_LOOK_INTERVAL_NS;
    int fd = open_written_perf_map(&subject->guard, subject->pid);
    subject->v8 = fd < 0 ? NULL : v8_code_map_new(fd);
    subject->outdated |= subject->v8 != NULL;
}

static void note_lack_of_room(Subject *subject, const char *warning)
{
    subject->lacks_room = true;
    rare_warnings_add(&subject->services->warnings, warning);
}

static void update_tables(Subject *subject)
{
    const UnwindTables *tables = subject->services->tables;
    ProcessLayout layout = {subject->generation, subject->mappings, ready_jvm(subject),
                            jvm_is_starting(subject), subject->v8 != NULL};
    moved_code_suspect_builtins(subject);
    struct process_entry previous = subject->entry;
    subject->outdated = subject->lacks_room = false;
    if (!unwind_tables_describe(tables, &layout, &subject->entry))
        note_lack_of_room(subject, "the unwind tables have no room for a process's mappings: its "
                                   "stacks are truncated until there is");
    if (!subject->replaced &&
        !unwind_tables_publish(tables, subject->pid, &subject->entry, layout.jvm, &previous))
        note_lack_of_room(subject, "more processes or JVMs are sampled than BPF has room for: the "
                                   "stacks of the rest may be truncated until others end");
}

void subject_refresh(Subject *subject)
{
    if (!subject->active)
        return;
    advance_jvm(subject);
    seek_v8(subject);
    if (subject->outdated)
        update_tables(subject);
}

void subject_activate(Subject *subject)
{
    if (subject->active)
        return;
    subject->active = true;
    subject_refresh(subject);
}

void subject_request_all_code(Subject *subject)
{
    link_modules(subject, NULL);
    subject_refresh(subject);
}

void subject_keep_up(Subject *subject)
{
    uint64_t now = clock_now_ns();
    subject->outdated |= subject->lacks_room;
    if (subject->java && now >= subject->next_review_ns) {
        guard_review(&subject->guard, subject->java->proc_fd);
        subject->next_review_ns = now + JVM_REVIEW_INTERVAL_NS;
    }
    for (guint i = 0; i < subject->mappings->len; i++) {
        Module *module = mappings_at(subject->mappings, i)->module;
        if (module)
            module->used_ns = now;
    }
}

CodeState subject_request_code(Subject *subject, uint64_t address)
{
    Mapping *mapping = mappings_find(subject->mappings, address);
    if (mapping && mapping_awaits_comparison(mapping) && !is_loading(mapping) &&
        may_open_files(subject)) {
        moved_code_compare(subject, mapping);
        mapping = mappings_find(subject->mappings, address);
    }
    if (mapping && needs_linking(mapping))
        link_modules(subject, mapping);
    subject_refresh(subject);
    if (!mapping)
        return CODE_UNMAPPED;
    bool loading = mapping_is_anonymous(mapping)
                       ? jvm_is_starting(subject) || mapping_awaits_comparison(mapping)
                       : !mapping_is_resolved(mapping);
    return loading || subject->entry.mappings.count == 0 ? CODE_LOADING : CODE_KNOWN;
}

WalkedProcess subject_for_walker(const Subject *subject, uint32_t epoch)
{
    const struct jvm_entry *jvm = ready_jvm(subject);
    /* The copied stack holds addresses of methods, which others may have taken since. */
    bool is_unchanged = jvm && jvm_has_kept_methods_since(&subject->java->jvm, epoch);
    return (WalkedProcess){&subject->entry, jvm, is_unchanged ? subject->java->jvm.memory : NULL};
}
