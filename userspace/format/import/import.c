#include "format/import/import.h"

#include "base/fd.h"
#include "format/bounds.h"
#include "profile/merge.h"
#include "format/import/path_names.h"
#include "format/import/profile_file.h"
#include "format/import/stored_report.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

typedef struct {
    Import *import;
    StatedMeasure stated;
    Merger *merger;
    GHashTable *paths_by_inode;   /* of the files and folders that have been read */
    GHashTable *report_files;     /* the inodes of both data files of those folders' profiles */
    GHashTable *pprof_by_content; /* paths, by describe_content() */
} Importer;

/* A new string, or NULL if there is no such file. */
static char *inode_of(const char *path)
{
    struct stat status;
    if (!path || g_str_equal(path, STDIN_PATH) || stat(path, &status) < 0)
        return NULL;
    return g_strdup_printf("%ju/%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static bool holds_inode(GHashTable *table, const char *path)
{
    g_autofree char *inode = inode_of(path);
    return inode && g_hash_table_contains(table, inode);
}

/* Notes `path` under `key`, which it takes, or warns that another is there. */
static bool is_repeated(Importer *importer, GHashTable *paths, char *key, const char *path)
{
    const char *earlier = key ? g_hash_table_lookup(paths, key) : NULL;
    if (earlier)
        g_ptr_array_add(importer->import->warnings,
                        g_strdup_printf(SAME_SAMPLES_WARNING, path, earlier));
    if (key && !earlier)
        g_hash_table_insert(paths, key, g_strdup(path));
    else
        g_free(key);
    return earlier;
}

/* The same for NAME.folded and NAME.pb.gz. */
static char *describe_content(const char *path, const Recording *recording)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *folder_inode = inode_of(folder);
    g_autofree char *stem = path_stem(path);
    return g_strdup_printf("%s/%s/%" PRIu64, folder_inode ?: "", stem,
                           recording_sample_count(recording, EVENT_CPU));
}

static bool repeats_pprof(Importer *importer, const char *path, const Recording *recording,
                          bool is_folded)
{
    g_autofree char *content = describe_content(path, recording);
    if (!is_folded) {
        g_hash_table_insert(importer->pprof_by_content, g_steal_pointer(&content), g_strdup(path));
        return false;
    }
    return g_hash_table_contains(importer->pprof_by_content, content) &&
           is_repeated(importer, importer->pprof_by_content, g_steal_pointer(&content), path);
}

static void note_folded_detail(Import *import, const Recording *recording)
{
    for (FrameId id = 0; id < recording_frame_count(recording); id++)
        import->has_folded_lines |= recording_frame(recording, id)->line > 0;
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    const Profile *profile = g_ptr_array_index(profiles, 0);
    for (size_t i = 0; i < profile_stored_count(profile); i++)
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

/* `report` may be NULL. Else the file is that of its profile `index`. */
static bool add_file(Importer *importer, const char *path, const StoredReport *report, size_t index,
                     GError **error)
{
    scoped_fd int fd = report ? stored_report_open_file(path, error) : open_named_file(path, error);
    if (fd < 0)
        return false;
    bool is_folded = false;
    const char *label = path_label(path);
    g_autoptr(Recording) recording =
        profile_file_read_as(fd, label, importer->stated, &is_folded, error);
    if (!recording)
        return false;
    if (repeats_pprof(importer, path, recording, is_folded))
        return true;
    if (is_folded)
        note_folded_detail(importer->import, recording);
    if (is_folded && report)
        stored_report_describe(report, index, recording);
    if (merger_add(importer->merger, recording, label, error))
        return true;
    g_prefix_error(error, "%s: ", label);
    return false;
}

static void note_report_file(Importer *importer, const char *path)
{
    char *inode = inode_of(path);
    if (inode)
        g_hash_table_add(importer->report_files, inode);
}

static bool add_folder(Importer *importer, const char *folder, GError **error)
{
    if (is_repeated(importer, importer->paths_by_inode, inode_of(folder), folder))
        return true;
    g_autoptr(StoredReport) report = stored_report_open(folder, error);
    for (size_t i = 0; report && i < stored_report_profile_count(report); i++) {
        g_autofree char *pprof = stored_report_path(report, i, "pprof");
        g_autofree char *folded = stored_report_path(report, i, "folded");
        const char *path = pprof && g_file_test(pprof, G_FILE_TEST_EXISTS) ? pprof : folded;
        if (holds_inode(importer->report_files, path))
            continue;
        if (pprof && path != pprof)
            g_ptr_array_add(importer->import->warnings,
                            g_strdup_printf("%s is missing; its folded file is read instead, "
                                            "which has no times, tiers or causes",
                                            pprof));
        note_report_file(importer, pprof);
        note_report_file(importer, folded);
        if (!add_file(importer, path, report, i, error))
            return false;
    }
    return report;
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

/* As when the shell has listed a whole report. */
static bool is_part_of_report(Importer *importer, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return holds_inode(importer->report_files, path) ||
           (g_str_has_suffix(path, ".html") && holds_inode(importer->paths_by_inode, folder));
}

/* What holds more comes first, so that what repeats it can be left out. */
typedef enum {
    TURN_FOLDERS,
    TURN_PPROF_FILES,
    TURN_OTHER_FILES,
    TURN_COUNT,
} Turn;

static bool add_path(Importer *importer, const char *path, Turn turn, GError **error)
{
    g_autofree char *folder = folder_of(path);
    if (folder)
        return turn != TURN_FOLDERS || add_folder(importer, folder, error);
    Turn own_turn = g_str_has_suffix(path, ".pb.gz") ? TURN_PPROF_FILES : TURN_OTHER_FILES;
    if (turn != own_turn || is_part_of_report(importer, path) ||
        is_repeated(importer, importer->paths_by_inode, inode_of(path), path))
        return true;
    return add_file(importer, path, NULL, 0, error);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

bool import_paths(Import *import, const char *const *paths, StatedMeasure stated, GError **error)
{
    *import = (Import){
        .recording = recording_new(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(Merger) merger = merger_new(import->recording, import->warnings);
    g_autoptr(GHashTable) paths_by_inode = new_table();
    g_autoptr(GHashTable) pprof_by_content = new_table();
    g_autoptr(GHashTable) report_files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Importer importer = {import, stated, merger, paths_by_inode, report_files, pprof_by_content};
    for (Turn turn = 0; turn < TURN_COUNT; turn++) {
        for (const char *const *path = paths; *path; path++) {
            if (!add_path(&importer, *path, turn, error))
                return false;
        }
    }
    return merger_finish(merger, error) && bounds_check(import->recording, error);
}

void import_clear(Import *import)
{
    g_clear_pointer(&import->recording, recording_free);
    g_clear_pointer(&import->warnings, g_ptr_array_unref);
}
