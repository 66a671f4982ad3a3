#include "runtime/native/module.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/fd.h"
#include "runtime/native/worker_queue.h"
#include "system/container/memory_budget.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* For a stuck worker. One that computes meets its limit of CPU time, even on a busy host. */
#define WORKER_TIMEOUT_MS (5 * 60 * 1000)
#define OUTLINE_TIMEOUT_MS 5000

/* A failed file is tried again after this, since the host may only have been short of memory. */
#define FAILURE_LIFE_NS (3600 * SECOND_NS)

#define UNUSED_LIFE_NS (30 * SECOND_NS) /* short-lived programs tend to run again */

typedef struct {
    FileJob job; /* first, so that a job leads to its entry */
    Module module;
    ModuleCache *cache;
    int fds[ELF_CHILD_MAX_FDS]; /* while it is loading */
    size_t fd_count;
    Child *worker;
    int worker_status;
    uint64_t finished_ns;
    size_t wanted_heap;   /* if memory may be why it failed: what makes another try worth while */
    uint64_t next_try_ns; /* the earliest time for that */
    GBytes *key;          /* the table's */
    bool is_forgeable;    /* its key includes the device */
    bool only_checksums;
    bool is_shared; /* among containers, though one of them gave the files */
} Entry;

struct ModuleCache {
    ModuleHooks hooks;
    bool only_outlines;
    GHashTable *entries; /* by the identity of their files */
    uint64_t last_number;
    WorkerQueue queue;
    MemoryBudget *budget; /* which the workers share with the collector */
    size_t largest_heap;  /* that a worker could get at the last sweep, if a file waits for more */
    int vdso_fd;
    Module missing; /* stands for each file that cannot be opened */
};

static void close_fds_from(Entry *entry, size_t first)
{
    while (entry->fd_count > first)
        fd_clear(&entry->fds[--entry->fd_count]);
}

static void free_entry(void *data)
{
    Entry *entry = data;
    const ModuleHooks *hooks = &entry->cache->hooks;
    hooks->dropped(&entry->module, hooks->context);
    g_clear_pointer(&entry->worker, child_cancel);
    g_clear_pointer(&entry->module.digest, elf_digest_free);
    worker_queue_drop(&entry->cache->queue, &entry->job);
    close_fds_from(entry, 0);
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

ModuleCache *module_cache_new(const ModuleHooks *hooks, uint64_t max_memory)
{
    ModuleCache *cache = g_new0(ModuleCache, 1);
    cache->hooks = *hooks;
    cache->entries = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                           (GDestroyNotify)g_bytes_unref, free_entry);
    cache->budget = memory_budget_new(max_memory);
    cache->vdso_fd = copy_own_vdso();
    cache->missing.state = MODULE_FAILED;
    return cache;
}

static void ignore_module(Module *module, void *context)
{
}

static void ignore_warning(const char *text, void *context)
{
}

ModuleCache *module_cache_new_for_outlines(void)
{
    ModuleCache *cache = module_cache_new(
        &(ModuleHooks){ignore_module, ignore_module, ignore_warning, NULL}, NO_MEMORY_LIMIT);
    cache->only_outlines = true;
    return cache;
}

void module_cache_free(ModuleCache *cache)
{
    g_hash_table_unref(cache->entries);
    memory_budget_free(cache->budget);
    fd_clear(&cache->vdso_fd);
    g_free(cache);
}

/*
 * overlayfs shows one file of an image under a different device in each container. A change time
 * in nanoseconds, which no user can set, tells files apart without the device. Read-only image
 * formats have none, and a FUSE server can give its files that of another container's.
 */
