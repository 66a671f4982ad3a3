#include "format/pprof/columns.h"

#include "base/clock.h"
#include "base/messages.h"

#include <math.h>

#define MAX_SAMPLE_TYPES 256
#define MAX_TYPES_NAMED 6

/* How far a whole number of Hz may be from the true rate. */
#define RATE_TOLERANCE 0.005

/* Patterns for `type/unit`. The types with _event and _sample are perf_to_profile's. */
#define TIME "/(nano|micro|milli)?seconds"
#define PERF_CLOCK "(cpu|task)-clock(:\\w+)?"
#define PERF_CYCLES "(cpu_(core|atom)/)?(cpu-)?cycles([:/]\\w*)?"
#define ANY_SAMPLES "samples?/count"

/* Beside ours and Go's, those of async-profiler's converter, of Datadog and of Node.js. */
static const struct {
    const char *count, *weight;
} PATTERNS[EVENT_COUNT] = {
    [EVENT_CPU] = {"(cpu([-_]samples)?|(" PERF_CLOCK "|" PERF_CYCLES ")_sample)/count",
                   "cpu([-_]time)?" TIME "|" PERF_CLOCK "_event/count"},
    [EVENT_WALL] = {"wall([-_]samples)?/count", "wall([-_]?(time|clock))?" TIME},
    [EVENT_LOCK] = {"(contentions|locks|lock_samples)/count", "(delay|locks)" TIME},
    [EVENT_ALLOC] = {"(alloc_objects|allocations|alloc-samples)/count",
                     "(alloc_space|allocations|alloc-size)/bytes"},
    [EVENT_RSS] = {"inuse_objects/count", "inuse_space/bytes"},
    [EVENT_HOLDER] = {"holder_samples/count", "holder" TIME},
};

