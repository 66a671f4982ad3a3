#include "native/module.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/fd.h"
#include "process/access.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MAX_WORKERS 2
#define WORKER_TIMEOUT_MS 30000

typedef struct {
    Module module;
    ModuleCache *cache;
    int fds[ELF_CHILD_MAX_FDS]; /* while it is loading */
    size_t fd_count;
    Child *worker;
} Entry;

struct ModuleCache {
    ModuleHooks hooks;
    GHashTable *entries; /* by the identity of their files */
    GQueue waiting;      /* entries without a worker yet */
    unsigned workers;
    int vdso_fd;
    Module missing; /* stands for each file that cannot be opened */
};

static void close_fds(Entry *entry)
{
    for (size_t i = 0; i < entry->fd_count; i++)
        fd_clear(&entry->fds[i]);
}

static void free_entry(void *data)
{
    Entry *entry = data;
    const ModuleHooks *hooks = &entry->cache->hooks;
    hooks->dropped(&entry->module, hooks->context);
    g_clear_pointer(&entry->worker, child_cancel);
    g_clear_pointer(&entry->module.digest, elf_digest_free);
    close_fds(entry);
    g_free(entry);
}

static int copy_own_vdso(void)
{
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    scoped_fd int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (!vdso || write(fd, vdso, vdso->e_shoff + vdso->e_shnum * vdso->e_shentsize) < 0)
        return -1;
    return g_steal_fd(&fd);
}

ModuleCache *module_cache_new(const ModuleHooks *hooks)
{
    ModuleCache *cache = g_new0(ModuleCache, 1);
    cache->hooks = *hooks;
    cache->entries = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                           (GDestroyNotify)g_bytes_unref, free_entry);
    cache->vdso_fd = copy_own_vdso();
    cache->missing.state = MODULE_FAILED;
    return cache;
}

void module_cache_free(ModuleCache *cache)
{
    g_queue_clear(&cache->waiting);
    g_hash_table_unref(cache->entries);
    fd_clear(&cache->vdso_fd);
    g_free(cache);
}

/*
 * overlayfs shows one file of an image under a different device in each container. A change time
 * in nanoseconds, which no user can set, tells files apart without the device. Read-only image
 * formats have none.
 */
static bool append_identity(GByteArray *key, int fd)
{
    struct statx file;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) < 0 ||
        !S_ISREG(file.stx_mode))
        return false;
    uint64_t device =
        file.stx_ctime.tv_nsec ? 0 : (uint64_t)file.stx_dev_major << 32 | file.stx_dev_minor;
    uint64_t identity[] = {device,
                           file.stx_ino,
                           file.stx_size,
                           file.stx_ctime.tv_sec,
                           file.stx_ctime.tv_nsec,
                           file.stx_mtime.tv_sec,
                           file.stx_mtime.tv_nsec};
    g_byte_array_append(key, (const uint8_t *)identity, sizeof identity);
    return true;
}

/* NULL unless the first is a regular file. */
static GBytes *identity_of(const ModuleFiles *files)
{
    g_autoptr(GByteArray) key = g_byte_array_new();
    if (!append_identity(key, files->fds[0]))
        return NULL;
    for (size_t i = 1; i < files->count; i++)
        append_identity(key, files->fds[i]);
    return g_bytes_new(key->data, key->len);
}

void module_files_clear(ModuleFiles *files)
{
    while (files->count)
        fd_clear(&files->fds[--files->count]);
}

void module_files_add_debug(ModuleFiles *files, const Module *plain, int root_fd, const char *path)
{
    g_auto(GStrv) places = elf_digest_debug_places(plain->digest, path);
    for (char **place = places; *place && files->count < G_N_ELEMENTS(files->fds); place++) {
        int fd = root_open(root_fd, *place, O_PATH, NULL);
        if (fd >= 0)
            files->fds[files->count++] = fd;
    }
}

static ElfDigest *read_output(int fd)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    return bytes ? elf_digest_deserialize(bytes) : NULL;
}

static void finish(Entry *entry, bool succeeded)
{
    entry->module.digest = succeeded ? read_output(entry->fds[ELF_CHILD_OUTPUT]) : NULL;
    entry->module.state = entry->module.digest ? MODULE_READY : MODULE_FAILED;
    close_fds(entry);
    entry->cache->hooks.loaded(&entry->module, entry->cache->hooks.context);
}

static void start_workers(ModuleCache *cache);

static void on_worker_done(bool succeeded, void *data)
{
    Entry *entry = data;
    entry->worker = NULL;
    entry->cache->workers--;
    start_workers(entry->cache);
    finish(entry, succeeded);
}

static void start_workers(ModuleCache *cache)
{
    while (cache->workers < MAX_WORKERS && !g_queue_is_empty(&cache->waiting)) {
        Entry *entry = g_queue_pop_head(&cache->waiting);
        entry->fds[ELF_CHILD_OUTPUT] = memfd_create("digest", MFD_CLOEXEC);
        ChildRequest request = {
            .arguments = (const char *[]){"elf", NULL},
            .fds = entry->fds,
            .fd_count = entry->fd_count,
            .timeout_ms = WORKER_TIMEOUT_MS,
            .done = on_worker_done,
            .context = entry,
        };
        entry->worker = child_start(&request, NULL);
        if (entry->worker)
            cache->workers++;
        else
            finish(entry, false);
    }
}

static Entry *start_loading(ModuleCache *cache, GBytes *identity, const ModuleFiles *files)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .module.state = MODULE_LOADING,
        .cache = cache,
        .fds[ELF_CHILD_OUTPUT] = -1,
        .fd_count = ELF_CHILD_FILE + files->count,
    };
    for (size_t i = 0; i < files->count; i++)
        entry->fds[ELF_CHILD_FILE + i] = fcntl(files->fds[i], F_DUPFD_CLOEXEC, 0);
    g_hash_table_insert(cache->entries, g_bytes_ref(identity), entry);
    g_queue_push_tail(&cache->waiting, entry);
    start_workers(cache);
    return entry;
}

Module *module_cache_get(ModuleCache *cache, const ModuleFiles *files, bool load)
{
    g_autoptr(GBytes) identity = identity_of(files);
    if (!identity)
        return load ? &cache->missing : NULL;
    Entry *entry = g_hash_table_lookup(cache->entries, identity);
    if (!entry && !load)
        return NULL;
    entry = entry ?: start_loading(cache, identity, files);
    entry->module.used_ns = clock_now_ns();
    return &entry->module;
}

Module *module_cache_vdso(ModuleCache *cache)
{
    return module_cache_get(cache, &(ModuleFiles){{cache->vdso_fd}, 1}, true);
}

bool module_cache_is_loading(const ModuleCache *cache)
{
    return cache->workers > 0;
}

static gboolean is_unused(void *identity, void *data, void *time_ns)
{
    const Entry *entry = data;
    return entry->module.state != MODULE_LOADING && entry->module.used_ns < *(uint64_t *)time_ns;
}

void module_cache_sweep(ModuleCache *cache, uint64_t time_ns)
{
    g_hash_table_foreach_remove(cache->entries, is_unused, &time_ns);
}

bool mapping_is_resolved(const Mapping *mapping)
{
    const Module *module = mapping->module;
    return module && (module->state == MODULE_FAILED ||
                      (module->state == MODULE_READY && mapping->debug_files_sought));
}

bool mapping_bias(const Mapping *mapping, uint64_t *bias)
{
    return mapping->module && mapping->module->state == MODULE_READY &&
           elf_digest_bias(mapping->module->digest, mapping->start, mapping->end, mapping->offset,
                           bias);
}
