/* The runtime of native code: all that a process maps from files. */
#include "runtime/runtime.h"

#include "base/hash.h"
#include "base/messages.h"
#include "profile/stable_frames.h"

#include <inttypes.h>

#define RECENT_ADDRESS_BITS 12

/* Within a generation of a process, an address in a known function keeps its name. */
typedef struct {
    uint64_t address;
    uint32_t generation;
    FrameId id;
} RecentAddress;

struct NativeFrames {
    GHashTable *modules; /* Module to a table from its Symbols to KnownFunctions */
    RecentAddress recent[1 << RECENT_ADDRESS_BITS];
};

NativeFrames *native_frames_new(void)
{
    NativeFrames *native = g_new0(NativeFrames, 1);
    native->modules = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return native;
}

void native_frames_free(NativeFrames *native)
{
    g_hash_table_unref(native->modules);
    g_free(native);
}

void native_frames_forget_module(NativeFrames *native, const Module *module)
{
    g_hash_table_remove(native->modules, module);
}

static const char *file_label(const Mapping *mapping)
{
    const ElfDigest *digest = mapping->module ? mapping->module->digest : NULL;
    return digest && digest->soname[0] ? digest->soname : mapping_file_name(mapping);
}

/* Until the mapping is resolved, its module may turn out not to be the file that is mapped. */
static FrameId file_frame(Naming *naming, const Mapping *mapping, const char *name,
                          uint64_t address)
{
    const ElfDigest *digest = mapping_is_resolved(mapping) ? mapping->module->digest : NULL;
    Frame frame = {
        .name = name,
        .language = LANGUAGE_NATIVE,
        .binary = mapping->path,
        .build_id = digest && digest->build_id[0] ? digest->build_id : NULL,
        .address = address,
    };
    return stable_frame_intern(naming->recording, &frame);
}

/* A module is shared by all who map its file, by whatever path. */
typedef struct {
    FrameId id;
    char path[];
} KnownFunction;

