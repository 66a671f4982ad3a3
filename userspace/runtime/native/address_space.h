/* The code that a process has mapped, and the way to its files. It is what runtimes see of it. */
#pragma once

#include "runtime/native/module.h"
#include "system/process/mapped_file.h"

typedef struct {
    pid_t pid;
    pid_t ancestors[KNOWN_ANCESTORS]; /* nearest first; their roots have its files after its end */
    Mappings *mappings;
    ModuleCache *modules;
    Guard guard;          /* needs its `stalls` before anything is read */
    Share *share;         /* that pays for the work; NULL until the process is selected */
    uint32_t generation;  /* see capture/generations.h */
    uint64_t exit_ns;     /* 0 while it lives */
    bool replaced;        /* its pid belongs to another program now */
    bool outdated;        /* the walker's tables lag behind */
    uint64_t vm_address;  /* in the library of a VM, such as a JVM, that never calls exec; else 0 */
    uint64_t restless_ns; /* when a runtime last had reason to want samples read without delay */
} AddressSpace;

/* False while its container has used up its share of the workers or of the collector's time. */
bool address_space_may_open_files(const AddressSpace *space);

/* Links each mapping to its module, if that is known. Loads that of `wanted`, or all if NULL. */
void address_space_link(AddressSpace *space, const Mapping *wanted);

bool mapping_is_loading(const Mapping *mapping);
bool mapping_needs_linking(const Mapping *mapping);

/* By its file's name, or once that is read, by its soname. NULL if it is not mapped. */
Mapping *find_library(const Mappings *mappings, const char *name);
