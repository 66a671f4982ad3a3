/*
 * Under -X perf, CPython calls each Python function through its own copy of a trampoline, which
 * only calls the interpreter. Its few instructions differ between releases and builds, and other
 * generated code may lie beside it. So a frame is left only if the code from the pc up to the
 * return is a trampoline's. What is left to run then tells exactly where the return address is.
 */
#pragma once

#include "bpf/walk/state.h"

/* The next 8 bytes of code. Those that cannot be read, as past the last trampoline, are zero. */
WALK_INLINE __u64 code_ahead(struct walk *walk, __u64 address)
{
    __u64 code = 0;
    if (read_memory(walk, address, &code, WORD))
        return code;
    return read_memory(walk, address - address % WORD, &code, WORD) ? code >> address % WORD * 8
                                                                    : 0;
}
