/* The runtime of processes that list their generated code in a perf map: see dialect.h. */

#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"
#include "runtime/native/native_runtime.h"
#include "runtime/perf_map/code_map.h"
#include "runtime/perf_map/map_search.h"
#include "system/process/access.h"

/* The first looks for a map may come before it has a line. Later ones wait for an unnamed frame. */
#define EAGER_LOOKS 5
#define MIN_LOOK_INTERVAL_NS (10 * MILLISECOND_NS)
#define MAX_LOOK_INTERVAL_BITS 10 /* it doubles this often */

#define PAGE_BITS 12
#define MAX_KNOWN_PAGES 4096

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
    CodeMap *ancestors = inherited_map(self, address);
    NamedCode *inherited = ancestors ? code_map_find(ancestors, address, time_ns) : NULL;
    NamedCode *own =
        self->map && self->map != ancestors ? code_map_find(self->map, address, time_ns) : NULL;
    /* An earlier process with this pid can have left a line, or the kernel merged equal pages. */
    if (own && inherited && strcmp(own->code.name, inherited->code.name) != 0)
        return NULL;
    return own ?: inherited;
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
