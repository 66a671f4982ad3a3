#include "report/summary.h"

#include "base/clock.h"
#include "report/json_text.h"

#include <math.h>

#define SUMMARY_FORMAT 1

static const char *const HELPER_OUTCOMES[] = {
    [HELPER_LOADED] = "loaded",
    [HELPER_SKIPPED] = "skipped",
    [HELPER_FAILED] = "failed",
};

static const char *const ACTIVITIES[ACTIVITY_COUNT] = {
    [ACTIVITY_JAVA] = "java",     [ACTIVITY_GC] = "gc",
    [ACTIVITY_JIT] = "jit",       [ACTIVITY_NATIVE] = "native",
    [ACTIVITY_KERNEL] = "kernel", [ACTIVITY_JAVASCRIPT] = "javascript",
    [ACTIVITY_PYTHON] = "python",
};

static const char *const LOSS_CAUSES[LOSS_CAUSE_COUNT] = {
    [LOSS_COLLECTOR_BEHIND] = "collector fell behind",
    [LOSS_CGROUP_UNKNOWN] = "cgroup unknown",
    [LOSS_NO_MEMORY] = "memory limit reached",
};

static const char *const MERGED_KINDS[] = {
    [MERGED_ALL] = "all",
    [MERGED_REPLICAS] = "replicas",
};

static json_t *integer_unless_zero(json_int_t value)
{
    return value ? json_integer(value) : json_null();
}

/* An integer, as far as a double is exact. */
static json_t *describe_weight(double weight)
{
    return weight <= (double)MAX_SAMPLE_COUNT ? json_integer((json_int_t)weight)
                                              : json_real(weight);
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *describe_jvms(const Profile *profile)
{
    json_t *jvms = json_array();
    for (size_t i = 0; i < profile->jvms->len; i++) {
        const JvmSummary *jvm = profile_jvm(profile, i);
        json_array_append_new(jvms, json_pack("{s:i, s:s?, s:s, s:s?, s:b}", "pid", jvm->pid,
                                              "version", jvm->version, "helper",
                                              HELPER_OUTCOMES[jvm->helper], "reason", jvm->reason,
                                              "virtual_threads", jvm->has_virtual_threads));
    }
    return jvms;
}

/* Here and below, tallies are NULL where there are no samples of their kind. */
static json_t *describe_causes(const GArray *tallies)
{
    json_t *causes = json_object();
    for (guint i = 0; tallies && i < tallies->len; i++) {
        const Tally *cause = &g_array_index(tallies, Tally, i);
        json_object_set_new(causes, cause->name, describe_weight(cause->weight));
    }
    return causes;
}

static json_t *describe_ranking(const GArray *tallies, const char *weight_key)
{
    json_t *ranking = json_array();
    for (guint i = 0; tallies && i < tallies->len; i++) {
        const Tally *tally = &g_array_index(tallies, Tally, i);
        json_array_append_new(ranking, json_pack("{s:s, s:o}", "name", tally->name, weight_key,
                                                 describe_weight(tally->weight)));
    }
    return ranking;
}

/* Scripts add up the five keys of `samples_by_activity`, so there other languages are `native`. */
static json_t *describe_activity(ActivitySplit split, bool with_languages)
{
    json_t *json = json_object();
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        if (with_languages || activity <= ACTIVITY_JIT || activity >= ACTIVITY_NATIVE)
            json_object_set_new(json, ACTIVITIES[activity], json_integer(split.samples[activity]));
        else
            split.samples[ACTIVITY_NATIVE] += split.samples[activity];
    }
    return json;
}

/* These have the same names in an event and, for the CPU, in a profile. */
static void add_shared_figures(json_t *json, const EventEntry *part, const ProfileStats *stats)
{
    double seconds = part->profile ? profile_duration_seconds(part->profile) : 0;
    json_object_set_new(json, "sampled_seconds", real_or_null(seconds ?: NAN));
    json_object_set_new(json, "truncated_by_cause", describe_causes(stats->truncation_causes));
    json_object_set_new(json, "java_frames", describe_weight(stats->java_frames));
    json_object_set_new(json, "unnamed_java_frames", describe_weight(stats->unnamed_java_frames));
    json_object_set_new(json, "unnamed_by_cause", describe_causes(stats->unnamed_causes));
    json_object_set_new(
        json, "files",
        json_pack("{s:s?, s:s?}", "folded", part->folded_file, "pprof", part->pprof_file));
}

static json_t *describe_total(Unit unit, uint64_t total)
{
    return json_pack("{s:s, s:I}", "unit", UNIT_NAMES[unit], "total", (json_int_t)total);
}