static bool append_identity(GByteArray *key, int fd, bool is_forgeable)
{
    struct statx file;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) < 0 ||
        !S_ISREG(file.stx_mode))
        return false;
    bool time_is_proof = file.stx_ctime.tv_nsec && !is_forgeable;
    uint64_t device = time_is_proof ? 0 : (uint64_t)file.stx_dev_major << 32 | file.stx_dev_minor;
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
static GBytes *identity_of(const int *fds, size_t count, bool is_forgeable, bool only_checksums)
{
    g_autoptr(GByteArray) key = g_byte_array_new();
    if (!append_identity(key, fds[0], is_forgeable))
        return NULL;
    for (size_t i = 1; i < count; i++)
        append_identity(key, fds[i], is_forgeable);
    g_byte_array_append(key, &(uint8_t){only_checksums}, 1);
    return g_bytes_new(key->data, key->len);
}

static GBytes *key_for_one(GBytes *identity, const void *owner)
{
    GByteArray *key = g_bytes_unref_to_array(g_bytes_ref(identity));
    return g_byte_array_free_to_bytes(g_byte_array_append(key, (const void *)&owner, sizeof owner));
}

static bool are_forgeable(const ModuleFiles *files)
{
    return files->guard && files->guard->risk == FILES_FORGEABLE;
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
        int fd = guard_open_path(files->guard, root_fd, *place);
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

static bool files_are_unchanged(const Entry *entry)
{
    g_autoptr(GBytes) now =
        identity_of(&entry->fds[ELF_CHILD_FILE], entry->fd_count - ELF_CHILD_FILE,
                    entry->is_forgeable, entry->only_checksums);
    return now && g_bytes_equal(now, entry->key);
}

/* Files it under a key that nobody asks for, so that its users' next request loads it anew. */
static void withdraw(Entry *entry)
{
    ModuleCache *cache = entry->cache;
    g_autoptr(GBytes) identity = entry->key;
    g_hash_table_steal(cache->entries, identity);
    entry->key = key_for_one(identity, entry);
    g_hash_table_insert(cache->entries, entry->key, entry);
    entry->module.state = MODULE_WITHDRAWN;
    close_fds_from(entry, 0);
    cache->hooks.loaded(&entry->module, cache->hooks.context);
}

static void finish(Entry *entry, bool succeeded)
{
    WorkerQueue *queue = &entry->cache->queue;
    scoped_fd int output_fd = g_steal_fd(&entry->fds[ELF_CHILD_OUTPUT]);
    g_autoptr(ElfDigest) digest = succeeded ? read_output(output_fd) : NULL;
    /*
     * The files were those of the container that asked first. It can overwrite or lock its view of
     * an image's file meanwhile, which must not decide what the others get.
     */
    if (entry->is_shared && !(digest && files_are_unchanged(entry))) {
        worker_queue_finish(queue, &entry->job, 0, 0, clock_now_ns());
        withdraw(entry);
        return;
    }
    if (!digest && entry->fd_count > ELF_CHILD_DEBUG_FILES) {
        /* Tries again without the debug files, so that a bad one loses only its own names. */
        close_fds_from(entry, ELF_CHILD_DEBUG_FILES);
        worker_queue_retry(queue, &entry->job, clock_now_ns());
        return;
    }
    size_t bytes = digest ? lseek(output_fd, 0, SEEK_END) : 0;
    if (!worker_queue_finish(queue, &entry->job, bytes, digest ? digest->rows->len : 0,
                             clock_now_ns()))
        return;
    entry->finished_ns = clock_now_ns();
    entry->module.state = digest ? MODULE_READY : MODULE_FAILED;
    entry->module.digest = g_steal_pointer(&digest);
    close_fds_from(entry, 0);
    entry->cache->hooks.loaded(&entry->module, entry->cache->hooks.context);
}

static void start_workers(ModuleCache *cache);

static ModuleFailure failure_of(int status)
{
    if (WIFSIGNALED(status))
        return FAILURE_KILLED;
    return WEXITSTATUS(status) == ELF_CHILD_OUT_OF_MEMORY ? FAILURE_OUT_OF_MEMORY
                                                          : FAILURE_UNREADABLE;
}

static void warn_of_worker(const Entry *entry)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", entry->fds[ELF_CHILD_FILE]);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *text =
        entry->module.failure == FAILURE_KILLED
            ? g_strdup_printf("the worker that read %s was killed by signal %d: memory ran out, or "
                              "the file took too long",
                              path, WTERMSIG(entry->worker_status))
            : g_strdup_printf("there is too little memory to read %s: stacks may end there; a "
                              "worker gets about half of what --max-memory and jprof-bpf's cgroup "
                              "have left, up to 2 GB",
                              path);
    entry->cache->hooks.warn(text, entry->cache->hooks.context);
}

