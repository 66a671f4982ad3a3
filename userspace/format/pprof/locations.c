#include "format/pprof/locations.h"

#include "format/folded/endings.h"
#include "format/folded/frame.h"
#include "format/folded/java_names.h"
#include "profile/recording.h"
#include "profile/stable_frames.h"

#include <inttypes.h>

#define NO_LANGUAGE LANGUAGE_COUNT

static const char *const JVM_SOURCES[] = {".java", ".kt", ".scala", ".groovy", ".clj", NULL};

/* Where a location's frames are. */
typedef struct {
    guint first;
    guint count; /* 0 until it is needed */
} Run;

struct Locations {
    Unpacked *file;
    bool is_ours;
    Recording *recording;
    GArray *frames;      /* of FrameId, those of each location in a row */
    Run *runs;           /* by the index of a location */
    GHashTable *guesses; /* by the address of a name: the Frame that it suggests */
};

/* What a mapping says of all code in it. */
typedef struct {
    Language language; /* or NO_LANGUAGE */
    Tier tier;
    const char *binary;
    const char *build_id;
} Origin;

Locations *locations_new(Unpacked *file, bool is_ours, Recording *recording)
{
    Locations *locations = g_new(Locations, 1);
    *locations = (Locations){
        .file = file,
        .is_ours = is_ours,
        .recording = recording,
        .frames = g_array_new(false, false, sizeof(FrameId)),
        .runs = g_new0(Run, file->message->n_locations),
        .guesses = g_hash_table_new(NULL, NULL),
    };
    return locations;
}

void locations_free(Locations *locations)
{
    g_array_unref(locations->frames);
    g_free(locations->runs);
    g_hash_table_unref(locations->guesses);
    g_free(locations);
}

