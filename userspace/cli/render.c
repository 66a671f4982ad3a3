#include "base/messages.h"
#include "cli/commands.h"
#include "format/bounds.h"
#include "format/import/import.h"

/* Before the input is read, since a pipe gives it only once. */
static bool check_output(const Options *options, GError **error)
{
    g_autoptr(Report) trial = report_new(options->output, &options->report, error);
    return trial;
}

bool render_command(const Options *options, GError **error)
{
    g_auto(Import) import = {0};
    if (!check_output(options, error) ||
        !import_paths(&import, (const char *const *)options->files,
                      (StatedMeasure){options->events, options->unit}, error))
        return false;

    ReportOptions shape = options->report;
    shape.threads |= import.has_folded_threads;
    shape.lines |= import.has_folded_lines;
    if (shape.format == FORMAT_REPORT &&
        !bounds_check_folded(import.recording, shape.threads, shape.lines, error))
        return false;
    g_autoptr(Report) report = report_new(options->output, &shape, error);
    if (!report)
        return false;
    print_warnings(import.warnings);
    return report_output(report, import.recording, error);
}

bool report_output(Report *report, Recording *recording, GError **error)
{
    if (!report_write(report, recording, error)) {
        report_discard(report);
        return false;
    }
    report_print_table(report, stdout);
    return report_check_complete(report, error);
}
