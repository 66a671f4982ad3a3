/*
 * Nothing in the format says whether a line begins with a process, a thread or a frame. So that is
 * judged by the whole file, and in doubt a word is a frame, which is written back as it came.
 */
#include "format/folded/reader.h"

#include "base/rounding.h"
#include "format/folded/contents.h"
#include "format/folded/endings.h"
#include "format/folded/frame.h"

#include <string.h>

#define TRUNCATED_WORD "[truncated]"
#define TRUNCATION_CAUSE "not given in the folded file"
#define MAX_PROCESS_NAME_LENGTH 15 /* the kernel's */
#define NO_FRAME UINT32_MAX

/* Where threads begin. */
static const char *const FIRST_FRAMES[] = {"_start",
                                           "start_thread",
                                           "thread_start",
                                           "clone",
                                           "clone3",
                                           "__clone",
                                           "__clone3",
                                           "__libc_start_main",
                                           "runtime.main",
                                           "runtime.goexit",
                                           "runtime.mstart",
                                           "thread_native_entry",
                                           "java_start",
                                           "__libc_start_call_main",
                                           NULL};

typedef struct {
    const FoldedText *text;
    Recording *recording;
    FoldedContents contents;
    Rounding rounding;
    FrameId *frames; /* by word */
    bool has_processes;
    bool has_threads; /* after the process, if there is one */
} Reader;

static FrameId frame_of(Reader *reader, uint32_t word)
{
    if (reader->frames[word] == NO_FRAME)
        reader->frames[word] =
            folded_frame_intern(reader->recording, interner_key(reader->text->words, word));
    return reader->frames[word];
}

static const Frame *read_word(Reader *reader, uint32_t word)
{
    return recording_frame(reader->recording, frame_of(reader, word));
}

/* 1 for the first word of a line. 3 stands for all that come after the second. */
static unsigned column_of(const FoldedText *text, StackId stack)
{
    unsigned column = 0;
    for (; stack != EMPTY_STACK && column < 3; column++)
        stack = stack_tree_parent(text->stacks, stack);
    return column;
}

static bool is_in_brackets(const char *word)
{
    return word[0] == '[' && g_str_has_suffix(word, "]");
}

/* Where the id begins in async-profiler's `[main tid=12]` and `[tid=12]`, or NULL. */
static const char *find_thread_id(const char *word)
{
    const char *id = is_in_brackets(word) ? g_strrstr(word, "tid=") : NULL;
    return id && (id == word + 1 || id[-1] == ' ') ? id : NULL;
}

/* perf and async-profiler put code that they cannot name in brackets too. */
static bool may_be_thread(const char *word)
{
    return is_in_brackets(word) && !g_str_equal(word, TRUNCATED_WORD) &&
           !g_str_has_prefix(word, "[unknown") && !strstr(word, ".so") && !strstr(word, "vdso]");
}

static bool may_be_process(Reader *reader, uint32_t id)
{
    const char *word = interner_key(reader->text->words, id);
    return *word && *word != '[' && *word != '/' &&
           read_word(reader, id)->language == LANGUAGE_NATIVE &&
           !g_strv_contains(FIRST_FRAMES, read_word(reader, id)->name) && !strstr(word, "::") &&
           !strstr(word, ".so") && !strstr(word, " (");
}

/* stackcollapse-perf.pl can append -PID/TID. */
static bool is_as_short_as_a_process(const char *word)
{
    const char *ids = strrchr(word, '-');
    bool has_ids = ids && !ids[strspn(ids, "-0123456789/?")];
    return g_utf8_strlen(word, has_ids ? ids - word : (gssize)strlen(word)) <=
           MAX_PROCESS_NAME_LENGTH;
}

/* Whether a line's second word looks like the start of a stack, so that the first is no frame. */
static bool follows_process(Reader *reader, StackId second)
{
    const char *word = folded_text_top(reader->text, second);
    const Frame *frame = read_word(reader, stack_tree_top(reader->text->stacks, second));
    if (g_strv_contains(FIRST_FRAMES, frame->name))
        return true;
    const char *first =
        folded_text_top(reader->text, stack_tree_parent(reader->text->stacks, second));
    return !g_str_equal(first, "main") &&
           (is_in_brackets(word) || strstr(word, "+0x") || frame->language != LANGUAGE_NATIVE);
}

/* Only our files have `[truncated]` after the first word, which is then a process. */
static bool is_our_mark(const FoldedText *text, StackId stack)
{
    return column_of(text, stack) > 1 && g_str_equal(folded_text_top(text, stack), TRUNCATED_WORD);
}

