#include "runtime/hotspot/nmethod.h"

#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/positions.h"
#include "runtime/hotspot/stream.h"
#include "runtime/native/instruction.h"

#define MAX_SCOPES_SEARCHED 65536
#define MAX_INLINING_DEPTH 256
#define MAX_DEBUG_BYTES (4 << 20) /* of positions, of scopes, and of code */
#define MAX_SCOPE_BYTES (6 * STREAM_MAX_NUMBER_BYTES)
#define LOOP_SEARCH_RADIUS 2048

/* HotSpot's CompLevel, which JDK 8 does not list among its constants. */
#define FIRST_C1_LEVEL 1
#define LAST_C1_LEVEL 3
#define HIGHEST_LEVEL 4

struct Nmethod {
    const Jvm *jvm;
    uint64_t address;
    bool is_confirmed; /* nothing was read since it was last seen alive */
    bool has_fine_positions;
    GArray *positions;
    uint8_t *scopes;
    size_t scopes_size;
    char block[MAX_BLOB_HEADER]; /* the HeapBlock, then the nmethod's header */
};

static uint64_t number(const Nmethod *nmethod, VmField field)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    return vm_extract(nmethod->block + layout->block_header_size, layout->nmethod_size, field);
}

static uint64_t position(const Nmethod *nmethod, VmField field)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    return blob_position(nmethod->block + layout->block_header_size, layout->nmethod_size,
                         nmethod->address, field);
}

/* From JDK 23, inlining data is kept outside the code cache. */
static uint64_t debug_position(const Nmethod *nmethod, VmField field)
{
    VmField outside = nmethod->jvm->layout.immutable_data;
    return outside.size ? number(nmethod, outside) + number(nmethod, field)
                        : position(nmethod, field);
}

static uint64_t pc_descs_size(const Nmethod *nmethod)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    VmField next = layout->immutable_data.size ? layout->scopes : layout->dependencies;
    return debug_position(nmethod, next) - debug_position(nmethod, layout->pc_descs);
}

static uint64_t metadata_address(const Nmethod *nmethod)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    if (layout->mutable_data.size)
        return number(nmethod, layout->mutable_data) + number(nmethod, layout->relocation_size);
    if (layout->immutable_data.size)
        return position(nmethod, layout->code_end) + number(nmethod, layout->metadata);
    return position(nmethod, layout->metadata);
}

/*
 * A dead nmethod keeps its block for a while. Up to JDK 19 it has no method then. From JDK 23 its
 * inlining data is freed, and said to be at its end.
 */
static bool is_emptied(const Nmethod *nmethod)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    return !number(nmethod, layout->method) ||
           (number(nmethod, layout->immutable_data) == position(nmethod, layout->blob_size) &&
            pc_descs_size(nmethod) > 0);
}

static bool read_header(Nmethod *nmethod, uint32_t compile_id)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    size_t size = layout->block_header_size + layout->nmethod_size;
    return !layout->missing_for_names &&
           memory_read(nmethod->jvm->memory, nmethod->address - layout->block_header_size,
                       nmethod->block, size) &&
           vm_extract(nmethod->block, size, layout->block_used) &&
           number(nmethod, layout->compile_id) == compile_id && !is_emptied(nmethod);
}

/* The end of a later blob can cover a freed header's `used` flag, and spare its compile id. */
bool nmethod_confirm(Nmethod *nmethod)
{
    if (nmethod->is_confirmed)
        return true;
    Nmethod now = {.jvm = nmethod->jvm, .address = nmethod->address};
    nmethod->is_confirmed = code_cache_starts_block(now.jvm, now.address) &&
                            read_header(&now, number(nmethod, now.jvm->layout.compile_id));
    return nmethod->is_confirmed;
}

bool nmethod_reuse(Nmethod *nmethod, uint64_t blob)
{
    nmethod->is_confirmed = true;
    return nmethod->address == blob;
}

static bool read_positions(Nmethod *nmethod)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    uint64_t size = pc_descs_size(nmethod);
    if (size > MAX_DEBUG_BYTES)
        return false;
    g_autofree char *descs = g_malloc(size);
    if (size &&
        !memory_read(nmethod->jvm->memory, debug_position(nmethod, layout->pc_descs), descs, size))
        return false;

    nmethod->positions =
        g_array_sized_new(false, false, sizeof(Position), size / layout->pc_desc_size);
    for (uint64_t at = 0; at + layout->pc_desc_size <= size; at += layout->pc_desc_size) {
        Position entry = {
            .offset = vm_extract(descs + at, layout->pc_desc_size, layout->pc_desc_offset),
            .scope = vm_extract(descs + at, layout->pc_desc_size, layout->pc_desc_scope),
        };
        if (entry.scope) /* the first and the last few are only bounds */
            g_array_append_val(nmethod->positions, entry);
    }
    return true;
}

