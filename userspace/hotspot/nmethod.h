/* Which methods, inlined into each other, a compiled method is running at an address. */
#pragma once

#include "bpf/records.h"
#include "hotspot/methods.h"

typedef struct {
    enum raw_frame_kind kind; /* one of the RAW_COMPILED kinds */
    uint64_t blob;
    uint64_t pc;
    uint32_t compile_id;
    uint32_t unload_count;
} NmethodPlace;

typedef struct {
    char *name; /* a GRefString */
    uint32_t line;
} JavaScope;

/*
 * Returns JavaScopes, from the compiled method itself to its innermost callee. NULL if the blob
 * no longer holds that compilation. Sets *can_call_java, if given, to whether the JVM knows the
 * place as one from which Java is called.
 */
GArray *nmethod_scopes(const Jvm *jvm, Methods *methods, const NmethodPlace *place,
                       bool *can_call_java);
