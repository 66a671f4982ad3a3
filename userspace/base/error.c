#include "base/error.h"

#include <errno.h>

#define JPROF_ERROR g_quark_from_static_string("jprof-bpf")

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, JPROF_ERROR, 0, message);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, JPROF_ERROR, cause, "%s: %s", message, g_strerror(cause));
    return false;
}
