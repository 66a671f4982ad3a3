/* The runtime of processes that list their generated code in a perf map: see dialect.h. */

#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"
#include "runtime/perf_map/code_map.h"
#include "runtime/runtime.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_DESCRIPTORS 1024 /* runtimes open their maps early, and keep them open */
#define MAX_ANCESTORS 8

/* In an entry of /proc/PID/pagemap. */
#define PAGE_NUMBER ((UINT64_C(1) << 55) - 1)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

/* The first looks for a map may come before it has a line. Later ones wait for an unnamed frame. */
#define EAGER_LOOKS 5
#define MIN_LOOK_INTERVAL_NS (10 * MILLISECOND_NS)
#define MAX_LOOK_INTERVAL_BITS 10 /* it doubles this often */

#define PAGE_BITS 12
#define MAX_KNOWN_PAGES 4096

/* A child inherits its parent's map, so the name must have the process's own pid. */
static char *own_map_suffix(int proc_fd)
{
    g_autofree char *status = proc_read(proc_fd, "status", NULL);
    g_auto(GStrv) pids = text_field(status, "NSpid:");
    return pids[0] ? g_strdup_printf("/perf-%s.map", pids[g_strv_length(pids) - 1]) : NULL;
}

static bool leads_to(int dir_fd, const char *link, const char *suffix)
{
    char path[PATH_MAX] = "";
    return readlinkat(dir_fd, link, path, sizeof path - 1) > 0 && strstr(path, suffix);
}

static bool writes_to(int proc_fd, const char *link, const char *suffix)
{
    struct stat status;
    return leads_to(proc_fd, link, suffix) &&
           fstatat(proc_fd, link, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & S_IWUSR;
}

/* The process can put another file under the number at any time, so what we hold is checked. */
static int open_link(Guard *guard, int proc_fd, const char *link, const char *suffix)
{
    guard_review(guard, proc_fd);
    scoped_fd int path_fd = guard_open_proc(guard, proc_fd, link, O_PATH);
    g_autofree char *own_link = g_strdup_printf("/proc/self/fd/%d", path_fd);
    bool may_read =
        leads_to(AT_FDCWD, own_link, suffix) && guard_file_is_local(guard, proc_fd, path_fd);
    return may_read ? reopen_regular(path_fd, O_RDONLY, NULL) : -1;
}

/* The map that the process is writing, or -1. A file that only has its name may be stale. */
static int open_written_perf_map(Guard *guard, pid_t pid)
{
    scoped_fd int proc_fd = proc_open(pid, NULL);
    g_autofree char *suffix = proc_fd < 0 ? NULL : own_map_suffix(proc_fd);
    g_autoptr(GDir) descriptors = suffix ? proc_list(proc_fd, "fd", NULL) : NULL;
    const char *number = NULL;
    for (int i = 0; descriptors && i < MAX_DESCRIPTORS && (number = g_dir_read_name(descriptors));
         i++) {
        g_autofree char *link = g_strconcat("fd/", number, NULL);
        if (writes_to(proc_fd, link, suffix))
            return open_link(guard, proc_fd, link, suffix);
    }
    return -1;
}

/* The physical page at the address, or 0 unless another process has it too. Sets *parent. */
static uint64_t shared_page(Guard *guard, pid_t pid, uint64_t address, pid_t *parent)
{
    scoped_fd int proc_fd = pid ? proc_open(pid, NULL) : -1;
    if (proc_fd < 0)
        return 0;
    guard_review(guard, proc_fd);
    scoped_fd int fd = guard_open_proc(guard, proc_fd, "pagemap", O_RDONLY);
    uint64_t entry = 0;
    off_t offset = (off_t)(address / getpagesize() * sizeof entry);
    if (fd < 0 || guard_read_proc(guard, fd, &entry, sizeof entry, offset) != sizeof entry ||
        entry & PAGE_IS_EXCLUSIVE)
        return 0;
    g_autofree char *status = proc_read(proc_fd, "status", NULL);
    *parent = (pid_t)text_number(status, "PPid:", 0);
    return entry & PAGE_NUMBER;
}

/*
 * A fork inherits code whose lines are in an ancestor's map. Returns the farthest ancestor that has
 * the same physical page at this address, or 0. Addresses alone prove nothing: after a fork, both
 * processes tend to put their new code at the same ones.
 */
static pid_t find_ancestor_with_page(Guard *guard, pid_t pid, uint64_t address)
{
    pid_t found = 0;
    pid_t next = 0;
    uint64_t page = shared_page(guard, pid, address, &next);
    for (int i = 0; page && i < MAX_ANCESTORS; i++) {
        pid_t ancestor = next;
        if (shared_page(guard, ancestor, address, &next) != page)
            break;
        found = ancestor;
    }
    return found;
}

typedef struct {
    Runtime runtime;
    const Dialect *dialect; /* by its files, or else by its map; NULL if neither tells */
    bool has_generated_code;
    CodeMap *map;
    unsigned looks;
    uint64_t next_look_ns;
    GHashTable *inherited_maps; /* from a page of code to its ancestor's CodeMap, or to NULL */
    Memory *memory;             /* for late walks through CPython's trampolines */
} PerfMapProcess;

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

/* Of a process that embeds several, the first in DIALECTS. */
static const Dialect *dialect_of_files(const Mappings *mappings)
{
    for (const Dialect *dialect = DIALECTS; dialect->name; dialect++) {
        for (guint i = 0; i < mappings->len; i++) {
            const Module *module = mappings_at(mappings, i)->module;
            GVariant *exports = module && module->digest ? module->digest->exports : NULL;
            if (exports && g_variant_n_children(exports) &&
                g_variant_lookup(exports, dialect->exported, "t", NULL))
                return dialect;
        }
    }
    return NULL;
}

static Runtime *recognise(const RuntimeSettings *settings, AddressSpace *space)
{
    if (!dialect_of_files(space->mappings) &&
        (space->vm_address || !has_generated_code(space->mappings)))
        return NULL;
    PerfMapProcess *self = g_new(PerfMapProcess, 1);
    *self = (PerfMapProcess){
        .runtime = {.ops = &PERF_MAP_RUNTIME, .space = space},
        .inherited_maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)code_map_unref),
    };
    return &self->runtime;
}