/* A scope is written after its parent, so the last one that a position uses bounds them all. */
static bool read_scopes(Nmethod *nmethod)
{
    size_t last = 0;
    for (guint i = 0; i < nmethod->positions->len; i++)
        last = MAX(last, g_array_index(nmethod->positions, Position, i).scope);
    if (last == 0 || last > MAX_DEBUG_BYTES)
        return last == 0;
    nmethod->scopes_size = last + MAX_SCOPE_BYTES;
    nmethod->scopes = g_malloc(nmethod->scopes_size);
    return memory_read(nmethod->jvm->memory, debug_position(nmethod, nmethod->jvm->layout.scopes),
                       nmethod->scopes, nmethod->scopes_size);
}

static void note_jump_targets(Nmethod *nmethod)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    uint64_t start = position(nmethod, layout->code_begin);
    uint64_t size = position(nmethod, layout->code_end) - start;
    g_autofree uint8_t *code = size <= MAX_DEBUG_BYTES ? g_malloc(size) : NULL;
    if (!code || !memory_read(nmethod->jvm->memory, start, code, size))
        size = 0;
    g_autofree bool *is_target = g_new0(bool, size);
    instructions_flag_jump_targets(code, size, is_target);
    for (guint i = 0; i < nmethod->positions->len; i++) {
        Position *entry = &g_array_index(nmethod->positions, Position, i);
        entry->is_jumped_to = entry->offset >= size || is_target[entry->offset];
    }
}

Nmethod *nmethod_read(const Jvm *jvm, uint64_t blob, uint32_t compile_id)
{
    g_autoptr(Nmethod) nmethod = g_new(Nmethod, 1);
    *nmethod = (Nmethod){.jvm = jvm, .address = blob};
    if (!read_header(nmethod, compile_id) || !read_positions(nmethod) || !read_scopes(nmethod))
        return NULL;
    /* Each safepoint has a position and an oop map. If there are more, all code has a position. */
    nmethod->has_fine_positions =
        nmethod->positions->len >
        vm_read(jvm->memory, number(nmethod, jvm->layout.oop_maps), jvm->layout.oop_map_count);
    if (nmethod->has_fine_positions)
        note_jump_targets(nmethod);
    return g_steal_pointer(&nmethod);
}

void nmethod_free(void *data)
{
    Nmethod *nmethod = data;
    g_clear_pointer(&nmethod->positions, g_array_unref);
    g_free(nmethod->scopes);
    g_free(nmethod);
}

size_t nmethod_size(const void *data)
{
    const Nmethod *nmethod = data;
    return sizeof *nmethod + nmethod->positions->len * sizeof(Position) + nmethod->scopes_size;
}

/* The tables give only the level, which C2 shares with any compiler that uses JVMCI. */
Tier nmethod_tier(const Nmethod *nmethod)
{
    uint64_t level = number(nmethod, nmethod->jvm->layout.compile_level);
    if (level >= FIRST_C1_LEVEL && level <= LAST_C1_LEVEL)
        return TIER_C1;
    return level == HIGHEST_LEVEL && !nmethod->jvm->may_use_jvmci ? TIER_C2 : TIER_COMPILED;
}

bool nmethod_is_coarse(const Nmethod *nmethod)
{
    bool wraps_native_method = number(nmethod, nmethod->jvm->layout.compile_level) == 0;
    return !nmethod->has_fine_positions && !wraps_native_method;
}

/* Returns RawScopes, outermost first. A scope of 0 gives none. */
static GArray *scope_chain(const Nmethod *nmethod, uint32_t scope)
{
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(RawScope));
    while (scope) {
        if (chain->len == MAX_INLINING_DEPTH || scope >= nmethod->scopes_size)
            return NULL;
        Stream stream = stream_over(nmethod->scopes + scope, nmethod->scopes_size - scope,
                                    nmethod->jvm->layout.feature_release);
        scope = stream_number(&stream);
        RawScope entry = {.method_index = stream_number(&stream)};
        entry.bytecode_index = (stream_number(&stream) ?: 1) - 1; /* 0 is the method's entry */
        if (entry.method_index == OWN_METHOD_INDEX)
            return NULL;
        g_array_prepend_val(chain, entry);
    }
    return g_steal_pointer(&chain);
}

