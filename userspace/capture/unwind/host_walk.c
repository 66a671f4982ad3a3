#include "capture/unwind/host_walk.h"

#include "bpf/walk/walk.h"

#include <string.h>

struct HostWalker {
    struct walk walk; /* first, so that the walk leads to its walker */
    const Arena *arena;
    Memory *memory;
    const struct sample_record *record;
    bool lacked_data; /* the walk wanted more than was kept of the sample */
};

WALK_INLINE HostWalker *walker_of(struct walk *walk)
{
    return (HostWalker *)walk;
}

static bool is_of_still_thread(const struct sample_record *record)
{
    return record->epoch == EPOCH_OF_STILL_THREAD;
}

WALK_INLINE struct walk *walk_of(walk_ref ref)
{
    return ref;
}

WALK_INLINE bool read_memory(struct walk *walk, __u64 address, void *to, __u32 size)
{
    Memory *memory = walker_of(walk)->memory;
    walker_of(walk)->lacked_data |= !memory;
    return memory && memory_read(memory, address, to, size);
}

WALK_INLINE bool read_stack(struct walk *walk, __u64 address, __u64 *word)
{
    const struct sample_record *record = walker_of(walk)->record;
    if (is_of_still_thread(record))
        return address % WORD == 0 && read_memory(walk, address, word, WORD);
    __u64 offset = address - record->stack_address;
    if (offset >= record->stack_size || record->stack_size - offset < WORD) {
        walker_of(walk)->lacked_data = true;
        return false;
    }
    memcpy(word, record_stack_copy(record) + offset, WORD);
    return true;
}

WALK_INLINE __u64 thread_pointer(struct walk *walk)
{
    return is_of_still_thread(&walk->sample) ? walk->sample.thread_pointer : 0;
}

WALK_INLINE __u64 arena_word(struct walk *walk, __u32 index)
{
    return arena_read(walker_of(walk)->arena, index);
}

/* Too few walks come here for a cache to pay. */
WALK_INLINE struct cached_rule *rule_cache_slot(struct walk *walk, __u64 hash)
{
    return NULL;
}

WALK_INLINE struct cached_rule *near_rule_slot(struct walk *walk, __u64 hash)
{
    return NULL;
}

HostWalker *host_walker_new(const Arena *arena)
{
    HostWalker *walker = g_new0(HostWalker, 1);
    walker->arena = arena;
    return walker;
}

void host_walker_free(HostWalker *walker)
{
    g_free(walker);
}

UserStack record_user_stack(const struct sample_record *record)
{
    return (UserStack){record_user_frames(record), record->user_frame_count, record->end,
                       native_address(&record->cursor)};
}

UserStack host_walker_resume(HostWalker *walker, const struct sample_record *record,
                             const WalkedProcess *process)
{
    struct walk *walk = &walker->walk;
    walker->memory = process->memory;
    walker->record = record;
    walk->process = *process->process;
    walk->jvm = process->jvm ? *process->jvm : (struct jvm_entry){0};
    walk->sample = *record;
    memcpy(walk->frames, record_user_frames(record),
           record->user_frame_count * sizeof *walk->frames);

    walker->lacked_data = false;
    walk_stack(walk, walk);
    enum walk_end end = walk->sample.end;
    if (walker->lacked_data && end != WALK_WHOLE && end != WALK_PENDING &&
        end != WALK_NO_UNWIND_RULE)
        walk->sample.end = is_of_still_thread(record) ? WALK_STACK_UNREADABLE : WALK_BEYOND_COPY;
    return (UserStack){walk->frames, walk->sample.user_frame_count, walk->sample.end,
                       native_address(&walk->sample.cursor)};
}
