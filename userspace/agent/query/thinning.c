#include "agent/query/thinning.h"

#include "base/clock.h"
#include "profile/editing.h"
#include "profile/ids.h"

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

/* A new array: by LabelsId, the state under which a sample is thinned. */
static State *list_states(const Profile *profile)
{
    State *states = g_new(State, interner_count(profile->labels));
    for (LabelsId id = 0; id < interner_count(profile->labels); id++) {
        NameId name = profile_labels(profile, &(StoredSample){.labels = id})->state;
        states[id] = profile->measure.event == EVENT_WALL
                         ? state_named(recording_name(profile->recording, name))
                         : STATE_COUNT;
    }
    return states;
}

/* Only samples of the same group, a state and a class, may stand for each other. */
static gpointer group_of(const Profile *profile, const StoredSample *sample)
{
    const Labels *labels = profile_labels(profile, sample);
    return GSIZE_TO_POINTER(id_combine(0, (uint64_t)labels->state << 32 | labels->class_name));
}

/*
 * Neighbours that weigh less than their state's `least_weights` are gathered until they reach it.
 * One of them, drawn by its weight, gets the amounts of all. So the expected weight of every stack
 * stays what it was, and a heavy sample is never touched.
 */
static void draw_stand_ins(Profile *profile, const double *least_weights, GRand *random)
{
    g_autofree State *states = list_states(profile);
    g_autoptr(GHashTable) stand_ins = g_hash_table_new(NULL, NULL); /* the latest of each group */
    StoredSample *samples = profile_edit_samples(profile);
    size_t kept = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        StoredSample sample = samples[i];
        double least_weight = least_weights[states[sample.labels]];
        if ((double)sample.weight >= least_weight) {
            samples[kept++] = sample;
            continue;
        }
        gpointer group = group_of(profile, &sample);
        StoredSample *stand_in = g_hash_table_lookup(stand_ins, group);
        if (!stand_in || (double)stand_in->weight >= least_weight) {
            g_hash_table_insert(stand_ins, group, &samples[kept]);
            samples[kept++] = sample;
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

/* By state: the mean weight, doubled for each halving. 0 for a state that has had none. */
static void find_least_weights(const Recording *recording, Event event, const unsigned *halvings,
                               double *least_weights)
{
    StoredSample sums[STATE_COUNT + 1] = {0};
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const Profile *profile = recording_profile(recording, i);
        g_autofree State *states = profile->measure.event == event ? list_states(profile) : NULL;
        for (size_t j = 0; states && j < profile->samples->len; j++)
            add_amounts(&sums[states[profile_sample(profile, j)->labels]],
                        profile_sample(profile, j));
    }
    for (State state = 0; state <= STATE_COUNT; state++) {
        double mean = (double)MAX(sums[state].weight, 1) / (double)MAX(sums[state].count, 1);
        least_weights[state] = halvings[state] > 0 ? ldexp(mean, (int)halvings[state]) : 0;
    }
}

static void thin(Thinning *thinning, Recording *recording, Event event)
{
    double least_weights[STATE_COUNT + 1];
    find_least_weights(recording, event, thinning->halvings[event], least_weights);
    /* Seeded, so that the same query gives the same report. */
    guint32 seed = (guint32)recording->totals[event].weight;
    for (State state = 0; state <= STATE_COUNT; state++)
        seed += thinning->halvings[event][state];
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (size_t i = 0; i < recording->profiles->len; i++) {
        Profile *profile = recording_profile(recording, i);
        if (profile->measure.event != event || profile->samples->len == 0)
            continue;
        /* Else the threads of a pool would each keep a sample of every stack. */
        thinning->had_tids |= profile_forget_tids(profile);
        sum_by_tick(profile, thinning);
        draw_stand_ins(profile, least_weights, random);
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

/* Adds to `sizes`, by state, the samples and stack nodes that could go. Each group keeps one. */
static void add_spare_sizes(const Profile *profile, uint64_t *sizes)
{
    g_autofree State *states = list_states(profile);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autofree bool *is_counted = g_new0(bool, stack_tree_size(profile->stacks));
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        uint64_t size = 1;
        for (StackId at = sample->stack; at != EMPTY_STACK && !is_counted[at];
             at = stack_tree_parent(profile->stacks, at), size++)
            is_counted[at] = true;
        if (!g_hash_table_add(groups, group_of(profile, sample)))
            sizes[states[sample->labels]] += size;
    }
}

/* So that a flood of one event or state costs the others no detail. False if nothing more can go.
 */
static bool halve_largest(Thinning *thinning, Recording *recording)
{
    uint64_t sizes[EVENT_COUNT][STATE_COUNT + 1] = {0};
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const Profile *profile = recording_profile(recording, i);
        add_spare_sizes(profile, sizes[profile->measure.event]);
    }
    Event largest_event = 0;
    State largest_state = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        for (State state = 0; state <= STATE_COUNT; state++) {
            if (sizes[event][state] > sizes[largest_event][largest_state]) {
                largest_event = event;
                largest_state = state;
            }
        }
    }
    if (sizes[largest_event][largest_state] == 0)
        return false;
    thinning->halvings[largest_event][largest_state]++;
    thin(thinning, recording, largest_event);
    return true;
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
    while (exceeds(size_of(recording), thinning->limit, 2) && halve_largest(thinning, recording))
        continue;
    RecordingSize size = size_of(recording);
    thinning->limit.stored_samples = MAX(thinning->limit.stored_samples, 2 * size.stored_samples);
    thinning->limit.stack_nodes = MAX(thinning->limit.stack_nodes, 2 * size.stack_nodes);
}

static void warn_of_halvings(Event event, State state, unsigned halvings, GPtrArray *warnings)
{
    g_autofree char *what =
        state == STATE_COUNT
            ? g_strconcat("stacks of ", EVENTS[event].name, NULL)
            : g_strconcat("stacks and threads in the state ", STATE_NAMES[state], NULL);
    g_ptr_array_add(
        warnings,
        g_strdup_printf("the range holds so many different %s that about one in %.0f"
                        " of the rare ones stands for the others; totals are exact, and a "
                        "shorter range or a narrower target keeps every stack",
                        what, ldexp(1, (int)halvings)));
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
        for (State state = 0; state <= STATE_COUNT; state++) {
            if (thinning->halvings[event][state] > 0)
                warn_of_halvings(event, state, thinning->halvings[event][state], warnings);
        }
    }
}
