#include "hotspot/nmethod.h"

#include "bpf/x86_64/registers.h"
#include "hotspot/loops.h"
#include "hotspot/stream.h"

#define MAX_INLINING_DEPTH 256
#define MAX_PC_DESC_BYTES (4 << 20)
#define LOOP_SEARCH_RADIUS 2048
#define NO_BYTECODE_INDEX UINT32_MAX

typedef struct {
    const Jvm *jvm;
    uint64_t address;
    char block[MAX_BLOB_HEADER]; /* the HeapBlock, then the nmethod's header */
} Nmethod;

/* A method and a place in it, as the nmethod records them. */
typedef struct {
    uint32_t metadata_index; /* from 1 */
    uint32_t bytecode_index;
} RawScope;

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

/* Up to JDK 19, an nmethod outlives its unloaded class for a while, without a method. */
static bool read_if_alive(Nmethod *nmethod, uint32_t compile_id)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    size_t size = layout->block_header_size + layout->nmethod_size;
    return memory_read(nmethod->jvm->memory, nmethod->address - layout->block_header_size,
                       nmethod->block, size) &&
           vm_extract(nmethod->block, size, layout->block_used) &&
           number(nmethod, layout->compile_id) == compile_id && number(nmethod, layout->method);
}

/* From JDK 23, inlining data is kept outside the code cache. */
static uint64_t debug_position(const Nmethod *nmethod, VmField field)
{
    VmField outside = nmethod->jvm->layout.immutable_data;
    return outside.size ? number(nmethod, outside) + number(nmethod, field)
                        : position(nmethod, field);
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

static GArray *read_positions(const Nmethod *nmethod)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    uint64_t start = debug_position(nmethod, layout->pc_descs);
    uint64_t size = debug_position(nmethod, layout->immutable_data.size ? layout->scopes
                                                                        : layout->dependencies) -
                    start;
    if (size > MAX_PC_DESC_BYTES)
        return NULL;
    g_autofree char *descs = g_malloc(size);
    if (!memory_read(nmethod->jvm->memory, start, descs, size))
        return NULL;

    GArray *positions =
        g_array_sized_new(false, false, sizeof(Position), size / layout->pc_desc_size);
    for (uint64_t at = 0; at + layout->pc_desc_size <= size; at += layout->pc_desc_size) {
        Position entry = {vm_extract(descs + at, layout->pc_desc_size, layout->pc_desc_offset),
                          vm_extract(descs + at, layout->pc_desc_size, layout->pc_desc_scope)};
        if (entry.scope) /* the first and the last few are only bounds */
            g_array_append_val(positions, entry);
    }
    return positions;
}

/* Returns RawScopes, outermost first. A scope of 0 gives none. */
static GArray *read_scope_chain(const Nmethod *nmethod, uint32_t scope)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(RawScope));
    while (scope) {
        uint8_t bytes[3 * STREAM_MAX_NUMBER_BYTES];
        if (chain->len == MAX_INLINING_DEPTH ||
            !memory_read(nmethod->jvm->memory, debug_position(nmethod, layout->scopes) + scope,
                         bytes, sizeof bytes))
            return NULL;
        Stream stream = stream_over(bytes, sizeof bytes, layout->feature_release);
        scope = stream_number(&stream);
        RawScope entry = {.metadata_index = stream_number(&stream)};
        entry.bytecode_index = (stream_number(&stream) ?: 1) - 1; /* 0 is the method's entry */
        g_array_prepend_val(chain, entry);
    }
    return g_steal_pointer(&chain);
}

/* Cuts `chain` to the methods that `other` is in too. Where they part, the line is unknown. */
static void keep_common_scopes(GArray *chain, const GArray *other)
{
    guint common = 0;
    while (common < chain->len && common < other->len) {
        RawScope *ours = &g_array_index(chain, RawScope, common);
        const RawScope *theirs = &g_array_index(other, RawScope, common);
        if (ours->metadata_index != theirs->metadata_index)
            break;
        common++;
        if (ours->bytecode_index != theirs->bytecode_index) {
            ours->bytecode_index = NO_BYTECODE_INDEX;
            break;
        }
    }
    g_array_set_size(chain, common);
}

