/* A copy of what HotSpot records about one compilation of a method. */
#pragma once

#include "bpf/records.h"
#include "profile/frame.h"
#include "runtime/hotspot/jvm.h"

#define NO_BYTECODE_INDEX UINT32_MAX

/* Stands for the compiled method itself, where no scope is recorded. */
#define OWN_METHOD_INDEX 0

typedef struct Nmethod Nmethod;

/* A method and a place in it. */
typedef struct {
    uint32_t method_index; /* among the nmethod's metadata, from 1 */
    uint32_t bytecode_index;
} RawScope;

/* NULL if the blob is seen to hold that compilation no longer. */
Nmethod *nmethod_read(const Jvm *jvm, uint64_t blob, uint32_t compile_id);
void nmethod_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nmethod, nmethod_free)

size_t nmethod_size(const void *data);

/* TIER_COMPILED if its compiler is neither C1 nor C2, or cannot be told. */
Tier nmethod_tier(const Nmethod *nmethod);

/* Whether its bytecodes were compiled with positions only at calls and polls. */
bool nmethod_is_coarse(const Nmethod *nmethod);

/*
 * Returns RawScopes, from the compiled method itself to its innermost callee at `pc`, or NULL.
 * Sets *can_call_java to whether the JVM knows the place as one from which Java is called.
 */
GArray *nmethod_scopes(Nmethod *nmethod, enum raw_frame_kind kind, uint64_t pc,
                       bool *can_call_java);

/* Likewise for one of its recorded positions. NULL past the last. */
GArray *nmethod_scopes_of_position(const Nmethod *nmethod, guint index);

bool nmethod_is_in_unpolled_loop(Nmethod *nmethod, uint64_t pc);

/* The Method* of a scope, which the nmethod keeps from being freed. */
uint64_t nmethod_method(Nmethod *nmethod, uint32_t method_index);

/*
 * Nothing that the functions above gave, nor the methods read through it, may be believed before
 * this says that the compilation is still there. Costs nothing if they read nothing from the JVM.
 */
bool nmethod_confirm(Nmethod *nmethod);

/*
 * Begins another use of a confirmed copy, which stays true whatever reads led to nothing since.
 * False if the compilation is not at `blob`: a moved one keeps its id.
 */
bool nmethod_reuse(Nmethod *nmethod, uint64_t blob);

/* The confirmed name of the compiled method, or NULL. Free it with g_free(). */
char *nmethod_name(const Jvm *jvm, uint64_t blob, uint32_t compile_id);
