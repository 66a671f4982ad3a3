#include "cli/report_output.h"

bool report_output(Report *report, Recording *recording, GError **error)
{
    if (!report_write(report, recording, error)) {
        report_discard(report);
        return false;
    }
    report_print_table(report, stdout);
    return report_check_complete(report, error);
}
