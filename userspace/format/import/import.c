#include "format/import/import.h"

#include "base/fd.h"
#include "base/messages.h"
#include "format/bounds.h"
#include "format/import/profile_file.h"
#include "format/import/stored_report.h"
#include "profile/ids.h"
#include "profile/merge.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SAME_SAMPLES_WARNING "%s is left out, as it holds the same samples as %s"

typedef struct {
    Import *import;
    StatedMeasure stated;
    Merge *merge;
    GHashTable
        *paths; /* of what has been read: by inode_of(), describe_file() and describe_profile() */
    GHashTable *report_files; /* a set: the inodes of both data files of each report's profiles */
    GPtrArray *unnamed_stems; /* of the files whose profiles have no identity */
    EventSet unnamed_events;
} Importer;

/* The key of a file in the tables, or NULL if there is no such file. */
static gpointer inode_of(const char *path)
{
    struct stat status;
    if (!path || g_str_equal(path, STDIN_PATH) || stat(path, &status) < 0)
        return NULL;
    return GSIZE_TO_POINTER(id_combine(status.st_dev, status.st_ino));
}

static gpointer folder_inode_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return inode_of(folder);
}

/* Warns if an earlier path has the same `key`, and else notes this one. */
static bool is_repeated(Importer *importer, gpointer key, const char *path)
{
    const char *earlier = g_hash_table_lookup(importer->paths, key);
    if (!earlier) {
        if (key)
            g_hash_table_insert(importer->paths, key, g_strdup(path));
        return false;
    }
    /* A file may repeat hundreds of profiles. */
    GPtrArray *warnings = importer->import->warnings;
    g_autofree char *text = g_strdup_printf(SAME_SAMPLES_WARNING, path, earlier);
    if (warnings->len == 0 || !g_str_equal(warnings->pdata[warnings->len - 1], text))
        g_ptr_array_add(warnings, g_steal_pointer(&text));
    return true;
}

/* The same for NAME.folded and NAME.pb.gz. */
static gpointer describe_file(const char *path, const Recording *recording)
{
    g_autofree char *stem = path_stem(path);
    uint64_t key = id_combine_text(GPOINTER_TO_SIZE(folder_inode_of(path)), stem);
    for (Event event = 0; event < EVENT_COUNT; event++)
        key = id_combine(key, recording->totals[event].weight);
    return GSIZE_TO_POINTER(key);
}

static bool repeats_pprof(Importer *importer, const char *path, const Recording *recording,
                          bool is_folded)
{
    gpointer key = describe_file(path, recording);
    if (!is_folded)
        g_hash_table_insert(importer->paths, key, g_strdup(path));
    return is_folded && g_hash_table_contains(importer->paths, key) &&
           is_repeated(importer, key, path);
}

/*
 * The same for a profile and its copy, in whatever order that has the samples. The id and the name
 * do not suffice: queries of one range for different pids have both in common.
 */
static gpointer describe_profile(const Profile *profile, uint64_t recording_id)
{
    uint64_t key = id_combine(recording_id, profile->measure.event);
    for (size_t i = 0; i < profile->samples->len; i++)
        key +=
            id_combine(0, profile_sample(profile, i)->time_ns) * profile_sample(profile, i)->weight;
    const ProfileIdentity *identity = &profile->identity;
    key = id_combine_text(id_combine_text(key, identity->container_id), identity->cgroup);
    return GSIZE_TO_POINTER(id_combine_text(key, identity->name));
}

/* A new array of those that have samples, without copies of what has been read. */
static GPtrArray *list_new_profiles(Importer *importer, Recording *recording, const char *label)
{
    g_autoptr(GPtrArray) all = recording_ranked_profiles(recording);
    GPtrArray *profiles = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        if (!profile_has_identity(all->pdata[i]) ||
            !is_repeated(importer, describe_profile(all->pdata[i], recording->facts.id), label))
            g_ptr_array_add(profiles, all->pdata[i]);
    }
    return profiles;
}

/* NAME.folded and NAME.alloc.folded are two events of NAME. */
static void note_unnamed(Importer *importer, const char *label, EventSet events)
{
    g_autofree char *stem = path_stem(label);
    if ((events & importer->unnamed_events) ||
        (events &&
         !g_ptr_array_find_with_equal_func(importer->unnamed_stems, stem, g_str_equal, NULL)))
        g_ptr_array_add(importer->unnamed_stems, g_steal_pointer(&stem));
    importer->unnamed_events |= events;
}