static void clear(Runtime *runtime)
{
    PerfMapProcess *self = (PerfMapProcess *)runtime;
    code_map_unref(self->map);
    g_hash_table_unref(self->inherited_maps);
    g_clear_pointer(&self->memory, memory_free);
}

static void seek_map(PerfMapProcess *self)
{
    AddressSpace *space = self->runtime.space;
    if (self->map || space->exit_ns || clock_now_ns() < self->next_look_ns)
        return;
    self->next_look_ns =
        clock_now_ns() + (MIN_LOOK_INTERVAL_NS << MIN(self->looks, MAX_LOOK_INTERVAL_BITS));
    self->looks++;
    self->map = code_map_open(open_written_perf_map(&space->guard, space->pid), self->dialect);
    if (self->map) {
        self->dialect = code_map_dialect(self->map);
        space->outdated = true;
        print_verbose("process %d: %s's perf map names its code", space->pid, self->dialect->name);
    } else if (self->looks == EAGER_LOOKS) {
        print_verbose(
            "process %d: its generated code has no names, since it has no perf map of V8 or "
            "CPython open for writing on a local filesystem",
            space->pid);
    }
}

static void update(Runtime *runtime)
{
    PerfMapProcess *self = (PerfMapProcess *)runtime;
    if (runtime->space->outdated) {
        self->has_generated_code = has_generated_code(runtime->space->mappings);
        self->dialect = dialect_of_files(runtime->space->mappings) ?: self->dialect;
        if (self->map && code_map_dialect(self->map) != self->dialect) /* misled by a stale line */
            g_clear_pointer(&self->map, code_map_unref);
    }
    if (self->has_generated_code && self->looks < EAGER_LOOKS)
        seek_map(self);
    runtime->advice = self->dialect && !self->map ? self->dialect->advice : NULL;
}

/* A trampoline is known by its own code. V8's frame pointers are trusted only with a map. */
static enum generator generator_of(const PerfMapProcess *self)
{
    enum generator generator = self->dialect ? self->dialect->generator : GENERATOR_UNKNOWN;
    return generator == GENERATOR_V8 && !self->map ? GENERATOR_UNKNOWN : generator;
}

static void publish(const Runtime *runtime, ProcessLayout *layout)
{
    layout->generator = generator_of((const PerfMapProcess *)runtime);
}

/* Trampolines never change, unlike V8's code, or that of a JVM in the same process. */
static Memory *memory_since(Runtime *runtime, const struct sample_record *sample)
{
    PerfMapProcess *self = (PerfMapProcess *)runtime;
    AddressSpace *space = runtime->space;
    if (generator_of(self) != GENERATOR_CPYTHON || !self->has_generated_code || space->vm_address)
        return NULL;
    scoped_fd int proc_fd = self->memory || space->replaced ? -1 : proc_open(space->pid, NULL);
    if (proc_fd >= 0)
        self->memory = memory_open(&space->guard, proc_fd);
    return self->memory;
}

