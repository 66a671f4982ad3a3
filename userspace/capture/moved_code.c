#include "capture/moved_code.h"

#include "base/clock.h"
#include "base/fd.h"
#include "runtime/native/code_checksums.h"
#include "system/process/access.h"

#define MIN_BUILTINS_BYTES (1 << 20)

/* Memory is read now, so it must not be compared while events tell of changes since the sample. */
static bool is_about_to_change(const Process *process, const Mapping *mapping)
{
    return process_events_hold_change(process->services->events, process->space.pid, mapping);
}

/* Two segments can share a page of the file, so the area's offset may fit either. */
static void find_in_place(const FileSource *source, const Mapping *mapping, const Mapping *area,
                          GArray *copies)
{
    const ElfDigest *digest = mapping->module->digest;
    for (guint i = 0, tried = 0; i < digest->loads->len && copies->len == 0 && tried < 2; i++) {
        uint64_t bias = 0;
        if (!segment_bias(&g_array_index(digest->loads, CodeSegment, i), area->start, area->end,
                          area->offset, &bias))
            continue;
        tried++;
        code_checksums_find_copies(digest, source->memory, bias,
                                   (struct address_range){mapping->start, mapping->end}, copies);
    }
}

static void find_from_elsewhere(const FileSource *source, const Mapping *mapping, GArray *copies)
{
    const ElfDigest *digest = mapping->module->digest;
    uint64_t bias = 0;
    if (code_checksums_find_bias(digest, source->memory, mapping->start, &bias))
        code_checksums_find_copies(digest, source->memory, bias,
                                   (struct address_range){mapping->start, mapping->end}, copies);
}

/* Each copy becomes a mapping with the path, inode and module of `file`. */
static void add_copies(Mappings *mappings, const GArray *copies, Mapping file)
{
    file.move = MOVE_CONFIRMED;
    file.is_writable = false;
    for (guint i = 0; i < copies->len; i++) {
        const CodeCopy *copy = &g_array_index(copies, CodeCopy, i);
        file.start = copy->range.start;
        file.end = copy->range.end;
        file.offset = copy->offset;
        mappings_insert(mappings, &file);
    }
}

/* V8 maps its builtins once more, near its own code. From moved code it can only copy them. */
static const Mapping *original_of_builtins(const Process *process)
{
    for (guint i = 0; process->layout.generator == GENERATOR_V8 && i < process->space.mappings->len;
         i++) {
        const Mapping *mapping = mappings_at(process->space.mappings, i);
        if (mapping->move == MOVE_CONFIRMED)
            return mapping_is_resolved(mapping) ? mapping : NULL;
    }
    return NULL;
}

static bool may_be_builtins(const Mapping *mapping)
{
    return mapping_is_anonymous(mapping) && !mapping->is_writable &&
           mapping->end - mapping->start >= MIN_BUILTINS_BYTES;
}

void moved_code_suspect_builtins(Process *process)
{
    bool has_original = original_of_builtins(process) != NULL;
    for (guint i = 0; has_original && i < process->space.mappings->len; i++) {
        Mapping *mapping = mappings_at(process->space.mappings, i);
        if (mapping->move == MOVE_NONE && may_be_builtins(mapping))
            mapping->move = MOVE_SUSPECTED;
    }
}

static Module *request_checksums(const Process *process, const FileSource *source,
                                 const Mapping *mapping, const Mapping *area)
{
    g_auto(ModuleFiles) files = {
        .fds = {area ? file_source_open_area(source, area) : -1},
        .count = 1,
        .guard = source->guard,
        .is_private = mapping->module && mapping->module->state == MODULE_WITHDRAWN,
        .only_checksums = true,
    };
    return module_cache_get(process->space.modules, &files, process->space.share, true);
}

void moved_code_compare(Process *process, Mapping *mapping)
{
    if (is_about_to_change(process, mapping))
        return;
    g_auto(FileSource) source = file_source_new(&process->space.guard, process->space.pid,
                                                process->space.replaced, process->space.ancestors);
    const Mapping *original = may_be_builtins(mapping) ? original_of_builtins(process) : NULL;
    g_autoptr(Mappings) above = file_source_area_above(&source, original ?: mapping);
    const Mapping *area = above->len ? mappings_at(above, 0) : NULL;
    mapping->module = request_checksums(process, &source, mapping, area);
    if (!mapping->module || mapping->module->state == MODULE_LOADING)
        return;

    bool is_ready = area && mapping->module->state == MODULE_READY;
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(CodeCopy));
    if (is_ready && original)
        find_from_elsewhere(&source, mapping, copies);
    else if (is_ready)
        find_in_place(&source, mapping, area, copies);
    mapping->module = NULL;
    if (guard_is_paused(&process->space.guard) || is_about_to_change(process, mapping))
        return;
    mapping->move = original ? MOVE_REFUTED : MOVE_NONE;
    process->space.outdated = true;
    if (is_ready)
        add_copies(process->space.mappings, copies, original ? *original : *area);
}

static bool covers_unmoved_file(const Mappings *known, const Mapping *anonymous)
{
    for (const Mapping *old = NULL; (old = mappings_next_replaced(known, anonymous, old));) {
        if (old->move == MOVE_NONE)
            return true;
    }
    return false;
}

void moved_code_seek(Process *process)
{
    uint64_t began_ns = process->anonymous_code_ns ? clock_now_ns() : 0;
    if (!began_ns || process->space.replaced ||
        token_bucket_is_empty(&process->seeking_time, began_ns))
        return;
    scoped_fd int proc_fd = proc_open(process->space.pid, NULL);
    g_autoptr(Mappings) current = mappings_read(&process->space.guard, proc_fd);
    for (guint i = 0; current && i < current->len; i++) {
        Mapping found = *mappings_at(current, i);
        found.seen_ns = process->anonymous_code_ns; /* it was not moved before it was made */
        if (mapping_awaits_comparison(&found) &&
            covers_unmoved_file(process->space.mappings, &found) &&
            !is_about_to_change(process, &found))
            process_add_mapping(process, &found);
    }
    process->anonymous_code_ns = 0;
    token_bucket_spend(&process->seeking_time, clock_now_ns() - began_ns, began_ns);
}