/* What a look at the CPU's values in all samples shows. */
typedef struct {
    const EventColumns *columns;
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

/* The patterns are constants, and each is compiled once, since a query reads thousands of files. */
static bool matches(const char *type, const char *pattern)
{
    static GHashTable *compiled;
    static GMutex mutex;
    g_mutex_lock(&mutex);
    compiled = compiled ?: g_hash_table_new(NULL, NULL);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex) {
        g_autofree char *whole = g_strconcat("^(", pattern, ")$", NULL);
        regex = g_regex_new(whole, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
        g_hash_table_insert(compiled, (void *)pattern, regex);
    }
    g_mutex_unlock(&mutex);
    return type && g_regex_match(regex, type, 0, NULL);
}

static size_t find_column(const GPtrArray *types, const char *pattern)
{
    for (guint i = 0; i < types->len; i++) {
        if (matches(g_ptr_array_index(types, i), pattern))
            return i;
    }
    return NO_COLUMN;
}

/* 1 for a type that is no time. */
static uint64_t unit_ns(const char *type)
{
    if (matches(type, ".*/seconds"))
        return SECOND_NS;
    if (matches(type, ".*/milliseconds"))
        return MILLISECOND_NS;
    return matches(type, ".*/microseconds") ? MICROSECOND_NS : 1;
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
    return fail(
        error,
        "it is no profile of CPU time, wall time, locks or allocations: its sample types are [%s]",
        escaped);
}

/* `samples` and `time` do not say of what. The period or another type does; else it is the CPU. */
static EventColumns find_columns(const GPtrArray *types, const char *period_type, Event event)
{
    size_t count = find_column(types, PATTERNS[event].count);
    size_t weight = find_column(types, PATTERNS[event].weight);
    bool has_period = matches(period_type, PATTERNS[event].weight);
    if (weight == NO_COLUMN && has_period && EVENTS[event].unit != UNIT_BYTES)
        weight = find_column(types, "time" TIME);
    bool is_bare = event == EVENT_CPU && types->len == 1 && !period_type;
    if (count == NO_COLUMN && (weight != NO_COLUMN || has_period || is_bare))
        count = find_column(types, ANY_SAMPLES);
    Unit unit = weight == NO_COLUMN ? UNIT_SAMPLES : EVENTS[event].unit;
    return (EventColumns){
        .count = count,
        .weight = weight,
        .factor = weight == NO_COLUMN ? 1 : unit_ns(types->pdata[weight]),
        .rounding = rounding_by(unit == UNIT_MICROSECONDS ? MICROSECOND_NS : 1),
        .unit = unit,
    };
}

/* A missing value is 0, and a time is in nanoseconds. */
static bool read_values(const EventColumns *columns, const Pprof__Sample *sample, Amount *values,
                        GError **error)
{
    int64_t count = columns->count == NO_COLUMN ? 0 : sample->values[columns->count];
    int64_t weight = columns->weight == NO_COLUMN ? 0 : sample->values[columns->weight];
    *values = (Amount){count, weight * columns->factor};
    if (count < 0 || weight < 0)
        return fail(error, "its value is negative, as in a difference of two profiles; "
                           "give both of those to jprof-bpf diff");
    return (uint64_t)weight <= INT64_MAX / columns->factor ||
           fail(error, "its time is out of range");
}

static bool survey_sample(const Pprof__Sample *sample, void *context, GError **error)
{
    Survey *survey = context;
    Amount values;
    if (!read_values(survey->columns, sample, &values, error))
        return false;
    uint64_t each_ns = values.count > 0 ? values.weight / values.count : 0;
    survey->period_ns = survey->period_ns ?: each_ns;
    /* A writer may have rounded the period, and not the product. */
    survey->counts_match_times &=
        values.count > 0 ? each_ns + 1 >= survey->period_ns && each_ns <= survey->period_ns + 1
                         : values.weight == 0;
    survey->common_divisor_ns = greatest_common_divisor(survey->common_divisor_ns, values.weight);
    survey->total_ns += (double)values.weight;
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
    if (rate_hz(tick_ns) == 0 || tick_ns % survey->columns->factor != 0)
        tick_ns = greatest_common_divisor(survey->common_divisor_ns, SECOND_NS);
    return MAX(tick_ns, MICROSECOND_NS);
}

/* The CPU's unit is samples. They are taken from one column: the counts, or else the times. */
static bool settle_cpu(Unpacked *file, const char *period_type, Columns *columns, GError **error)
{
    EventColumns *cpu = &columns->of[EVENT_CPU];
    Survey survey = {.columns = cpu, .counts_match_times = true};
    int64_t period = file->message->period;
    if (matches(period_type, PATTERNS[EVENT_CPU].weight) && period > 0 &&
        (uint64_t)period <= INT64_MAX / unit_ns(period_type))
        survey.period_ns = period * unit_ns(period_type);
    if (!unpacked_visit_samples(file, survey_sample, &survey, error))
        return false;

    if (cpu->weight == NO_COLUMN || (cpu->count != NO_COLUMN && survey.counts_match_times)) {
        cpu->weight = NO_COLUMN;
        columns->frequency_hz = rate_hz(survey.period_ns);
    } else if (survey.total_ns < (double)file->message->n_samples * MICROSECOND_NS) {
        /* Too little to be times: async-profiler's converter can call its counts nanoseconds. */
        cpu->count = cpu->weight;
        cpu->weight = NO_COLUMN;
    } else {
        cpu->rounding = rounding_by(choose_tick_ns(&survey));
        columns->frequency_hz = rate_hz(cpu->rounding.divisor);
    }
    return true;
}

static void explain(const GPtrArray *types, const EventColumns *columns, Event event)
{
    size_t index = columns->weight == NO_COLUMN ? columns->count : columns->weight;
    print_verbose("the sample type %s is read as %s, in %s", (char *)types->pdata[index],
                  EVENTS[event].name, UNIT_NAMES[columns->unit]);
}

bool columns_choose(Unpacked *file, bool is_ours, Columns *columns, GError **error)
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

    *columns = (Columns){0};
    for (Event event = 0; event < EVENT_COUNT; event++) {
        EventColumns found = columns->of[event] = find_columns(types, period_type, event);
        /* What other profilers call in use is a live heap, and not resident memory. */
        if ((found.count == NO_COLUMN && found.weight == NO_COLUMN) ||
            (event == EVENT_RSS && !is_ours))
            continue;
        columns->events |= EVENT_BIT(event);
        if (!is_ours)
            explain(types, &found, event);
    }
    if (columns->events & EVENT_BIT(EVENT_CPU))
        return settle_cpu(file, period_type, columns, error);
    return columns->events || refuse_types(types, period_type, error);
}

bool columns_read(EventColumns *columns, const Pprof__Sample *sample, Amount *amount,
                  GError **error)
{
    if (!read_values(columns, sample, amount, error))
        return false;
    bool has_weight = amount->weight > 0;
    amount->weight = columns->weight == NO_COLUMN
                         ? amount->count
                         : rounding_divide(&columns->rounding, amount->weight);
    amount->count = columns->unit == UNIT_SAMPLES ? amount->weight : MAX(amount->count, has_weight);
    return true;
}
