/* Which methods, inlined into each other, compiled code is running at an address. */
#pragma once

#include "bpf/records.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/nmethod.h"

typedef struct {
    JavaMethod *method; /* a reference */
    uint32_t line;
} JavaScope;

typedef struct {
    Compiler compiler;
    bool can_call_java; /* the JVM knows the place as one from which Java is called */
    bool is_coarse;     /* it may be in an inlined method beyond the last scope */
} PlaceTraits;

/* What is known of the compilations that recent samples were in. It outlasts their code. */
typedef struct Compilations Compilations;

/* Borrows both. */
Compilations *compilations_new(const Jvm *jvm, Methods *methods);
void compilations_free(Compilations *compilations);
void compilations_age(Compilations *compilations, uint64_t now_ns);

/*
 * Returns the JavaScopes of a compiled frame of a sample, from the compiled method itself to
 * its innermost callee. NULL if its code went before enough of it was read.
 */
GArray *compilations_scopes(Compilations *compilations, const struct raw_frame *frame,
                            SampleTime sampled, PlaceTraits *traits);
