/*
 * A monitor names its owner in one of four ways: by its JavaThread, by an address in its stack,
 * from JDK 24 by its Java id, or not at all. That last is a thread that took the lock before there
 * was a monitor, and has the object on its lock stack.
 */
#include "runtime/hotspot/lock_owners.h"

#include "base/clock.h"

#define ANONYMOUS_OWNER 1
#define LOCK_STACK_SIZE 8

/* A fake JVM can make each thread take a hundred times longer to read than a true one does. */
#define MAX_USUAL_LOCKER_NS 10000
#define MAX_LISTING_NS (250 * MILLISECOND_NS)

/* All by which a monitor may name one thread. */
typedef struct {
    uint64_t thread;
    uint64_t stack_base, stack_size;
    uint64_t id;
    uint64_t locked[2 * LOCK_STACK_SIZE]; /* each object as it is noted, and where it has moved */
} Locker;

typedef struct {
    uint64_t owner;  /* a JavaThread, an address in a stack or an id; 0 if it is anonymous */
    uint64_t object; /* if it is */
} Claim;

struct LockOwners {
    const Jvm *jvm;
    uint64_t list_interval_ns;
    uint64_t next_list_ns;
    GArray *lockers;
    uint64_t ownable_class; /* AbstractOwnableSynchronizer, once it has been met */
    uint16_t owner_field;
};

LockOwners *lock_owners_new(const Jvm *jvm, uint64_t list_interval_ns)
{
    LockOwners *owners = g_rc_box_new0(LockOwners);
    owners->jvm = jvm;
    owners->list_interval_ns = list_interval_ns;
    owners->lockers = g_array_new(false, false, sizeof(Locker));
    return owners;
}

static void clear_owners(void *owners)
{
    g_array_unref(((LockOwners *)owners)->lockers);
}

void lock_owners_release(LockOwners *owners)
{
    g_rc_box_release_full(owners, clear_owners);
}

/* Generational ZGC gives a lock stack's entries no colour, so they may or may not be stale. */
static uint64_t follow_locked_object(const Jvm *jvm, uint64_t object)
{
    struct heap_reader reader = heap_reader_of(jvm);
    if (jvm->java.collector != COLLECTOR_GENERATIONAL_Z)
        return resolve_reference(&reader, object);
    uint64_t forwarding = z_granule_word(&reader, jvm->java.z.forwardings[Z_YOUNG], object)
                              ?: z_granule_word(&reader, jvm->java.z.forwardings[Z_OLD], object);
    return z_forward(&reader, forwarding, object);
}

/* Its top is an offset in the thread. */
static void read_lock_stack(const Jvm *jvm, Locker *locker)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t first = layout->lock_stack.place + layout->lock_stack_base.place;
    uint64_t top =
        vm_read(jvm->memory, locker->thread + layout->lock_stack.place, layout->lock_stack_top);
    uint64_t count = (top - first) / WORD;
    if (count == 0 || count > LOCK_STACK_SIZE ||
        !memory_read(jvm->memory, locker->thread + first, locker->locked, count * WORD))
        return;
    for (uint64_t i = 0; i < count; i++)
        locker->locked[LOCK_STACK_SIZE + i] = follow_locked_object(jvm, locker->locked[i]);
}

static Locker read_locker(const Jvm *jvm, uint64_t thread)
{
    Locker locker = {
        .thread = thread,
        .stack_base = vm_read(jvm->memory, thread, jvm->layout.stack_base),
        .stack_size = vm_read(jvm->memory, thread, jvm->layout.stack_size),
        .id = vm_read(jvm->memory, thread, jvm->layout.owner_id),
    };
    if (jvm->layout.lock_stack.size)
        read_lock_stack(jvm, &locker);
    return locker;
}

