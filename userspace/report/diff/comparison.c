#include "report/diff/comparison.h"

#include "profile/waits.h"

#include <math.h>

/* A profile has hundreds of methods, and chance must not lift any of them past this. */
#define DEVIATIONS_BY_CHANCE 4

/* Shares of the larger side. */
#define LARGE_CHANGE 0.03
#define LEAST_CHANGE 0.0005

const char *const BASIS_NAMES[] = {"rates", "totals", "shares", NULL};

/* In seconds or bytes. 0 for samples that were only counted. */
static double worth_of_weight(const Profile *profile)
{
    if (profile->measure.unit != UNIT_SAMPLES)
        return profile->measure.unit == UNIT_MICROSECONDS ? 1.0 / G_USEC_PER_SEC : 1;
    unsigned hz = profile->measure.event == EVENT_CPU ? profile->recording->facts.frequency_hz : 0;
    return hz ? 1.0 / hz : 0;
}

/* The first that both sides allow. */
static Basis finest_basis(const Profile *before, const Profile *after)
{
    if (worth_of_weight(before) == 0 || worth_of_weight(after) == 0)
        return BASIS_SHARES;
    bool has_durations =
        profile_duration_seconds(before) > 0 && profile_duration_seconds(after) > 0;
    return has_durations ? BASIS_RATES : BASIS_TOTALS;
}

/* A command that got slower uses the same cores for longer. Resident memory is no flow either. */
static Basis usual_basis(const Profile *before, const Profile *after)
{
    bool are_whole = before->recording->facts.whole_runs && after->recording->facts.whole_runs;
    Basis wanted = are_whole || before->measure.event == EVENT_RSS ? BASIS_TOTALS : BASIS_RATES;
    return MAX(wanted, finest_basis(before, after));
}

static const char *unit_of(Measure measure, Basis basis)
{
    if (basis == BASIS_SHARES)
        return "percent";
    if (measure.unit == UNIT_BYTES)
        return basis == BASIS_RATES ? "bytes per second" : "bytes";
    if (basis == BASIS_TOTALS)
        return "seconds";
    return measure.event == EVENT_CPU ? "cores" : "threads";
}

static bool is_all_idle(const Profile *profile)
{
    for (size_t i = 0; i < profile->samples->len; i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (sample->weight > 0 && state_of_stack(profile, sample->stack) != STATE_IDLE)
            return false;
    }
    return true;
}

static void add_side(Comparison *comparison, const Profile *profile, size_t index, bool with_idle)
{
    attribution_add(comparison->attribution, &profile, 1, index, with_idle);
    uint64_t weight = comparison->attribution->total[index];
    ComparedSide *side = &comparison->sides[index];
    *side = (ComparedSide){
        .weight = weight,
        .idle_weight = profile->totals.weight - weight,
        .worth = worth_of_weight(profile),
        .seconds = profile_duration_seconds(profile),
        .runs = profile->recording->facts.whole_runs,
        .sample_weight = comparison->attribution->variance[index] / (double)weight,
    };
    if (comparison->basis == BASIS_RATES)
        side->worth /= side->seconds;
    if (comparison->basis == BASIS_TOTALS)
        side->worth /= MAX(side->runs, 1);
    if (comparison->basis == BASIS_SHARES)
        side->worth = 100 / (double)weight;
}

static Change change_between(const Comparison *comparison, const uint64_t weights[SIDE_COUNT],
                             const double variances[SIDE_COUNT])
{
    double amounts[SIDE_COUNT];
    double variance = 0;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        const ComparedSide *side = &comparison->sides[i];
        amounts[i] = (double)weights[i] * side->worth;
        variance += variances[i] * side->worth * side->worth;
    }
    return (Change){
        .before = amounts[0], .after = amounts[1], .margin = DEVIATIONS_BY_CHANCE * sqrt(variance)};
}