static void name_after_files(Recording *recording, const GPtrArray *stems)
{
    char **texts = (char **)stems->pdata;
    g_autofree char *name = stems->len > 2
                                ? g_strdup_printf("%s+%u", texts[0], stems->len - 1)
                                : g_strjoin("+", texts[0], stems->len == 2 ? texts[1] : NULL, NULL);
    for (size_t i = 0; i < recording->profiles->len; i++) {
        if (!profile_has_identity(recording_profile(recording, i)))
            profile_set_identity(recording_profile(recording, i), &(ProfileIdentity){.name = name});
    }
}

/* `report_id` is that of all files of the folder, if this one is a report's, or else NULL. */
static bool merge_file(Importer *importer, const char *path, Recording *recording,
                       uint64_t *report_id, GError **error)
{
    RecordingFacts *facts = &recording->facts;
    bool is_without_id_or_cost = facts->id == 0 && facts->collector_cpu_seconds == 0;
    recording_ensure_id(recording);
    if (report_id)
        facts->id = *report_id = *report_id ?: facts->id;
    const char *label = path_label(path);
    g_autoptr(GPtrArray) profiles = list_new_profiles(importer, recording, label);
    /* An idle window of the agent is still time sampled, and may have lost all its samples. */
    if (profiles->len == 0 && (recording_events(recording) || facts->truncation_is_unknown)) {
        print_verbose("%s: skipped, as it has no samples, or only those of another file", label);
        return true;
    }

    g_autofree char *given_folder = g_path_get_dirname(path);
    g_autofree char *folder = realpath(given_folder, NULL);
    bool is_window = path_is_of_window(path);
    if (profiles->len > 0 && !profile_has_identity(profiles->pdata[0])) {
        /* Nothing says that two such files are one recording, even if they read the same. */
        facts->id = id_combine(facts->id, importer->unnamed_stems->len);
        note_unnamed(importer, label,
                     recording_events(recording) & (importer->stated.events ?: ALL_EVENTS));
    } else if (is_without_id_or_cost && !is_window) {
        /* Release 0.2.0 gave queries of one range on several nodes the same facts. */
        facts->id = id_combine_text(facts->id, folder);
    }
    uint64_t agent = is_window ? id_combine_text(0, folder) : 0;
    return merge_add(importer->merge, &(MergeInput){recording, profiles, label, agent}, error);
}

static void note_folded_detail(Import *import, const Recording *recording)
{
    for (FrameId id = 0; id < recording->frames->len; id++)
        import->has_folded_lines |= recording_frame(recording, id)->line > 0;
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    const Profile *profile = g_ptr_array_index(profiles, 0);
    for (size_t i = 0; i < profile->samples->len; i++)
        import->has_folded_threads |=
            profile_labels(profile, profile_sample(profile, i))->thread != NO_NAME;
}

static int open_named_file(const char *path, GError **error)
{
    bool is_stdin = g_str_equal(path, STDIN_PATH);
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        fail_errno(error, "cannot open %s", path_label(path));
    return fd;
}

/* `report` may be NULL. Else the file is one of its profile `index`. */
static bool add_file(Importer *importer, const char *path, StoredReport *report, size_t index,
                     GError **error)
{
    scoped_fd int fd = report ? stored_report_open_file(path, error) : open_named_file(path, error);
    if (fd < 0)
        return false;
    FileNotes notes = {.warnings = importer->import->warnings};
    const char *label = path_label(path);
    StatedMeasure stated =
        report ? (StatedMeasure){.events = EVENT_BIT(EVENT_CPU)} : importer->stated;
    g_autoptr(Recording) recording = profile_file_read(fd, label, stated, &notes, error);
    if (!recording)
        return false;
    bool is_folded = notes.kind == FILE_FOLDED;
    if (notes.kind == FILE_JFR)
        print_verbose("%s: read as a JFR file", label);
    if (notes.kind == FILE_PPROF)
        print_verbose("%s: read as %s", label,
                      path_is_of_window(path) ? "a window of the store that is its folder"
                                              : "a pprof file");
    if (!report && repeats_pprof(importer, path, recording, is_folded))
        return true;
    if (is_folded)
        note_folded_detail(importer->import, recording);
    if (is_folded && report)
        stored_report_describe(report, index, recording);
    return merge_file(importer, path, recording, report ? &report->id : NULL, error);
}

static void note_report_file(Importer *importer, const char *path)
{
    gpointer inode = inode_of(path);
    if (inode)
        g_hash_table_add(importer->report_files, inode);
}

