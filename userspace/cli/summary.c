#include "base/messages.h"
#include "cli/commands.h"
#include "format/import/import.h"
#include "report/digest.h"

bool summary_command(const Options *options, GError **error)
{
    g_auto(Import) import = {0};
    if (!import_paths(&import, (const char *const *)options->files,
                      (StatedMeasure){options->events, options->unit}, error))
        return false;
    print_warnings(import.warnings);
    recording_set_application(import.recording, options->report.application);
    g_autoptr(GPtrArray) entries = report_entries_new(import.recording);
    g_autofree char *text =
        options->json ? digest_format_json(import.recording, entries, options->report.idle)
                      : digest_format_text(import.recording, entries, options->report.idle);
    fputs(text, stdout);
    return true;
}