static Change change_of(const Comparison *comparison, const MethodAmounts *method)
{
    Change change = change_between(comparison, method->total, method->variance);
    change.name = method->name;
    change.kind = method->kind;
    return change;
}

/* Sizes that differ only by rounding go by name. */
static int compare_changes(gconstpointer left, gconstpointer right)
{
    float a = (float)fabs(change_size(left));
    float b = (float)fabs(change_size(right));
    return (a < b) - (a > b) ?: strcmp(((const Change *)left)->name, ((const Change *)right)->name);
}

static void rank_changes(Comparison *comparison)
{
    Attribution *attribution = comparison->attribution;
    double larger_side = MAX(comparison->whole.before, comparison->whole.after);
    for (guint i = 0; i < attribution->methods->len; i++) {
        MethodAmounts *method = attribution_method(attribution, i);
        Change change = change_of(comparison, method);
        method->size = fabs(change_size(&change));
    }
    attribution_assign(attribution, LARGE_CHANGE * larger_side, INFINITY);
    for (guint i = 0; i < attribution->methods->len; i++) {
        const MethodAmounts *method = attribution_method(attribution, i);
        Change change = change_of(comparison, method);
        Change own = change_between(comparison, method->own, method->variance);
        if (method->size < LEAST_CHANGE * larger_side)
            continue;
        if (method->kind == METHOD_ENDING)
            g_array_append_val(comparison->endings, change);
        else if (change_size(&own) / change_size(&change) >= 0.5)
            g_array_append_val(comparison->methods, change);
    }
    g_array_sort(comparison->methods, compare_changes);
    g_array_sort(comparison->endings, compare_changes);
}

Comparison *comparison_new(const Profile *before, const Profile *after, Basis basis, bool with_idle,
                           GError **error)
{
    Basis finest = finest_basis(before, after);
    if (basis < finest) {
        fail(error, "%s cannot be compared, as a side does not give its %s; use --compare %s",
             BASIS_NAMES[basis], finest == BASIS_SHARES ? "rate of sampling" : "duration",
             BASIS_NAMES[finest]);
        return NULL;
    }
    basis = basis == BASIS_BY_INPUT ? usual_basis(before, after) : basis;
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){
        .measure = before->measure,
        .basis = basis,
        .unit = unit_of(before->measure, basis),
        .methods = g_array_new(false, false, sizeof(Change)),
        .endings = g_array_new(false, false, sizeof(Change)),
        .attribution = attribution_new(),
    };
    with_idle = with_idle || is_all_idle(before) || is_all_idle(after);
    add_side(comparison, before, 0, with_idle);
    add_side(comparison, after, 1, with_idle);
    comparison->whole = change_between(comparison, comparison->attribution->total,
                                       comparison->attribution->variance);
    rank_changes(comparison);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->methods);
    g_array_unref(comparison->endings);
    attribution_free(comparison->attribution);
    g_free(comparison);
}

static bool grew_past(const Change *change, double allowed)
{
    return change->kind != METHOD_JIT && change_size(change) > allowed &&
           !change_may_be_chance(change);
}

GArray *comparison_find_growth(const Comparison *comparison, double percent)
{
    double allowed = comparison->whole.before * percent / 100;
    GArray *grown = g_array_new(false, false, sizeof(Change));
    for (guint i = 0; i < comparison->methods->len; i++) {
        if (grew_past(&g_array_index(comparison->methods, Change, i), allowed))
            g_array_append_val(grown, g_array_index(comparison->methods, Change, i));
    }
    /* Growth that is spread over many callees shows only in a caller that they share. */
    Change smallest = {.after = INFINITY};
    for (guint i = 0; grown->len == 0 && i < comparison->attribution->methods->len; i++) {
        const MethodAmounts *method = attribution_method(comparison->attribution, i);
        Change change = change_of(comparison, method);
        if (method->is_candidate && grew_past(&change, allowed) && change.after < smallest.after)
            smallest = change;
    }
    if (smallest.name)
        g_array_append_val(grown, smallest);
    return grown;
}