/* A file is read again only with more memory, so one that can never fit is not read in a loop. */
static void plan_next_try(Entry *entry)
{
    /* A worker that the kernel killed could not have all the heap that it was allowed. */
    size_t too_little = entry->module.failure == FAILURE_KILLED
                            ? worker_largest_heap(memory_budget_for_workers(entry->cache->budget))
                            : entry->job.heap;
    entry->wanted_heap = too_little + too_little / 8 + 1;
    entry->next_try_ns = worker_queue_back_off(entry->job.payer, clock_now_ns());
}

static void on_worker_done(bool succeeded, void *data)
{
    Entry *entry = data;
    entry->worker = NULL;
    ModuleFailure failure = entry->module.failure = failure_of(entry->worker_status);
    if (failure == FAILURE_OUT_OF_MEMORY &&
        worker_queue_retry_with_more(&entry->cache->queue, &entry->job, clock_now_ns())) {
        fd_clear(&entry->fds[ELF_CHILD_OUTPUT]);
    } else {
        entry->wanted_heap = 0;
        if (failure != FAILURE_UNREADABLE) {
            warn_of_worker(entry);
            plan_next_try(entry);
        }
        finish(entry, succeeded);
    }
    start_workers(entry->cache);
}

static const char *kind_of_digest(const Entry *entry)
{
    if (entry->only_checksums)
        return "checksums";
    return entry->cache->only_outlines ? "outline" : "whole";
}

static void start_workers(ModuleCache *cache)
{
    uint64_t spare = cache->queue.shares ? memory_budget_for_workers(cache->budget) : 0;
    for (Entry *entry = NULL;
         (entry = (Entry *)worker_queue_take(&cache->queue, spare, clock_now_ns()));) {
        entry->fds[ELF_CHILD_OUTPUT] = memfd_create("digest", MFD_CLOEXEC);
        ChildRequest request = {
            .arguments = (const char *[]){"elf", kind_of_digest(entry), NULL},
            .fds = entry->fds,
            .fd_count = entry->fd_count,
            .timeout_ms = cache->only_outlines ? OUTLINE_TIMEOUT_MS : WORKER_TIMEOUT_MS,
            .done = on_worker_done,
            .context = entry,
            .max_data_bytes = entry->job.heap,
            .wait_status = &entry->worker_status,
        };
        entry->worker = child_start(&request, NULL);
        if (!entry->worker)
            finish(entry, false);
    }
}

static Entry *add_entry(ModuleCache *cache, GBytes *key, const ModuleFiles *files)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .module = {.state = MODULE_LOADING, .number = ++cache->last_number},
        .cache = cache,
        .fds[ELF_CHILD_OUTPUT] = -1,
        .fd_count = ELF_CHILD_FILE + files->count,
        .key = g_bytes_ref(key),
        .is_forgeable = are_forgeable(files),
        .only_checksums = files->only_checksums,
        .is_shared = files->guard && !files->is_private,
    };
    for (size_t i = 0; i < files->count; i++)
        entry->fds[ELF_CHILD_FILE + i] = fcntl(files->fds[i], F_DUPFD_CLOEXEC, 0);
    g_hash_table_insert(cache->entries, entry->key, entry);
    return entry;
}

