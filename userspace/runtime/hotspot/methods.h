/* Names and lines of Java methods, from a Method* in the JVM's memory. */
#pragma once

#include "base/aging_table.h"
#include "profile/frame.h"
#include "runtime/hotspot/jvm.h"

/* When a sample was taken. */
typedef struct {
    uint64_t time_ns;
    uint32_t epoch;
} SampleTime;

/* Counts its references, as a GRcBox. */
typedef struct {
    char *name;         /* an interned GRefString */
    char *source_file;  /* likewise, or NULL: see java_source_path() */
    char *signature;    /* likewise: see Frame */
    uint64_t bytecodes; /* the address of the first */
    uint32_t bytecode_count;
    uint32_t stamp;  /* see bpf/method_stamp.h */
    SampleTime seen; /* the last at which it is known to have been at its address */
    uint32_t line_table_size;
    uint8_t line_table[];
} JavaMethod;

/* The text of a Symbol in modified UTF-8, or the start of a very long one. NULL if it is none. */
char *symbol_read(const Jvm *jvm, uint64_t symbol);

/* Whatever method is at `address` now, or NULL. The caller must show that it is the one meant. */
JavaMethod *method_read(const Jvm *jvm, uint64_t address);

void method_release(void *method);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JavaMethod, method_release)

size_t method_size(const void *data);

/* Without a tier. Its line is 0 if that is unknown, or the index is not one of the method's. */
Frame method_frame(const Jvm *jvm, const JavaMethod *method, uint32_t bytecode_index);

/* The methods that recent samples were in. */
typedef struct {
    const Jvm *jvm;
    AgingTable *by_address; /* of JavaMethod */
    /* The last stretch of time in which the JVM is known to have freed no method. */
    uint64_t calm_from_ns, calm_until_ns;
    uint64_t unloaded_classes; /* in all of it */
} Methods;

/*
 * The method that a sample found at `address`, with this stamp or NO_STAMP. NULL if
 * that cannot be told: it may since have made room for another. Valid until the next call.
 */
const JavaMethod *methods_find(Methods *methods, uint64_t address, SampleTime sampled,
                               uint32_t stamp);

/* The known method at `address`, if it cannot have been replaced by that time. Else NULL. */
JavaMethod *methods_recall(Methods *methods, uint64_t address, SampleTime sampled);

/* Notes that a sample was in the method. Takes a reference of its own. */
void methods_remember(Methods *methods, uint64_t address, SampleTime sampled, JavaMethod *method);
