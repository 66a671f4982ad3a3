#include "system/host/finding.h"

Finding *finding_new(CheckStatus status, const char *format, ...)
{
    Finding *finding = g_new0(Finding, 1);
    va_list arguments;
    va_start(arguments, format);
    finding->status = status;
    finding->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return finding;
}

void finding_free(Finding *finding)
{
    for (int place = 0; place < FIX_PLACE_COUNT; place++)
        g_free(finding->fixes[place]);
    g_free(finding->message);
    g_free(finding);
}

Finding *finding_fix(Finding *finding, FixPlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(finding->fixes[place]);
    finding->fixes[place] = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return finding;
}

bool finding_passes(Finding *finding, GError **error)
{
    g_autoptr(Finding) owned = finding;
    return owned->status != CHECK_FAILED || fail(error, "%s", owned->message);
}