Module *module_cache_get(ModuleCache *cache, const ModuleFiles *files, Share *share, bool load)
{
    g_autoptr(GBytes) identity =
        identity_of(files->fds, files->count, are_forgeable(files), files->only_checksums);
    if (!identity)
        return load ? &cache->missing : NULL;
    g_autoptr(GBytes) private_key = key_for_one(identity, share);
    GBytes *key = files->is_private || g_hash_table_contains(cache->entries, private_key)
                      ? private_key
                      : identity;
    Entry *entry = g_hash_table_lookup(cache->entries, key);
    if (!entry && !(load && worker_queue_has_room(share)))
        return NULL;
    entry = entry ?: add_entry(cache, key, files);
    if (entry->module.state == MODULE_LOADING) {
        if (!worker_queue_add(&cache->queue, &entry->job, share))
            return NULL;
        start_workers(cache);
    }
    entry->module.used_ns = clock_now_ns();
    return &entry->module;
}

Module *module_cache_missing(ModuleCache *cache)
{
    return &cache->missing;
}

Module *module_cache_vdso(ModuleCache *cache, Share *share)
{
    return module_cache_get(cache, &(ModuleFiles){.fds = {cache->vdso_fd}, .count = 1}, share,
                            true);
}

bool module_cache_is_loading(const ModuleCache *cache)
{
    return cache->queue.workers > 0;
}

static gboolean is_unused(void *identity, void *data, void *time_ns)
{
    const Entry *entry = data;
    return entry->module.used_ns < *(uint64_t *)time_ns;
}

void module_cache_list_unused_rows(const ModuleCache *cache, uint64_t since_ns, GArray *spans)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, cache->entries);
    for (Entry *entry = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&entry);) {
        if (entry->module.rows.count && is_unused(NULL, entry, &since_ns))
            g_array_append_val(spans, entry->module.rows);
    }
}

void module_cache_drop_unused(ModuleCache *cache, uint64_t since_ns)
{
    g_hash_table_foreach_remove(cache->entries, is_unused, &since_ns);
}

static gboolean deserves_another_try(void *identity, void *data, void *now)
{
    const Entry *entry = data;
    uint64_t now_ns = *(uint64_t *)now;
    if (entry->module.state != MODULE_FAILED)
        return false;
    return entry->finished_ns + FAILURE_LIFE_NS < now_ns ||
           (entry->wanted_heap && entry->next_try_ns <= now_ns &&
            entry->wanted_heap <= entry->cache->largest_heap);
}

static gboolean awaits_memory(void *identity, void *data, void *unused)
{
    const Entry *entry = data;
    return entry->module.state == MODULE_FAILED && entry->wanted_heap;
}

void module_cache_sweep(ModuleCache *cache, uint64_t now_ns)
{
    module_cache_drop_unused(cache, now_ns - MIN(now_ns, UNUSED_LIFE_NS));
    if (g_hash_table_find(cache->entries, awaits_memory, NULL))
        cache->largest_heap = worker_largest_heap(memory_budget_for_workers(cache->budget));
    for (Entry *entry = NULL;
         (entry = g_hash_table_find(cache->entries, deserves_another_try, &now_ns));)
        withdraw(entry);
    start_workers(cache);
}

bool module_awaits_room(const Module *module)
{
    return module->state == MODULE_READY && module->digest->rows->len > 0;
}

bool mapping_is_resolved(const Mapping *mapping)
{
    const Module *module = mapping->module;
    return module && (module->state == MODULE_FAILED ||
                      (module->state == MODULE_READY && mapping->debug_files_sought));
}

CodeIdentity mapping_code(const Mapping *mapping)
{
    CodeIdentity code = {0};
    if (mapping && mapping_is_resolved(mapping) && mapping_bias(mapping, &code.bias))
        code.module_number = mapping->module->number;
    return code;
}

bool code_is_same(CodeIdentity a, CodeIdentity b)
{
    return a.module_number && a.module_number == b.module_number && a.bias == b.bias;
}

bool mapping_bias(const Mapping *mapping, uint64_t *bias)
{
    return mapping->module && mapping->module->state == MODULE_READY &&
           elf_digest_bias(mapping->module->digest, mapping->start, mapping->end, mapping->offset,
                           bias);
}
