#include "profile/load.h"

#include "base/clock.h"
#include "base/rounding.h"
#include "profile/timeline.h"
#include "profile/waits.h"

#include <math.h>

/* With fewer for each core, the peak would be one of chance. 19 Hz give 95 in five seconds. */
#define FEWEST_PERIODS_IN_STEP 90
#define FEWEST_STRETCHES_IN_STEP 4
/* So many gaps in a row share a divisor only if the times were rounded. */
#define GAPS_IN_RUN 16
#define FEWEST_GAPS 3
#define FINEST_GRAIN_NS MILLISECOND_NS /* a finer one moves no weight that shows in a step */
/* The durations of windows add up to slightly more than the time that they cover. */
#define MOST_OVERLAP 1.01

typedef struct {
    const Profile *profile;
    bool with_idle;
    uint64_t duration_ns;
    uint64_t grain_ns; /* what times were rounded down to */
    uint64_t step_ns;
    GHashTable *weights; /* by the step's number; most steps of a long query have none */
} Steps;

uint64_t recording_time_grain_ns(const Recording *recording)
{
    uint64_t grain_ns = 0;
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const Profile *profile = recording_profile(recording, i);
        for (size_t j = 0; j < profile->samples->len && grain_ns != 1; j++) {
            uint64_t time_ns = profile_sample(profile, j)->time_ns;
            grain_ns = time_ns == NO_TIME ? grain_ns : greatest_common_divisor(time_ns, grain_ns);
        }
    }
    return grain_ns;
}

