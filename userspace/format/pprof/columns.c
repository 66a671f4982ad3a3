#include "format/pprof/columns.h"

#include "base/clock.h"

#include <math.h>

#define NO_COLUMN SIZE_MAX
#define MAX_SAMPLE_TYPES 256
#define MAX_TYPES_NAMED 6
#define MICROSECOND_NS 1000

/* How far a whole number of Hz may be from the true rate. */
#define RATE_TOLERANCE 0.005

/* Types as `type/unit`. Those with _event and _sample are perf_to_profile's. */
#define PERF_CLOCK "(cpu|task)-clock(:\\w+)?"
#define PERF_CYCLES "(cpu_(core|atom)/)?(cpu-)?cycles([:/]\\w*)?"
#define CPU_TIME "^(cpu([-_]time)?/(nano|micro|milli)?seconds|" PERF_CLOCK "_event/count)$"
#define CPU_SAMPLES "^(cpu([-_]samples)?|(" PERF_CLOCK "|" PERF_CYCLES ")_sample)/count$"
#define ANY_SAMPLES "^samples?/count$"

/* What a look at all samples shows. */
typedef struct {
    size_t count_column;
    size_t time_column;
    uint64_t unit_ns;   /* of the time column */
    uint64_t period_ns; /* 0 while it is not known */
    bool counts_match_times;
    uint64_t common_divisor_ns;
    double total_ns;
} Survey;

static char *spell_type(Unpacked *file, const Pprof__ValueType *type)
{
    return g_strdup_printf("%.40s/%.40s", unpacked_text(file, type->type) ?: "",
                           unpacked_text(file, type->unit) ?: "");
}

static bool matches(const char *type, const char *pattern)
{
    return g_regex_match_simple(pattern, type, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static size_t find_column(const GPtrArray *types, const char *pattern)
{
    for (guint i = 0; i < types->len; i++) {
        if (matches(g_ptr_array_index(types, i), pattern))
            return i;
    }
    return NO_COLUMN;
}

/* Of a type that matches CPU_TIME. */
static uint64_t unit_ns(const char *type)
{
    if (matches(type, "/seconds"))
        return SECOND_NS;
    if (matches(type, "/milli"))
        return MILLISECOND_NS;
    return matches(type, "/micro") ? MICROSECOND_NS : 1;
}

static bool refuse_types(const GPtrArray *types, const char *period_type, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(types->len, MAX_TYPES_NAMED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)g_ptr_array_index(types, i));
    if (types->len == 1 && period_type)
        g_string_append_printf(list, " by %s", period_type);
    /* They are the file's text, on its way to a terminal. */
    g_autofree char *escaped = g_strescape(list->str, NULL);
    return fail(error, "it is no profile of CPU time: its sample types are [%s]", escaped);
}

/* `samples/count` alone does not say of what: a profile of wall time has it too. */
static bool find_columns(Unpacked *file, Survey *survey, GError **error)
{
    const Pprof__Profile *message = file->message;
    if (message->n_sample_types > MAX_SAMPLE_TYPES)
        return fail(error, "it has more than %d sample types", MAX_SAMPLE_TYPES);
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < message->n_sample_types; i++)
        g_ptr_array_add(types, spell_type(file, message->sample_types[i]));
    bool has_period = message->period_type && message->period_type->type;
    g_autofree char *period_type = has_period ? spell_type(file, message->period_type) : NULL;
    if (!unpacked_check_texts(file, error))
        return false;

    bool has_cpu_period = has_period && matches(period_type, CPU_TIME);
    if (has_cpu_period && message->period > 0 &&
        (uint64_t)message->period <= INT64_MAX / unit_ns(period_type))
        survey->period_ns = message->period * unit_ns(period_type);
    survey->time_column = find_column(types, CPU_TIME);
    survey->count_column = find_column(types, CPU_SAMPLES);
    bool has_time = survey->time_column != NO_COLUMN;
    if (has_time)
        survey->unit_ns = unit_ns(g_ptr_array_index(types, survey->time_column));
    if (survey->count_column == NO_COLUMN &&
        (has_time || has_cpu_period || (types->len == 1 && !has_period)))
        survey->count_column = find_column(types, ANY_SAMPLES);
    return has_time || survey->count_column != NO_COLUMN || refuse_types(types, period_type, error);
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool survey_sample(const Pprof__Sample *sample, void *context, GError **error)
{
    Survey *survey = context;
    int64_t count = survey->count_column == NO_COLUMN ? 0 : sample->values[survey->count_column];
    int64_t time = survey->time_column == NO_COLUMN ? 0 : sample->values[survey->time_column];
    if (count < 0 || time < 0)
        return fail(error, "its value is negative, as in a difference of two profiles; "
                           "give both of those to jprof-bpf diff");
    int64_t time_ns;
    if (__builtin_mul_overflow(time, survey->unit_ns, &time_ns))
        return fail(error, "its time is out of range");

    if (survey->period_ns == 0 && count > 0)
        survey->period_ns = time_ns / count;
    /* A writer may have rounded the period, and not the product. */
    uint64_t each_ns = count > 0 ? time_ns / count : 0;
    survey->counts_match_times &=
        count > 0 ? each_ns + 1 >= survey->period_ns && each_ns <= survey->period_ns + 1
                  : time == 0;
    survey->common_divisor_ns = greatest_common_divisor(survey->common_divisor_ns, time_ns);
    survey->total_ns += (double)time_ns;
    return true;
}

/* 0 if no whole number is near enough. */
static unsigned rate_hz(uint64_t period_ns)
{
    if (period_ns == 0)
        return 0;
    double rate = (double)SECOND_NS / (double)period_ns;
    return fabs(round(rate) - rate) <= rate * RATE_TOLERANCE ? (unsigned)round(rate) : 0;
}

/*
 * The CPU time that is to count as one sample, where the file's counts are missing or are not all
 * worth the same: the longest that loses nothing, but no less than a microsecond.
 */
static uint64_t choose_tick_ns(const Survey *survey)
{
    uint64_t tick_ns = greatest_common_divisor(survey->common_divisor_ns, survey->period_ns);
    if (rate_hz(tick_ns) == 0 || tick_ns % survey->unit_ns != 0)
        tick_ns = greatest_common_divisor(survey->common_divisor_ns, SECOND_NS);
    return MAX(tick_ns, MICROSECOND_NS);
}

bool measure_choose(Unpacked *file, Counting *measure, GError **error)
{
    Survey survey = {.counts_match_times = true};
    if (!find_columns(file, &survey, error) ||
        !unpacked_visit_samples(file, survey_sample, &survey, error))
        return false;

    if (survey.time_column == NO_COLUMN ||
        (survey.count_column != NO_COLUMN && survey.counts_match_times)) {
        *measure = (Counting){survey.count_column, 1, rate_hz(survey.period_ns)};
    } else if (survey.total_ns < (double)file->message->n_samples * MICROSECOND_NS) {
        /* Too little to be times: async-profiler's converter can call its counts nanoseconds. */
        *measure = (Counting){survey.time_column, 1, 0};
    } else {
        uint64_t tick_ns = choose_tick_ns(&survey);
        *measure = (Counting){survey.time_column, tick_ns / survey.unit_ns, rate_hz(tick_ns)};
    }
    return true;
}

uint64_t measure_count(const Counting *measure, const Pprof__Sample *sample)
{
    return ((uint64_t)sample->values[measure->column] + measure->per_sample / 2) /
           measure->per_sample;
}
