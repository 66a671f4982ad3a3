/* The names of HotSpot's stubs. Its intrinsics share a few blobs, whose names say little. */
#pragma once

#include "runtime/hotspot/jvm.h"

typedef struct {
    struct address_range code;
    uint64_t name; /* the address of a C string in the JVM */
} Stub;

typedef struct {
    const Jvm *jvm;
    bool has_searched;
    uint64_t head_address; /* 0 if it was not found */
    uint64_t head;         /* from which `list` was read; 0 if it is not complete */
    GArray *list;
    int reads_left;
} Stubs;

/* Reads nothing yet. */
Stubs stubs_of(const Jvm *jvm);
void stubs_clear(Stubs *stubs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stubs, stubs_clear)

/* All that the JVM has made so far, of Stub. It is empty if the JVM's list cannot be found. */
const GArray *stubs_list(Stubs *stubs);

/* NULL if the address is in none. The result holds until the next call. */
const Stub *stubs_find(Stubs *stubs, uint64_t address);

/* The name to show for a stub or a blob, whose own is at `name`. NULL if that is unreadable. */
char *stub_name(const Jvm *jvm, uint64_t name, enum blob_kind kind);
