#include "runtime/hotspot/java_frames.h"

#include "base/aging_table.h"
#include "base/clock.h"
#include "base/java_name.h"
#include "profile/stable_frames.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/nmethod.h"
#include "runtime/hotspot/stubs.h"

#define ROUND_BYTES_OF_ALL_NMETHODS (8 << 20)
#define MAX_POSITIONS_OF_GLUE 256
#define MIN_ROUND_BYTES (128 << 10)
#define MAX_ROUND_BYTES (4 << 20)

#define NO_FRAME G_MAXUINT32
#define MAX_STUB_NAMES 4096 /* a JVM has a few hundred */
#define UNKNOWN_STUB_NAME "[unknown stub]"
#define FROZEN_NAME "[frozen frames]"

/* The walker finds this method's frame by the thread's ContinuationEntry, and has no pc for it. */
static const Frame MOUNTING_METHOD = {
    .name = "jdk.internal.vm.Continuation.enterSpecial",
    .language = LANGUAGE_JAVA,
    .tier = TIER_COMPILED,
    .signature = "(Ljdk/internal/vm/Continuation;ZZ)V",
    .source_file = "jdk/internal/vm/Continuation.java",
};

/* Below this rate the same code is sampled less often, so the caches keep their entries longer. */
#define CACHE_RATE_HZ 99

/* The names of one address in one compilation. They stay right after its code is gone. */
typedef struct {
    bool can_call_java; /* the JVM knows the place as one from which Java is called */
    uint32_t count;
    FrameId frames[]; /* innermost first */
} NamedPlace;

struct JavaFrames {
    Recording *recording;
    const Jvm *jvm;
    Helper *helper;
    Methods methods;
    /* A JVM never uses a compile id twice, so what is filed under one outlasts its code. */
    AgingTable *nmethods; /* by compile id */
    AgingTable *members;  /* JavaMethods, by compile id and index */
    AgingTable *places;   /* NamedPlaces, by place_key() */
    Stubs stubs;
    FrameId safepoint_id; /* of the stub to which a poll leads, or NO_FRAME */
    GHashTable *stub_ids; /* address of a stub's or a blob's name to its FrameId */
    uint64_t *unnamed_ns;
};

/* Copies of nmethods are large. With many JVMs, each has too few samples to gain much from them. */
static AgingRules for_nmethods = {30 * SECOND_NS, MAX_ROUND_BYTES, nmethod_size, nmethod_free};

static void count_jvms(int change)
{
    static int jvms;
    jvms += change;
    for_nmethods.round_bytes =
        CLAMP(ROUND_BYTES_OF_ALL_NMETHODS / MAX(jvms, 1), MIN_ROUND_BYTES, MAX_ROUND_BYTES);
}

static size_t place_size(const void *place)
{
    return sizeof(NamedPlace) + ((const NamedPlace *)place)->count * sizeof(FrameId);
}

JavaFrames *java_frames_new(Recording *recording, const Jvm *jvm, Helper *helper,
                            uint64_t *unnamed_ns)
{
    static const AgingRules for_methods = {30 * SECOND_NS, 4 << 20, method_size, method_release};
    static const AgingRules for_places = {30 * SECOND_NS, 8 << 20, place_size, g_free};
    JavaFrames *java = g_new(JavaFrames, 1);
    *java = (JavaFrames){
        .recording = recording,
        .jvm = jvm,
        .helper = helper,
        .unnamed_ns = unnamed_ns,
        .methods = {.jvm = jvm, .by_address = aging_table_new(&for_methods)},
        .nmethods = aging_table_new(&for_nmethods),
        .members = aging_table_new(&for_methods),
        .places = aging_table_new(&for_places),
        .stubs = stubs_of(jvm),
        .safepoint_id = NO_FRAME,
        .stub_ids = g_hash_table_new(NULL, NULL),
    };
    count_jvms(1);
    return java;
}

void java_frames_free(JavaFrames *java)
{
    aging_table_free(java->methods.by_address);
    aging_table_free(java->nmethods);
    aging_table_free(java->members);
    aging_table_free(java->places);
    stubs_clear(&java->stubs);
    g_hash_table_unref(java->stub_ids);
    g_free(java);
    count_jvms(-1);
}

void java_frames_forget_ids(JavaFrames *java)
{
    aging_table_empty(java->places);
    g_hash_table_remove_all(java->stub_ids);
    java->safepoint_id = NO_FRAME;
}

