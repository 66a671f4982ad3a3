#include "agent/query/thinning.h"

#include "base/clock.h"
#include "profile/editing.h"

#include <math.h>
#include <stdlib.h>

/* A page's timeline has at most this many steps, of the same lengths, so it looks no different. */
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
                return (Thinning){.limit = limit, .tick_ns = tick_ns};
        }
    }
}

static int compare_samples(gconstpointer left, gconstpointer right)
{
    const StoredSample *a = left;
    const StoredSample *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(sample_key(a), sample_key(b));
}

static void add_amounts(StoredSample *sum, const StoredSample *more)
{
    sum->count += more->count;
    sum->weight += more->weight;
}

/* Sorts them by time, and sums the equal ones of each tick. */
static void sum_by_tick(Profile *profile, const Thinning *thinning)
{
    StoredSample *samples = profile_edit_samples(profile);
    for (size_t i = 0; i < profile->samples->len; i++) {
        uint64_t since_ns = MAX(samples[i].time_ns, thinning->origin_ns) - thinning->origin_ns;
        samples[i].time_ns = thinning->origin_ns + since_ns - since_ns % thinning->tick_ns;
    }
    qsort(samples, profile->samples->len, sizeof *samples, compare_samples);
    size_t kept = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        if (kept > 0 && compare_samples(&samples[kept - 1], &samples[i]) == 0)
            add_amounts(&samples[kept - 1], &samples[i]);
        else
            samples[kept++] = samples[i];
    }
    profile_recount(profile, kept);
}

/*
 * Neighbours that weigh less than `least_weight` are gathered until they reach it. One of them,
 * drawn by its weight, gets the amounts of all. So the expected weight of every stack stays what it
 * was, and a heavy sample is never touched.
 */
static void draw_stand_ins(Profile *profile, double least_weight, GRand *random)
{
    StoredSample *samples = profile_edit_samples(profile);
    StoredSample *stand_in = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        StoredSample sample = samples[i];
        if ((double)sample.weight >= least_weight) {
            samples[kept++] = sample;
        } else if (!stand_in || (double)stand_in->weight >= least_weight) {
            stand_in = &samples[kept++];
            *stand_in = sample;
        } else if (g_rand_double(random) * (double)(stand_in->weight + sample.weight) <
                   (double)sample.weight) {
            add_amounts(&sample, stand_in);
            *stand_in = sample;
        } else {
            add_amounts(stand_in, &sample);
        }
    }
    profile_recount(profile, kept);
}

static void thin(Thinning *thinning, Recording *recording, Event event)
{
    uint64_t weight = recording->totals[event].weight;
    double mean_weight = (double)MAX(weight, 1) / (double)MAX(recording->totals[event].count, 1);
    unsigned halvings = thinning->halvings[event];
    /* Seeded, so that the same query gives the same report. */
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(weight + halvings));
    for (size_t i = 0; i < recording->profiles->len; i++) {
        Profile *profile = recording_profile(recording, i);
        if (profile->measure.event != event || profile->samples->len == 0)
            continue;
        /* Else the threads of a pool would each keep a sample of every stack. */
        thinning->had_tids |= profile_forget_tids(profile);
        sum_by_tick(profile, thinning);
        if (halvings > 0)
            draw_stand_ins(profile, ldexp(mean_weight, (int)halvings), random);
        profile_compact(profile);
    }
}

static void thin_all(Thinning *thinning, Recording *recording)
{
    for (Event event = 0; event < EVENT_COUNT; event++)
        thin(thinning, recording, event);
}

static RecordingSize size_of(const Recording *recording)
{
    RecordingSize size = {0};
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const Profile *profile = recording_profile(recording, i);
        size.stored_samples += profile->samples->len;
        size.stack_nodes += stack_tree_size(profile->stacks);
    }
    return size;
}

/* So that a flood of one event costs the others no detail. EVENT_COUNT if nothing more can go. */
static Event find_largest_event(const Recording *recording)
{
    uint64_t sizes[EVENT_COUNT + 1] = {0};
    Event largest = EVENT_COUNT;
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const Profile *profile = recording_profile(recording, i);
        Event event = profile->measure.event;
        if (profile->samples->len > 1) /* each keeps one */
            sizes[event] += profile->samples->len + stack_tree_size(profile->stacks);
        largest = sizes[event] > sizes[largest] ? event : largest;
    }
    return largest;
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
    thin_all(thinning, recording);
    for (Event event; exceeds(size_of(recording), thinning->limit, 2) &&
                      (event = find_largest_event(recording)) != EVENT_COUNT;) {
        thinning->halvings[event]++;
        thin(thinning, recording, event);
    }
    RecordingSize size = size_of(recording);
    thinning->limit.stored_samples = MAX(thinning->limit.stored_samples, 2 * size.stored_samples);
    thinning->limit.stack_nodes = MAX(thinning->limit.stack_nodes, 2 * size.stack_nodes);
}

void thinning_finish(Thinning *thinning, Recording *recording, GPtrArray *warnings)
{
    if (!thinning->is_coarse)
        return;
    thin_all(thinning, recording);
    g_ptr_array_add(warnings,
                    g_strdup_printf("the range holds so many samples that their times "
                                    "are rounded down to %g s%s",
                                    (double)thinning->tick_ns / SECOND_NS,
                                    thinning->had_tids ? ", and thread ids are left out" : ""));
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (thinning->halvings[event] > 0)
            g_ptr_array_add(
                warnings,
                g_strdup_printf(
                    "the range holds so many different stacks of %s that about one in %.0f"
                    " of the rare ones stands for the others; totals are exact, and a "
                    "shorter range or a narrower target keeps every stack",
                    EVENTS[event].name, ldexp(1, (int)thinning->halvings[event])));
    }
}
