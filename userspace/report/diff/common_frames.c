#include "report/diff/common_frames.h"

#include "base/hash.h"
#include "format/folded/frame.h"
#include "format/folded/java_names.h"
#include "profile/frame_roles.h"
#include "profile/model.h"

#include <string.h>

#define LIBRARY_ENDING ".so"

typedef struct {
    bool lines;
    bool kernel;
    /* Whether code without a symbol is named like `libz.so+0x5a30`, and like `libz.so`. */
    bool offsets, bare_libraries;
} Traits;

struct CommonFrames {
    bool keeps_lines; /* both sides have them */
    bool drops_lines; /* only one has */
    bool keeps_offsets;
    GHashTable *kinds; /* by name: a frame that says more of it than "native" */
};

/*
 * A new `libz.so` for our `libz.so.1+0x5a30`, async-profiler's `/usr/lib/libz.so.1.2.13` and perf's
 * `[libz.so.1.2.13]`. Else NULL.
 */
static char *library_of(const char *name)
{
    const char *slash = strrchr(name, '/');
    const char *file = slash ? slash + 1 : name + (*name == '[');
    const char *ending = g_strrstr(file, LIBRARY_ENDING);
    if (!ending)
        return NULL;
    ending += strlen(LIBRARY_ENDING);
    const char *rest = ending + strspn(ending, ".0123456789");
    bool is_library = !*rest || g_str_equal(rest, "]") || g_str_has_prefix(rest, "+0x");
    return is_library ? g_strndup(file, ending - file) : NULL;
}

static Traits traits_of(const Recording *recording)
{
    Traits traits = {0};
    for (FrameId id = 0; id < recording_frame_count(recording); id++) {
        const Frame *frame = recording_frame(recording, id);
        g_autofree char *library =
            frame->language == LANGUAGE_NATIVE ? library_of(frame->name) : NULL;
        traits.lines |= frame_is_managed(frame) && frame->line > 0;
        traits.kernel |= frame->language == LANGUAGE_KERNEL;
        traits.offsets |= library && strstr(frame->name, "+0x");
        traits.bare_libraries |= library && !strstr(frame->name, "+0x");
    }
    return traits;
}

/*
 * A folded file does not say what a function is written in, and perf and bcc mark kernel frames
 * only on request, so the other side tells. It cannot for a name that it has as native code too,
 * such as the kernel's memset or Python's read, unless that is a Java method's.
 */
static void note_languages(GHashTable *kinds, const Recording *recording, bool with_kernel)
{
    g_autoptr(GHashTable) native = g_hash_table_new(text_hash, g_str_equal);
    for (FrameId id = 0; id < recording_frame_count(recording); id++) {
        const Frame *frame = recording_frame(recording, id);
        if (frame->language == LANGUAGE_NATIVE)
            g_hash_table_add(native, (gpointer)frame->name);
    }
    for (FrameId id = 0; id < recording_frame_count(recording); id++) {
        const Frame *frame = recording_frame(recording, id);
        bool tells =
            frame->language == LANGUAGE_JAVA || !g_hash_table_contains(native, frame->name);
        if (tells && (with_kernel || frame->language != LANGUAGE_KERNEL))
            g_hash_table_insert(kinds, (gpointer)frame->name, (gpointer)frame);
    }
}

CommonFrames *common_frames_new(Recording *const sides[2])
{
    Traits before = traits_of(sides[0]);
    Traits after = traits_of(sides[1]);
    CommonFrames *common = g_new(CommonFrames, 1);
    *common = (CommonFrames){
        .keeps_lines = before.lines && after.lines,
        .drops_lines = before.lines != after.lines,
        .keeps_offsets =
            (before.offsets || !before.bare_libraries) && (after.offsets || !after.bare_libraries),
        .kinds = g_hash_table_new(text_hash, g_str_equal),
    };
    note_languages(common->kinds, sides[0], !after.kernel);
    note_languages(common->kinds, sides[1], !before.kernel);
    return common;
}

void common_frames_free(CommonFrames *common)
{
    g_hash_table_unref(common->kinds);
    g_free(common);
}

/* A folded file leaves the line in the name of a function whose language it could not tell. */
static uint32_t take_line_of_method(const CommonFrames *common, char *name)
{
    g_autofree char *bare = g_strdup(name);
    folded_frame_take_line(bare);
    g_autofree char *method = java_names_recognize(bare, true);
    const Frame *known = g_hash_table_lookup(common->kinds, bare);
    return method || (known && frame_is_managed(known)) ? folded_frame_take_line(name) : 0;
}

static FrameId intern_native(const CommonFrames *common, const Frame *native, Recording *aligned)
{
    const char *given = native->name;
    g_autofree char *library = common->keeps_offsets ? NULL : library_of(given);
    g_autofree char *name = g_strdup(given);
    uint32_t line = take_line_of_method(common, name);
    const Frame *known = library ? NULL : g_hash_table_lookup(common->kinds, name);
    if (known && native->binary && frame_is_managed(known))
        known = NULL; /* a frame that names its binary is native for certain */

    Frame frame = {.name = library ?: (known || common->drops_lines ? name : given),
                   .language = LANGUAGE_NATIVE};
    if (known) {
        frame.language = known->language;
        frame.tier = frame_is_managed(known) ? TIER_UNKNOWN : known->tier;
    }
    if (frame_is_managed(&frame) && common->keeps_lines)
        frame.line = line;
    return recording_intern_frame(aligned, &frame);
}

FrameId common_frames_intern(const CommonFrames *common, const Frame *given, Recording *aligned)
{
    if (given->language == LANGUAGE_NATIVE)
        return intern_native(common, given, aligned);
    Frame frame = {.name = given->name, .language = given->language, .tier = given->tier};
    if (frame_is_managed(given) && common->keeps_lines)
        frame.line = given->line;
    return recording_intern_frame(aligned, &frame);
}

bool common_frames_is_library(const Frame *frame)
{
    return frame->language == LANGUAGE_NATIVE && g_str_has_suffix(frame->name, LIBRARY_ENDING);
}
