/* Runs at each tick of a CPU's clocks: selects the task, walks its stacks and sends one record. */

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "arch/user_registers.bpf.h"
#include "bpf/btf_fit.bpf.h"
#include "bpf/hotplug.bpf.h"
#include "bpf/select.bpf.h"
#include "bpf/spare_ticks.h"
#include "bpf/walk_environment.bpf.h"
#include "userspace/profile/measure.h"

#include "bpf/method_stamp.bpf.h"
#include "bpf/walk/walk.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* A CPU copies at most 250 stacks a second, and may save up one second's worth. */
#define COPY_COST_NS 4000000
#define MAX_COPY_CREDIT_NS 1000000000

/* A collector that is well reads the ring at least twice in this time. */
#define STALL_NS 1000000000

#define MAX_PAYLOAD                                                                                \
    (MAX_USER_FRAMES * sizeof(struct raw_frame) + MAX_KERNEL_FRAMES * WORD + MAX_STACK_COPY)

const volatile __u64 ring_size = 0;

__u64 unsent_samples = 0; /* for want of room in the ring, and not in unannounced_samples */

volatile struct spare_ticks spare_ticks = {};
volatile __u64 drained_ns = 0;      /* when the collector last began to read the ring */
volatile __u32 processes_round = 0; /* the collector counts it up after each change to that map */

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF); /* the collector sets its size */
} samples SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_PROCESSES);
    __type(key, __u32);
    __type(value, struct process_entry);
} processes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_JVMS);
    __type(key, __u32); /* the process entry's generation */
    __type(value, struct jvm_entry);
} jvms SEC(".maps");

/*
 * Samples that were lost because their cgroup's announcement found no room, or no answer. Only the
 * collector can tell whether it knows that cgroup anyway: from another round or CPU, or its scan.
 */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1024);
    __type(key, __u64); /* the cgroup's id */
    __type(value, __u64);
} unannounced_samples SEC(".maps");

/* The record is built where the sample's frames will be. */
static __always_inline struct cgroup_record *cgroup_record_of(struct walk *walk)
{
    _Static_assert(sizeof(struct cgroup_record) <= sizeof walk->frames, "no room for the names");
    return (struct cgroup_record *)walk->frames;
}

