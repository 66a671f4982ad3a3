/* Which methods, inlined into each other, compiled code is running at an address. */
#pragma once

#include "profile/recording.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/nmethod.h"

/* The names of one address in one compilation. They stay right after its code is gone. */
typedef struct {
    bool can_call_java; /* the JVM knows the place as one from which Java is called */
    uint32_t count;
    FrameId frames[]; /* innermost first */
} NamedPlace;

/* What is known of the compilations that recent samples were in. It outlasts their code. */
typedef struct Compilations Compilations;

/* Borrows both. */
Compilations *compilations_new(const Jvm *jvm, Methods *methods);
void compilations_free(Compilations *compilations);
void compilations_age(Compilations *compilations, uint64_t now_ns);

/* A new NamedPlace for a compiled frame. NULL if its code went before enough of it was read. */
NamedPlace *compilations_name(Compilations *compilations, Recording *recording,
                              const struct raw_frame *frame, SampleTime sampled);