/* Cuts `chain` to the methods that `other` is in too. */
static void keep_common_scopes(GArray *chain, const GArray *other)
{
    guint common = 0;
    while (common < chain->len && common < other->len) {
        const RawScope *ours = &g_array_index(chain, RawScope, common);
        const RawScope *theirs = &g_array_index(other, RawScope, common);
        if (ours->method_index != theirs->method_index)
            break;
        common++;
        if (ours->bytecode_index != theirs->bytecode_index)
            break;
    }
    g_array_set_size(chain, common);
}

/* The longest chain among those of these scopes, or NULL if none is longer than `depth`. */
static GArray *deepest_chain(const Nmethod *nmethod, const GArray *scopes, guint depth)
{
    GArray *deepest = NULL;
    for (guint i = 0; i < scopes->len; i++) {
        g_autoptr(GArray) chain = scope_chain(nmethod, g_array_index(scopes, uint32_t, i));
        if (chain && chain->len > depth) {
            depth = chain->len;
            g_clear_pointer(&deepest, g_array_unref);
            deepest = g_steal_pointer(&chain);
        }
    }
    return deepest;
}

/* Its size is 0 if the code cannot be read. */
static CodeWindow read_window(const Nmethod *nmethod, uint32_t offset,
                              uint8_t bytes[2 * LOOP_SEARCH_RADIUS])
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    uint64_t code = position(nmethod, layout->code_begin);
    uint32_t start = offset - MIN(offset, LOOP_SEARCH_RADIUS);
    uint32_t size = MIN(position(nmethod, layout->code_end) - code - start, 2 * LOOP_SEARCH_RADIUS);
    return (CodeWindow){bytes, start,
                        memory_read(nmethod->jvm->memory, code + start, bytes, size) ? size : 0};
}

/* Replaces *chain by that of the innermost loop around `offset`, if that says more. */
static void deepen_by_loops(Nmethod *nmethod, uint32_t offset, GArray **chain)
{
    uint8_t bytes[2 * LOOP_SEARCH_RADIUS];
    CodeWindow window = read_window(nmethod, offset, bytes);

    /* Following the code is slow, and mostly no loop is near that could say more. */
    g_autoptr(GArray) near = loops_in(&window, nmethod->positions);
    g_autoptr(GArray) best = deepest_chain(nmethod, near, (*chain)->len);
    g_autoptr(GArray) around = best ? loops_around(&window, nmethod->positions, offset) : NULL;
    GArray *loop = around ? deepest_chain(nmethod, around, (*chain)->len) : NULL;

    /* The chain is right without the code, which needs confirming only if it lengthens it. */
    if (loop) {
        g_array_unref(*chain);
        *chain = loop;
        nmethod->is_confirmed = false;
    }
}

/*
 * For code without a position of its own, gives only the methods that it is sure to be in. The
 * innermost gets no line: equal positions on both sides may be the ends of two copies of a loop.
 */
static GArray *certain_scopes(Nmethod *nmethod, uint32_t offset)
{
    ScopePair around = positions_around(nmethod->positions, offset);
    g_autoptr(GArray) before = scope_chain(nmethod, around.before);
    GArray *chain = before ? scope_chain(nmethod, around.after) : NULL;
    if (!chain)
        return NULL;
    keep_common_scopes(chain, before);
    deepen_by_loops(nmethod, offset, &chain);
    if (chain->len)
        g_array_index(chain, RawScope, chain->len - 1).bytecode_index = NO_BYTECODE_INDEX;
    return chain;
}

/* A scope is its caller's scope, a method, a bytecode index, locals, operands, and monitors. */
static bool holds_monitors(const Nmethod *nmethod, uint32_t scope, uint32_t *caller)
{
    uint32_t start = MIN(scope, nmethod->scopes_size);
    Stream stream = stream_over(nmethod->scopes + start, nmethod->scopes_size - start,
                                nmethod->jvm->layout.feature_release);
    *caller = stream_number(&stream);
    for (int i = 0; i < 4; i++)
        stream_number(&stream);
    return stream_number(&stream);
}

/*
 * The call that releases a monitor has no position. But the one that takes it has, so it is in one
 * of the scopes that hold any. Gives the methods that all of these are in, or NULL.
 */