static FrameId function_frame(Naming *naming, const Mapping *mapping, const Symbol *function)
{
    GHashTable *ids = g_hash_table_lookup(naming->native->modules, mapping->module);
    if (!ids)
        g_hash_table_insert(naming->native->modules, mapping->module,
                            ids = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    KnownFunction *known = g_hash_table_lookup(ids, function);
    if (known && strcmp(known->path, mapping->path) == 0)
        return known->id;

    const char *name = symbol_table_name(mapping->module->digest->functions, function);
    g_autofree char *by_address =
        name ? NULL : g_strdup_printf("%s+0x%x", file_label(mapping), function->start);
    size_t path_size = strlen(mapping->path) + 1;
    known = g_malloc(sizeof *known + path_size);
    memcpy(known->path, mapping->path, path_size);
    known->id = file_frame(naming, mapping, name ?: by_address, function->start);
    g_hash_table_insert(ids, (void *)function, known);
    return known->id;
}

bool native_frames_find(Naming *naming, const AddressSpace *space, uint64_t address, FrameId *id)
{
    uint64_t key = address + ((uint64_t)space->generation << 32);
    RecentAddress *recent = &naming->native->recent[hash_number(key, RECENT_ADDRESS_BITS)];
    if (recent->address == address && recent->generation == space->generation) {
        *id = recent->id;
        return true;
    }
    const Mapping *mapping = mappings_find(space->mappings, address);
    if (!mapping || mapping_is_anonymous(mapping))
        return false;

    uint64_t bias = 0;
    const Symbol *function =
        mapping_is_resolved(mapping) && mapping_bias(mapping, &bias)
            ? symbol_table_find(mapping->module->digest->functions, address - bias)
            : NULL;
    if (function) {
        *id = function_frame(naming, mapping, function);
        *recent = (RecentAddress){address, space->generation, *id};
    } else {
        g_autofree char *name = g_strdup_printf("[%s]", file_label(mapping));
        *id = file_frame(naming, mapping, name, 0);
    }
    return true;
}

/* The walker knows only that code has no rule. Its module may tell why. */
static enum walk_end why_no_rule(const Module *module)
{
    static const enum walk_end by_failure[] = {
        [FAILURE_UNREADABLE] = WALK_FILE_UNREADABLE,
        [FAILURE_OUT_OF_MEMORY] = WALK_WORKER_OUT_OF_MEMORY,
        [FAILURE_KILLED] = WALK_WORKER_KILLED,
    };
    if (module && module->state == MODULE_FAILED)
        return by_failure[module->failure];
    return module && module_awaits_room(module) ? WALK_TABLES_FULL : WALK_NO_UNWIND_RULE;
}

static size_t name_frames(Runtime *runtime, Naming *naming, const struct raw_frame *frames,
                          size_t count)
{
    size_t taken = 0;
    for (FrameId id = 0; taken < count && frames[taken].kind == RAW_NATIVE &&
                         native_frames_find(naming, runtime->space, frames[taken].address, &id);
         taken++)
        naming_append(naming, id);
    UserStack *stack = &naming->stack;
    if (taken && stack->end == WALK_NO_UNWIND_RULE &&
        frames + taken == stack->frames + stack->count) {
        const Mapping *mapping = mappings_find(runtime->space->mappings, frames[taken - 1].address);
        stack->end = why_no_rule(mapping ? mapping->module : NULL);
    }
    return taken;
}

static char *describe_file(const Mapping *mapping)
{
    static const char *const failures[] = {
        [FAILURE_UNREADABLE] = "it is no 64-bit ELF file within the limits",
        [FAILURE_OUT_OF_MEMORY] = "its worker ran out of memory",
        [FAILURE_KILLED] = "its worker was killed",
    };
    const Module *module = mapping->module;
    const ElfDigest *digest = module->digest;
    if (!digest)
        return g_strconcat("not read, since ",
                           module->number ? failures[module->failure]
                                          : "it cannot be opened, or differs from what is mapped",
                           NULL);
    g_auto(GStrv) places = elf_digest_debug_places(digest, mapping->path);
    g_autofree char *source =
        digest->has_debug_file ? g_strdup("named by a debug file below the process's root")
        : places[0] ? g_strconcat("stripped, with no debug file such as ", places[0], NULL)
                    : g_strdup(digest->is_stripped ? "stripped" : "named by its .symtab");
    return g_strdup_printf("%u unwind rows%s, %u functions, %s",
                           module->rows.count ?: digest->rows->len,
                           module_awaits_room(module) ? " that wait for room" : "",
                           digest->functions->symbols->len, source);
}

static void explain_new_files(Runtime *runtime)
{
    const AddressSpace *space = runtime->space;
    for (guint i = 0; is_verbose && space->outdated && i < space->mappings->len; i++) {
        const Mapping *mapping = mappings_at(space->mappings, i);
        if (mapping_is_anonymous(mapping) || !mapping_is_resolved(mapping) ||
            !is_first_mention(
                g_strdup_printf("%" PRIu64 "%s", mapping->module->number, mapping->path)))
            continue;
        g_autofree char *facts = describe_file(mapping);
        print_verbose("file %s, as process %d maps it: %s", mapping->path, space->pid, facts);
    }
}

static Runtime *recognise(const RuntimeSettings *settings, AddressSpace *space)
{
    return g_memdup2(&(Runtime){.ops = &NATIVE_RUNTIME, .space = space}, sizeof(Runtime));
}

static void publish(const Runtime *runtime, ProcessLayout *layout)
{
    layout->generation = runtime->space->generation;
    layout->mappings = runtime->space->mappings;
}

/* In a file that was read, the offset is the address that addr2line and objdump take. */
static char *locate(const Runtime *runtime, uint64_t address, uint64_t *offset)
{
    const Mapping *mapping = mappings_find(runtime->space->mappings, address);
    if (!mapping)
        return NULL;
    uint64_t bias = mapping->start - (mapping_is_anonymous(mapping) ? 0 : mapping->offset);
    mapping_bias(mapping, &bias);
    *offset = address - bias;
    return mapping_is_anonymous(mapping)
               ? g_strdup_printf("anonymous code at %#" PRIx64, mapping->start)
               : g_strdup(mapping->path);
}

const RuntimeOps NATIVE_RUNTIME = {
    .name = "native code",
    .recognise = recognise,
    .update = explain_new_files,
    .publish = publish,
    .name_frames = name_frames,
    .locate = locate,
};
