#include "capture/symbolize/symbolizer.h"

#include "base/hash.h"
#include "capture/symbolize/kernel_frames.h"
#include "profile/model.h"
#include "profile/stable_frames.h"

#define UNKNOWN_NAME "[unknown]"
#define FRAMES_PER_TIME_CHECK 16 /* a fake JVM can make each take milliseconds */
#define GAP_NAME "[native frames]"
#define MAX_NAMED_FRAMES (4 * MAX_USER_FRAMES) /* with the inlined ones */

#define RECENT_ADDRESS_BITS 12

/* Within a generation of a process, an address in a known function keeps its name. */
typedef struct {
    uint64_t address;
    uint32_t generation;
    FrameId id;
} RecentAddress;

struct Symbolizer {
    Recording *recording;
    GHashTable *modules;  /* Module to a table from its Symbols to KnownFunctions */
    KernelFrames *kernel; /* NULL if the kernel hides its addresses */
    GArray *frames;       /* of FrameId: the sample at hand */
    RecentAddress recent[1 << RECENT_ADDRESS_BITS];
};

Symbolizer *symbolizer_new(Recording *recording)
{
    Symbolizer *symbolizer = g_new0(Symbolizer, 1);
    symbolizer->recording = recording;
    symbolizer->modules =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    symbolizer->kernel = kernel_frames_new(recording, "/proc", "/sys");
    symbolizer->frames = g_array_new(false, false, sizeof(FrameId));
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    g_hash_table_unref(symbolizer->modules);
    g_clear_pointer(&symbolizer->kernel, kernel_frames_free);
    g_array_unref(symbolizer->frames);
    g_free(symbolizer);
}

void symbolizer_forget_module(Symbolizer *symbolizer, const Module *module)
{
    g_hash_table_remove(symbolizer->modules, module);
}

void symbolizer_forget_ids(Symbolizer *symbolizer)
{
    g_hash_table_remove_all(symbolizer->modules);
    memset(symbolizer->recent, 0, sizeof symbolizer->recent);
    if (symbolizer->kernel)
        kernel_frames_forget_ids(symbolizer->kernel);
}

bool symbolizer_lacks_kernel_names(const Symbolizer *symbolizer)
{
    return !symbolizer->kernel;
}

static FrameId kernel_frame(Symbolizer *symbolizer, uint64_t address, uint64_t time_ns)
{
    FrameId id = 0;
    if (symbolizer->kernel && kernel_frames_find(symbolizer->kernel, address, time_ns, &id))
        return id;
    return recording_intern_frame(symbolizer->recording,
                                  &(Frame){.name = UNKNOWN_NAME, .language = LANGUAGE_KERNEL});
}

static const char *file_label(const Mapping *mapping)
{
    const ElfDigest *digest = mapping->module ? mapping->module->digest : NULL;
    return digest && digest->soname[0] ? digest->soname : mapping_file_name(mapping);
}

/* Until the mapping is resolved, its module may turn out not to be the file that is mapped. */
static FrameId file_frame(Symbolizer *symbolizer, const Mapping *mapping, const char *name,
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
    return stable_frame_intern(symbolizer->recording, &frame);
}

/* A module is shared by all who map its file, by whatever path. */
typedef struct {
    FrameId id;
    char path[];
} KnownFunction;

