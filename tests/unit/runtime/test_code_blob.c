/* The cost of one walk's look-ups in a segment map where each hop goes back a single segment. */

#include "bpf/walk/hotspot/code_blob.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define SEGMENT_BITS 6
#define HEAP 0x100000
#define SEGMENT_MAP 0x1000

static struct walk the_walk;
static unsigned reads;

WALK_INLINE struct walk *walk_of(walk_ref ref)
{
    return ref;
}

WALK_INLINE bool read_memory(struct walk *walk, __u64 address, void *to, __u32 size)
{
    reads++;
    memset(to, address != SEGMENT_MAP, size);
    return true;
}

/* A look-up needs nothing else of its surroundings. */
WALK_INLINE bool read_stack(struct walk *walk, __u64 address, __u64 *word)
{
    abort();
}

G_GNUC_UNUSED WALK_INLINE __u64 thread_pointer(struct walk *walk)
{
    abort();
}

G_GNUC_UNUSED WALK_INLINE __u64 arena_word(struct walk *walk, __u32 index)
{
    abort();
}

G_GNUC_UNUSED WALK_INLINE struct cached_rule *rule_cache_slot(struct walk *walk, __u64 hash)
{
    abort();
}

G_GNUC_UNUSED WALK_INLINE struct cached_rule *near_rule_slot(struct walk *walk, __u64 hash)
{
    abort();
}

static bool find_in_segment(unsigned segment)
{
    the_walk.jvm.segment_bits = SEGMENT_BITS;
    return find_block(&the_walk, HEAP + (segment << SEGMENT_BITS), HEAP, SEGMENT_MAP);
}

Test(code_blob, the_deepest_stack_of_ordinary_methods_is_within_the_budget)
{
    for (int frame = 0; frame < MAX_USER_FRAMES; frame++)
        cr_assert(find_in_segment(2));
}

Test(code_blob, the_longest_look_ups_soon_use_it_up)
{
    cr_assert(find_in_segment(MAX_SEGMENT_HOPS - 1));
    for (int frame = 1; frame < MAX_USER_FRAMES; frame++)
        find_in_segment(MAX_SEGMENT_HOPS - 1);
    cr_expect_leq(reads, MAX_HOPS_PER_WALK + MAX_SEGMENT_HOPS);
    cr_expect_not(find_blob(&the_walk, HEAP));
}
