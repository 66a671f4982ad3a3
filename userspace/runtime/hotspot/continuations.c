#include "runtime/hotspot/continuations.h"

#include "runtime/hotspot/landmarks.h"

#define FIRST_WITH_CONTINUATIONS 19
#define STUBS_NAME "StubRoutines (continuation" /* later releases drop the space that follows */
#define EARLY_BLOCKS 256                        /* the JVM makes these stubs among its first code */
#define MAX_STUBS_BYTES 16384

/* The barrier is the first stub to take its sp from the thread. JDK 21 exports neither. */
static struct continuation_layout describe_stubs(const Jvm *jvm, uint64_t blob, uint64_t name)
{
    char code[MAX_STUBS_BYTES];
    size_t size = vm_read_at_most(jvm->memory, blob, jvm->layout.blob_size, sizeof code);
    uint32_t displacement = 0;
    const char *barrier = memory_read(jvm->memory, blob, code, size)
                              ? find_load_of_sp_from_thread(code, size, &displacement)
                              : NULL;
    if (!barrier)
        return (struct continuation_layout){0};
    return (struct continuation_layout){
        .stubs = {blob, blob + size},
        .stubs_name = name,
        .return_barrier = blob + (barrier - code),
        .entry_in_thread = displacement,
    };
}

/* With an AOT cache, JDK 27 leaves the blob of that name empty. But it tells where the barrier is.
 */
static bool holds_stubs(const Jvm *jvm, uint64_t blob, uint64_t name)
{
    const HotspotLayout *layout = &jvm->layout;
    if (layout->return_barrier.size)
        return vm_read(jvm->memory, 0, layout->return_barrier) - blob <
               vm_read(jvm->memory, blob, layout->blob_size);
    g_autofree char *text = memory_string(jvm->memory, name);
    return text && g_str_has_prefix(text, STUBS_NAME);
}

struct continuation_layout continuations_describe(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    for (int i = 0; i < MAX_CODE_HEAPS && layout->feature_release >= FIRST_WITH_CONTINUATIONS;
         i++) {
        uint64_t block = jvm->entry.heaps[i].reserved.start;
        for (int count = 0; block && count < EARLY_BLOCKS; count++) {
            uint64_t blob = block + layout->block_header_size;
            uint64_t name = vm_read(jvm->memory, blob, layout->blob_name);
            if (holds_stubs(jvm, blob, name))
                return describe_stubs(jvm, blob, name);
            block += vm_read(jvm->memory, block, layout->block_length)
                     << (jvm->entry.segment_bits & 31);
        }
    }
    return (struct continuation_layout){0};
}
