/* The tables in which HotSpot describes its own structures, for debuggers. */
#pragma once

#include "system/process/memory.h"

typedef struct VmTables VmTables;

/* A member's offset, or a static member's address. */
typedef struct {
    uint64_t place;
    uint32_t size; /* 0 if this release lacks it */
} VmField;

/* `exports` (a{st}) has the addresses of libjvm's gHotSpotVM* variables, less `bias`. */
VmTables *vm_tables_read(Memory *memory, GVariant *exports, uint64_t bias);
void vm_tables_free(VmTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VmTables, vm_tables_free)

/* `names` is like "nmethod::_method|CompiledMethod::_method": the first that exists counts. */
VmField vm_tables_field(const VmTables *tables, const char *names);

/* These two give 0 for what does not exist. */
uint32_t vm_tables_type_size(const VmTables *tables, const char *names);
int32_t vm_tables_constant(const VmTables *tables, const char *names);

/* Reads a member of the object at `base`, or with a base of 0 a static one. 0 if it cannot. */
uint64_t vm_read(Memory *memory, uint64_t base, VmField field);

/* For a count or a length, which the JVM could make anything. */
uint64_t vm_read_at_most(Memory *memory, uint64_t base, VmField field, uint64_t limit);

/* As vm_read(), from a copy of the object. */
uint64_t vm_extract(const void *copy, size_t size, VmField field);
