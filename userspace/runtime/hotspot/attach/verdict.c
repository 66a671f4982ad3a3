#include "runtime/hotspot/attach/verdict.h"

#define VERDICT_ERROR g_quark_from_static_string("jprof-bpf-verdict")

bool verdict_skip(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(VERDICT_ERROR, VERDICT_SKIPPED, format, arguments));
    va_end(arguments);
    return false;
}

bool verdict_not_yet(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(VERDICT_ERROR, VERDICT_NOT_YET, format, arguments));
    va_end(arguments);
    return false;
}

Verdict verdict_of(const GError *error)
{
    if (!error)
        return VERDICT_LOADED;
    return error->domain == VERDICT_ERROR ? (Verdict)error->code : VERDICT_FAILED;
}
