/* One HotSpot JVM, as seen from outside through its memory. */
#pragma once

#include "bpf/tables.h"
#include "runtime/hotspot/attach/gate.h"
#include "runtime/hotspot/layout.h"

typedef struct {
    Memory *memory; /* not owned */
    HotspotLayout layout;
    struct jvm_entry entry;  /* what the walker needs */
    uint64_t unload_counter; /* address of the count of unloaded classes, or 0 */
    bool may_use_jvmci;      /* so code of the highest level need not be C2's */
    JvmFacts facts;
} Jvm;

typedef enum {
    JVM_STARTING, /* ask again later */
    JVM_READY,
    JVM_UNSUPPORTED, /* the error says why */
} JvmState;

/* Fills in *jvm, whose `memory` is set. `exports` and `bias` are those of its libjvm. */
JvmState jvm_inspect(Jvm *jvm, GVariant *exports, uint64_t bias, GError **error);

/* The part of that in jvm_entry.c: all of `entry` but its epochs, and the code cache's fullness. */
bool jvm_fill_entry(Jvm *jvm, GError **error);

/* The share of its reserved size that the JVM has committed by now. */
double code_cache_fullness(const Jvm *jvm);

/* Whether the address is now in a block's first segment, where the block and its blob begin. */
bool code_cache_starts_block(const Jvm *jvm, uint64_t address);

/* True only if all methods that ran in this epoch are still at their addresses. */
bool jvm_has_kept_methods_since(const Jvm *jvm, uint32_t epoch);

/* Likewise for compiled code. */
bool jvm_has_kept_code_since(const Jvm *jvm, uint32_t epoch);

/* False if it does not count them, or if it may also free the methods of a redefined class. */
bool jvm_count_unloaded_classes(const Jvm *jvm, uint64_t *count);

/* Sets the version in `facts` from the VM's release, such as "17.0.15+6" or "25.472-b08". */
bool jvm_parse_release(const char *release, bool has_old_numbering, JvmFacts *facts);
