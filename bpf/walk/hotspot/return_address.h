/*
 * Where a frame may be partial, a word is taken for its return address only after a check. Stacks
 * are full of stale return addresses, so a guess must also be in the right place.
 */
#pragma once

#include "arch/call_site.h"
#include "bpf/walk/hotspot/code_blob.h"
#include "bpf/walk/native/rules.h"

#define MAX_LOCALS 65536

enum caller_kind {
    CALLER_NONE,
    CALLER_WITH_FP,  /* the interpreter, the call stub or the return barrier: none needs sp */
    CALLER_COMPILED, /* or an upcall stub, which calls Java in the same way */
    CALLER_OTHER,    /* another stub, or native code */
};

/* On a hit, walk->found has the rule for a return address in an nmethod that still exists. */
WALK_INLINE bool recall_compiled_rule(struct walk *walk, __u64 pc)
{
    const struct frame_rule *rule = &walk->found.rule;
    return recall_rule(walk, pc) && rule->unwind.kind == RULE_COMPILED &&
           nmethod_is_alive(walk, pc - rule->distance, rule);
}

/* Returns the enum caller_kind of the code that `address` would return to. */
WALK_FUNCTION caller_at(walk_ref ref, __u64 address)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return CALLER_NONE;
    if (contains(&walk->jvm.interpreter, address) || address == walk->jvm.call_stub_return)
        return CALLER_WITH_FP;
    if (!contains(&walk->jvm.code_cache, address)) {
        bool is_code = look_up_native_rule(ref, address - 1) == LOOKUP_FOUND;
        return is_code && follows_call(ref, address) ? CALLER_OTHER : CALLER_NONE;
    }
    if (address == walk->jvm.continuations.return_barrier)
        return CALLER_WITH_FP;
    if (recall_compiled_rule(walk, address))
        return CALLER_COMPILED;
    if (!find_blob(ref, address))
        return CALLER_NONE;
    if (walk->blob.kind == BLOB_NMETHOD && is_deopt_handler(&walk->blob, address))
        return CALLER_COMPILED;
    if (!follows_call(ref, address))
        return CALLER_NONE;
    bool calls_java = walk->blob.kind == BLOB_NMETHOD || walk->blob.kind == BLOB_UPCALL;
    return calls_java ? CALLER_COMPILED : CALLER_OTHER;
}

WALK_INLINE bool is_java_caller(enum caller_kind kind)
{
    return kind == CALLER_WITH_FP || kind == CALLER_COMPILED;
}

/* As caller_at(), for the word just below `cfa`. */
WALK_INLINE enum caller_kind caller_below(walk_ref ref, struct walk *walk, __u64 cfa)
{
    __u64 address = 0;
    return read_return_address(walk, cfa - WORD, &address) ? caller_at(ref, address) : CALLER_NONE;
}

/* Tells whether the word just below `cfa` was pushed by a direct call to walk->current. */
WALK_FUNCTION called_current_blob(walk_ref ref, __u64 cfa)
{
    struct walk *walk = walk_of(ref);
    __u64 address = 0;
    return walk && read_return_address(walk, cfa - WORD, &address) &&
           contains(&walk->jvm.code_cache, address) && follows_call(ref, address) &&
           contains(&walk->current.range, walk->call_target);
}
