/*
 * The ring buffer to the collector, and what did not fit in it. All events share it, so that their
 * samples stay in order of time. But the CPU's and the others' each have room of their own there.
 */
#pragma once

#include "bpf/select.bpf.h"
#include "bpf/walk_environment.bpf.h"
#include "userspace/profile/measure.h"

const volatile __u64 ring_room = 0; /* for either; with other events, the ring is twice this */

/* These count the bytes of the other events' records, and the collector writes the second. */
__u64 others_sent_bytes = 0;
volatile __u64 others_taken_bytes = 0;

volatile __u64 drained_ns = 0; /* when the collector last began to read the ring */

__u64 unsent_samples[EVENT_COUNT] = {}; /* for want of room, and not in unannounced_samples */

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF); /* the collector sets its size */
} samples SEC(".maps");

/*
 * Samples that were lost because their cgroup's announcement found no room, or no answer. Only the
 * collector can tell whether it knows that cgroup anyway: from another round or CPU, or its scan.
 */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1024);
    __type(key, __u64); /* an EVENT_KEY */
    __type(value, __u64);
} unannounced_samples SEC(".maps");

static __always_inline bool cpu_room_is_fuller_than(__u64 quarters)
{
    __u64 of_others = others_sent_bytes - others_taken_bytes;
    return bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) > of_others + ring_room / 4 * quarters;
}

static __always_inline __u64 room_for_other_events(void)
{
    __s64 room = ring_room + others_taken_bytes - others_sent_bytes;
    return room > 0 ? room : 0;
}

static __always_inline bool send_record(struct walk *walk, void *record, __u64 size, __u64 wakeup)
{
    Event event = walk->sample.event;
    bool is_sent = (event == EVENT_CPU || room_for_other_events()) &&
                   bpf_ringbuf_output(&samples, record, size, wakeup) == 0;
    if (is_sent && event != EVENT_CPU) {
        __sync_fetch_and_add(&others_sent_bytes, BPF_RINGBUF_HDR_SZ + size);
        workspace_of(walk)->sent_bytes += size;
    }
    return is_sent;
}

static __always_inline void count_unsent(__u64 event)
{
    KEEP_FOR_VERIFIER(event);
    if (event < EVENT_COUNT)
        __sync_fetch_and_add(&unsent_samples[event], 1);
}

static __always_inline void count_unannounced(const struct sample_record *sample)
{
    const __u64 key = EVENT_KEY(sample->cgroup_id, sample->event);
    const __u64 none = 0;
    bpf_map_update_elem(&unannounced_samples, &key, &none, BPF_NOEXIST);
    __u64 *count = bpf_map_lookup_elem(&unannounced_samples, &key);
    if (count)
        __sync_fetch_and_add(count, 1);
    else
        count_unsent(sample->event);
}

/* A cgroup's record is built in the space for the sample's frames, which is not yet in use. */
static __always_inline struct cgroup_record *cgroup_record_of(struct walk *walk)
{
    _Static_assert(sizeof(struct cgroup_record) <= sizeof walk->frames, "no room for the names");
    return (struct cgroup_record *)walk->frames;
}

__noinline int add_cgroup_name(walk_ref ref, __u64 name)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return 0;
    struct cgroup_record *record = cgroup_record_of(walk);
    __u64 at = record->size;
    if (at <= sizeof record->names - CGROUP_NAME_SIZE) {
        long size =
            bpf_probe_read_kernel_str(record->names + at, CGROUP_NAME_SIZE, (const char *)name);
        record->size += size > 0 ? size : 0;
    }
    return 0;
}

/* Sends the path from the collector's root cgroup, or for one outside it from the host's. */
__noinline int announce_cgroup(walk_ref ref, __u64 wakeup)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct cgroup_record *record = cgroup_record_of(walk);
    record->type = RECORD_CGROUP;
    record->event = walk->sample.event;
    record->size = 0;
    record->id = walk->sample.cgroup_id;
    const struct cgroup *cgroup = workspace_of(walk)->cgroup;
    __u64 root = calibration.root_cgroups[HIERARCHY_OF(record->id)];
    for (int depth = 0; depth < MAX_CGROUP_DEPTH && cgroup && (__u64)cgroup != root; depth++) {
        add_cgroup_name(ref, (__u64)BPF_CORE_READ(cgroup, kn, name));
        cgroup = parent_of(cgroup);
    }
    __u64 size = record->size;
    return size <= sizeof record->names &&
           send_record(walk, record, __builtin_offsetof(struct cgroup_record, names) + size,
                       wakeup);
}

/* Returns false if the collector could not be told of the sample's cgroup. */
static __always_inline bool make_cgroup_known(walk_ref ref, struct walk *walk)
{
    __u64 id = walk->sample.cgroup_id;
    __u64 slot = id % ANNOUNCED_CGROUPS;
    KEEP_FOR_VERIFIER(slot);
    if (slot >= ANNOUNCED_CGROUPS)
        return false;
    __u64 *announced = &workspace_of(walk)->announced_cgroups[slot];
    __u64 id_in_round = id ^ (walk->sample.time_ns >> ANNOUNCEMENT_ROUND_BITS << CGROUP_INODE_BITS);
    if (*announced != id_in_round && announce_cgroup(ref, BPF_RB_NO_WAKEUP))
        *announced = id_in_round;
    return *announced == id_in_round;
}
