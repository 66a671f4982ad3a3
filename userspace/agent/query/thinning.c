#include "agent/query/thinning.h"

#include "agent/query/times.h"
#include "base/clock.h"
#include "profile/editing.h"

#include <inttypes.h>

/* As many as a page's timeline keeps, in the same steps, so that it looks no different. */
#define MOST_TICKS 2000
#define SHORTEST_TICK_NS (10 * MILLISECOND_NS)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

Thinning thinning_make(RecordingSize limit, int64_t sampled_ns)
{
    static const unsigned ROUND_FACTORS[] = {1, 2, 5};
    for (uint64_t decade = SHORTEST_TICK_NS;; decade *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(ROUND_FACTORS); i++) {
            uint64_t tick_ns = decade * ROUND_FACTORS[i];
            if (sampled_ns / tick_ns <= MOST_TICKS)
                return (Thinning){.limit = limit, .tick_ns = tick_ns, .weight = 1};
        }
    }
}

static int compare_samples(gconstpointer left, gconstpointer right)
{
    const StoredSample *a = left;
    const StoredSample *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(sample_key(a), sample_key(b));
}

/* The profile's samples by time, with the equal ones of each tick summed. */
static GArray *sum_by_tick(const Profile *profile, uint64_t tick_ns)
{
    GArray *array =
        g_array_sized_new(false, false, sizeof(StoredSample), profile_stored_count(profile));
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        StoredSample sample = *profile_sample(profile, i);
        sample.time_ns -= sample.time_ns % tick_ns;
        g_array_append_val(array, sample);
    }
    g_array_sort(array, compare_samples);

    StoredSample *samples = (StoredSample *)array->data;
    guint kept = 0;
    for (guint i = 0; i < array->len; i++) {
        if (kept > 0 && compare_samples(&samples[kept - 1], &samples[i]) == 0)
            samples[kept - 1].count += samples[i].count;
        else
            samples[kept++] = samples[i];
    }
    return g_array_set_size(array, kept);
}

/*
 * Neighbours that count less than `weight` are gathered until they reach it. One of them, drawn by
 * its count, gets the counts of all. So the expected count of every stack stays what it was.
 */
static void draw_stand_ins(GArray *array, uint64_t weight, GRand *random)
{
    StoredSample *samples = (StoredSample *)array->data;
    StoredSample *stand_in = NULL;
    guint kept = 0;
    for (guint i = 0; i < array->len; i++) {
        StoredSample sample = samples[i];
        if (sample.count >= weight) {
            samples[kept++] = sample;
        } else if (!stand_in || stand_in->count >= weight) {
            stand_in = &samples[kept++];
            *stand_in = sample;
        } else {
            uint64_t sum = stand_in->count + sample.count;
            if (g_rand_double(random) * (double)sum < (double)sample.count)
                *stand_in = sample;
            stand_in->count = sum;
        }
    }
    g_array_set_size(array, kept);
}

static void thin(const Thinning *thinning, Recording *recording)
{
    /* Seeded, so that the same query gives the same report. */
    g_autoptr(GRand) random = g_rand_new_with_seed(
        (guint32)(recording_sample_count(recording, EVENT_CPU) + thinning->weight));
    for (size_t i = 0; i < recording_profile_count(recording); i++) {
        Profile *profile = recording_profile(recording, i);
        g_autoptr(GArray) samples = sum_by_tick(profile, thinning->tick_ns);
        draw_stand_ins(samples, thinning->weight, random);
        profile_replace_samples(profile, (StoredSample *)samples->data, samples->len);
    }
}

static RecordingSize size_of(const Recording *recording)
{
    RecordingSize size = {0};
    for (size_t i = 0; i < recording_profile_count(recording); i++) {
        const Profile *profile = recording_profile(recording, i);
        size.stored_samples += profile_stored_count(profile);
        size.stack_nodes += stack_tree_size(profile_stacks(profile));
    }
    return size;
}

static bool exceeds(RecordingSize size, RecordingSize limit, unsigned divisor)
{
    return size.stored_samples > limit.stored_samples / divisor ||
           size.stack_nodes > limit.stack_nodes / divisor;
}

void thinning_enforce(Thinning *thinning, Recording *recording)
{
    if (!exceeds(size_of(recording), thinning->limit, 1))
        return;
    thinning->is_coarse = true;
    thin(thinning, recording);
    /* Each profile keeps a sample, so in the end nothing more can go. */
    while (exceeds(size_of(recording), thinning->limit, 2) &&
           size_of(recording).stored_samples > recording_profile_count(recording)) {
        thinning->weight *= 2;
        thin(thinning, recording);
    }
    RecordingSize size = size_of(recording);
    thinning->limit.stored_samples = MAX(thinning->limit.stored_samples, 2 * size.stored_samples);
    thinning->limit.stack_nodes = MAX(thinning->limit.stack_nodes, 2 * size.stack_nodes);
}

void thinning_finish(Thinning *thinning, Recording *recording, GPtrArray *warnings)
{
    if (!thinning->is_coarse)
        return;
    thin(thinning, recording);
    g_ptr_array_add(warnings, g_strdup_printf("the range holds so many samples that their times "
                                              "are rounded down to %g s",
                                              (double)thinning->tick_ns / SECOND_NS));
    if (thinning->weight > 1)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("the range holds so many different stacks that about one in %" PRIu64
                            " of the rare ones stands for the others; totals are exact, and a "
                            "shorter range or a narrower target keeps every stack",
                            thinning->weight));
}