void java_frames_age(JavaFrames *java, uint64_t now_ns)
{
    unsigned hz = java->recording->facts.frequency_hz;
    uint64_t cache_time_ns = now_ns / CACHE_RATE_HZ * CLAMP(hz, 1, CACHE_RATE_HZ);
    aging_table_age(java->nmethods, cache_time_ns);
    aging_table_age(java->members, cache_time_ns);
    aging_table_age(java->methods.by_address, cache_time_ns);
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
        methods_find(&java->methods, frame->address, time_of(sample), frame->blob_offset);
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
    const Stub *stub = kind == BLOB_STUB ? stubs_find(&java->stubs, pc) : NULL;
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

/* One of the methods of a compilation. */
typedef struct {
    uint64_t key;
    uint64_t address; /* 0 if it was known already */
    JavaMethod *method;
} Member;

static void clear_member(void *member)
{
    method_release(((Member *)member)->method);
}

static bool find_member(JavaFrames *java, Nmethod *nmethod, SampleTime sampled, Member *member)
{
    JavaMethod *known = aging_table_find(java->members, member->key);
    if (!known) {
        member->address = nmethod_method(nmethod, (uint32_t)member->key);
        known = methods_recall(&java->methods, member->address, sampled);
    }
    member->method = known ? g_rc_box_acquire(known) : method_read(java->jvm, member->address);
    return member->method != NULL;
}

/* Returns a Member for each RawScope. None is remembered before the nmethod is confirmed. */
static GArray *find_members(JavaFrames *java, Nmethod *nmethod, uint32_t compile_id,
                            SampleTime sampled, const GArray *chain)
{
    g_autoptr(GArray) members = g_array_sized_new(false, false, sizeof(Member), chain->len);
    g_array_set_clear_func(members, clear_member);
    for (guint i = 0; i < chain->len; i++) {
        Member member = {.key = (uint64_t)compile_id << 32 |
                                g_array_index(chain, RawScope, i).method_index};
        if (!find_member(java, nmethod, sampled, &member))
            return NULL;
        g_array_append_val(members, member);
    }
    if (!nmethod_confirm(nmethod))
        return NULL;

    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (!member->address)
            continue;
        aging_table_put(java->members, member->key, g_rc_box_acquire(member->method));
        methods_remember(&java->methods, member->address, sampled, member->method);
    }
    return g_steal_pointer(&members);
}

static const char *member_name(const GArray *members, guint index)
{
    return g_array_index(members, Member, index).method->name;
}

static guint count_leading_glue(const GArray *members)
{
    guint count = 0;
    while (count < members->len && java_name_is_glue(member_name(members, count)))
        count++;
    return count;
}

/* Cuts the chain after the method that its glue calls. False if that is none, or the JDK's. */
static bool cut_after_target(GArray *chain, const GArray *members)
{
    guint target = count_leading_glue(members);
    if (target == members->len || g_str_has_prefix(member_name(members, target), "java.") ||
        g_str_has_prefix(member_name(members, target), "jdk."))
        return false;
    g_array_set_size(chain, target + 1);
    g_array_index(chain, RawScope, target).bytecode_index = NO_BYTECODE_INDEX;
    return true;
}

/*
 * A method handle's glue is compiled with its target inlined, as for an upcall or for reflection.
 * Glue has no loops, so one without a position is the target's. Returns the chain to that, or NULL
 * unless all positions agree on one.
 */
static GArray *find_target(JavaFrames *java, Nmethod *nmethod, uint32_t compile_id,
                           SampleTime sampled)
{
    g_autoptr(GArray) found = NULL;
    for (guint i = 0; i < MAX_POSITIONS_OF_GLUE; i++) {
        g_autoptr(GArray) chain = nmethod_scopes_of_position(nmethod, i);
        if (!chain)
            return g_steal_pointer(&found);
        g_autoptr(GArray) members = find_members(java, nmethod, compile_id, sampled, chain);
        if (!members)
            return NULL;
        if (!cut_after_target(chain, members))
            continue;
        if (!found)
            found = g_steal_pointer(&chain);
        else if (found->len != chain->len ||
                 memcmp(found->data, chain->data, chain->len * sizeof(RawScope)) != 0)
            return NULL;
    }
    return NULL;
}

static void deepen_to_target(JavaFrames *java, Nmethod *nmethod, const struct raw_frame *frame,
                             SampleTime sampled, GArray **chain, GArray **members)
{
    GArray *target = nmethod_is_in_unpolled_loop(nmethod, frame->address)
                         ? find_target(java, nmethod, frame->detail, sampled)
                         : NULL;
    if (!target)
        return;
    g_array_unref(*chain);
    g_array_unref(*members);
    *chain = target;
    *members = find_members(java, nmethod, frame->detail, sampled, target);
}