/* Replaces *chain by that of the innermost loop around `offset`, if that says more. */
static void deepen_by_loops(const Nmethod *nmethod, const GArray *positions, uint32_t offset,
                            GArray **chain)
{
    const HotspotLayout *layout = &nmethod->jvm->layout;
    uint64_t code = position(nmethod, layout->code_begin);
    uint8_t bytes[2 * LOOP_SEARCH_RADIUS];
    CodeWindow window = {bytes, offset - MIN(offset, LOOP_SEARCH_RADIUS), 0};
    window.size = MIN(position(nmethod, layout->code_end) - code - window.start, sizeof bytes);
    if (!memory_read(nmethod->jvm->memory, code + window.start, bytes, window.size))
        return;

    g_autoptr(GArray) scopes = loops_around(&window, positions, offset);
    for (guint i = 0; i < scopes->len; i++) {
        g_autoptr(GArray) loop = read_scope_chain(nmethod, g_array_index(scopes, uint32_t, i));
        if (loop && loop->len > (*chain)->len) {
            g_array_index(loop, RawScope, loop->len - 1).bytecode_index = NO_BYTECODE_INDEX;
            g_array_unref(*chain);
            *chain = g_steal_pointer(&loop);
        }
    }
}

/* For code without a position of its own: only the methods that it is sure to be in. */
static GArray *read_certain_scopes(const Nmethod *nmethod, const GArray *positions, uint32_t offset)
{
    ScopePair around = positions_around(positions, offset);
    g_autoptr(GArray) before = read_scope_chain(nmethod, around.before);
    GArray *chain = before ? read_scope_chain(nmethod, around.after) : NULL;
    if (!chain)
        return NULL;
    keep_common_scopes(chain, before);
    deepen_by_loops(nmethod, positions, offset, &chain);
    return chain;
}

/* Each safepoint has a position and an oop map, so more positions mean that all code has one. */
static bool has_fine_positions(const Nmethod *nmethod, const GArray *positions)
{
    const Jvm *jvm = nmethod->jvm;
    return positions->len >
           vm_read(jvm->memory, number(nmethod, jvm->layout.oop_maps), jvm->layout.oop_map_count);
}

static GArray *read_raw_scopes(const Nmethod *nmethod, const NmethodPlace *place,
                               bool *can_call_java)
{
    if (place->kind == RAW_COMPILED_EDGE)
        return read_scope_chain(nmethod, 0);
    g_autoptr(GArray) positions = read_positions(nmethod);
    if (!positions)
        return NULL;

    uint32_t offset = place->pc - position(nmethod, nmethod->jvm->layout.code_begin);
    if (place->kind == RAW_COMPILED_TOP)
        return has_fine_positions(nmethod, positions)
                   ? read_scope_chain(nmethod, positions_around(positions, offset).after)
                   : read_certain_scopes(nmethod, positions, offset);

    /* A call without a position goes to a GC barrier, or is a native method's. */
    uint32_t scope = positions_exactly_at(positions, offset);
    if (can_call_java)
        *can_call_java = scope || positions->len == 0;
    return scope ? read_scope_chain(nmethod, scope)
                 : read_certain_scopes(nmethod, positions, offset);
}

static void clear_scope(void *scope)
{
    g_ref_string_release(((JavaScope *)scope)->name);
}

static bool add_scope(GArray *scopes, Methods *methods, uint64_t address, uint32_t unload_count,
                      uint32_t bytecode_index)
{
    const JavaMethod *method = methods_find(methods, address, unload_count, true);
    if (!method)
        return false;
    JavaScope scope = {g_ref_string_acquire(method->name),
                       methods_line(methods, method, bytecode_index)};
    g_array_append_val(scopes, scope);
    return true;
}

GArray *nmethod_scopes(const Jvm *jvm, Methods *methods, const NmethodPlace *place,
                       bool *can_call_java)
{
    Nmethod nmethod = {.jvm = jvm, .address = place->blob};
    if (jvm->layout.missing_for_names || !read_if_alive(&nmethod, place->compile_id))
        return NULL;
    g_autoptr(GArray) chain = read_raw_scopes(&nmethod, place, can_call_java);
    if (!chain)
        return NULL;

    g_autoptr(GArray) scopes = g_array_new(false, false, sizeof(JavaScope));
    g_array_set_clear_func(scopes, clear_scope);
    if (chain->len == 0 && !add_scope(scopes, methods, number(&nmethod, jvm->layout.method),
                                      place->unload_count, NO_BYTECODE_INDEX))
        return NULL;
    for (guint i = 0; i < chain->len; i++) {
        const RawScope *raw = &g_array_index(chain, RawScope, i);
        uint64_t slot = metadata_address(&nmethod) + (raw->metadata_index - UINT64_C(1)) * WORD;
        if (!add_scope(scopes, methods, memory_pointer(jvm->memory, slot), place->unload_count,
                       raw->bytecode_index))
            return NULL;
    }
    /* All that was read belongs to this compilation only if it is still there afterwards. */
    return read_if_alive(&nmethod, place->compile_id) ? g_steal_pointer(&scopes) : NULL;
}
