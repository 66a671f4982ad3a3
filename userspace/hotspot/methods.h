/* Names and lines of Java methods, from a Method* in the JVM's memory. */
#pragma once

#include "hotspot/jvm.h"

typedef struct {
    char *name;         /* an interned GRefString */
    uint64_t bytecodes; /* the address of the first */
    uint32_t bytecode_count;
    GBytes *line_table;    /* may be NULL */
    uint64_t pool;         /* its ConstantPool */
    uint32_t name_index;   /* in that */
    uint64_t checked_ns;   /* when it was last seen at its address */
    uint32_t unload_count; /* at which it was known to be at its address */
} JavaMethod;

typedef struct Methods Methods;

Methods *methods_new(const Jvm *jvm);
void methods_free(Methods *methods);

/*
 * The method that was running at `address` when the JVM's unload count was `unload_count`. NULL if
 * that cannot be told: its class may since have made room for another. With `still_there`, the
 * caller vouches that it has not. The result is valid until the next call.
 */
const JavaMethod *methods_find(Methods *methods, uint64_t address, uint32_t unload_count,
                               bool still_there);

/* 0 if it is unknown, or the index is not one of the method's. */
uint32_t methods_line(const Methods *methods, const JavaMethod *method, uint32_t bytecode_index);
