#include "runtime/hotspot/compilations.h"

#include "base/aging_table.h"
#include "base/clock.h"
#include "base/java_name.h"

#define ROUND_BYTES_OF_ALL_NMETHODS (8 << 20)
#define MAX_POSITIONS_OF_GLUE 256
#define MIN_ROUND_BYTES (128 << 10)
#define MAX_ROUND_BYTES (4 << 20)

/* Copies of nmethods are large. With many JVMs, each has too few samples to gain much from them. */
static AgingRules for_nmethods = {30 * SECOND_NS, MAX_ROUND_BYTES, nmethod_size, nmethod_free};

static void count_jvms(int change)
{
    static int jvms;
    jvms += change;
    for_nmethods.round_bytes =
        CLAMP(ROUND_BYTES_OF_ALL_NMETHODS / MAX(jvms, 1), MIN_ROUND_BYTES, MAX_ROUND_BYTES);
}

/* A JVM never uses a compile id twice, so what is filed under one stays true. */
struct Compilations {
    const Jvm *jvm;
    Methods *methods;
    AgingTable *nmethods; /* by compile id */
    AgingTable *members;  /* JavaMethods, by compile id and index */
};

/* One of the methods of a compilation. */
typedef struct {
    uint64_t key;
    uint64_t address; /* 0 if it was known already */
    JavaMethod *method;
} Member;

Compilations *compilations_new(const Jvm *jvm, Methods *methods)
{
    static const AgingRules for_members = {30 * SECOND_NS, 4 << 20, method_size, method_release};
    Compilations *compilations = g_new(Compilations, 1);
    *compilations =
        (Compilations){jvm, methods, aging_table_new(&for_nmethods), aging_table_new(&for_members)};
    count_jvms(1);
    return compilations;
}

void compilations_free(Compilations *compilations)
{
    aging_table_free(compilations->nmethods);
    aging_table_free(compilations->members);
    g_free(compilations);
    count_jvms(-1);
}

void compilations_age(Compilations *compilations, uint64_t now_ns)
{
    aging_table_age(compilations->nmethods, now_ns);
    aging_table_age(compilations->members, now_ns);
}

static void clear_member(void *member)
{
    method_release(((Member *)member)->method);
}

static bool find_member(Compilations *compilations, Nmethod *nmethod, SampleTime sampled,
                        Member *member)
{
    JavaMethod *known = aging_table_find(compilations->members, member->key);
    if (!known) {
        member->address = nmethod_method(nmethod, (uint32_t)member->key);
        known = methods_recall(compilations->methods, member->address, sampled);
    }
    member->method =
        known ? g_rc_box_acquire(known) : method_read(compilations->jvm, member->address);
    return member->method != NULL;
}

/* Returns a Member for each RawScope. None is remembered before the nmethod is confirmed. */
static GArray *find_members(Compilations *compilations, Nmethod *nmethod, uint32_t compile_id,
                            SampleTime sampled, const GArray *chain)
{
    g_autoptr(GArray) members = g_array_sized_new(false, false, sizeof(Member), chain->len);
    g_array_set_clear_func(members, clear_member);
    for (guint i = 0; i < chain->len; i++) {
        Member member = {.key = (uint64_t)compile_id << 32 |
                                g_array_index(chain, RawScope, i).method_index};
        if (!find_member(compilations, nmethod, sampled, &member))
            return NULL;
        g_array_append_val(members, member);
    }
    if (!nmethod_confirm(nmethod))
        return NULL;

    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (!member->address)
            continue;
        aging_table_put(compilations->members, member->key, g_rc_box_acquire(member->method));
        methods_remember(compilations->methods, member->address, sampled, member->method);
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
static GArray *find_target(Compilations *compilations, Nmethod *nmethod, uint32_t compile_id,
                           SampleTime sampled)
{
    g_autoptr(GArray) found = NULL;
    for (guint i = 0; i < MAX_POSITIONS_OF_GLUE; i++) {
        g_autoptr(GArray) chain = nmethod_scopes_of_position(nmethod, i);
        if (!chain)
            return g_steal_pointer(&found);
        g_autoptr(GArray) members = find_members(compilations, nmethod, compile_id, sampled, chain);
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

static void deepen_to_target(Compilations *compilations, Nmethod *nmethod,
                             const struct raw_frame *frame, SampleTime sampled, GArray **chain,
                             GArray **members)
{
    GArray *target = nmethod_is_in_unpolled_loop(nmethod, frame->address)
                         ? find_target(compilations, nmethod, frame->detail, sampled)
                         : NULL;
    if (!target)
        return;
    g_array_unref(*chain);
    g_array_unref(*members);
    *chain = target;
    *members = find_members(compilations, nmethod, frame->detail, sampled, target);
}

static NamedPlace *name_chain(const Jvm *jvm, Recording *recording, const GArray *chain,
                              const GArray *members, Tier tier, bool is_coarse)
{
    NamedPlace *named = g_malloc(sizeof *named + chain->len * sizeof(FrameId));
    named->count = chain->len;
    for (guint i = 0; i < chain->len; i++) {
        const JavaMethod *method = g_array_index(members, Member, i).method;
        Frame frame = method_frame(jvm, method, g_array_index(chain, RawScope, i).bytecode_index);
        frame.tier = i ? TIER_INLINED : tier;
        frame.is_coarse = is_coarse && i + 1 == chain->len;
        named->frames[chain->len - 1 - i] = recording_intern_frame(recording, &frame);
    }
    return named;
}

NamedPlace *compilations_name(Compilations *compilations, Recording *recording,
                              const struct raw_frame *frame, SampleTime sampled)
{
    uint32_t compile_id = frame->detail;
    uint64_t blob = frame->address - frame->blob_offset;
    g_autoptr(Nmethod) fresh = NULL;
    Nmethod *nmethod = aging_table_find(compilations->nmethods, compile_id);
    if (!nmethod || !nmethod_reuse(nmethod, blob))
        nmethod = fresh = nmethod_read(compilations->jvm, blob, compile_id);
    if (!nmethod)
        return NULL;

    bool can_call_java = false;
    bool is_coarse = (frame->kind == RAW_COMPILED_TOP || frame->kind == RAW_COMPILED_TRAP) &&
                     nmethod_is_coarse(nmethod);
    g_autoptr(GArray) chain = nmethod_scopes(nmethod, frame->kind, frame->address, &can_call_java);
    g_autoptr(GArray) members =
        chain ? find_members(compilations, nmethod, compile_id, sampled, chain) : NULL;
    if (members && is_coarse && count_leading_glue(members) == members->len)
        deepen_to_target(compilations, nmethod, frame, sampled, &chain, &members);
    if (!members)
        return NULL;
    NamedPlace *named =
        name_chain(compilations->jvm, recording, chain, members, nmethod_tier(nmethod), is_coarse);
    named->can_call_java = can_call_java;
    if (fresh)
        aging_table_put(compilations->nmethods, compile_id, g_steal_pointer(&fresh));
    return named;
}