__noinline int add_cgroup_name(walk_ref cpu, __u64 name)
{
    struct walk *walk = walk_of(cpu);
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
__noinline int announce_cgroup(walk_ref cpu, __u64 wakeup)
{
    struct walk *walk = walk_of(cpu);
    if (!walk)
        return false;
    struct cgroup_record *record = cgroup_record_of(walk);
    record->type = RECORD_CGROUP;
    record->size = 0;
    record->id = walk->sample.cgroup_id;
    const struct cgroup *cgroup = workspace_of(walk)->cgroup;
    __u64 root = calibration.root_cgroups[HIERARCHY_OF(record->id)];
    for (int depth = 0; depth < MAX_CGROUP_DEPTH && cgroup && (__u64)cgroup != root; depth++) {
        add_cgroup_name(cpu, (__u64)BPF_CORE_READ(cgroup, kn, name));
        cgroup = parent_of(cgroup);
    }
    __u64 size = record->size;
    return size <= sizeof record->names &&
           bpf_ringbuf_output(&samples, record,
                              __builtin_offsetof(struct cgroup_record, names) + size, wakeup) == 0;
}

static __always_inline void count_unannounced(const __u64 *cgroup_id)
{
    const __u64 none = 0;
    bpf_map_update_elem(&unannounced_samples, cgroup_id, &none, BPF_NOEXIST);
    __u64 *count = bpf_map_lookup_elem(&unannounced_samples, cgroup_id);
    if (count)
        __sync_fetch_and_add(count, 1);
    else
        __sync_fetch_and_add(&unsent_samples, 1);
}

/* A short wait for the answer is a part of selecting by name, and no loss. */
static __always_inline void ask_for_verdict(walk_ref cpu, const struct walk *walk)
{
    if (!announce_cgroup(cpu, BPF_RB_FORCE_WAKEUP) || bpf_ktime_get_ns() > drained_ns + STALL_NS)
        count_unannounced(&walk->sample.cgroup_id);
}

/* Only the collector knows names. Until it has answered, the cgroup's samples are dropped. */
static __always_inline bool judge_cgroup(walk_ref cpu, const struct walk *walk,
                                         const struct task_struct *task, struct verdict_place place)
{
    if (select_by_cgroup && !in_selected_cgroup(task))
        return note_verdict(task, place, false);
    if (!select_by_name)
        return note_verdict(task, place, true);
    const bool *is_selected = bpf_map_lookup_elem(&name_verdicts, &walk->sample.cgroup_id);
    if (!is_selected)
        ask_for_verdict(cpu, walk);
    return is_selected && note_verdict(task, place, *is_selected);
}

/* Fills in the sample's pid and cgroup. */
static __always_inline bool select_task(walk_ref cpu, struct walk *walk,
                                        const struct task_struct *task)
{
    struct verdict_place place = find_verdict(task);
    struct sample_record *sample = &walk->sample;
    sample->pid = visible_pid(task);
    if (!process_is_selected(task, sample->pid))
        return false;
    workspace_of(walk)->cgroup = cgroup_of(task, cgroup_record_of(walk)->names, &sample->cgroup_id);
    return workspace_of(walk)->cgroup &&
           (verdict_is(place, true) || judge_cgroup(cpu, walk, task, place));
}

/* Returns false if the collector could not be told of the sample's cgroup. */
static __always_inline bool make_cgroup_known(walk_ref cpu, struct walk *walk)
{
    __u64 id = walk->sample.cgroup_id;
    __u64 slot = id % ANNOUNCED_CGROUPS;
    KEEP_FOR_VERIFIER(slot);
    if (slot >= ANNOUNCED_CGROUPS)
        return false;
    __u64 *announced = &workspace_of(walk)->announced_cgroups[slot];
    __u64 id_in_round = id ^ (walk->sample.time_ns >> ANNOUNCEMENT_ROUND_BITS << CGROUP_INODE_BITS);
    if (*announced != id_in_round && announce_cgroup(cpu, BPF_RB_NO_WAKEUP))
        *announced = id_in_round;
    return *announced == id_in_round;
}

/* A generation's jvm_entry never changes, so a CPU that stays with one JVM keeps its copy. */
static __always_inline void load_jvm(struct walk *walk)
{
    __u32 generation = walk->process.is_jvm ? walk->process.generation : 0;
    struct workspace *workspace = workspace_of(walk);
    if (workspace->jvm_generation == generation)
        return;
    const struct jvm_entry *jvm = generation ? bpf_map_lookup_elem(&jvms, &generation) : NULL;
    workspace->jvm_generation = jvm ? generation : 0;
    if (jvm)
        walk->jvm = *jvm;
    else
        walk->jvm.code_cache = (struct address_range){};
}

/* Copies the entries, so that the collector can replace them during the walk. */
static __always_inline void load_process(struct walk *walk)
{
    __u64 wanted = (__u64)processes_round << 32 | walk->sample.pid;
    if (workspace_of(walk)->loaded_process != wanted) {
        const struct process_entry *process = bpf_map_lookup_elem(&processes, &walk->sample.pid);
        walk->process = process ? *process : (struct process_entry){};
        workspace_of(walk)->loaded_process = wanted;
    }
    walk->sample.generation = walk->process.generation;
    load_jvm(walk);
    if (walk->jvm.code_cache.end)
        walk->sample.epoch = read_epoch(walk);
}

/* Returns true if there is a user stack to walk, and else sets the walk's end. */
static __always_inline bool start_user_stack(struct walk *walk, const struct task_struct *task,
                                             const struct pt_regs *interrupted, bool in_kernel)
{
    struct registers *registers = registers_of(walk);
    if (!in_kernel)
        return take_user_registers(registers, interrupted) || stop(walk, WALK_32_BIT);

    if (MEMBER(task, flags) & (PF_KTHREAD | PF_IO_WORKER))
        return stop(walk, WALK_WHOLE);
    struct pt_regs *saved = (struct pt_regs *)walk->blob_header; /* too large for BPF's stack */
    const char *address = (char *)BPF_CORE_READ(task, stack) + calibration.user_registers_offset;
    if (!MEMBER(task, mm) || bpf_probe_read_kernel(saved, sizeof *saved, address))
        return stop(walk, WALK_NO_USER_MEMORY);
    return take_user_registers(registers, saved) || stop(walk, WALK_32_BIT);
}

static __always_inline __u64 payload_size(const struct sample_record *sample)
{
    return sample->user_frame_count * sizeof(struct raw_frame) + sample->kernel_frame_count * WORD +
           sample->stack_size;
}

static __always_inline void add_kernel_stack(struct bpf_perf_event_data *event, struct walk *walk)
{
    __u64 count = walk->sample.user_frame_count;
    if (count > MAX_USER_FRAMES)
        return;
    long size = bpf_get_stack(event, &walk->frames[count], MAX_KERNEL_FRAMES * WORD, 0);
    walk->sample.kernel_frame_count = size > 0 ? (__u64)size / WORD : 0;
    walk->sample.kernel_link = kernel_link_register(&event->regs);
}

/* Extends the stack copy to the end of its page. */
__noinline int copy_stack_page(walk_ref cpu)
{
    struct walk *walk = walk_of(cpu);
    if (!walk)
        return false;
    struct sample_record *sample = &walk->sample;
    __u64 address = sample->stack_address + sample->stack_size;
    __u64 size = PAGE_SIZE - address % PAGE_SIZE;
    __u64 offset = payload_size(sample);
    KEEP_FOR_VERIFIER(size);
    if (size > PAGE_SIZE || offset > MAX_PAYLOAD ||
        !read_memory(walk, address, (char *)walk->frames + offset, size))
        return false;
    sample->stack_size += size;
    return true;
}

static __always_inline bool ring_is_fuller_than(__u64 quarters)
{
    return bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) > ring_size / 4 * quarters;
}