static NamedPlace *name_chain(JavaFrames *java, const GArray *chain, const GArray *members,
                              Tier tier, bool is_coarse)
{
    NamedPlace *named = g_malloc(sizeof *named + chain->len * sizeof(FrameId));
    named->count = chain->len;
    for (guint i = 0; i < chain->len; i++) {
        const JavaMethod *method = g_array_index(members, Member, i).method;
        Frame frame =
            method_frame(java->jvm, method, g_array_index(chain, RawScope, i).bytecode_index);
        frame.tier = i ? TIER_INLINED : tier;
        frame.is_coarse = is_coarse && i + 1 == chain->len;
        named->frames[chain->len - 1 - i] = recording_intern_frame(java->recording, &frame);
    }
    return named;
}

/* NULL if its code went before enough of it was read. */
static NamedPlace *name_place(JavaFrames *java, const struct raw_frame *frame, SampleTime sampled)
{
    uint32_t compile_id = frame->detail;
    uint64_t blob = frame->address - frame->blob_offset;
    g_autoptr(Nmethod) fresh = NULL;
    Nmethod *nmethod = aging_table_find(java->nmethods, compile_id);
    if (!nmethod || !nmethod_reuse(nmethod, blob))
        nmethod = fresh = nmethod_read(java->jvm, blob, compile_id);
    if (!nmethod)
        return NULL;

    bool can_call_java = false;
    bool is_coarse = (frame->kind == RAW_COMPILED_TOP || frame->kind == RAW_COMPILED_TRAP) &&
                     nmethod_is_coarse(nmethod);
    g_autoptr(GArray) chain = nmethod_scopes(nmethod, frame->kind, frame->address, &can_call_java);
    g_autoptr(GArray) members =
        chain ? find_members(java, nmethod, compile_id, sampled, chain) : NULL;
    if (members && is_coarse && count_leading_glue(members) == members->len)
        deepen_to_target(java, nmethod, frame, sampled, &chain, &members);
    if (!members)
        return NULL;
    NamedPlace *named = name_chain(java, chain, members, nmethod_tier(nmethod), is_coarse);
    named->can_call_java = can_call_java;
    if (fresh)
        aging_table_put(java->nmethods, compile_id, g_steal_pointer(&fresh));
    return named;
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
    if (!named && (named = name_place(java, frame, time_of(sample))))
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

static FrameId last_of(const GArray *frames)
{
    return g_array_index(frames, FrameId, frames->len - 1);
}

/* What is above a compiled frame tells more of where it is. */
static enum raw_frame_kind kind_of_place(const JavaFrames *java, const struct sample_record *sample,
                                         const struct raw_frame *frame, bool called_java,
                                         const GArray *frames)
{
    /* A poll has a position of its own, as a call has. */
    if (frame->kind == RAW_COMPILED_TOP && frames->len > 0)
        return last_of(frames) == java->safepoint_id ? RAW_COMPILED_CALL : RAW_COMPILED_TRAP;
    bool is_release = sample->event == EVENT_HOLDER && sample->awaited.kind == AWAITS_MONITOR;
    return frame->kind == RAW_COMPILED_CALL && is_release && !called_java ? RAW_COMPILED_EXIT
                                                                          : frame->kind;
}

bool java_frames_append(JavaFrames *java, const struct sample_record *sample,
                        const struct raw_frame *frame, bool called_java, GArray *frames)
{
    FrameId id = 0;
    if (frame->kind == RAW_INTERPRETED) {
        id = interpreted_frame(java, sample, frame);
    } else if (frame->kind == RAW_STUB) {
        id = stub_frame(java, frame);
        if (frame->blob_offset == BLOB_SAFEPOINT)
            java->safepoint_id = id;
        if (frames->len && last_of(frames) == id)
            return true; /* it has called a part of itself */
    } else if (frame->kind == RAW_CALL_STUB) {
        id = named_stub(java, "call_stub");
    } else if (frame->kind == RAW_FROZEN) {
        id = named_stub(java, FROZEN_NAME);
        g_array_append_val(frames, id);
        id = recording_intern_frame(java->recording, &MOUNTING_METHOD);
    } else {
        struct raw_frame place = *frame;
        place.kind = kind_of_place(java, sample, frame, called_java, frames);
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
