#include "cli/commands.h"

#include "base/messages.h"
#include "base/terminal_text.h"
#include "format/import/import.h"
#include "format/import/profile_file.h"
#include "report/diff/diff.h"
#include "report/output_file.h"
#include "report/page.h"
#include "report/summary.h"

#define PAGE_FILE(path) (&(OutputFile){path, "<!--jprof-bpf:diff-->\n", "page of diff"})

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

typedef struct {
    PageSubject before, after;
    const char *comparison;
} DiffPage;

static void write_page(FILE *out, const void *content)
{
    const DiffPage *page = content;
    page_write_diff(out, &page->before, &page->after, page->comparison);
}

static bool save_page(Side *before, Side *after, const Comparison *comparison, const char *path,
                      GError **error)
{
    summarize(before);
    summarize(after);
    g_autofree char *json = change_json_format(comparison, NULL, true);
    DiffPage page = {subject_of(before), subject_of(after), json};
    return output_file_write(PAGE_FILE(path), write_page, &page, error);
}

static void print_result(const Comparison *comparison, const Gate *gate, const Options *options)
{
    g_autofree char *text = options->json ? change_json_format(comparison, gate, false)
                                          : change_table_format(comparison);
    fputs(text, stdout);
    if (options->json)
        return;
    g_autofree char *valid = g_utf8_make_valid(options->output, -1);
    g_autofree char *clean = terminal_text_clean(valid);
    printf("Open %s\n", clean);
}

/* Whoever relies on the gate must learn what it cannot see. */
static void warn_of_blind_spots(const Comparison *comparison, const GArray *grown,
                                const Options *options)
{
    if (grown->len == 0 && comparison->basis == BASIS_SHARES && options->basis != BASIS_SHARES)
        print_message("warning",
                      "a side has no rate of sampling, so the gate sees only shares, and "
                      "misses a slowdown of most code; --compare shares accepts that");
    double margin = 100 * comparison->whole.margin / comparison->whole.before;
    if (comparison->sides[0].sample_weight == 0 || comparison->sides[1].sample_weight == 0)
        print_message("warning", "a side does not tell how many samples it is from, so the gate "
                                 "may fail by chance");
    else if (grown->len == 0 && margin > options->fail_above_percent)
        print_message("warning",
                      "with so few samples, a growth of up to %.0f%% may pass as chance; record "
                      "for longer, or at a higher --frequency",
                      margin);
}

static bool check_gate(const Comparison *comparison, const Gate *gate, GError **error)
{
    if (gate->grown->len == 0)
        return true;
    const Change *first = &g_array_index(gate->grown, Change, 0);
    double percent = 100 * change_size(first) / comparison->whole.before;
    g_set_error(error, GATE_ERROR, 0,
                comparison->basis == BASIS_SHARES
                    ? "%s grew by %.1f points of share, and %g are allowed"
                    : "%s grew by %.1f%% of all before, and %g%% is allowed",
                first->name, percent, gate->percent);
    return false;
}

/* A script that reads JSON gets no page that it did not ask for. */
static bool wants_page(const Options *options)
{
    return !options->json || options->given.values[OPTION_OUTPUT_PAGE];
}

static bool compare(Side *before, Side *after, const Options *options, GError **error)
{
    g_autoptr(Comparison) comparison = comparison_new(before->profile, after->profile,
                                                      options->basis, options->report.idle, error);
    if (!comparison ||
        (wants_page(options) && !save_page(before, after, comparison, options->output, error)))
        return false;
    if (!options->given.values[OPTION_FAIL_ABOVE]) {
        print_result(comparison, NULL, options);
        return true;
    }
    g_autoptr(GArray) grown = comparison_find_growth(comparison, options->fail_above_percent);
    Gate gate = {options->fail_above_percent, grown};
    print_result(comparison, &gate, options);
    fflush(stdout); /* so that the verdict comes last in a log */
    warn_of_blind_spots(comparison, grown, options);
    return check_gate(comparison, &gate, error);
}

bool diff_command(const Options *options, GError **error)
{
    g_auto(Side) before = {.path = options->files[0]};
    g_auto(Side) after = {.path = options->files[1]};
    if ((wants_page(options) && !output_file_check(PAGE_FILE(options->output), error)) ||
        !read_side(&before, options, error) || !read_side(&after, options, error))
        return false;
    if (!common_event_keep((Recording *[]){before.import.recording, after.import.recording},
                           (const char *[]){path_label(before.path), path_label(after.path)},
                           options->events, error))
        return false;
    before.import.recording->application = options->report.application;
    recording_set_application(after.import.recording, options->report.application);
    align((Side *[]){&before, &after});
    return compare(&before, &after, options, error);
}
