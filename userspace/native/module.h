/* Executable files, each read once in a worker process and shared by all who map it. */
#pragma once

#include "bpf/tables.h"
#include "native/elf_digest.h"
#include "process/mappings.h"

typedef enum {
    MODULE_LOADING,
    MODULE_READY,
    MODULE_FAILED,
} ModuleState;

typedef struct Module {
    ModuleState state;
    ElfDigest *digest;      /* if ready */
    struct arena_span rows; /* where the cache's owner put the digest's rows */
    uint64_t used_ns;       /* users keep this current, or the module is dropped */
} Module;

typedef struct {
    void (*loaded)(Module *module, void *context); /* it became ready, or failed */
    void (*dropped)(Module *module, void *context);
    void *context;
} ModuleHooks;

typedef struct ModuleCache ModuleCache;

ModuleCache *module_cache_new(const ModuleHooks *hooks);
void module_cache_free(ModuleCache *cache);

/* The module of the file behind an O_PATH descriptor, if it is known already. */
Module *module_cache_find(ModuleCache *cache, int file_fd);

/* The same, but starts to load an unknown file, which is at `path` below `root_fd`. Never NULL. */
Module *module_cache_load(ModuleCache *cache, int file_fd, int root_fd, const char *path);

/* The kernel maps one vdso into all 64-bit processes, so this is the collector's own. */
Module *module_cache_vdso(ModuleCache *cache);

/* A failed module, for a file that cannot be opened. */
Module *module_cache_missing(ModuleCache *cache);

bool module_cache_is_loading(const ModuleCache *cache);

/* Drops the modules that were last used before `time_ns`. */
void module_cache_sweep(ModuleCache *cache, uint64_t time_ns);

/* Returns false unless the mapping's module is ready and has code there. */
bool mapping_bias(const Mapping *mapping, uint64_t *bias);
