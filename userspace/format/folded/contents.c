/*
 * The evidence is what the stacks end in, the file's name, the user's options and the size of the
 * numbers. async-profiler ends a stack of allocations or of locks in a class, which it marks as if
 * it were inlined, or as kernel code if it was allocated outside a TLAB. Its numbers are counts,
 * and with --total bytes or nanoseconds.
 */
#include "format/folded/contents.h"

#include "base/clock.h"
#include "base/messages.h"
#include "base/rounding.h"
#include "format/folded/endings.h"
#include "format/folded/frame.h"
#include "format/folded/java_names.h"

#define CLASS_EVENTS (EVENT_BIT(EVENT_ALLOC) | EVENT_BIT(EVENT_LOCK))
#define WAIT_EVENTS (EVENT_BIT(EVENT_WALL) | EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_HOLDER))
#define BYTE_EVENTS (EVENT_BIT(EVENT_ALLOC) | EVENT_BIT(EVENT_RSS))

#define MARK_LENGTH 4
#define OBJECT_ALIGNMENT 8
#define DEFAULT_ALLOC_INTERVAL 524287 /* the least that async-profiler gives a sample, in bytes */
#define FEW_SAMPLES 10000             /* these three are of one stack */
#define MANY_SAMPLES 1000000
#define TOO_MANY_SAMPLES 1000000000
#define NANOSECONDS "nanoseconds"

typedef struct {
    size_t lines, states, locks, classes; /* how many lines there are, and end in these */
    bool has_marked_classes;
    bool has_sure_class; /* one that no native function could be taken for */
    EventSet shown;      /* by a line that only one event has */
    uint64_t least, most, common_divisor;
    bool is_total_time; /* as async-profiler gives that of the CPU and the wall clock */
} Survey;

static bool is_marked(const char *word)
{
    return g_str_has_suffix(word, "_[i]") || g_str_has_suffix(word, KERNEL_SUFFIX);
}

/* A quick test, which spares most inlined methods and kernel functions a full one. */
static bool may_be_class(const char *word)
{
    return !strchr(word, '/') && (strpbrk(word, G_CSET_A_2_Z "$") || strstr(word, "[]"));
}

/* A new string, or NULL. */
static char *class_in(const char *word)
{
    g_autofree char *bare = g_strndup(word, strlen(word) - (is_marked(word) ? MARK_LENGTH : 0));
    return java_names_recognize_class(bare);
}

/* A new string: the Java method that the line's last word stands on, or NULL. */
static char *java_caller(const FoldedText *text, StackId line)
{
    StackId caller = stack_tree_parent(text->stacks, line);
    return caller == EMPTY_STACK ? NULL : folded_frame_java_name(folded_text_top(text, caller));
}

/* Go's `fmt.Println` has the form of a class too, but is not called by Java. */
static bool is_likely_class(const FoldedText *text, StackId line, const char *name)
{
    g_autofree char *caller =
        name && java_names_is_capitalized(name) ? java_caller(text, line) : NULL;
    return caller || (name && g_str_has_suffix(name, "[]"));
}

static void survey_class(Survey *survey, const FoldedText *text, StackId line)
{
    const char *word = folded_text_top(text, line);
    g_autofree char *name = class_in(word);
    if (!is_likely_class(text, line, name))
        return;
    bool is_array = g_str_has_suffix(name, "[]");
    survey->classes++;
    survey->has_marked_classes |= is_marked(word);
    survey->has_sure_class |= is_array || strchr(name, '.');

    /* An application may use an array as a lock, but the JDK does not. */
    g_autofree char *caller = java_caller(text, line);
    if (g_str_has_suffix(word, KERNEL_SUFFIX) ||
        (is_array && caller && g_str_has_prefix(caller, "java.")))
        survey->shown |= EVENT_BIT(EVENT_ALLOC);
    else if (caller && g_str_has_suffix(caller, ".Unsafe.park"))
        survey->shown |= EVENT_BIT(EVENT_LOCK);
}

/* One foreign word tells. */
static WordSpelling spelling_of(const FoldedText *text)
{
    WordSpelling found = SPELLED_AS_OURS;
    for (uint32_t id = 0; id < interner_count(text->words); id++) {
        WordSpelling spelling = folded_frame_spelling(interner_key(text->words, id));
        if (spelling == SPELLED_BY_ASYNC_PROFILER)
            return spelling;
        found = MAX(found, spelling);
    }
    return found;
}

