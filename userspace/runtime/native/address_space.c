#include "runtime/native/address_space.h"

#include "runtime/native/worker_queue.h"

#include <string.h>

#define MAX_SEARCHED_MAPPINGS 256

static bool has_head_of(const FileSource *source, const Mapping *mapping, const ElfDigest *digest)
{
    uint64_t bias = 0;
    return elf_digest_bias(digest, mapping->start, mapping->end, mapping->offset, &bias) &&
           !file_source_contradicts(source, mapping, digest->head, bias);
}

/* Whether the file that was read begins with the bytes that the process has mapped. */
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

static void link_debug_files(const AddressSpace *space, ModuleFiles *files, int root_fd,
                             Mapping *mapping, bool load)
{
    if (files->fds[0] >= 0)
        module_files_add_debug(files, mapping->module, root_fd, mapping->path);
    Module *complete = files->count > 1
                           ? module_cache_get(space->modules, files, space->share, load)
                           : mapping->module;
    mapping->debug_files_sought = complete != NULL;
    mapping->module = complete ?: mapping->module;
}

/* A file is read alone first, since that tells where its debug files would be. */
static void link_module(const AddressSpace *space, const FileSource *source, Mapping *mapping,
                        bool load)
{
    ModuleCache *modules = space->modules;
    if (strcmp(mapping->path, "[vdso]") == 0) {
        mapping->module = module_cache_vdso(modules, space->share);
        mapping->debug_files_sought = true;
        return;
    }
    g_auto(ModuleFiles) files = {
        .fds = {file_source_open_file(source, mapping)}, .count = 1, .guard = source->guard};
    bool was_withdrawn = mapping->module && mapping->module->state == MODULE_WITHDRAWN;
    load |= was_withdrawn;
    if (!mapping->module || was_withdrawn) {
        files.is_private = was_withdrawn && !mapping->debug_files_sought;
        mapping->module = module_cache_get(modules, &files, space->share, load);
        mapping->debug_files_sought = false;
    }
    if (!mapping->module || mapping->module->state != MODULE_READY)
        return;

    files.is_private = was_withdrawn;
    if (is_what_is_mapped(source, mapping))
        link_debug_files(space, &files, source->root_fd, mapping, load);
    else if (!guard_is_paused(source->guard))
        mapping->module = module_cache_missing(modules);
}

bool mapping_is_loading(const Mapping *mapping)
{
    return mapping->module && mapping->module->state == MODULE_LOADING;
}

bool mapping_needs_linking(const Mapping *mapping)
{
    return !mapping_is_anonymous(mapping) && !mapping_is_resolved(mapping) &&
           !mapping_is_loading(mapping);
}

bool address_space_may_open_files(const AddressSpace *space)
{
    return worker_queue_has_room(space->share) && share_has_time(space->share);
}

void address_space_link(AddressSpace *space, const Mapping *wanted)
{
    if (!address_space_may_open_files(space))
        return;
    g_auto(FileSource) source =
        file_source_new(&space->guard, space->pid, space->replaced, space->ancestors);
    for (guint i = 0; i < space->mappings->len && !guard_is_paused(&space->guard); i++) {
        Mapping *mapping = mappings_at(space->mappings, i);
        /* Finding the file of moved code takes another reading of /proc, so it waits for a need. */
        if (mapping_needs_linking(mapping) && (mapping->move == MOVE_NONE || mapping == wanted))
            link_module(space, &source, mapping, !wanted || mapping == wanted);
    }
    space->outdated = true;
}

Mapping *find_library(const Mappings *mappings, const char *name)
{
    for (guint i = 0; i < mappings->len; i++) {
        Mapping *mapping = mappings_at(mappings, i);
        const ElfDigest *digest = mapping->module ? mapping->module->digest : NULL;
        if (strcmp(mapping_file_name(mapping), name) == 0 ||
            (digest && strcmp(digest->soname, name) == 0))
            return mapping;
    }
    return NULL;
}