/* The map of the ancestor that made the code at this address, or NULL. */
static CodeMap *inherited_map(PerfMapProcess *self, uint64_t address)
{
    AddressSpace *space = self->runtime.space;
    void *page = GSIZE_TO_POINTER(address >> PAGE_BITS);
    CodeMap *map = NULL;
    if (generator_of(self) != GENERATOR_CPYTHON ||
        g_hash_table_lookup_extended(self->inherited_maps, page, NULL, (void **)&map) ||
        space->replaced || g_hash_table_size(self->inherited_maps) == MAX_KNOWN_PAGES)
        return map;
    pid_t ancestor = find_ancestor_with_page(&space->guard, space->pid, address);
    if (ancestor)
        map = code_map_open(open_written_perf_map(&space->guard, ancestor), self->dialect);
    if (!guard_is_paused(&space->guard) || map)
        g_hash_table_insert(self->inherited_maps, page, map);
    return map;
}

static NamedCode *find_code(PerfMapProcess *self, uint64_t address, uint64_t time_ns)
{
    const Mapping *mapping = mappings_find(self->runtime.space->mappings, address);
    if (!mapping || !mapping_is_anonymous(mapping))
        return NULL;
    seek_map(self);
    return code_map_find(self->map, inherited_map(self, address), address, time_ns);
}

static bool find_frame(PerfMapProcess *self, Naming *naming, uint64_t address, FrameId *id)
{
    NamedCode *named = find_code(self, address, naming->sample->time_ns);
    if (!named)
        return false;
    if (named->id_round != naming->id_round) {
        Frame frame = {.name = named->code.name,
                       .language = self->dialect->language,
                       .tier = named->code.tier};
        named->id = recording_intern_frame(naming->recording, &frame);
        named->id_round = naming->id_round;
    }
    *id = named->id;
    return true;
}

/*
 * Settles a RAW_V8_MAYBE, or returns false to have a gap shown. A link register is stale if it
 * leads into the top function itself. V8's interpreter fills its whole frame, so a return address
 * on top is its own. Where the walker knows each place without a frame, one that it left to us is
 * stale.
 */
static bool name_possible_caller(PerfMapProcess *self, Naming *naming,
                                 const struct raw_frame *frame)
{
    if (!HAS_LINK_REGISTER) {
        const NamedCode *callee = find_code(self, frame[-1].address, naming->sample->time_ns);
        if (!callee || callee->code.tier != TIER_INTERPRETED)
            return callee && callee->code.has_known_prologue;
    }
    FrameId id = 0;
    if (!find_frame(self, naming, frame->address, &id) &&
        !native_frames_find(naming, self->runtime.space, frame->address, &id))
        id = recording_intern_frame(naming->recording, &(Frame){.name = UNKNOWN_NAME});
    if (!HAS_LINK_REGISTER ||
        recording_frame(naming->recording, id)->name != naming_last_frame(naming)->name)
        naming_append(naming, id);
    return true;
}

/* Takes one at a time. */
static size_t name_frames(Runtime *runtime, Naming *naming, const struct raw_frame *frame,
                          size_t count)
{
    PerfMapProcess *self = (PerfMapProcess *)runtime;
    if (frame->kind == RAW_V8_MAYBE)
        return name_possible_caller(self, naming, frame);
    /* A builtin that has made a call has a frame, so the walker cannot have skipped its caller. */
    if (frame->kind == RAW_NATIVE_GAP)
        return generator_of(self) == GENERATOR_V8 && frame - naming->stack.frames >= 2 &&
               g_str_has_prefix(naming_last_frame(naming)->name, "Builtins_");
    FrameId id = 0;
    if (frame->kind != RAW_NATIVE || !find_frame(self, naming, frame->address, &id))
        return 0;
    naming_append(naming, id);
    return 1;
}

const RuntimeOps PERF_MAP_RUNTIME = {
    .name = "Node.js, CPython or other code that a perf map may name",
    .exports = {NODE_EXPORT, CPYTHON_EXPORT},
    .recognise = recognise,
    .update = update,
    .publish = publish,
    .memory_since = memory_since,
    .name_frames = name_frames,
    .clear = clear,
};
