#include "runtime/hotspot/java_frames.h"

#include "base/aging_table.h"
#include "base/clock.h"
#include "profile/stable_frames.h"
#include "runtime/hotspot/compilations.h"
#include "runtime/hotspot/stubs.h"

#define MAX_STUB_NAMES 4096 /* a JVM has a few hundred */
#define UNKNOWN_STUB_NAME "[unknown stub]"
#define FROZEN_NAME "[frozen frames]"

/* The walker finds this method's frame by the thread's ContinuationEntry, and has no pc for it. */
static const Frame MOUNTING_METHOD = {
    .name = "jdk.internal.vm.Continuation.enterSpecial",
    .language = LANGUAGE_JAVA,
    .tier = TIER_COMPILED,
    .source_file = "jdk/internal/vm/Continuation.java",
};

/* Below this rate the same code is sampled less often, so the caches keep their entries longer. */
#define CACHE_RATE_HZ 99

struct JavaFrames {
    Recording *recording;
    const Jvm *jvm;
    Helper *helper;
    Methods *methods;
    Compilations *compilations;
    AgingTable *places; /* of NamedPlace */
    Stubs *stubs;
    GHashTable *stub_ids; /* address of a stub's or a blob's name to its FrameId */
    uint64_t *unnamed_ns;
};

static size_t place_size(const void *place)
{
    return sizeof(NamedPlace) + ((const NamedPlace *)place)->count * sizeof(FrameId);
}

JavaFrames *java_frames_new(Recording *recording, const Jvm *jvm, Helper *helper,
                            uint64_t *unnamed_ns)
{
    static const AgingRules for_places = {30 * SECOND_NS, 8 << 20, place_size, g_free};
    JavaFrames *java = g_new(JavaFrames, 1);
    *java = (JavaFrames){
        .recording = recording,
        .jvm = jvm,
        .helper = helper,
        .unnamed_ns = unnamed_ns,
        .methods = methods_new(jvm),
        .places = aging_table_new(&for_places),
        .stubs = stubs_new(jvm),
        .stub_ids = g_hash_table_new(NULL, NULL),
    };
    java->compilations = compilations_new(jvm, java->methods);
    return java;
}

void java_frames_free(JavaFrames *java)
{
    compilations_free(java->compilations);
    methods_free(java->methods);
    aging_table_free(java->places);
    stubs_free(java->stubs);
    g_hash_table_unref(java->stub_ids);
    g_free(java);
}

void java_frames_forget_ids(JavaFrames *java)
{
    aging_table_empty(java->places);
    g_hash_table_remove_all(java->stub_ids);
}

void java_frames_age(JavaFrames *java, uint64_t now_ns)
{
    unsigned hz = recording_facts(java->recording)->frequency_hz;
    uint64_t cache_time_ns = now_ns / CACHE_RATE_HZ * CLAMP(hz, 1, CACHE_RATE_HZ);
    compilations_age(java->compilations, cache_time_ns);
    methods_age(java->methods, cache_time_ns);
    aging_table_age(java->places, cache_time_ns);
}

/* docs/troubleshooting.md explains each. */
static const char *unnamed_cause(const JavaFrames *java, Tier tier)
{
    if (java->jvm->layout.missing_for_names)
        return "JDK release not fully supported";
    if (memory_is_gone(java->jvm->memory))
        return "JVM ended before it was read";
    if (memory_is_paused(java->jvm->memory))
        return "container's filesystem stalled";
    return tier == TIER_INTERPRETED ? "method unloaded or unreadable"
                                    : "compiled code discarded or unreadable";
}

static FrameId unnamed_frame(JavaFrames *java, Tier tier)
{
    *java->unnamed_ns = clock_now_ns();
    Frame frame = {.name = UNKNOWN_JAVA_NAME,
                   .language = LANGUAGE_JAVA,
                   .tier = tier,
                   .unnamed_cause = unnamed_cause(java, tier)};
    return recording_intern_frame(java->recording, &frame);
}

static SampleTime time_of(const struct sample_record *sample)
{
    return (SampleTime){sample->time_ns, sample->epoch};
}

static FrameId interpreted_frame(JavaFrames *java, const struct sample_record *sample,
                                 const struct raw_frame *frame)
{
    const JavaMethod *method =
        methods_find(java->methods, frame->address, time_of(sample), frame->blob_offset);
    if (!method)
        return unnamed_frame(java, TIER_INTERPRETED);
    uint32_t index = frame->detail ? frame->detail - (uint32_t)method->bytecodes : 0;
    Frame named = method_frame(java->jvm, method, index);
    named.tier = TIER_INTERPRETED;
    return recording_intern_frame(java->recording, &named);
}