static bool find_processes(Reader *reader)
{
    const FoldedText *text = reader->text;
    bool has_evidence = false;
    bool all_may_be = true;
    bool some_may_be = false;
    bool has_our_mark = false;
    for (StackId stack = EMPTY_STACK + 1; stack < stack_tree_size(text->stacks); stack++) {
        unsigned column = column_of(text, stack);
        if (column == 1) {
            bool may_be = may_be_process(reader, stack_tree_top(text->stacks, stack));
            some_may_be |= may_be;
            all_may_be &= may_be && is_as_short_as_a_process(folded_text_top(text, stack));
        }
        has_evidence = has_evidence || (column == 2 && follows_process(reader, stack));
        has_our_mark |= is_our_mark(text, stack);
    }
    return (has_our_mark && some_may_be) || (has_evidence && all_may_be);
}

static bool find_threads(const Reader *reader)
{
    for (StackId stack = EMPTY_STACK + 1; stack < stack_tree_size(reader->text->stacks); stack++) {
        if (column_of(reader->text, stack) == 1U + reader->has_processes &&
            !may_be_thread(folded_text_top(reader->text, stack)))
            return false;
    }
    return true;
}

/* Without its brackets, and without the id at `id`, if any, so that runs merge. */
static char *thread_name(const char *word, const char *id)
{
    const char *end = id && id > word + 1 ? id - 1 : word + strlen(word) - 1;
    return g_strndup(word + 1, end - word - 1);
}

/* `words` is the line in reverse, so its first word is at the end. */
static const char *next_word(const Reader *reader, const GArray *words)
{
    if (words->len == 0)
        return NULL;
    return interner_key(reader->text->words, g_array_index(words, uint32_t, words->len - 1));
}

static const char *take_word(const Reader *reader, GArray *words)
{
    const char *word = next_word(reader, words);
    g_array_set_size(words, words->len - 1);
    return word;
}

static void add_line(Reader *reader, Profile *profile, StackId line, GArray *words)
{
    const StackTree *stacks = reader->text->stacks;
    g_array_set_size(words, 0);
    for (StackId stack = line; stack != EMPTY_STACK; stack = stack_tree_parent(stacks, stack))
        g_array_append_vals(words, &(uint32_t){stack_tree_top(stacks, stack)}, 1);

    Sample sample = {.time_ns = NO_TIME};
    if (reader->has_processes &&
        may_be_process(reader, g_array_index(words, uint32_t, words->len - 1)))
        sample.process = take_word(reader, words);
    const char *word = next_word(reader, words);
    g_autofree char *thread = NULL;
    const char *id = word && !sample.process ? find_thread_id(word) : NULL;
    if (id || (word && reader->has_threads && (sample.process || !reader->has_processes)))
        sample.thread = thread = thread_name(take_word(reader, words), id);
    if (g_strcmp0(next_word(reader, words), TRUNCATED_WORD) == 0) {
        take_word(reader, words);
        sample.truncation = TRUNCATION_CAUSE;
        reader->recording->facts.truncation_is_unknown = false;
    }

    g_autofree FrameId *frames = g_new(FrameId, words->len);
    guint count = words->len;
    if (count > 0 && folded_contents_ending(&reader->contents, reader->text, line,
                                            reader->recording, &frames[count - 1]))
        count--;
    for (guint i = 0; i < count; i++)
        frames[i] = frame_of(reader, g_array_index(words, uint32_t, words->len - 1 - i));
    sample.frames = frames;
    sample.frame_count = words->len;
    G_GNUC_UNUSED g_autofree char *labels = ending_label_sample(reader->recording, &sample);

    /* A line of bytes or time does not say how many events it stands for. */
    sample.weight = rounding_divide(&reader->rounding, folded_text_count(reader->text, line));
    uint64_t events = reader->contents.measure.unit == UNIT_SAMPLES ? sample.weight : 1;
    if (events > 0)
        profile_add_samples(profile, &sample, events);
}

Recording *folded_read(Input *input, const char *path, StatedMeasure stated, size_t *line_number,
                       GError **error)
{
    g_auto(FoldedText) text = {0};
    Reader reader = {.text = &text};
    if (!folded_text_read(&text, input, line_number, error) ||
        !folded_contents_find(&text, path, stated, &reader.contents, error))
        return NULL;

    g_autofree FrameId *frames = reader.frames = g_new(FrameId, interner_count(text.words));
    for (guint i = 0; i < interner_count(text.words); i++)
        frames[i] = NO_FRAME;
    reader.recording = recording_new();
    reader.rounding = rounding_by(reader.contents.divisor);
    reader.has_processes = find_processes(&reader);
    reader.has_threads = find_threads(&reader);

    RecordingFacts *facts = &reader.recording->facts;
    facts->frequency_hz = reader.contents.frequency_hz;
    facts->truncation_is_unknown = true; /* until a line has the mark */
    Profile *profile =
        recording_add_profile(reader.recording, &(ProfileIdentity){0}, reader.contents.measure);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));
    for (StackId line = EMPTY_STACK + 1; line < stack_tree_size(text.stacks); line++) {
        if (folded_text_count(&text, line) > 0)
            add_line(&reader, profile, line, words);
    }
    return reader.recording;
}
