/*
 * The steps of a sample, for any event: begin_sample(), walk_user_stack(), perhaps
 * add_kernel_stack() and copy_stack(), and send_sample(). They work on the current task, in the
 * workspace that `ref` numbers. All events but the CPU's take them through bpf/sample_event.bpf.h.
 */
#pragma once

#include "bpf/ring.bpf.h"

#include "bpf/method_stamp.bpf.h"
#include "bpf/walk/walk.h"

/* A collector that keeps up reads the ring at least twice in this time. */
#define STALL_NS 1000000000

#define MAX_PAYLOAD                                                                                \
    (MAX_USER_FRAMES * sizeof(struct raw_frame) + MAX_KERNEL_FRAMES * WORD + MAX_STACK_COPY)

volatile __u32 processes_round = 0; /* the collector counts it up after each change to that map */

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

/* Samples dropped during a short wait for the collector's verdict do not count as lost. */
static __always_inline void ask_for_verdict(walk_ref ref, const struct walk *walk)
{
    if (!announce_cgroup(ref, BPF_RB_FORCE_WAKEUP) || bpf_ktime_get_ns() > drained_ns + STALL_NS)
        count_unannounced(&walk->sample);
}

/* Only the collector knows names. Until it has answered, the cgroup's samples are dropped. */
static __always_inline bool judge_cgroup(walk_ref ref, const struct walk *walk,
                                         const struct task_struct *task, struct verdict_place place)
{
    if (verdict_is(place, true))
        return true;
    if (select_by_cgroup && !in_selected_cgroup(task))
        return note_verdict(task, place, false);
    if (!select_by_name)
        return note_verdict(task, place, true);
    const bool *is_selected = bpf_map_lookup_elem(&name_verdicts, &walk->sample.cgroup_id);
    if (!is_selected)
        ask_for_verdict(ref, walk);
    return is_selected && note_verdict(task, place, *is_selected);
}

/* A generation's jvm_entry never changes, so a workspace that stays with one JVM keeps its copy. */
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

static __always_inline bool is_java_process(__u32 pid)
{
    const struct process_entry *process = bpf_map_lookup_elem(&processes, &pid);
    return process && process->is_jvm;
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

static __always_inline void copy_task_name(char *to, const struct task_struct *task)
{
    if (HAS_DIRECT_READS)
        __builtin_memcpy(to, task->comm, TASK_NAME_SIZE);
    else
        bpf_probe_read_kernel(to, TASK_NAME_SIZE, task->comm);
    to[TASK_NAME_SIZE - 1] = '\0';
}

static __always_inline void identify_thread(struct sample_record *sample,
                                            const struct task_struct *task)
{
    sample->tid = visible_tid(task);
    sample->own_tid = own_tid(task);
    sample->thread_pointer = thread_pointer_of(task);
    copy_task_name(sample->thread_name, task);
    copy_task_name(sample->process_name, MEMBER(task, group_leader));
}

/* Fills in the record's header. Returns false if the task is not sampled after all. */
__noinline int begin_sample(walk_ref ref, Event event, __u64 weight, __u32 pid, __u64 time_ns)
{
    struct walk *walk = walk_of(ref);
    const struct task_struct *task = current_task();
    if (!walk)
        return false;
    struct sample_record *sample = &walk->sample;
    *sample = (struct sample_record){.type = RECORD_SAMPLE,
                                     .event = event,
                                     .weight = weight,
                                     .time_ns = time_ns,
                                     .pid = pid,
                                     .cursor.interrupted = true};
    struct verdict_place place = find_verdict(task);
    workspace_of(walk)->cgroup = cgroup_of(task, cgroup_record_of(walk)->names, &sample->cgroup_id);
    if (!workspace_of(walk)->cgroup || !judge_cgroup(ref, walk, task, place))
        return false;
    if (!make_cgroup_known(ref, walk)) {
        count_unannounced(sample);
        return false;
    }
    identify_thread(sample, task);
    fetch_small_caches(walk);
    load_process(walk);
    return true;
}

static __always_inline const char *saved_registers_of(const struct task_struct *task)
{
    return (char *)BPF_CORE_READ(task, stack) + calibration.user_registers_offset;
}

/* Those with which the task entered the kernel. Returns WALK_PENDING, or how its walk ends. */
static __always_inline enum walk_end read_saved_registers(const struct task_struct *task,
                                                          struct pt_regs *scratch,
                                                          struct registers *registers)
{
    if (BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_IO_WORKER))
        return WALK_WHOLE;
    const char *address = saved_registers_of(task);
    if (!BPF_CORE_READ(task, mm) || bpf_probe_read_kernel(scratch, sizeof *scratch, address))
        return WALK_NO_USER_MEMORY;
    return take_user_registers(registers, scratch) ? WALK_PENDING : WALK_32_BIT;
}

/* Returns false if there are none. */
__noinline int take_saved_registers(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct pt_regs *scratch = (struct pt_regs *)walk->blob_header; /* too large for BPF's stack */
    walk->sample.end = read_saved_registers(current_task(), scratch, registers_of(walk));
    return walk->sample.end == WALK_PENDING;
}

/*
 * If `in_kernel`, `interrupted` is not read. Only an entry point may call this, and it may use at
 * most 64 bytes of stack: the walker needs the rest of BPF's 512, and of its eight nested calls.
 */
static __always_inline void walk_user_stack(walk_ref ref, struct walk *walk,
                                            const struct pt_regs *interrupted, bool in_kernel)
{
    workspace_of(walk)->window_size = 0;
    if (in_kernel ? take_saved_registers(ref)
                  : take_user_registers(registers_of(walk), interrupted) || stop(walk, WALK_32_BIT))
        walk_stack(ref, walk);
    stamp_interpreted_frames(ref, walk);
}

static __always_inline __u64 payload_size(const struct sample_record *sample)
{
    return sample->user_frame_count * sizeof(struct raw_frame) + sample->kernel_frame_count * WORD +
           sample->stack_size;
}

/* `context` is the entry point's argument, of any type of program. */
static __always_inline void add_kernel_stack(void *context, struct walk *walk)
{
    __u64 count = walk->sample.user_frame_count;
    if (count > MAX_USER_FRAMES)
        return;
    long size = bpf_get_stack(context, &walk->frames[count], MAX_KERNEL_FRAMES * WORD, 0);
    walk->sample.kernel_frame_count = size > 0 ? (__u64)size / WORD : 0;
}

/* Extends the stack copy to the end of its page. */
__noinline int copy_stack_page(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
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

/* The copy stops at the first unreadable page, which is normally the stack's end. */
static __always_inline void copy_stack(walk_ref ref, struct walk *walk)
{
    walk->sample.stack_address = registers_of(walk)->sp - RED_ZONE;
    if (!copy_stack_page(ref))
        walk->sample.stack_address = registers_of(walk)->sp;
    for (int page = 1; page < MAX_STACK_COPY / PAGE_SIZE && copy_stack_page(ref); page++)
        ;
}

/* The collector reads the ring on a timer. It is woken only for what cannot wait. */
static __always_inline void send_sample(struct walk *walk, bool is_urgent)
{
    __u64 size = payload_size(&walk->sample);
    __u64 wakeup = is_urgent || walk->sample.stack_size ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
    KEEP_FOR_VERIFIER(size);
    if (size > MAX_PAYLOAD || !send_record(walk, &walk->sample, sizeof walk->sample + size, wakeup))
        count_unsent(walk->sample.event);
}