/* Returns false if it is none of PPROF_KIND_NAMES. */
static bool take_kind_named(Origin *origin, const char *name)
{
    for (Language language = 0; name && *name == '[' && language < LANGUAGE_COUNT; language++) {
        for (Tier tier = 0; tier < TIER_COUNT; tier++) {
            if (g_str_equal(name, PPROF_KIND_NAMES[language][tier])) {
                origin->language = language;
                origin->tier = tier;
                return true;
            }
        }
    }
    return false;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static Language language_of_binary(const char *path)
{
    const char *name = base_name(path);
    if (g_str_has_prefix(name, "[kernel") || g_str_has_prefix(name, "vmlinux") ||
        g_str_has_suffix(name, ".ko") || strstr(name, ".ko."))
        return LANGUAGE_KERNEL;
    /* perf gives generated code one of these for a file. */
    bool is_generated = g_str_has_prefix(path, "//anon") || g_str_has_prefix(name, "perf-") ||
                        g_str_has_prefix(name, "jitted-");
    return path[0] == '/' && !is_generated ? LANGUAGE_NATIVE : NO_LANGUAGE;
}

static Origin find_origin(Locations *locations, const Pprof__Mapping *mapping)
{
    if (!mapping)
        return (Origin){.language = NO_LANGUAGE};
    Origin origin = {
        .language = NO_LANGUAGE,
        .binary = unpacked_text(locations->file, mapping->file),
        .build_id = unpacked_text(locations->file, mapping->build_id),
    };
    if (take_kind_named(&origin, unpacked_text(locations->file, mapping->kind)) || !origin.binary)
        return origin;
    if (locations->is_ours && take_kind_named(&origin, origin.binary)) {
        origin.binary = NULL;
        return origin;
    }
    origin.language = language_of_binary(origin.binary);
    if (locations->is_ours && origin.language == NO_LANGUAGE)
        origin.language = LANGUAGE_NATIVE;
    return origin;
}

static const Frame *guess_from_name(Locations *locations, const char *name)
{
    const Frame *guess = g_hash_table_lookup(locations->guesses, name);
    if (!guess) {
        guess =
            recording_frame(locations->recording, folded_frame_intern(locations->recording, name));
        g_hash_table_insert(locations->guesses, (gpointer)name, (gpointer)guess);
    }
    return guess;
}

/* The best evidence is the source file, then the binary. A name of Go can pass for Java. */
static void classify_foreign(Locations *locations, Frame *frame)
{
    const char *ending = frame->source_file ? strrchr(base_name(frame->source_file), '.') : NULL;
    bool has_jvm_source = ending && g_strv_contains(JVM_SOURCES, ending);
    if (!has_jvm_source && (ending || frame->language != NO_LANGUAGE)) {
        if (g_strcmp0(ending, ".py") == 0)
            frame->language = LANGUAGE_PYTHON;
        else if (frame->language == NO_LANGUAGE)
            frame->language = LANGUAGE_NATIVE;
        return;
    }
    const Frame *guess = guess_from_name(locations, frame->name);
    frame->name = guess->name;
    frame->language = has_jvm_source ? LANGUAGE_JAVA : guess->language;
    frame->tier = guess->tier;
    frame->line = frame->line ?: guess->line;
    frame->source_file = frame->source_file ?: guess->source_file;
}

/* The name has the offset in the file, which is the same in every run. */
static FrameId intern_without_name(Locations *locations, const Pprof__Location *location,
                                   const Pprof__Mapping *mapping, const Origin *origin)
{
    g_autofree char *name =
        mapping && origin->binary
            ? g_strdup_printf("%.255s+0x%" PRIx64, base_name(origin->binary),
                              location->address - mapping->start + mapping->file_offset)
            : g_strdup_printf("0x%" PRIx64, location->address);
    Frame frame = {
        .name = location->address ? name : NULL,
        .language = origin->language == LANGUAGE_KERNEL ? LANGUAGE_KERNEL : LANGUAGE_NATIVE,
        .binary = origin->binary,
        .build_id = origin->build_id,
    };
    return stable_frame_intern(locations->recording, &frame);
}

/* The KERNEL_SUFFIX makes it a kernel frame, unless our own mapping gives another language. */
static FrameId intern_named(Locations *locations, Frame frame, bool is_inlined)
{
    bool kind_is_sure = locations->file->message->facts && frame.language != NO_LANGUAGE;
    g_autofree char *bare_name = NULL;
    if (g_str_has_suffix(frame.name, KERNEL_SUFFIX) &&
        (!kind_is_sure || frame.language == LANGUAGE_KERNEL)) {
        frame.name = bare_name = g_strndup(frame.name, strlen(frame.name) - strlen(KERNEL_SUFFIX));
        frame.language = LANGUAGE_KERNEL;
    } else if (!locations->is_ours || frame.language == NO_LANGUAGE) {
        classify_foreign(locations, &frame);
    }
    if (is_inlined && frame_is_java(&frame)) {
        frame.tier = TIER_INLINED;
        frame.binary = frame.build_id = NULL;
        frame.address = 0;
    }
    return stable_frame_intern(locations->recording, &frame);
}

/* Kotlin allows a name such as `adds up (twice)`, so a list must follow the name without a space.
 */
static size_t find_parameters(const char *name)
{
    const char *list = strrchr(name, '(');
    return list && list > name && list[-1] != ' ' && g_str_has_suffix(list, ")") ? list - name : 0;
}

/* Takes off the parameters that we gave to an overload's name. NULL if it has none. */
static char *plain_name(const Locations *locations, const Pprof__Function *function,
                        const Frame *frame)
{
    if (!locations->is_ours || !frame->name || !frame_is_java(frame))
        return NULL;
    bool was_rewritten = !locations->file->message->facts;
    size_t length = was_rewritten ? find_parameters(frame->name) : function->plain_name_bytes;
    return length ? g_strndup(frame->name, strnlen(frame->name, length)) : NULL;
}

static bool add_line(Locations *locations, const Pprof__Location *location, size_t index,
                     const Pprof__Mapping *mapping, GError **error)
{
    Unpacked *file = locations->file;
    static const Pprof__Line no_line = PPROF__LINE__INIT;
    const Pprof__Line *line = location->n_lines > 0 ? location->lines[index] : &no_line;
    const Pprof__Function *function = unpacked_find(file->functions, line->function_id);
    if (!function && line->function_id != 0)
        return fail(error, "there is no function %" PRIu64, line->function_id);

    Origin origin = find_origin(locations, mapping);
    Frame frame = {
        .name = function ? unpacked_text(file, function->name ?: function->system_name) : NULL,
        .language = origin.language,
        .tier = origin.tier,
        .line = line->number > 0 && line->number <= UINT32_MAX ? line->number : 0,
        .is_coarse = line->is_coarse,
        .signature = function ? unpacked_signature(file, function) : NULL,
        .source_file = function ? unpacked_text(file, function->source_file) : NULL,
        .unnamed_cause = unpacked_text(file, line->unnamed_cause),
        .binary = origin.binary,
        .build_id = origin.build_id,
        .address = locations->is_ours ? location->address : 0, /* others' is an instruction's */
    };
    g_autofree char *plain = plain_name(locations, function, &frame);
    frame.name = plain ?: frame.name;
    FrameId id = frame.name ? intern_named(locations, frame, index + 1 < location->n_lines)
                            : intern_without_name(locations, location, mapping, &origin);
    g_array_append_val(locations->frames, id);
    return unpacked_check_texts(file, error);
}

static bool add_location(Locations *locations, const Pprof__Location *location, GError **error)
{
    const Pprof__Mapping *mapping = unpacked_find(locations->file->mappings, location->mapping_id);
    if (!mapping && location->mapping_id != 0)
        return fail(error, "there is no mapping %" PRIu64, location->mapping_id);
    for (size_t i = location_frame_count(location); i > 0; i--) {
        if (!add_line(locations, location, i - 1, mapping, error))
            return false;
    }
    return true;
}

/* async-profiler's converter ends stacks of allocations and locks in a class, as if in code. */
static void take_class(Locations *locations, Event event)
{
    const Pprof__Profile *file = locations->file->message;
    if ((event != EVENT_ALLOC && event != EVENT_LOCK) || file->n_mappings != 1 ||
        g_strcmp0(unpacked_text(locations->file, file->mappings[0]->file), "async-profiler") != 0)
        return;
    FrameId *last = &g_array_index(locations->frames, FrameId, locations->frames->len - 1);
    g_autofree char *name =
        java_names_recognize_class(recording_frame(locations->recording, *last)->name);
    if (name && (java_names_is_capitalized(name) || g_str_has_suffix(name, "[]")))
        *last = ending_of_class(locations->recording, event, name);
}

bool locations_append(Locations *locations, size_t index, Event leaf_of, GArray *frames,
                      GError **error)
{
    Run *run = &locations->runs[index];
    if (run->count == 0) {
        const Pprof__Location *location = locations->file->message->locations[index];
        run->first = locations->frames->len;
        if (!add_location(locations, location, error)) {
            g_prefix_error(error, "location %" PRIu64 ": ", location->id);
            return false;
        }
        take_class(locations, leaf_of);
        run->count = locations->frames->len - run->first;
    }
    g_array_append_vals(frames, &g_array_index(locations->frames, FrameId, run->first), run->count);
    return true;
}
