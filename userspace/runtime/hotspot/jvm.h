/* One HotSpot JVM, as seen from outside through its memory. */
#pragma once

#include "bpf/java_layout.h"
#include "bpf/tables.h"
#include "runtime/hotspot/attach/gate.h"
#include "runtime/hotspot/layout.h"

#define MAX_JAVA_THREADS 32768

/* The flag that has the compilers record a position for all code, and not only at safepoints. */
#define POSITIONS_FLAG "DebugNonSafepoints"

/* Offsets of the fields of Java objects that only the host reads. */
typedef struct {
    uint64_t string_class;
    uint16_t string_value, string_coder;  /* JDK 8 has no coder */
    uint16_t name, id, holder;            /* in java.lang.Thread */
    uint16_t is_daemon, priority, status; /* in its holder, if this release has one */
} JavaFields;

/* The flags that decide how objects are read. */
typedef struct {
    bool has_narrow_references, has_narrow_classes, has_compact_headers;
    bool uses_shenandoah, uses_z, z_has_generations;
} HeapFlags;

typedef struct {
    Memory *memory; /* not owned */
    HotspotLayout layout;
    struct jvm_entry entry;  /* what the walker needs */
    struct java_layout java; /* all zero if its objects cannot be read */
    JavaFields fields;
    uint64_t unload_counter; /* address of the count of unloaded classes, or 0 */
    uint64_t positions_flag; /* address of POSITIONS_FLAG's entry in the table of flags, or 0 */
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

/* The part in java_layout.c, after that one: `java` and `fields`. */
void jvm_describe_objects(Jvm *jvm, const HeapFlags *flags);

static inline bool jvm_has_readable_objects(const Jvm *jvm)
{
    return jvm->java.java_thread;
}

/* Whether nothing has given a value to the flag with this entry in the table. */
bool jvm_flag_is_default(const Jvm *jvm, uint64_t flag);

/* The addresses of its JavaThreads. JDK 8 and 11 have the newest first, and others the oldest. */
GArray *jvm_list_threads(const Jvm *jvm, size_t limit);

/* In the JVM's PID namespace. 0 if it cannot be read. */
uint32_t jvm_thread_own_tid(const Jvm *jvm, uint64_t thread);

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
