/* Executable files, each read once in a worker process and shared by all who map it. */
#pragma once

#include "bpf/tables.h"
#include "runtime/native/elf_digest.h"
#include "system/container/share.h"
#include "system/process/mappings.h"

typedef enum {
    MODULE_LOADING,
    MODULE_READY,
    MODULE_FAILED,
    MODULE_WITHDRAWN, /* it failed or changed, perhaps only as one container sees it: ask again */
} ModuleState;

typedef enum {
    FAILURE_UNREADABLE,
    FAILURE_OUT_OF_MEMORY,
    FAILURE_KILLED, /* its worker was, by the kernel or for taking too long */
} ModuleFailure;

typedef struct Module {
    ModuleState state;
    uint64_t number;        /* which no other module of its cache ever has */
    ModuleFailure failure;  /* if failed */
    ElfDigest *digest;      /* if ready */
    struct arena_span rows; /* where the cache's owner put the digest's rows */
    uint64_t used_ns;       /* users keep this current, or the module is dropped */
} Module;

typedef struct {
    void (*loaded)(Module *module, void *context); /* it is no longer loading */
    void (*dropped)(Module *module, void *context);
    void (*warn)(const char *text, void *context); /* of a worker's fate */
    void *context;
} ModuleHooks;

typedef struct ModuleCache ModuleCache;

/* `max_memory` is as for memory_budget_new(). */
ModuleCache *module_cache_new(const ModuleHooks *hooks, uint64_t max_memory);

/* Its modules are outlines (elf_digest.h), which take milliseconds to read. */
ModuleCache *module_cache_new_for_outlines(void);

void module_cache_free(ModuleCache *cache);

/* O_PATH descriptors: a file, then what may be its debug files. */
typedef struct {
    int fds[1 + MAX_DEBUG_FILES];
    size_t count;
    Guard *guard;        /* of the process that they are from; NULL for the collector's own */
    bool is_private;     /* if they are read, then for this share alone, and never withdrawn */
    bool only_checksums; /* a module of its own, an outline with checksums */
} ModuleFiles;

void module_files_clear(ModuleFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModuleFiles, module_files_clear)

/*
 * Adds the debug files below `root_fd` for the file at `path`, whose module without any is `plain`.
 * Each set is a module of its own, so no container's debug file names another's frames.
 */
void module_files_add_debug(ModuleFiles *files, const Module *plain, int root_fd, const char *path);

/*
 * NULL if these files are unknown, unless it may `load` them, or if they would have to wait and
 * `share` has no room for that. A file of -1 gives a failed one.
 */
Module *module_cache_get(ModuleCache *cache, const ModuleFiles *files, Share *share, bool load);

Module *module_cache_missing(ModuleCache *cache);

/* The kernel maps one vdso into all 64-bit processes, so this is the collector's own. */
Module *module_cache_vdso(ModuleCache *cache, Share *share);

bool module_cache_is_loading(const ModuleCache *cache);

/*
 * Drops the modules that have long been unused, and resumes shares that had paused. It withdraws
 * those that failed an hour ago, and those that failed for want of memory once there is more.
 */
void module_cache_sweep(ModuleCache *cache, uint64_t now_ns);

/* Adds to `spans` the `rows` of the modules that module_cache_drop_unused() would drop. */
void module_cache_list_unused_rows(const ModuleCache *cache, uint64_t since_ns, GArray *spans);
void module_cache_drop_unused(ModuleCache *cache, uint64_t since_ns);

/* Its rows are still in its digest, where no walker finds them. */
bool module_awaits_room(const Module *module);

/* False while the mapping's module is missing, loading, or yet to be given its debug files. */
bool mapping_is_resolved(const Mapping *mapping);

/* Which file's code is at an address, and where that file is loaded. All zero if it is unknown. */
typedef struct {
    uint64_t module_number;
    uint64_t bias;
} CodeIdentity;

/* The mapping may be NULL. */
CodeIdentity mapping_code(const Mapping *mapping);

/* False if either is unknown. */
bool code_is_same(CodeIdentity a, CodeIdentity b);

/* Returns false unless the mapping's module is ready and has code there. */
bool mapping_bias(const Mapping *mapping, uint64_t *bias);
