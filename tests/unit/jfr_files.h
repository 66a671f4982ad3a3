/* For the tests of JFR: our own files in memory, and hand-made ones as async-profiler lays them
 * out. */
#pragma once

#include "base/clock.h"
#include "base/fd.h"
#include "format/jfr/encoding.h"
#include "format/jfr/reader.h"
#include "format/jfr/writer.h"
#include "tests/unit/pprof_files.h"

#include <sys/mman.h>

static inline Recording *read_jfr(const void *bytes, size_t length, GError **error)
{
    scoped_fd int fd = memfd_create("jfr", MFD_CLOEXEC);
    g_assert(write_all(fd, bytes, length) && lseek(fd, 0, SEEK_SET) == 0);
    g_autoptr(Input) input = input_new(fd, error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    return input ? jfr_read(input, ALL_EVENTS, warnings, error) : NULL;
}

static inline GString *write_jfr(const Recording *recording)
{
    JfrPlan plan;
    g_assert(jfr_plan(&plan, recording, NULL));
    g_autofree char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    jfr_write(&plan, out);
    fclose(out);
    return g_string_new_len(bytes, (gssize)length);
}

/* With all that JFR can hold, and nothing else. */
static inline Recording *recording_for_jfr(void)
{
    static const char *const ENDINGS[EVENT_COUNT] = {[EVENT_WALL] = "|O:[lock a.Ledger]",
                                                     [EVENT_LOCK] = "|O:[lock a.Ledger]",
                                                     [EVENT_HOLDER] = "|O:[lock a.Ledger]",
                                                     [EVENT_ALLOC] = "|O:a.Ledger"};
    Recording *recording = recording_new();
    recording->facts = (RecordingFacts){.id = UINT64_MAX - 1,
                                        .frequency_hz = 19,
                                        .start_unix_seconds = 1700000000,
                                        .start_nanoseconds = 7,
                                        .duration_seconds = 10,
                                        .losses[EVENT_CPU].unexplained = 3};
    ProfileIdentity identity = {"shop/api/app", "/pods/1", "0123", "app",
                                "app:1",        "api",     "shop", "4567"};
    for (Event event = 0; event < EVENT_COUNT; event++) {
        Profile *profile = recording_add_profile(recording, &identity, measure_of(event));
        profile->throttling = (Throttling){.limit_cores = 1.5, .throttled_seconds = 0.25};
        Sample sample = {.time_ns = SECOND_NS, .weight = 3000000001, .pid = 7, .tid = 8};
        sample.process = "java";
        sample.thread = "w\xc3\xb6rker";
        sample.class_name = ENDINGS[event] ? "a.Ledger" : NULL;
        sample.state = ENDINGS[event] && event != EVENT_ALLOC ? "lock" : NULL;
        g_autofree char *frames = g_strconcat(
            "N:start|S:call_stub|T:a.B.run:3|1:a.B$C.d:4|I:a.E.f|C:G.h|P:main|V:tick|K:vfs_read",
            ENDINGS[event], NULL);
        add_samples(recording, profile, sample, frames, 2);
    }
    return recording;
}

/* The ids of the hand-made types, which are their places in FOREIGN_TYPES. */
enum {
    ID_LONG = 2,
    ID_BOOLEAN,
    ID_STRING,
    ID_SYMBOL,
    ID_CLASS,
    ID_METHOD,
    ID_FRAME_TYPE,
    ID_FRAME,
    ID_TRACE,
    ID_THREAD,
    ID_STATE,
    ID_SETTING,
    ID_EXECUTION,
    ID_WALL,
    ID_CPU_TIME,
    ID_TLAB,
    ID_PARK,
    ID_NESTED,
    ID_OUTSIDE_TLAB,
    ID_ALLOCATION,
};

/* A name, then fields: `:` and the id of a value's type, `*` of a key's, `[` of an array's. */
/* clang-format off */
static const char *const FOREIGN_TYPES[] = {
    "long",
    "boolean",
    "java.lang.String",
    "jdk.types.Symbol string:4",
    "java.lang.Class name*5",
    "jdk.types.Method type*6 name*5 descriptor*5",
    "jdk.types.FrameType description:4",
    "jdk.types.StackFrame method*7 lineNumber:2 type*8",
    "jdk.types.StackTrace truncated:3 frames[9",
    "java.lang.Thread osThreadId:2 javaName:4",
    "jdk.types.ThreadState name:4",
    "jdk.ActiveSetting name:4 value:4",
    "jdk.ExecutionSample startTime:2 sampledThread*11 stackTrace*10 state*12",
    "profiler.WallClockSample startTime:2 sampledThread*11 stackTrace*10 state*12 samples:2 timeSpan:2",
    "jdk.CPUTimeSample startTime:2 eventThread*11 stackTrace*10 samplingPeriod:2",
    "jdk.ObjectAllocationInNewTLAB startTime:2 eventThread*11 stackTrace*10 objectClass*6 tlabSize:2",
    "jdk.ThreadPark startTime:2 duration:2 eventThread*11 stackTrace*10 parkedClass*6",
    "test.Nested itself:19",
    "jdk.ObjectAllocationOutsideTLAB startTime:2 eventThread*11 stackTrace*10 objectClass*6 allocationSize:2",
    "jdk.ObjectAllocationSample startTime:2 eventThread*11 stackTrace*10 objectClass*6 weight:2",
};
/* clang-format on */

#define put_event(file, ...)                                                                       \
    do {                                                                                           \
        size_t event_start = (file)->len;                                                          \
        put_numbers(file, __VA_ARGS__);                                                            \
        end_event(file, event_start);                                                              \
    } while (false)

static inline void put_words(GString *out, Interner *strings, const char *words)
{
    g_auto(GStrv) each = g_strsplit(words, " ", 0);
    put_numbers(out, interner_add_text(strings, each[0]), g_strv_length(each) / 2);
    for (char **word = each + 1; *word; word++)
        put_number(out, interner_add_text(strings, *word));
}

static inline void put_foreign_type(GString *tree, Interner *strings, size_t index)
{
    g_auto(GStrv) words = g_strsplit(FOREIGN_TYPES[index], " ", 0);
    g_autofree char *type = g_strdup_printf("class name %s id %zu", words[0], ID_LONG + index);
    put_words(tree, strings, type);
    put_number(tree, g_strv_length(words) - 1);
    for (char **word = words + 1; *word; word++) {
        const char *mark = strpbrk(*word, ":*[");
        g_autofree char *field =
            g_strdup_printf("field name %.*s class %s%s", (int)(mark - *word), *word, mark + 1,
                            *mark == '*'   ? " constantPool true"
                            : *mark == '[' ? " dimension 1"
                                           : "");
        put_words(tree, strings, field);
        put_number(tree, 0);
    }
}

static inline void put_text_pool(GString *file, uint64_t type, const char *texts)
{
    g_auto(GStrv) each = g_strsplit(texts, "|", 0);
    put_numbers(file, type, g_strv_length(each));
    for (size_t i = 0; each[i]; i++) {
        put_number(file, i + 1);
        put_text(file, each[i]);
    }
}

/*
 * Stack 1 is `a.B.c:12`, and stack 2 that with `read` on top. The threads are named in UTF-16, in
 * Latin-1 and by a constant. Class 2 is a lock's. A tick is a millisecond.
 */
static inline GString *foreign_file_begin(void)
{
    GString *file = g_string_new(NULL);
    g_string_set_size(file, sizeof(JfrHeader));
    g_autoptr(Interner) strings = interner_new();
    g_autoptr(GString) tree = g_string_new(NULL);
    put_words(tree, strings, "root");
    put_number(tree, G_N_ELEMENTS(FOREIGN_TYPES));
    for (size_t i = 0; i < G_N_ELEMENTS(FOREIGN_TYPES); i++)
        put_foreign_type(tree, strings, i);
    put_numbers(file, JFR_METADATA_ID, 0, 0, 0, interner_count(strings));
    for (uint32_t id = 0; id < interner_count(strings); id++)
        put_text(file, interner_key(strings, id));
    g_string_append_len(file, tree->str, (gssize)tree->len);
    end_event(file, sizeof(JfrHeader));

    size_t start = file->len;
    put_numbers(file, JFR_CHECKPOINT_ID, 0, 0, 0, 0, 8);
    put_text_pool(file, ID_STRING, "pooled");
    put_text_pool(file, ID_SYMBOL, "a/B|c|(I)V|java/util/concurrent/locks/StampedLock|read|()L;");
    put_text_pool(file, ID_FRAME_TYPE, "Interpreted|Native");
    put_text_pool(file, ID_STATE, "STATE_DEFAULT|STATE_RUNNABLE|STATE_SLEEPING");
    put_numbers(file, ID_CLASS, 2, 1, 1, 2, 4);
    put_numbers(file, ID_METHOD, 2, 1, 1, 2, 3, 2, 0, 5, 6);
    put_numbers(file, ID_TRACE, 2, 1, false, 1, 1, 12, 1, 2, false, 2, 2, 0, 2, 1, 12, 1);
    put_numbers(file, ID_THREAD, 3, 1, 101, JFR_UTF16, 2, 0xd83d, 0xde00, 2, 102, JFR_POOLED, 1, 3,
                103, JFR_LATIN1, 1);
    g_string_append_c(file, '\xe4');
    end_event(file, start);
    return file;
}

static inline void put_setting(GString *file, const char *name, const char *value)
{
    size_t start = file->len;
    put_number(file, ID_SETTING);
    put_text(file, name);
    put_text(file, value);
    end_event(file, start);
}

static inline void foreign_file_end(GString *file, uint64_t start_seconds, uint64_t seconds)
{
    JfrHeader header = {
        .magic = JFR_MAGIC,
        .major = GUINT16_TO_BE(2),
        .size = GUINT64_TO_BE(file->len),
        .metadata_offset = GUINT64_TO_BE(sizeof header),
        .start_unix_ns = GUINT64_TO_BE(start_seconds * SECOND_NS),
        .duration_ns = GUINT64_TO_BE(seconds * SECOND_NS),
        .ticks_per_second = GUINT64_TO_BE(1000),
        .flags = JFR_HAS_SHORT_NUMBERS,
    };
    memcpy(file->str, &header, sizeof header);
}