/* Only for the CPU's profile does the summary give all that its folded file lacks. */
static bool add_report_event(Importer *importer, StoredReport *report, size_t index, Event event,
                             GError **error)
{
    g_autofree char *pprof = stored_report_path(report, index, event, "pprof");
    g_autofree char *folded = stored_report_path(report, index, event, "folded");
    bool has_pprof = pprof && g_file_test(pprof, G_FILE_TEST_EXISTS);
    const char *path = has_pprof || !folded || event != EVENT_CPU ? pprof : folded;
    if (!path || g_hash_table_contains(importer->report_files, inode_of(path)))
        return true;
    if (pprof && path != pprof)
        g_ptr_array_add(importer->import->warnings,
                        g_strdup_printf("%s is missing; its folded file is read instead, "
                                        "which has no times, tiers or causes",
                                        pprof));
    note_report_file(importer, pprof);
    note_report_file(importer, folded);
    return add_file(importer, path, report, index, error);
}

static bool add_folder(Importer *importer, const char *folder, GError **error)
{
    if (is_repeated(importer, inode_of(folder), folder))
        return true;
    g_autoptr(StoredReport) report = stored_report_open(folder, error);
    if (!report)
        return false;
    print_verbose("%s: read as a report folder", folder);
    for (size_t i = 0; i < json_array_size(report->profiles); i++) {
        for (Event event = 0; event < EVENT_COUNT; event++) {
            if (!add_report_event(importer, report, i, event, error))
                return false;
        }
    }
    return true;
}

/* A new string: the report folder that `path` stands for, or NULL. */
static char *folder_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!g_str_equal(path, STDIN_PATH) && g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    bool is_summary = g_str_equal(name, SUMMARY_FILE) && g_file_test(path, G_FILE_TEST_EXISTS);
    return is_summary ? g_path_get_dirname(path) : NULL;
}

/* A glob names a report by its summary, and then each of its files again. */
static bool is_part_of_report(Importer *importer, const char *path)
{
    return g_hash_table_contains(importer->report_files, inode_of(path)) ||
           (g_str_has_suffix(path, ".html") &&
            g_hash_table_contains(importer->paths, folder_inode_of(path)));
}

/* Inputs with more detail are read first, so that of two with the same samples the poorer goes. */
typedef enum {
    TURN_FOLDERS,
    TURN_PPROF_FILES,
    TURN_JFR_FILES,
    TURN_OTHER_FILES,
    TURN_COUNT,
} Turn;

static bool add_path(Importer *importer, const char *path, Turn turn, GError **error)
{
    g_autofree char *folder = folder_of(path);
    if (folder)
        return turn != TURN_FOLDERS || add_folder(importer, folder, error);
    Turn own_turn = g_str_has_suffix(path, ".pb.gz") ? TURN_PPROF_FILES
                    : g_str_has_suffix(path, ".jfr") ? TURN_JFR_FILES
                                                     : TURN_OTHER_FILES;
    if (turn != own_turn)
        return true;
    if (is_part_of_report(importer, path)) {
        print_verbose("%s: skipped, as it is part of a report folder that has been read", path);
        return true;
    }
    return is_repeated(importer, inode_of(path), path) || add_file(importer, path, NULL, 0, error);
}

bool import_paths(Import *import, const char *const *paths, StatedMeasure stated, GError **error)
{
    *import = (Import){.warnings = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Merge) merge = merge_new(stated.events, MAX_CALL_NODES);
    g_autoptr(GHashTable) known_paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) report_files = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) stems = g_ptr_array_new_with_free_func(g_free);
    Importer importer = {import, stated, merge, known_paths, report_files, stems, 0};
    for (Turn turn = 0; turn < TURN_COUNT; turn++) {
        for (const char *const *path = paths; *path; path++) {
            if (!add_path(&importer, *path, turn, error))
                return false;
        }
    }
    if (!merge_check_events(merge, error)) {
        g_prefix_error(error, "%s: ", paths[1] ? "in these files" : path_label(paths[0]));
        return false;
    }
    import->recording = merge_finish(merge, import->warnings);
    if (stems->len > 0)
        name_after_files(import->recording, stems);
    if (!recording_events(import->recording))
        return fail(error, "there are no samples in any of the files");
    return bounds_check(import->recording, error);
}

void import_clear(Import *import)
{
    g_clear_pointer(&import->recording, recording_free);
    g_clear_pointer(&import->warnings, g_ptr_array_unref);
}