static json_t *describe_states(const ProfileStats *stats)
{
    json_t *json = json_object();
    for (State state = 0; state < STATE_COUNT; state++)
        json_object_set_new(json, STATE_NAMES[state], json_integer(stats->by_state[state]));
    return json;
}

static json_t *describe_waits(const GArray *waits)
{
    json_t *json = json_array();
    for (guint i = 0; i < MIN(waits->len, MAX_RANKED); i++) {
        const Wait *wait = &g_array_index(waits, Wait, i);
        g_autofree char *method = wait_format_site(wait);
        json_array_append_new(json, json_pack("{s:s, s:s, s:s?, s:I}", "state",
                                              STATE_NAMES[wait->state], "ending", wait->ending,
                                              "method", method, "total", (json_int_t)wait->weight));
    }
    return json;
}

static json_t *describe_answer(const Answer *answer)
{
    json_t *causes = json_array();
    for (guint i = 0; i < answer->causes->len; i++) {
        const Cause *cause = &g_array_index(answer->causes, Cause, i);
        json_array_append_new(causes, json_pack("{s:s, s:s, s:I, s:I, s:s?}", "name", cause->name,
                                                "kind", METHOD_KIND_NAMES[cause->kind], "weight",
                                                (json_int_t)cause->weight, "total",
                                                (json_int_t)cause->total, "mostly", cause->mostly));
    }
    return json_pack("{s:o, s:I}", "causes", causes, "causes_total", (json_int_t)answer->weight);
}

static json_t *describe_peak(const Profile *profile, const Load *load)
{
    if (load->step_ns == 0)
        return json_null();
    Measure measure = profile->measure;
    unsigned hz = measure.event == EVENT_CPU ? profile->recording->facts.frequency_hz : 0;
    bool is_time = measure.unit == UNIT_MICROSECONDS;
    g_autofree char *rate = g_strconcat(UNIT_NAMES[measure.unit], " per second", NULL);
    const char *unit = is_time ? "threads" : hz ? "cores" : rate;
    return json_pack("{s:f, s:s, s:f, s:f}", "amount",
                     load->peak / (is_time ? G_USEC_PER_SEC : MAX(hz, 1)), "unit", unit,
                     "at_seconds", (double)load->peak_start_ns / SECOND_NS, "seconds",
                     (double)load->step_ns / SECOND_NS);
}

/* For a page, each bar is a digit of base 36. */
static void add_load(json_t *json, const Profile *profile, const Load *load, bool for_page)
{
    json_object_set_new(json, "peak", describe_peak(profile, load));
    if (!for_page || load->step_ns == 0)
        return;
    char digits[LOAD_BARS];
    for (size_t i = 0; i < LOAD_BARS; i++)
        digits[i] = "0123456789abcdefghijklmnopqrstuvwxyz"[load->bars[i]];
    json_object_set_new(json, "bars", json_stringn(digits, LOAD_BARS));
}

static json_t *describe_figures(const EventEntry *part, const ProfileStats *stats,
                                const ProfileStats *ranked)
{
    Measure measure = part->profile->measure;
    json_t *json = describe_total(measure.unit, stats->weight);
    add_shared_figures(json, part, stats);
    json_object_set_new(json, "truncated", json_integer(stats->truncated_weight));
    json_object_set_new(json, "coarse", json_integer(stats->coarse_weight));
    json_object_update_new(json, describe_answer(&ranked->answer));
    json_object_set_new(json, "hottest_methods", describe_ranking(ranked->hottest, "total"));
    json_object_set_new(json, "endings", describe_ranking(ranked->endings, "total"));
    if (ranked->waits)
        json_object_set_new(json, "waits", describe_waits(ranked->waits));
    if (measure.event == EVENT_CPU)
        json_object_set_new(json, "by_activity", describe_activity(stats->activity, true));
    if (measure.event == EVENT_WALL) {
        json_object_set_new(json, "by_state", describe_states(stats));
        json_object_set_new(json, "idle", json_integer(part->stats.by_state[STATE_IDLE]));
    }
    return json;
}

/* In the file, only rankings and the peak leave out idle threads. A page has all both ways. */
static json_t *describe_event(const EventEntry *part, bool for_page)
{
    const ProfileStats *all = &part->stats;
    const ProfileStats *without_idle = event_entry_stats(part, false);
    json_t *json = describe_figures(part, all, for_page ? all : without_idle);
    const Load *load = for_page || without_idle == all ? &part->load : &part->load_without_idle;
    add_load(json, part->profile, load, for_page);
    if (for_page && without_idle != all) {
        json_t *figures = describe_figures(part, without_idle, without_idle);
        add_load(figures, part->profile, &part->load_without_idle, for_page);
        json_object_set_new(json, "without_idle", figures);
    }
    return json;
}

