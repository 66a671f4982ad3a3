/* For the tests of pprof: a recording as the bytes of a file, and as text that can be compared. */
#pragma once

#include "format/pprof/reader.h"
#include "format/pprof/writer.h"
#include "profile/recording.h"
#include "tests/unit/stack_notation.h"

#include <inttypes.h>
#include <zlib.h>

static inline GByteArray *gunzip(const void *bytes, size_t length)
{
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = length};
    g_assert(inflateInit2(&stream, MAX_WBITS + 16) == Z_OK);
    GByteArray *plain = g_byte_array_new();
    int status = Z_OK;
    while (status == Z_OK) {
        uint8_t chunk[4096];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        g_byte_array_append(plain, chunk, sizeof chunk - stream.avail_out);
    }
    g_assert(status == Z_STREAM_END && stream.avail_in == 0);
    inflateEnd(&stream);
    return plain;
}

/* All profiles, without the compression. */
static inline GByteArray *write_pprof(Recording *recording)
{
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    pprof_write(recording, (const Profile *const *)profiles->pdata, profiles->len, out);
    fclose(out);
    return gunzip(bytes, length);
}

static inline void describe_text(GString *out, const char *key, const char *text)
{
    if (text)
        g_string_append_printf(out, " %s='%s'", key, text);
}

/* As in stack_notation.h, with all else that is known of it. */
static inline void describe_frame(GString *out, const Frame *frame)
{
    g_string_append_printf(out, "|%c:%s", frame_letter(frame), frame->name);
    if (frame->line)
        g_string_append_printf(out, ":%" PRIu32, frame->line);
    if (frame->language != LANGUAGE_JAVA && frame->tier != TIER_UNKNOWN)
        g_string_append_printf(out, " tier=%d", frame->tier);
    if (frame->is_coarse)
        g_string_append(out, " coarse");
    describe_text(out, "signature", frame->signature);
    describe_text(out, "file", frame->source_file);
    describe_text(out, "cause", frame->unnamed_cause);
    describe_text(out, "binary", frame->binary);
    describe_text(out, "id", frame->build_id);
    if (frame->address)
        g_string_append_printf(out, " at=%" PRIx64, frame->address);
}

static inline char *describe_sample(const Profile *profile, const StoredSample *sample)
{
    const Recording *recording = profile->recording;
    const StackTree *stacks = profile->stacks;
    GString *out = g_string_new(NULL);
    if (sample->time_ns != NO_TIME)
        g_string_append_printf(out, " ns=%" PRIu64, sample->time_ns);
    const Labels *labels = profile_labels(profile, sample);
    if (labels->pid)
        g_string_append_printf(out, " pid=%" PRIu32, labels->pid);
    if (labels->tid)
        g_string_append_printf(out, " tid=%" PRIu32, labels->tid);
    for (size_t i = 0; i < LABEL_COUNT; i++)
        describe_text(out, LABEL_KEYS[i], recording_name(recording, labels->texts[i]));
    g_autoptr(GSList) frames = NULL;
    for (StackId id = sample->stack; id != EMPTY_STACK; id = stack_tree_parent(stacks, id))
        frames = g_slist_prepend(frames,
                                 (Frame *)recording_frame(recording, stack_tree_top(stacks, id)));
    for (const GSList *frame = frames; frame; frame = frame->next)
        describe_frame(out, frame->data);
    return g_string_free(out, false);
}

static inline int compare_texts(gconstpointer a, gconstpointer b, gpointer unused)
{
    return strcmp(a, b);
}

static inline gboolean append_sample(gpointer text, gpointer data, gpointer out)
{
    const StoredSample *sum = data;
    g_string_append_printf(out, "%" PRIu64, sum->count);
    if (sum->weight != sum->count)
        g_string_append_printf(out, " weight=%" PRIu64, sum->weight);
    g_string_append_printf(out, "%s\n", (char *)text);
    return false;
}

/* A line for each distinct sample, sorted, that begins with its count. */
static inline void describe_samples(GString *out, const Profile *profile)
{
    g_autoptr(GTree) sums = g_tree_new_full(compare_texts, NULL, g_free, g_free);
    for (size_t i = 0; i < profile->samples->len; i++) {
        StoredSample *sum = g_memdup2(profile_sample(profile, i), sizeof *sum);
        char *text = describe_sample(profile, sum);
        const StoredSample *before = g_tree_lookup(sums, text);
        sum->count += before ? before->count : 0;
        sum->weight += before ? before->weight : 0;
        g_tree_insert(sums, text, sum);
    }
    g_tree_foreach(sums, append_sample, out);
}

static inline void describe_profile(GString *out, const Profile *profile)
{
    const ProfileIdentity *identity = &profile->identity;
    g_string_append(out, identity->name);
    Measure measure = profile->measure;
    if (measure.event != EVENT_CPU)
        describe_text(out, EVENTS[measure.event].name, UNIT_NAMES[measure.unit]);
    describe_text(out, "cgroup", identity->cgroup);
    describe_text(out, "id", identity->container_id);
    describe_text(out, "container", identity->container);
    describe_text(out, "image", identity->image);
    describe_text(out, "pod", identity->pod);
    describe_text(out, "namespace", identity->namespace);
    describe_text(out, "uid", identity->pod_uid);
    Throttling throttling = profile->throttling;
    g_string_append_printf(out, " limit=%.17g throttled=%.17g seconds=%.17g\n",
                           throttling.limit_cores, throttling.throttled_seconds,
                           profile_duration_seconds(profile));
    for (size_t i = 0; i < profile->jvms->len; i++) {
        const JvmSummary *jvm = profile_jvm(profile, i);
        g_string_append_printf(out, "jvm %d helper=%d virtual=%d", jvm->pid, jvm->helper,
                               jvm->has_virtual_threads);
        describe_text(out, "version", jvm->version);
        describe_text(out, "reason", jvm->reason);
        g_string_append_c(out, '\n');
    }
    describe_samples(out, profile);
}

static inline char *describe_recording(Recording *recording)
{
    const RecordingFacts *facts = &recording->facts;
    GString *out = g_string_new(NULL);
    g_string_append_printf(out,
                           "hz=%u start=%" PRId64 " seconds=%.17g cpu=%.17g memory=%" PRIu64 "\n",
                           facts->frequency_hz, facts->start_unix_seconds, facts->duration_seconds,
                           facts->collector_cpu_seconds, facts->peak_memory_bytes);
    if (facts->start_nanoseconds)
        g_string_append_printf(out, "start_ns=%" PRIu32 "\n", facts->start_nanoseconds);
    g_string_append_printf(out,
                           "lost=%" PRIu64 ",%" PRIu64 ",%" PRIu64 " truncation_is_unknown=%d\n",
                           facts->losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND],
                           facts->losses[EVENT_CPU].by_cause[LOSS_CGROUP_UNKNOWN],
                           facts->losses[EVENT_CPU].unexplained, facts->truncation_is_unknown);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    for (guint i = 0; i < profiles->len; i++)
        describe_profile(out, g_ptr_array_index(profiles, i));
    return g_string_free(out, false);
}

/* A file that an earlier writer wrote, with every field in use. It is never written anew. */
static inline GByteArray *read_stored_version_1(void)
{
    g_autofree char *bytes = NULL;
    size_t length = 0;
    g_assert(g_file_get_contents("tests/unit/pprof_version_1.pb.gz", &bytes, &length, NULL));
    return gunzip(bytes, length);
}