/* Returns false if it is too early. */
static bool list_lockers(LockOwners *owners)
{
    uint64_t began_ns = clock_now_ns();
    if (began_ns < owners->next_list_ns)
        return false;
    g_autoptr(GArray) threads = jvm_list_threads(owners->jvm, MAX_JAVA_THREADS);
    g_array_set_size(owners->lockers, 0);
    uint64_t now_ns = began_ns;
    for (guint i = 0; i < threads->len && now_ns < began_ns + MAX_LISTING_NS; i++) {
        Locker locker = read_locker(owners->jvm, g_array_index(threads, uint64_t, i));
        g_array_append_val(owners->lockers, locker);
        now_ns = clock_now_ns();
    }
    uint64_t effort = MAX(threads->len, (now_ns - began_ns) / MAX_USUAL_LOCKER_NS);
    owners->next_list_ns = now_ns + effort * owners->list_interval_ns;
    return true;
}

static bool is_claimant(const Locker *locker, Claim claim)
{
    if (claim.owner)
        return claim.owner == locker->thread || claim.owner == locker->id ||
               locker->stack_base - 1 - claim.owner < locker->stack_size;
    for (size_t i = 0; i < G_N_ELEMENTS(locker->locked); i++) {
        if (locker->locked[i] == claim.object)
            return true;
    }
    return false;
}

/* The list may be old, so it only tells whom to ask. 0 unless exactly one live thread answers. */
static uint64_t find_claimant(const LockOwners *owners, struct heap_reader *reader, Claim claim)
{
    uint64_t found = 0;
    int asked = 0;
    for (guint i = 0; i < owners->lockers->len; i++) {
        const Locker *listed = &g_array_index(owners->lockers, Locker, i);
        if (!is_claimant(listed, claim))
            continue;
        if (++asked > 1)
            return 0;
        Locker now = read_locker(owners->jvm, listed->thread);
        if (is_claimant(&now, claim) && thread_object_of(reader, now.thread))
            found = now.thread;
    }
    return found;
}

static uint64_t find_monitor_owner(LockOwners *owners, struct heap_reader *reader, uint64_t monitor,
                                   uint64_t object)
{
    const Jvm *jvm = owners->jvm;
    uint64_t owner = vm_read(jvm->memory, monitor, jvm->layout.monitor_owner);
    Claim claim = {owner, object};
    if (owner == ANONYMOUS_OWNER)
        claim.owner = vm_read(jvm->memory, monitor, jvm->layout.stack_locker);
    if (!owner || (!claim.owner && !object))
        return 0;
    uint64_t thread = find_claimant(owners, reader, claim);
    if (!thread && list_lockers(owners))
        thread = find_claimant(owners, reader, claim);
    return vm_read(jvm->memory, monitor, jvm->layout.monitor_owner) == owner ? thread : 0;
}

/* A virtual thread has no JavaThread of its own, so it is not found. */
static uint64_t find_synchronizer_owner(LockOwners *owners, struct heap_reader *reader,
                                        uint64_t klass, uint64_t object)
{
    const Jvm *jvm = owners->jvm;
    uint64_t root = root_class_of(reader, klass);
    if (!owners->owner_field &&
        hash_symbol(reader, class_symbol(reader, root)) == jvm->java.synchronizer_roots[0]) {
        owners->ownable_class = root;
        owners->owner_field = class_field_offset(jvm, root, "exclusiveOwnerThread");
    }
    if (!owners->owner_field || root != owners->ownable_class)
        return 0;
    uint64_t owner = object_in_field(reader, object, owners->owner_field);
    uint64_t thread = owner ? heap_word(reader, owner + jvm->java.java_thread) : 0;
    return thread && thread_object_of(reader, thread) == owner ? thread : 0;
}

uint32_t look_for_owner(LockOwners *owners, struct heap_reader *reader,
                        const struct awaited *awaited, uint64_t object)
{
    uint64_t thread = 0;
    if (awaited->kind == AWAITS_MONITOR)
        thread = find_monitor_owner(owners, reader, awaited->monitor, object);
    else if (awaited->kind == AWAITS_SYNCHRONIZER)
        thread = find_synchronizer_owner(owners, reader, awaited->klass, object);
    return thread ? jvm_thread_own_tid(owners->jvm, thread) : 0;
}