/* The CPU's figures stand in the profile itself as well, and count samples. */
static void add_cpu_figures(json_t *json, const EventEntry *cpu)
{
    const ProfileStats *stats = &cpu->stats;
    json_object_set_new(json, "samples", json_integer(stats->weight));
    json_object_set_new(json, "samples_by_activity", describe_activity(stats->activity, false));
    json_object_set_new(json, "truncated_samples", json_integer(stats->truncated_weight));
    json_object_set_new(json, "coarse_samples", json_integer(stats->coarse_weight));
    json_t *hottest = describe_ranking(stats->hottest, "samples");
    json_object_set(json, "hottest_method", json_array_get(hottest, 0) ?: json_null());
    json_object_set_new(json, "hottest_methods", hottest);
    add_shared_figures(json, cpu, stats);
}

static json_t *describe_identity(const ProfileIdentity *identity)
{
    return json_pack("{s:s, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?, s:s?}", "name", identity->name,
                     "cgroup", identity->cgroup, "container_id", identity->container_id,
                     "container", identity->container, "image", identity->image, "pod",
                     identity->pod, "namespace", identity->namespace, "pod_uid", identity->pod_uid);
}

static json_t *describe_entry(const ReportEntry *entry, bool for_page)
{
    json_t *json = describe_identity(&entry->first->identity);
    json_object_set_new(json, "cores_used", real_or_null(entry->cores_used));
    Throttling throttling = entry->first->throttling;
    bool has_limit = throttling.limit_cores > 0;
    json_object_set_new(json, "cpu_limit_cores",
                        real_or_null(has_limit ? throttling.limit_cores : NAN));
    json_object_set_new(json, "throttled_seconds",
                        real_or_null(has_limit ? throttling.throttled_seconds : NAN));
    if (for_page)
        json_object_set_new(json, "files", json_object());
    else
        add_cpu_figures(json, &entry->events[EVENT_CPU]);
    json_object_set_new(json_object_get(json, "files"), "html", json_string(entry->html_file));
    json_object_set_new(json, "jvms", describe_jvms(entry->first));
    json_t *events = json_object();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (entry->events[event].profile)
            json_object_set_new(events, EVENTS[event].name,
                                describe_event(&entry->events[event], for_page));
    }
    json_object_set_new(json, "events", events);
    return json;
}

/* Profiles may share a name, so members are listed by their pages' files. */
static json_t *describe_merged(const MergedPage *page)
{
    json_t *members = json_array();
    uint64_t samples = 0;
    for (guint i = 0; i < page->entries->len; i++) {
        const ReportEntry *entry = g_ptr_array_index(page->entries, i);
        json_array_append_new(members, json_string(entry->html_file));
        samples += entry->events[EVENT_CPU].stats.weight;
    }
    return json_pack("{s:s, s:s, s:I, s:{s:s}, s:o}", "kind", MERGED_KINDS[page->kind], "name",
                     page->name, "samples", (json_int_t)samples, "files", "html", page->html_file,
                     "members", members);
}

static void add_losses(json_t *json, Recording *recording, Event event)
{
    const Losses *losses = &recording->facts.losses[event];
    json_t *causes = json_object();
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
        if (losses->by_cause[cause] > 0)
            json_object_set_new(causes, LOSS_CAUSES[cause], json_integer(losses->by_cause[cause]));
    }
    if (losses->unexplained > 0)
        json_object_set_new(causes, UNRECORDED_CAUSE, json_integer(losses->unexplained));
    json_object_set_new(json, "lost_samples", json_integer(recording_lost_count(recording, event)));
    json_object_set_new(json, "lost_by_cause", causes);
}

static Unit unit_in(const Recording *recording, Event event)
{
    for (size_t i = 0; i < recording->profiles->len; i++) {
        Measure measure = recording_profile(recording, i)->measure;
        if (measure.event == event)
            return measure.unit;
    }
    return EVENTS[event].unit;
}