static Survey survey_lines(const FoldedText *text)
{
    Survey survey = {.least = UINT64_MAX};
    for (StackId line = EMPTY_STACK + 1; line < stack_tree_size(text->stacks); line++) {
        uint64_t number = folded_text_count(text, line);
        if (number == 0)
            continue;
        const char *word = folded_text_top(text, line);
        /* Unmarked classes count only if every line has one. */
        if (survey.classes == survey.lines || (is_marked(word) && may_be_class(word)))
            survey_class(&survey, text, line);
        survey.lines++;
        survey.states += ending_is_state(word);
        survey.locks += ending_is_lock(word);
        survey.least = MIN(survey.least, number);
        survey.most = MAX(survey.most, number);
        survey.common_divisor = greatest_common_divisor(number, survey.common_divisor);
    }
    survey.is_total_time = survey.common_divisor % MILLISECOND_NS == 0 &&
                           spelling_of(text) == SPELLED_BY_ASYNC_PROFILER;
    return survey;
}

/* Takes the event of NAME.EVENT.folded, and returns the unit that a report would give that file. */
static const char *read_name(const char *path, EventSet *events)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("\\.([a-z]+)(\\.samples)?\\.folded(?:\\.gz)?$", path, G_REGEX_RAW, 0);
    Event event = g_strv_length(parts) > 1 ? event_named(parts[1]) : EVENT_COUNT;
    *events = event == EVENT_COUNT ? 0 : EVENT_BIT(event);
    if (event == EVENT_COUNT || event == EVENT_CPU) /* a report calls that one NAME.folded */
        return NULL;
    return UNIT_NAMES[g_strcmp0(parts[2], ".samples") == 0 ? UNIT_SAMPLES : EVENTS[event].unit];
}

static EventSet events_with_unit(const char *unit)
{
    if (!unit || unit_named(unit) == UNIT_SAMPLES)
        return ALL_EVENTS;
    return unit_named(unit) == UNIT_BYTES ? BYTE_EVENTS : ALL_EVENTS & ~BYTE_EVENTS;
}

static EventSet narrow(EventSet events, EventSet evidence)
{
    return events & evidence ?: events;
}

static bool ends_in_classes(const Survey *survey)
{
    return survey->has_marked_classes ||
           (survey->classes == survey->lines && survey->has_sure_class);
}

/* Only our files do. Not every line need, if another profiler's stacks were added to ours. */
static bool ends_in_states(const Survey *survey)
{
    return survey->states > survey->lines / 2;
}

/* EVENT_COUNT if it is in doubt. */
static Event choose_event(const Survey *survey, EventSet named, StatedMeasure stated)
{
    EventSet events = ALL_EVENTS;
    if (ends_in_states(survey))
        events = survey->locks == survey->lines ? WAIT_EVENTS : EVENT_BIT(EVENT_WALL);
    else if (survey->has_marked_classes ||
             (ends_in_classes(survey) && stated.events != EVENT_BIT(EVENT_CPU)))
        events = CLASS_EVENTS;
    events = narrow(narrow(events, named), events == CLASS_EVENTS ? survey->shown : 0);
    events = narrow(narrow(events, stated.events), events_with_unit(stated.unit));
    /* `--event lock` also asks for the holders, whose file only a name or an option can tell. */
    events = narrow(events, ~EVENT_BIT(EVENT_HOLDER));
    if (stated.unit ? unit_named(stated.unit) == UNIT_SAMPLES : !survey->is_total_time)
        events = narrow(events, EVENT_BIT(EVENT_CPU));
    if (survey->locks == survey->lines)
        events = narrow(events, EVENT_BIT(EVENT_LOCK));
    return events & (events - 1) ? EVENT_COUNT : (Event)g_bit_nth_lsf(events, -1);
}

/* No object is that small, and a JVM reports no wait that short. */
static bool has_tiny_number(const Survey *survey)
{
    return survey->least < OBJECT_ALIGNMENT;
}

static bool looks_counted(const Survey *survey)
{
    return survey->most < (has_tiny_number(survey) ? MANY_SAMPLES : FEW_SAMPLES);
}

/* NULL unless the numbers are too small for anything but counts, or too large for counts. */
static const char *unit_by_size(const Survey *survey, Event event)
{
    if (survey->is_total_time && (event == EVENT_CPU || event == EVENT_WALL))
        return NANOSECONDS;
    if (event == EVENT_CPU || looks_counted(survey))
        return UNIT_NAMES[UNIT_SAMPLES];
    if (!ends_in_classes(survey))
        return NULL;
    bool is_large = survey->most >= TOO_MANY_SAMPLES ||
                    (survey->least >= DEFAULT_ALLOC_INTERVAL && survey->lines > 1);
    if (event == EVENT_LOCK)
        return is_large ? NANOSECONDS : NULL;
    /* The counts of a few lines could all be multiples of a small step by chance. */
    uint64_t step = survey->lines > 6 ? OBJECT_ALIGNMENT : 1024;
    bool is_in_steps =
        survey->common_divisor % DEFAULT_ALLOC_INTERVAL == 0 || survey->common_divisor % step == 0;
    return is_large || is_in_steps ? UNIT_NAMES[UNIT_BYTES] : NULL;
}