static GArray *scopes_of_monitors(const Nmethod *nmethod)
{
    g_autoptr(GArray) common = NULL;
    int steps = 0;
    for (guint i = 0; i < nmethod->positions->len; i++) {
        uint32_t scope = g_array_index(nmethod->positions, Position, i).scope;
        for (uint32_t caller = 0; scope; scope = caller) {
            bool is_holder = holds_monitors(nmethod, scope, &caller);
            g_autoptr(GArray) chain = is_holder ? scope_chain(nmethod, scope) : NULL;
            steps += 1 + (chain ? (int)chain->len : 0);
            if (steps > MAX_SCOPES_SEARCHED || (is_holder && !chain))
                return NULL;
            if (chain && common)
                keep_common_scopes(common, chain);
            else if (chain)
                common = g_steal_pointer(&chain);
        }
    }
    if (common && common->len)
        g_array_index(common, RawScope, common->len - 1).bytecode_index = NO_BYTECODE_INDEX;
    return g_steal_pointer(&common);
}

static GArray *recorded_scopes(Nmethod *nmethod, enum raw_frame_kind kind, uint32_t offset,
                               bool *can_call_java)
{
    if (kind == RAW_COMPILED_EDGE)
        return scope_chain(nmethod, 0);
    if ((kind == RAW_COMPILED_TOP || kind == RAW_COMPILED_TRAP) && !nmethod->has_fine_positions)
        return certain_scopes(nmethod, offset);
    if (kind == RAW_COMPILED_TOP)
        return scope_chain(nmethod, positions_blame(nmethod->positions, offset));
    if (kind == RAW_COMPILED_TRAP) /* as in a page fault, which this very instruction made */
        return scope_chain(nmethod, positions_around(nmethod->positions, offset).after);

    /* A call without a position goes to a GC barrier, or is a native method's. */
    uint32_t scope = positions_exactly_at(nmethod->positions, offset);
    *can_call_java = scope || nmethod->positions->len == 0;
    if (scope)
        return scope_chain(nmethod, scope);
    return (kind == RAW_COMPILED_EXIT ? scopes_of_monitors(nmethod) : NULL)
               ?: certain_scopes(nmethod, offset);
}

GArray *nmethod_scopes(Nmethod *nmethod, enum raw_frame_kind kind, uint64_t pc, bool *can_call_java)
{
    *can_call_java = false;
    uint32_t offset = pc - position(nmethod, nmethod->jvm->layout.code_begin);
    GArray *chain = recorded_scopes(nmethod, kind, offset, can_call_java);
    if (chain && chain->len == 0)
        g_array_append_vals(chain, &(RawScope){.bytecode_index = NO_BYTECODE_INDEX}, 1);
    if (chain)
        g_array_index(chain, RawScope, 0).method_index = OWN_METHOD_INDEX;
    return chain;
}

GArray *nmethod_scopes_of_position(const Nmethod *nmethod, guint index)
{
    GArray *chain =
        index < nmethod->positions->len
            ? scope_chain(nmethod, g_array_index(nmethod->positions, Position, index).scope)
            : NULL;
    if (chain)
        g_array_index(chain, RawScope, 0).method_index = OWN_METHOD_INDEX;
    return chain;
}

bool nmethod_is_in_unpolled_loop(Nmethod *nmethod, uint64_t pc)
{
    uint32_t offset = pc - position(nmethod, nmethod->jvm->layout.code_begin);
    uint8_t bytes[2 * LOOP_SEARCH_RADIUS];
    CodeWindow window = read_window(nmethod, offset, bytes);
    nmethod->is_confirmed = false;
    return loops_hold_unpolled(&window, nmethod->positions, offset);
}

uint64_t nmethod_method(Nmethod *nmethod, uint32_t method_index)
{
    nmethod->is_confirmed = false;
    if (method_index == OWN_METHOD_INDEX)
        return number(nmethod, nmethod->jvm->layout.method);
    return memory_pointer(nmethod->jvm->memory,
                          metadata_address(nmethod) + (method_index - UINT64_C(1)) * WORD);
}

char *nmethod_name(const Jvm *jvm, uint64_t blob, uint32_t compile_id)
{
    Nmethod nmethod = {.jvm = jvm, .address = blob};
    if (!read_header(&nmethod, compile_id))
        return NULL;
    g_autoptr(JavaMethod) method = method_read(jvm, nmethod_method(&nmethod, OWN_METHOD_INDEX));
    return method && nmethod_confirm(&nmethod) ? g_strdup(method->name) : NULL;
}
