#include "format/import/profile_file.h"

#include "format/bounds.h"
#include "format/file_kinds.h"
#include "format/jfr/reader.h"
#include "format/pprof/reader.h"

/* In the order in which they come off. */
static const char *const ENDINGS[] = {".gz",     ".txt",       ".pb",      ".pprof", ".prof",
                                      ".folded", ".collapsed", ".samples", ".jfr"};

const char *path_label(const char *path)
{
    return g_str_equal(path, STDIN_PATH) ? "stdin" : path;
}

bool path_is_of_window(const char *path)
{
    return g_regex_match_simple("(^|/)\\d{12,}-\\d{8}T\\d{6}\\.\\d{3}Z-\\d+ms\\.pb\\.gz$", path,
                                G_REGEX_RAW, 0);
}

char *path_stem(const char *path)
{
    char *stem = g_path_get_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        if (g_str_has_suffix(stem, ENDINGS[i]) && !g_str_equal(stem, ENDINGS[i]))
            stem[strlen(stem) - strlen(ENDINGS[i])] = '\0';
    }
    char *dot = strrchr(stem, '.');
    Event event = dot && dot != stem ? event_named(dot + 1) : EVENT_COUNT;
    if (event != EVENT_COUNT && event != EVENT_CPU)
        *dot = '\0';
    return stem;
}

/* A long recording of ours must open again, so only the limit of every input applies to it. */
static Recording *read_pprof(Input *input, bool is_ours, GError **error)
{
    size_t limit = is_ours ? MAX_INPUT_BYTES : MAX_PPROF_BYTES;
    if (!input_fill(input, limit + 1, error))
        return NULL;
    size_t length;
    const char *bytes = input_bytes(input, &length);
    if (length <= limit)
        return pprof_read((const uint8_t *)bytes, length, error);
    fail(error, "it is no text, and another profiler's pprof file may hold only %d MiB",
         MAX_PPROF_MIB);
    return NULL;
}

static Recording *read_jfr(Input *input, const char *label, StatedMeasure stated,
                           GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
    Recording *recording =
        jfr_read(input, event_set_complete(stated.events ?: ALL_EVENTS), own, error);
    for (guint i = 0; warnings && i < own->len; i++)
        g_ptr_array_add(warnings, g_strdup_printf("%s: %s", label, (char *)own->pdata[i]));
    return recording;
}

static Recording *read_any(int fd, const char *label, StatedMeasure stated, FileNotes *notes,
                           size_t *line_number, GError **error)
{
    g_autoptr(Input) input = input_new(fd, error);
    if (!input || !input_fill(input, FORMAT_HEAD_SIZE, error))
        return NULL;
    size_t length;
    const char *head = input_bytes(input, &length);
    length = MIN(length, FORMAT_HEAD_SIZE);
    if (!file_kind_check(head, length, error))
        return NULL;
    notes->kind = file_kind_is_jfr(head, length)     ? FILE_JFR
                  : file_kind_is_pprof(head, length) ? FILE_PPROF
                                                     : FILE_FOLDED;
    if (notes->kind == FILE_JFR)
        return read_jfr(input, label, stated, notes->warnings, error);
    return notes->kind == FILE_FOLDED
               ? folded_read(input, label, stated, line_number, error)
               : read_pprof(input, pprof_begins_as_ours((const uint8_t *)head, length), error);
}

/* A pprof file may be an idle window of the agent, but empty text comes from a failed command. */
static bool check_profile_count(const Recording *recording, bool is_folded, GError **error)
{
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    if (profiles->len == 0 && is_folded)
        return fail(error, "it is empty, or has no samples");
    return profiles->len <= MAX_PROFILES_IN_FILE ||
           fail(error, "it holds more than %d profiles", MAX_PROFILES_IN_FILE);
}

Recording *profile_file_read(int fd, const char *label, StatedMeasure stated, FileNotes *notes,
                             GError **error)
{
    size_t line_number = 0;
    Recording *recording = read_any(fd, label, stated, notes, &line_number, error);
    if (recording && !check_profile_count(recording, notes->kind == FILE_FOLDED, error))
        g_clear_pointer(&recording, recording_free);
    if (!recording && line_number > 0)
        g_prefix_error(error, "%s:%zu: ", label, line_number);
    else if (!recording)
        g_prefix_error(error, "%s: ", label);
    return recording;
}