/* Those that have samples or losses. What a lost sample would have weighed is not known. */
static json_t *describe_events(Recording *recording)
{
    json_t *events = json_object();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        uint64_t weight = recording->totals[event].weight;
        double lost = (double)recording_lost_count(recording, event);
        double taken = lost + (double)recording->totals[event].count;
        if (weight == 0 && lost == 0)
            continue;
        json_t *json = describe_total(unit_in(recording, event), weight);
        add_losses(json, recording, event);
        json_object_set_new(json, "lost_share", json_real(lost > 0 ? lost / taken : 0));
        json_object_set_new(events, EVENTS[event].name, json);
    }
    return events;
}

static json_t *describe_cost(const RecordingFacts *facts)
{
    return json_pack("{s:o, s:o}", "collector_cpu_seconds",
                     real_or_null(facts->collector_cpu_seconds ?: NAN), "peak_memory_bytes",
                     integer_unless_zero(facts->peak_memory_bytes));
}

/* 0 if samples' times do not tell the time of day. */
static json_int_t clock_start_ms(const RecordingFacts *facts)
{
    if (facts->start_unix_seconds == 0 || facts->has_closed_gaps)
        return 0;
    return facts->start_unix_seconds * 1000 +
           (json_int_t)(facts->start_nanoseconds / MILLISECOND_NS);
}

static json_t *describe_recording(Recording *recording)
{
    const RecordingFacts *facts = &recording->facts;
    json_t *json = json_object();
    json_object_set_new(json, "format", json_integer(SUMMARY_FORMAT));
    json_object_set_new(json, "start_unix_seconds", integer_unless_zero(facts->start_unix_seconds));
    json_object_set_new(json, "timeline_start_unix_ms", integer_unless_zero(clock_start_ms(facts)));
    json_object_set_new(json, "frequency_hz", integer_unless_zero(facts->frequency_hz));
    json_object_set_new(json, "duration_seconds", real_or_null(facts->duration_seconds ?: NAN));
    json_object_set_new(json, "samples", json_integer(recording->totals[EVENT_CPU].count));
    add_losses(json, recording, EVENT_CPU);
    json_object_set_new(json, "events", describe_events(recording));
    json_object_set_new(json, "truncation_is_known", json_boolean(!facts->truncation_is_unknown));
    json_object_set_new(json, "cost", describe_cost(facts));
    return json;
}

static json_t *describe_profiles(Recording *recording, const ReportEntry *const *entries,
                                 size_t count, bool for_page)
{
    json_t *profiles = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(profiles, describe_entry(entries[i], for_page));
    json_t *summary = describe_recording(recording);
    json_object_set_new(summary, "profiles", profiles);
    return summary;
}

json_t *summary_describe(Recording *recording, const GPtrArray *entries)
{
    return describe_profiles(recording, (const ReportEntry *const *)entries->pdata, entries->len,
                             false);
}

/* Of all the entries together, or NULL if none has the event. */
static json_t *describe_joint_answer(const ReportEntry *const *entries, size_t count, Event event)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    const Answer *single = NULL;
    for (size_t i = 0; i < count; i++) {
        const EventEntry *part = &entries[i]->events[event];
        if (part->profile) {
            g_ptr_array_add(profiles, (gpointer)part->profile);
            single = &event_entry_stats(part, false)->answer;
        }
    }
    if (profiles->len <= 1)
        return single ? describe_answer(single) : NULL;
    g_auto(Answer) joint =
        answer_find((const Profile *const *)profiles->pdata, profiles->len, false);
    return describe_answer(&joint);
}

char *summary_format(Recording *recording, const ReportEntry *const *entries, size_t count)
{
    json_auto_t *summary = describe_profiles(recording, entries, count, true);
    json_t *answers = json_object();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        json_t *answer = describe_joint_answer(entries, count, event);
        if (answer)
            json_object_set_new(answers, EVENTS[event].name, answer);
    }
    json_object_set_new(summary, "answers", answers);
    return json_text(summary, true);
}

char *summary_format_report(Recording *recording, const GPtrArray *entries,
                            const GPtrArray *merged_pages, const GPtrArray *left_out, bool for_page)
{
    json_auto_t *summary = describe_profiles(recording, (const ReportEntry *const *)entries->pdata,
                                             entries->len, for_page);
    json_t *merged = json_array();
    for (guint i = 0; i < merged_pages->len; i++)
        json_array_append_new(merged, describe_merged(g_ptr_array_index(merged_pages, i)));
    json_object_set_new(summary, "merged", merged);
    json_auto_t *names = json_array();
    for (guint i = 0; i < left_out->len; i++)
        json_array_append_new(names, json_string(left_out->pdata[i]));
    if (left_out->len > 0)
        json_object_set(summary, "left_out", names);
    return json_text(summary, for_page);
}
