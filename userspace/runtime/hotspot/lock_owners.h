/* Tells which thread holds a monitor or a lock of java.util.concurrent. */
#pragma once

#include "runtime/hotspot/java_objects.h"

/* Counts its references, as a GRcBox. */
typedef struct LockOwners LockOwners;

/* Some owners are found only by listing all threads. Lists are this far apart, for each thread. */
LockOwners *lock_owners_new(const Jvm *jvm, uint64_t list_interval_ns);
void lock_owners_release(LockOwners *owners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockOwners, lock_owners_release)

/* Within the look that found `awaited` and its object: the owner's own tid, or 0. */
uint32_t look_for_owner(LockOwners *owners, struct heap_reader *reader,
                        const struct awaited *awaited, uint64_t object);
