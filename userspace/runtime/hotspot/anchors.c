#include "runtime/hotspot/anchors.h"

#include "arch/registers.h"
#include "runtime/hotspot/landmarks.h"

#define THREADS_TO_ASK 8
#define SEARCHED_WORDS 256 /* glibc and musl both keep a thread's first keys within 2 KB */

/* Returns how many JavaThread addresses it stored. */
static size_t list_threads(const Jvm *jvm, uint64_t threads[THREADS_TO_ASK])
{
    const HotspotLayout *layout = &jvm->layout;
    size_t count = 0;
    if (layout->thread_array.size) {
        uint64_t list = vm_read(jvm->memory, 0, layout->thread_array);
        count = vm_read_at_most(jvm->memory, list, layout->thread_array_length, THREADS_TO_ASK);
        uint64_t data = vm_read(jvm->memory, list, layout->thread_array_data);
        return memory_read(jvm->memory, data, threads, count * sizeof *threads) ? count : 0;
    }
    for (uint64_t thread = vm_read(jvm->memory, 0, layout->first_thread);
         thread && count < THREADS_TO_ASK;
         thread = vm_read(jvm->memory, thread, layout->next_thread))
        threads[count++] = thread;
    return count;
}

/*
 * HotSpot keeps each JavaThread under a pthread key, which is at one distance from every thread's
 * pthread_t. The word that most threads agree on is taken: a thread that the JVM started also has
 * it as its start argument, but the first thread and those that attach have not.
 */
static int find_thread_slot(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t threads[THREADS_TO_ASK];
    unsigned votes[SEARCHED_WORDS] = {0};
    int64_t to_pointer = 0; /* from a pthread_t to the thread pointer */
    for (size_t i = list_threads(jvm, threads); i-- > 0;) {
        uint64_t os_thread = vm_read(jvm->memory, threads[i], layout->os_thread);
        uint64_t pthread = vm_read(jvm->memory, os_thread, layout->pthread_id);
        uint64_t pointer = pthread ? thread_pointer_of(jvm->memory, pthread) : 0;
        to_pointer = pointer ? (int64_t)(pointer - pthread) : to_pointer;
        for (uint32_t word = 1; pointer && word < SEARCHED_WORDS; word++)
            votes[word] += memory_pointer(jvm->memory, pthread + word * WORD) == threads[i];
    }
    uint32_t best = 0;
    for (uint32_t word = 1; word < SEARCHED_WORDS; word++)
        best = votes[word] > votes[best] ? word : best;
    return best ? (int)((int64_t)best * WORD - to_pointer) : 0;
}

struct anchor_layout anchors_describe(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    if (layout->lacks_anchors)
        return (struct anchor_layout){0};
    return (struct anchor_layout){
        .thread_slot = (int16_t)find_thread_slot(jvm),
        .stack_base = layout->stack_base.place,
        .stack_size = layout->stack_size.place,
        .in_thread = layout->thread_anchor.place,
        .in_wrapper = layout->wrapper_anchor.place,
        .sp = layout->anchor_sp.place,
        .fp = layout->anchor_fp.place,
        .pc = layout->anchor_pc.place,
    };
}