static __always_inline bool may_copy_stack(struct workspace *workspace, __u64 now)
{
    if (workspace->copy_credit_ns + MAX_COPY_CREDIT_NS < now)
        workspace->copy_credit_ns = now - MAX_COPY_CREDIT_NS;
    if (workspace->copy_credit_ns > now || ring_is_fuller_than(2))
        return false;
    workspace->copy_credit_ns += COPY_COST_NS;
    return true;
}

/* The copy stops at the first unreadable page, which is normally the stack's end. */
static __always_inline void copy_stack(walk_ref cpu, struct walk *walk)
{
    walk->sample.stack_address = registers_of(walk)->sp - RED_ZONE;
    if (!copy_stack_page(cpu))
        walk->sample.stack_address = registers_of(walk)->sp;
    for (int page = 1; page < MAX_STACK_COPY / PAGE_SIZE && copy_stack_page(cpu); page++)
        ;
}

/* The collector reads the ring on a timer. It is woken only for what cannot wait. */
static __always_inline void send(struct walk *walk)
{
    __u64 size = payload_size(&walk->sample);
    bool urgent = walk->sample.stack_size || ring_is_fuller_than(1);
    __u64 wakeup = urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
    KEEP_FOR_VERIFIER(size);
    if (size > MAX_PAYLOAD ||
        bpf_ringbuf_output(&samples, &walk->sample, sizeof walk->sample + size, wakeup))
        __sync_fetch_and_add(&unsent_samples, 1);
}

static __always_inline void copy_task_name(char *to, const struct task_struct *task)
{
    if (HAS_DIRECT_READS)
        __builtin_memcpy(to, task->comm, TASK_NAME_SIZE);
    else
        bpf_probe_read_kernel(to, TASK_NAME_SIZE, task->comm);
    to[TASK_NAME_SIZE - 1] = '\0';
}

/*
 * Returns false if the task is not sampled. A function of its own, since Linux 5.10 allows all
 * callers of the walker's deepest step only 512 bytes of stack together.
 */
__noinline int begin_sample(walk_ref cpu)
{
    struct walk *walk = walk_of(cpu);
    const struct task_struct *task = current_task();
    if (!walk)
        return false;
    struct sample_record *sample = &walk->sample;
    *sample = (struct sample_record){.type = RECORD_SAMPLE, .cursor.interrupted = true};
    if (!select_task(cpu, walk, task))
        return false;
    sample->time_ns = bpf_ktime_get_ns();
    if (tick_is_skipped(&spare_ticks, sample->time_ns, bpf_get_prandom_u32()))
        return false;
    if (!make_cgroup_known(cpu, walk)) {
        count_unannounced(&sample->cgroup_id);
        return false;
    }
    sample->event = EVENT_CPU;
    sample->weight = 1;
    sample->tid = visible_tid(task);
    copy_task_name(sample->thread_name, task);
    copy_task_name(sample->process_name, MEMBER(task, group_leader));
    fetch_small_caches(walk);
    load_process(walk);
    return true;
}

/* Returns 0, so that perf itself records nothing. */
SEC("perf_event")
int take_sample(struct bpf_perf_event_data *event)
{
    const struct task_struct *task = current_task();
    if (verdict_is(find_verdict(task), false))
        return 0;
    walk_ref cpu = bpf_get_smp_processor_id();
    struct walk *walk = walk_of(cpu);
    if (!walk || !begin_sample(cpu))
        return 0;

    const struct sample_record *sample = &walk->sample;
    bool in_kernel = in_kernel_mode(&event->regs);
    workspace_of(walk)->window_size = 0;
    if (start_user_stack(walk, task, &event->regs, in_kernel))
        walk_stack(cpu, walk);
    stamp_interpreted_frames(cpu, walk);
    if (in_kernel)
        add_kernel_stack(event, walk);
    if (sample->end == WALK_PENDING && may_copy_stack(workspace_of(walk), sample->time_ns))
        copy_stack(cpu, walk);
    send(walk);
    return 0;
}

/* Attached to nothing: the collector runs it once, in its own task. */
SEC("raw_tp")
int calibrate(void *unused)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    calibration.pid_level = BPF_CORE_READ(pid, level);
    calibration.pid_namespace = (__u64)pid_at_level(pid, calibration.pid_level).ns;
    const struct css_set *root = BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset);
    calibration.root_cgroups[HIERARCHY_MANAGER] = (__u64)manager_cgroup_in(root);
    if (has_cpuacct)
        calibration.root_cgroups[HIERARCHY_CPUACCT] = (__u64)cpuacct_cgroup_in(root);
    calibration.user_registers_offset = find_user_registers_offset(BPF_CORE_READ(task, stack));
    if (uses_built_in_btf)
        return 0;
    calibration.thread_pointer = current_thread_pointer();
    calibration.visible_pid =
        visible_number(BPF_CORE_READ(task, group_leader, thread_pid), calibration.pid_level);
    calibration.btf_fits = btf_fits(task);
    return 0;
}
