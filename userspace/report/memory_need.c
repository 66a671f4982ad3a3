#include "report/memory_need.h"

/* In bytes, with what the allocator and hash tables add. */
#define PER_FILE (4 << 20) /* buffers, zlib and caches */
#define PER_FRAME 640      /* in pprof's dictionary, which takes more than a page's tables */
#define COPIES_OF_NAMES 3
#define PER_PPROF_SAMPLE 16 /* a pointer, and room to sort it */
#define PER_ROW 32          /* of a page; as much again while they are sorted */
#define PER_CHAIN 104
#define PER_CALL 64 /* for each pair of frames of which one calls the other */
#define PER_NODE 2  /* to tell activities apart; later, for a pprof file in a tmpfs */

/* What the memory of a file grows with. */
typedef struct {
    uint64_t samples; /* as they are stored */
    uint64_t nodes;
    uint64_t forks; /* nodes that are not their parent's first child */
} ProfileSize;

static void profile_size_add(ProfileSize *size, const Profile *profile)
{
    size->samples += profile->samples->len;
    size->nodes += stack_tree_size(profile->stacks);
    size->forks += stack_tree_fork_count(profile->stacks);
}

static ProfileSize size_of(const GPtrArray *profiles)
{
    ProfileSize size = {0};
    for (guint i = 0; i < profiles->len; i++)
        profile_size_add(&size, profiles->pdata[i]);
    return size;
}

static ProfileSize size_of_all(const Recording *recording)
{
    ProfileSize size = {0};
    for (size_t i = 0; i < recording->profiles->len; i++)
        profile_size_add(&size, recording_profile(recording, i));
    return size;
}

static uint64_t most_frames(const Recording *recording, ProfileSize size)
{
    return MIN(recording->frames->len, size.nodes);
}

static uint64_t memory_for_any_file(const Recording *recording, ProfileSize size)
{
    return PER_FILE + PER_FRAME * most_frames(recording, size) +
           COPIES_OF_NAMES * recording->name_bytes;
}

uint64_t memory_for_pprof(const Recording *recording, const GPtrArray *profiles)
{
    ProfileSize size = size_of(profiles);
    return memory_for_any_file(recording, size) + PER_PPROF_SAMPLE * size.samples;
}

uint64_t most_memory_for_page(const Recording *recording, const GPtrArray *profiles)
{
    ProfileSize size = size_of(profiles);
    uint64_t frames = most_frames(recording, size);
    return memory_for_any_file(recording, size) + PER_CALL * MIN(size.nodes, frames * frames) +
           size.samples * 2 * (PER_ROW + PER_CHAIN);
}

uint64_t memory_for_report(const Recording *recording)
{
    ProfileSize size = size_of_all(recording);
    /* Each fork makes two chains of merged_tree.h; allow a third for stacks that end. */
    uint64_t chains = MIN(2 * size.samples, 3 * size.forks);
    uint64_t rows = PER_ROW * size.samples;
    return memory_for_any_file(recording, size) + PER_NODE * size.nodes + rows +
           MAX(rows, PER_CHAIN * chains);
}

uint64_t memory_of_samples(const Recording *recording)
{
    ProfileSize size = size_of_all(recording);
    return size.samples * sizeof(StoredSample) + size.nodes * sizeof(StackNode);
}