static FrameId function_frame(Symbolizer *symbolizer, const Mapping *mapping,
                              const Symbol *function)
{
    GHashTable *ids = g_hash_table_lookup(symbolizer->modules, mapping->module);
    if (!ids)
        g_hash_table_insert(symbolizer->modules, mapping->module,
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
    known->id = file_frame(symbolizer, mapping, name ?: by_address, function->start);
    g_hash_table_insert(ids, (void *)function, known);
    return known->id;
}

static RecentAddress *recent_slot(Symbolizer *symbolizer, uint32_t generation, uint64_t address)
{
    uint64_t key = address + ((uint64_t)generation << 32);
    return &symbolizer->recent[hash_number(key, RECENT_ADDRESS_BITS)];
}

static FrameId native_frame(Symbolizer *symbolizer, const NameSources *sources, uint64_t address,
                            uint64_t time_ns)
{
    RecentAddress *recent = recent_slot(symbolizer, sources->generation, address);
    if (recent->address == address && recent->generation == sources->generation)
        return recent->id;
    const Mapping *mapping = mappings_find(sources->mappings, address);
    if (!mapping || mapping_is_anonymous(mapping)) {
        const char *name =
            mapping && sources->v8 ? v8_code_map_find(sources->v8, address, time_ns).name : NULL;
        return recording_intern_frame(symbolizer->recording, &(Frame){.name = name ?: UNKNOWN_NAME,
                                                                      .language = LANGUAGE_NATIVE});
    }

    uint64_t bias = 0;
    const Symbol *function =
        mapping_is_resolved(mapping) && mapping_bias(mapping, &bias)
            ? symbol_table_find(mapping->module->digest->functions, address - bias)
            : NULL;
    if (function) {
        *recent = (RecentAddress){address, sources->generation,
                                  function_frame(symbolizer, mapping, function)};
        return recent->id;
    }
    g_autofree char *name = g_strdup_printf("[%s]", file_label(mapping));
    return file_frame(symbolizer, mapping, name, 0);
}

static void append(Symbolizer *symbolizer, FrameId id)
{
    g_array_append_val(symbolizer->frames, id);
}

static FrameId last_frame(const Symbolizer *symbolizer)
{
    return g_array_index(symbolizer->frames, FrameId, symbolizer->frames->len - 1);
}

/*
 * The kernel follows frame records, so it skips the caller of a function that has none yet. The
 * link register has that caller, or else is left from a call that the function itself made.
 */
static void append_linked_caller(Symbolizer *symbolizer, const struct sample_record *sample)
{
    bool is_walked =
        sample->kernel_frame_count > 1 && record_kernel_frames(sample)[1] == sample->kernel_link;
    FrameId caller = 0;
    if (sample->kernel_link && !is_walked && symbolizer->kernel &&
        kernel_frames_find(symbolizer->kernel, sample->kernel_link - 1, sample->time_ns, &caller) &&
        caller != last_frame(symbolizer))
        append(symbolizer, caller);
}

static void append_kernel_frames(Symbolizer *symbolizer, const struct sample_record *sample)
{
    for (uint32_t i = 0; i < sample->kernel_frame_count; i++) {
        /* After the first, the kernel's addresses are return addresses. */
        append(symbolizer, kernel_frame(symbolizer, record_kernel_frames(sample)[i] - (i > 0),
                                        sample->time_ns));
        if (i == 0)
            append_linked_caller(symbolizer, sample);
    }
}

static void append_gap(Symbolizer *symbolizer)
{
    append(symbolizer,
           recording_intern_frame(symbolizer->recording,
                                  &(Frame){.name = GAP_NAME, .language = LANGUAGE_NATIVE}));
}

/* One that makes a call has a frame, so the walker's doubt does not apply to it. */
static bool ends_in_v8_builtin(const Symbolizer *symbolizer)
{
    FrameId last = last_frame(symbolizer);
    return g_str_has_prefix(recording_frame(symbolizer->recording, last)->name, "Builtins_");
}

/*
 * V8's interpreter fills its whole frame, so a return address on top is its own. In compiled
 * JavaScript the walker knows each place without a frame, so one that is left to us is stale.
 * A link register is stale if it leads into the top function itself.
 */
static void append_possible_caller(Symbolizer *symbolizer, const NameSources *sources,
                                   const struct raw_frame *frame, uint64_t time_ns)
{
    if (HAS_LINK_REGISTER) {
        FrameId caller = native_frame(symbolizer, sources, frame->address, time_ns);
        if (caller != last_frame(symbolizer))
            append(symbolizer, caller);
        return;
    }
    V8CodeKind callee =
        sources->v8 ? v8_code_map_find(sources->v8, frame[-1].address, time_ns).kind : V8_OTHER;
    if (callee == V8_INTERPRETED)
        append(symbolizer, native_frame(symbolizer, sources, frame->address, time_ns));
    else if (callee == V8_OTHER)
        append_gap(symbolizer);
}

static void append_native(Symbolizer *symbolizer, const NameSources *sources,
                          const UserStack *stack, uint32_t index, uint64_t time_ns)
{
    const struct raw_frame *frame = &stack->frames[index];
    if (frame->kind == RAW_NATIVE)
        append(symbolizer, native_frame(symbolizer, sources, frame->address, time_ns));
    else if (frame->kind == RAW_V8_MAYBE)
        append_possible_caller(symbolizer, sources, frame, time_ns);
    else if (!sources->v8 || index < 2 || !ends_in_v8_builtin(symbolizer))
        append_gap(symbolizer);
}

static bool is_java_method(const struct raw_frame *frame)
{
    return !raw_frame_is_native(frame) && frame->kind != RAW_STUB && frame->kind != RAW_CALL_STUB;
}

/* These show that some earlier step took a stale word for a return address. */
static bool went_astray(enum walk_end end)
{
    return end == WALK_NO_CODE_BLOB || end == WALK_BAD_JAVA_CALLER ||
           end == WALK_LOST_IN_COMPILED || end == WALK_LOST_IN_INTERPRETER;
}

/* The walker knows only that the last frame has no rule. */
static enum walk_end why_no_rule(const UserStack *stack, const Mappings *mappings)
{
    static const enum walk_end by_failure[] = {
        [FAILURE_UNREADABLE] = WALK_FILE_UNREADABLE,
        [FAILURE_OUT_OF_MEMORY] = WALK_WORKER_OUT_OF_MEMORY,
        [FAILURE_KILLED] = WALK_WORKER_KILLED,
    };
    const Mapping *last =
        stack->count ? mappings_find(mappings, stack->frames[stack->count - 1].address) : NULL;
    if (!last || !last->module)
        return WALK_NO_UNWIND_RULE;
    if (last->module->state == MODULE_FAILED)
        return by_failure[last->module->failure];
    return module_awaits_room(last->module) ? WALK_TABLES_FULL : WALK_NO_UNWIND_RULE;
}

/* If not, sets *end to the reason. */
static bool may_name(const Symbolizer *symbolizer, const struct sample_record *sample,
                     const struct raw_frame *frame, uint32_t index, const NameSources *sources,
                     enum walk_end *end)
{
    bool was_walked_late = index >= sample->user_frame_count;
    if (symbolizer->frames->len >= MAX_NAMED_FRAMES)
        *end = WALK_TOO_DEEP;
    else if ((index + 1) % FRAMES_PER_TIME_CHECK == 0 && !share_has_time(sources->share))
        *end = WALK_OVER_SHARE;
    else if (was_walked_late && sources->java &&
             !java_frames_was_there(sources->java, sample, frame))
        *end = WALK_BEYOND_COPY;
    else
        return true;
    return false;
}

/* Returns the walk's end, which naming may show to be worse than the walker thought. */
static enum walk_end append_user_frames(Symbolizer *symbolizer, const struct sample_record *sample,
                                        const UserStack *stack, const NameSources *sources)
{
    enum walk_end end = stack->end;
    guint certain = symbolizer->frames->len; /* only leaving a Java run's first frame is a guess */
    for (uint32_t i = 0; i < stack->count; i++) {
        const struct raw_frame *frame = &stack->frames[i];
        if (!may_name(symbolizer, sample, frame, i, sources, &end))
            break;
        bool called_java = i > 0 && is_java_method(frame - 1);
        if (raw_frame_is_native(frame)) {
            append_native(symbolizer, sources, stack, i, sample->time_ns);
        } else if (!sources->java || !java_frames_append(sources->java, sample, frame, called_java,
                                                         symbolizer->frames)) {
            end = WALK_BAD_JAVA_CALLER;
            break;
        }
        if (!called_java)
            certain = symbolizer->frames->len;
    }
    if (went_astray(end) || end == WALK_OVER_SHARE)
        g_array_set_size(symbolizer->frames, certain);
    if (end == WALK_NO_UNWIND_RULE)
        return why_no_rule(stack, sources->mappings);
    if (end == WALK_PENDING)
        append(symbolizer,
               native_frame(symbolizer, sources, stack->pending_address, sample->time_ns));
    return end;
}

static void reverse(GArray *frames)
{
    FrameId *ids = (FrameId *)frames->data;
    for (guint low = 0, high = frames->len; low + 1 < high; low++, high--) {
        FrameId swapped = ids[low];
        ids[low] = ids[high - 1];
        ids[high - 1] = swapped;
    }
}

void symbolizer_name(Symbolizer *symbolizer, const struct sample_record *sample,
                     const UserStack *stack, const NameSources *sources, Sample *named)
{
    g_array_set_size(symbolizer->frames, 0);
    if (sources->java) {
        java_frames_age(sources->java, sample->time_ns);
        java_frames_prefetch(sources->java, stack->frames, stack->count);
    }
    append_kernel_frames(symbolizer, sample);
    named->truncation = walk_end_cause(append_user_frames(symbolizer, sample, stack, sources));
    if (symbolizer->frames->len == 0)
        append(symbolizer,
               recording_intern_frame(symbolizer->recording,
                                      &(Frame){.name = UNKNOWN_NAME, .language = LANGUAGE_NATIVE}));

    reverse(symbolizer->frames);
    named->frames = (const FrameId *)symbolizer->frames->data;
    named->frame_count = symbolizer->frames->len;
}