static FrameId named_stub(JavaFrames *java, const char *name)
{
    return recording_intern_frame(
        java->recording, &(Frame){.name = name, .language = LANGUAGE_JAVA, .tier = TIER_STUB});
}

/* The JVM never frees these names, so an address keeps its meaning. */
static FrameId stub_frame(JavaFrames *java, const struct raw_frame *frame)
{
    enum blob_kind kind = frame->blob_offset;
    uint64_t pc = java->jvm->entry.code_cache.start + frame->detail;
    const Stub *stub = kind == BLOB_STUB ? stubs_find(java->stubs, pc) : NULL;
    void *key = GSIZE_TO_POINTER(stub ? stub->name : frame->address);
    void *known = NULL;
    if (g_hash_table_lookup_extended(java->stub_ids, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_autofree char *name = stub_name(java->jvm, GPOINTER_TO_SIZE(key), kind);
    FrameId id = named_stub(java, name ?: UNKNOWN_STUB_NAME);
    if (name && g_hash_table_size(java->stub_ids) < MAX_STUB_NAMES)
        g_hash_table_insert(java->stub_ids, key, GUINT_TO_POINTER(id));
    return id;
}

static uint64_t place_key(const struct raw_frame *frame)
{
    return (uint64_t)frame->detail << 32 | (uint32_t)frame->blob_offset << RAW_KIND_BITS |
           frame->kind;
}

void java_frames_prefetch(const JavaFrames *java, const struct raw_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (frames[i].kind == RAW_COMPILED_CALL)
            aging_table_prefetch(java->places, place_key(&frames[i]));
    }
}

static const NamedPlace *find_place(JavaFrames *java, const struct sample_record *sample,
                                    const struct raw_frame *frame)
{
    uint64_t key = place_key(frame);
    NamedPlace *named = aging_table_find(java->places, key);
    if (!named &&
        (named = compilations_name(java->compilations, java->recording, frame, time_of(sample))))
        aging_table_put(java->places, key, named);
    return named;
}

/*
 * The map has no compile ids, and a busy JVM may write a line long after its code first ran. So
 * where the JVM's memory can be read and shows that the code is gone, the map is not believed.
 */
static bool must_rely_on_map(const JavaFrames *java)
{
    return java->helper &&
           (java->jvm->layout.missing_for_names || memory_is_gone(java->jvm->memory));
}

static FrameId frame_from_perf_map(JavaFrames *java, const struct sample_record *sample,
                                   const struct raw_frame *frame)
{
    uint64_t address = frame->address - (frame->kind == RAW_COMPILED_CALL);
    const char *name =
        must_rely_on_map(java) ? helper_name_code(java->helper, address, sample->time_ns) : NULL;
    if (!name)
        return unnamed_frame(java, TIER_COMPILED);
    return stable_frame_intern(
        java->recording, &(Frame){.name = name, .language = LANGUAGE_JAVA, .tier = TIER_COMPILED});
}

bool java_frames_was_there(const JavaFrames *java, const struct sample_record *sample,
                           const struct raw_frame *frame)
{
    bool is_in_blob = frame->kind == RAW_COMPILED_CALL || frame->kind == RAW_COMPILED_TOP ||
                      frame->kind == RAW_COMPILED_EDGE || frame->kind == RAW_STUB;
    return !is_in_blob || jvm_has_kept_code_since(java->jvm, sample->epoch);
}

bool java_frames_append(JavaFrames *java, const struct sample_record *sample,
                        const struct raw_frame *frame, bool called_java, GArray *frames)
{
    FrameId id = 0;
    if (frame->kind == RAW_INTERPRETED) {
        id = interpreted_frame(java, sample, frame);
    } else if (frame->kind == RAW_STUB) {
        id = stub_frame(java, frame);
        if (frames->len && g_array_index(frames, FrameId, frames->len - 1) == id)
            return true; /* it has called a part of itself */
    } else if (frame->kind == RAW_CALL_STUB) {
        id = named_stub(java, "call_stub");
    } else if (frame->kind == RAW_FROZEN) {
        id = named_stub(java, FROZEN_NAME);
        g_array_append_val(frames, id);
        id = recording_intern_frame(java->recording, &MOUNTING_METHOD);
    } else {
        struct raw_frame place = *frame;
        if (place.kind == RAW_COMPILED_TOP && frames->len > 0)
            place.kind = RAW_COMPILED_TRAP;
        const NamedPlace *named = find_place(java, sample, &place);
        if (named && called_java && frame->kind == RAW_COMPILED_CALL && !named->can_call_java)
            return false;
        if (named)
            return g_array_append_vals(frames, named->frames, named->count);
        id = frame_from_perf_map(java, sample, frame);
    }
    g_array_append_val(frames, id);
    return true;
}
