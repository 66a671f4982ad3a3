#include "cli/commands.h"

#include "base/messages.h"
#include "base/terminal_text.h"
#include "format/import/import.h"
#include "format/import/profile_file.h"
#include "report/diff/diff.h"
#include "report/page.h"
#include "report/summary.h"

typedef struct {
    const char *path;
    Import import;
    Recording *aligned;
    const Profile *profile; /* the only one of `aligned` */
    char *summary;          /* of the import, which knows more than its aligned copy */
} Side;

static void side_clear(Side *side)
{
    import_clear(&side->import);
    recording_free(side->aligned);
    g_free(side->summary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static bool read_side(Side *side, const Options *options, GError **error)
{
    if (!import_paths(&side->import, (const char *[]){side->path, NULL},
                      (StatedMeasure){options->events, options->unit}, error))
        return false;
    print_warnings(side->import.warnings);
    return true;
}

static void summarize(Side *side)
{
    g_autoptr(GPtrArray) entries = report_entries_new(side->import.recording);
    side->summary = summary_format(side->import.recording,
                                   (const ReportEntry *const *)entries->pdata, entries->len);
}

static void align(Side *sides[2])
{
    Recording *aligned[2];
    const char *warning = alignment_apply(
        (Recording *[]){sides[0]->import.recording, sides[1]->import.recording}, aligned);
    if (warning)
        print_message("warning", "%s", warning);
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(GPtrArray) profiles = recording_ranked_profiles(aligned[i]);
        summarize(sides[i]);
        sides[i]->aligned = aligned[i];
        sides[i]->profile = g_ptr_array_index(profiles, 0);
    }
}

static PageSubject subject_of(const Side *side)
{
    return (PageSubject){
        .title = path_label(side->path),
        .summary = side->summary,
        .profiles = &side->profile,
        .profile_count = 1,
    };
}

static void write_page(FILE *out, const void *content)
{
    const PageSubject *subjects = content;
    page_write_diff(out, &subjects[0], &subjects[1]);
}

static void print_result(const Side *before, const Side *after, const Options *options)
{
    g_autofree char *table =
        change_table_format(before->profile, after->profile, options->report.idle);
    g_autofree char *valid = g_utf8_make_valid(options->output, -1);
    g_autofree char *clean = terminal_text_clean(valid);
    fputs(table, stdout);
    printf("Open %s\n", clean);
}

bool diff_command(const Options *options, GError **error)
{
    g_auto(Side) before = {.path = options->files[0]};
    g_auto(Side) after = {.path = options->files[1]};
    if (!diff_file_check(options->output, error) || !read_side(&before, options, error) ||
        !read_side(&after, options, error))
        return false;
    if (!common_event_keep((Recording *[]){before.import.recording, after.import.recording},
                           (const char *[]){path_label(before.path), path_label(after.path)},
                           options->events, error))
        return false;
    align((Side *[]){&before, &after});
    const PageSubject subjects[] = {subject_of(&before), subject_of(&after)};
    if (!diff_file_write(options->output, write_page, subjects, error))
        return false;
    print_result(&before, &after, options);
    return true;
}