/* The CPU's time becomes samples of the longest length that loses nothing, or of 1 µs. */
static void set_unit(FoldedContents *contents, const char *unit, const Survey *survey)
{
    if (unit_named(unit) == UNIT_SAMPLES) {
        contents->measure.unit = UNIT_SAMPLES;
        return;
    }
    contents->divisor = g_str_equal(unit, NANOSECONDS) ? MICROSECOND_NS : 1;
    if (contents->measure.event == EVENT_CPU) {
        uint64_t second = SECOND_NS / MICROSECOND_NS * contents->divisor;
        contents->divisor =
            MAX(greatest_common_divisor(survey->common_divisor, second), contents->divisor);
        contents->frequency_hz = second / contents->divisor;
    }
}

/* Other profilers' files get names like ours too. */
static bool may_be_ours(const FoldedText *text, const Survey *survey, EventSet named)
{
    bool has_bare_locks = named == EVENT_BIT(EVENT_LOCK) && survey->classes > 0;
    return !survey->has_marked_classes && !has_bare_locks && spelling_of(text) == SPELLED_AS_OURS;
}

/*
 * Two kinds of files are named and spelled as ours, but hold counts or nanoseconds: those of
 * async-profiler with --dot, and the CPU's that release 0.2.0 wrote for a container like `x.wall`.
 * Nothing speaks against locks, since Go reports very short waits.
 */
static bool contradicts_name(const Survey *survey, EventSet named, const char *named_unit)
{
    if (unit_named(named_unit) == UNIT_BYTES)
        return has_tiny_number(survey);
    bool is_in_intervals = survey->common_divisor % (10 * MILLISECOND_NS) == 0;
    return named == EVENT_BIT(EVENT_WALL) && unit_named(named_unit) == UNIT_MICROSECONDS &&
           !ends_in_states(survey) &&
           (is_in_intervals || (has_tiny_number(survey) && looks_counted(survey)));
}

/* `named_unit` is that of the file's name, if the name is of this event. NULL if it is in doubt. */
static const char *choose_unit(const Survey *survey, Event event, const char *named_unit,
                               const char *stated_unit)
{
    if (ends_in_states(survey))
        return named_unit ?: stated_unit ?: UNIT_NAMES[UNIT_MICROSECONDS];
    if (stated_unit && events_with_unit(stated_unit) & EVENT_BIT(event))
        return stated_unit;
    return named_unit ?: stated_unit ?: unit_by_size(survey, event);
}

bool folded_contents_find(const FoldedText *text, const char *path, StatedMeasure stated,
                          FoldedContents *contents, GError **error)
{
    Survey survey = survey_lines(text);
    *contents = (FoldedContents){.divisor = 1, .has_marked_classes = survey.has_marked_classes};
    if (survey.lines == 0)
        return true;
    EventSet named;
    const char *named_unit = read_name(path, &named);
    if (named_unit && !may_be_ours(text, &survey, named))
        named_unit = NULL;
    if (contradicts_name(&survey, named, named_unit)) {
        if (stated.events == EVENT_BIT(EVENT_CPU) && looks_counted(&survey))
            named = 0;
        else if (!stated.unit)
            return fail(error,
                        "its name says that its numbers are %s, but they do not look so; "
                        "give --unit, or --event cpu if it holds samples of the CPU",
                        named_unit);
    }
    Event event = choose_event(&survey, named, stated);
    if (event == EVENT_COUNT && ends_in_classes(&survey))
        return fail(error, "its stacks end in classes, which may have been allocated or waited "
                           "for; give --event alloc or --event lock");
    if (event == EVENT_COUNT)
        return fail(error, "it does not say what its numbers measure; "
                           "give one --event, such as cpu or wall");

    EventSet bit = EVENT_BIT(event);
    const char *unit = choose_unit(&survey, event, named == bit ? named_unit : NULL, stated.unit);
    if (!unit || !(events_with_unit(unit) & bit))
        return fail(
            error, "the numbers of %s may be samples%s; give --unit with the one that they are",
            EVENTS[event].name, BYTE_EVENTS & bit ? " or bytes" : ", nanoseconds or microseconds");
    contents->measure = measure_of(event);
    set_unit(contents, unit, &survey);
    print_verbose("%s: folded stacks of %s, whose numbers are %s", path, EVENTS[event].name, unit);
    return true;
}

bool folded_contents_ending(const FoldedContents *contents, const FoldedText *text, StackId line,
                            Recording *recording, FrameId *frame)
{
    const char *word = folded_text_top(text, line);
    Event event = contents->measure.event;
    if (WAIT_EVENTS & EVENT_BIT(event) && ending_is_state(word)) {
        *frame =
            recording_intern_frame(recording, &(Frame){.name = word, .language = LANGUAGE_NONE});
        return true;
    }
    g_autofree char *name = CLASS_EVENTS & EVENT_BIT(event) ? class_in(word) : NULL;
    if (!name ||
        !(contents->has_marked_classes ? is_marked(word) : is_likely_class(text, line, name)))
        return false;
    *frame = ending_of_class(recording, event, name);
    return true;
}