static int compare_times(gconstpointer left, gconstpointer right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A new array of the gaps between the samples' different times. NULL if a sample has no time. */
static GArray *list_gaps(const Profile *profile)
{
    g_autoptr(GArray) times =
        g_array_sized_new(false, false, sizeof(uint64_t), profile->samples->len);
    for (size_t i = 0; i < profile->samples->len; i++) {
        if (profile_sample(profile, i)->time_ns == NO_TIME)
            return NULL;
        g_array_append_val(times, profile_sample(profile, i)->time_ns);
    }
    g_array_sort(times, compare_times);
    uint64_t *values = (uint64_t *)times->data;
    guint count = 0;
    for (guint i = 1; i < times->len; i++) {
        if (values[i] > values[i - 1])
            values[count++] = values[i] - values[i - 1];
    }
    return g_array_set_size(g_steal_pointer(&times), count);
}

/* Merged inputs may each be rounded in their own way, so this takes the coarsest run of gaps. */
static uint64_t grain_of_gaps(const GArray *gaps)
{
    guint length = MIN(gaps->len, GAPS_IN_RUN);
    uint64_t coarsest_ns = FINEST_GRAIN_NS;
    for (guint first = 0; first + length <= gaps->len; first++) {
        uint64_t grain_ns = g_array_index(gaps, uint64_t, first);
        for (guint i = first + 1; i < first + length && grain_ns > coarsest_ns; i++)
            grain_ns = greatest_common_divisor(g_array_index(gaps, uint64_t, i), grain_ns);
        coarsest_ns = MAX(coarsest_ns, grain_ns);
    }
    return coarsest_ns;
}

/* False if the times are missing, or were rounded to something that cannot be told. */
static bool find_grain(Steps *steps, uint64_t recording_grain_ns)
{
    g_autoptr(GArray) gaps = list_gaps(steps->profile);
    if (!gaps)
        return false;
    bool share_times = steps->profile->totals.count > gaps->len + 1;
    if (!share_times)
        return true;
    steps->grain_ns = MAX(recording_grain_ns, gaps->len >= FEWEST_GAPS ? grain_of_gaps(gaps) : 0);
    return gaps->len >= FEWEST_GAPS || recording_grain_ns >= MILLISECOND_NS;
}

static bool is_counted(const Steps *steps, const StoredSample *sample)
{
    return steps->with_idle || state_of_stack(steps->profile, sample->stack) != STATE_IDLE;
}

/*
 * A sample of time stands for a stretch of one thread's, somewhere around its own. Those that were
 * added up follow each other if they are of one thread, and else may be side by side.
 */
static uint64_t stretch_ns(const Steps *steps, const StoredSample *sample)
{
    const Profile *profile = steps->profile;
    unsigned hz = profile->recording->facts.frequency_hz;
    bool is_one_thread = sample->count > 1 && profile_labels(profile, sample)->tid != 0;
    double weight = (double)sample->weight / (double)(is_one_thread ? 1 : MAX(sample->count, 1));
    double length_ns = 0;
    if (profile->measure.unit == UNIT_MICROSECONDS)
        length_ns = weight * MICROSECOND_NS;
    else if (is_one_thread && profile->measure.event == EVENT_CPU && hz > 0)
        length_ns = weight * SECOND_NS / hz;
    return (uint64_t)fmin(length_ns, (double)steps->duration_ns);
}

/* Their mean length, by weight. */
static double typical_stretch_ns(const Steps *steps)
{
    long double sum = 0, weight = 0;
    for (size_t i = 0; i < steps->profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(steps->profile, i);
        if (is_counted(steps, sample)) {
            sum += (long double)sample->weight * stretch_ns(steps, sample);
            weight += sample->weight;
        }
    }
    return weight > 0 ? (double)(sum / weight) : 0;
}

/* The least of 1, 2, 5, 10... seconds that is long enough. */
static double round_up_ns(double least_ns)
{
    double decade_ns = SECOND_NS;
    while (5 * decade_ns < least_ns)
        decade_ns *= 10;
    return decade_ns * (least_ns <= decade_ns ? 1 : least_ns <= 2 * decade_ns ? 2 : 5);
}

static uint64_t choose_step_ns(const Steps *steps)
{
    unsigned hz = steps->profile->recording->facts.frequency_hz;
    double of_rate_ns = hz > 0 ? (double)SECOND_NS * FEWEST_PERIODS_IN_STEP / hz : 0;
    double of_stretches_ns = FEWEST_STRETCHES_IN_STEP * typical_stretch_ns(steps);
    double step_ns = fmax(round_up_ns(fmax(of_rate_ns, of_stretches_ns)), (double)steps->grain_ns);
    return (uint64_t)fmin(step_ns, (double)steps->duration_ns);
}

static void add_to_step(Steps *steps, uint64_t step, uint64_t weight)
{
    gpointer key = GSIZE_TO_POINTER(step);
    weight += GPOINTER_TO_SIZE(g_hash_table_lookup(steps->weights, key));
    if (weight > 0)
        g_hash_table_insert(steps->weights, key, GSIZE_TO_POINTER(weight));
}

/* Evenly over the time that it stands for. Parts are whole, so the samples' order has no effect. */
static void spread_sample(Steps *steps, const StoredSample *sample)
{
    uint64_t own_ns = stretch_ns(steps, sample);
    uint64_t length_ns = MAX(MAX(own_ns, MIN(steps->grain_ns, steps->step_ns)), 1);
    uint64_t end_ns = sample->time_ns + length_ns - (own_ns > steps->grain_ns ? own_ns / 2 : 0);
    uint64_t rest = sample->weight;
    for (uint64_t step = (end_ns - 1) / steps->step_ns; rest > 0; step--) {
        uint64_t inside_ns = MIN(end_ns - step * steps->step_ns, length_ns);
        double part_before = 1 - (double)inside_ns / (double)length_ns;
        uint64_t before = (uint64_t)llround((double)sample->weight * part_before);
        if (step * steps->step_ns < steps->duration_ns)
            add_to_step(steps, step, rest - before);
        rest = step > 0 ? before : 0;
    }
}

static guint bar_at(const Steps *steps, uint64_t time_ns)
{
    return MIN((unsigned __int128)time_ns * LOAD_BARS / steps->duration_ns, LOAD_BARS - 1);
}

static Load load_of_steps(const Steps *steps, double mean)
{
    Load load = {.step_ns = steps->step_ns};
    uint64_t heaviest = 0, in_bars[LOAD_BARS] = {0};
    GHashTableIter each;
    g_hash_table_iter_init(&each, steps->weights);
    for (gpointer step, value; g_hash_table_iter_next(&each, &step, &value);) {
        uint64_t start_ns = GPOINTER_TO_SIZE(step) * steps->step_ns;
        uint64_t weight = GPOINTER_TO_SIZE(value);
        if (weight > heaviest || (weight == heaviest && start_ns < load.peak_start_ns)) {
            heaviest = weight;
            load.peak_start_ns = start_ns;
        }
        guint last = bar_at(steps, start_ns + steps->step_ns - 1);
        for (guint bar = bar_at(steps, start_ns); bar <= last; bar++)
            in_bars[bar] = MAX(in_bars[bar], weight);
    }
    if (heaviest == 0)
        return (Load){0};
    for (guint bar = 0; bar < LOAD_BARS; bar++)
        load.bars[bar] = (FULL_BAR * in_bars[bar] + heaviest - 1) / heaviest;
    /* A step may hold time that was not sampled, and then its load seems lower than it was. */
    load.peak = fmax((double)heaviest * SECOND_NS / (double)steps->step_ns, mean);
    return load;
}

Load load_compute(const Profile *profile, uint64_t recording_grain_ns, bool with_idle)
{
    double seconds = profile->recording->facts.duration_seconds;
    Steps steps = {profile, with_idle, .duration_ns = timeline_length_ns(seconds)};
    /* Recordings that ran at once saw the same work, and when they did is no longer known. */
    bool is_seen_twice = profile_duration_seconds(profile) > seconds * MOST_OVERLAP;
    if (steps.duration_ns == 0 || is_seen_twice || !find_grain(&steps, recording_grain_ns))
        return (Load){0};

    g_autoptr(GHashTable) weights = g_hash_table_new(NULL, NULL);
    steps.weights = weights;
    steps.step_ns = choose_step_ns(&steps);
    uint64_t total = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (is_counted(&steps, sample)) {
            spread_sample(&steps, sample);
            total += sample->weight;
        }
    }
    return load_of_steps(&steps, (double)total / profile_duration_seconds(profile));
}
