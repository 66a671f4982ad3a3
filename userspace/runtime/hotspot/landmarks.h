/* What the JVM does not export, and must be found in a way that depends on the architecture. */
#pragma once

#include "bpf/tables.h"
#include "system/process/memory.h"

/*
 * How many bytes of a method entry run before its frame has a caller's fp and sp; 0 if it makes
 * no frame. Notes in `jvm` what else the walker must know of them.
 */
size_t method_entry_length(const char *code, size_t size, struct jvm_entry *jvm);

/* The first code that loads sp from the thread, or NULL. `in_thread` is set to that offset. */
const char *find_load_of_sp_from_thread(const char *code, size_t size, uint32_t *in_thread);

/* Returns 0 if it cannot be found. */
uint64_t thread_pointer_of(Memory *memory, uint64_t pthread);
