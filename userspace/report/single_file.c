#include "report/single_file.h"

#include "format/jfr/writer.h"
#include "format/pprof/writer.h"
#include "report/output_file.h"

#include <unistd.h>

bool single_file_check(const char *path, GError **error)
{
    if (!g_str_equal(path, STDOUT_PATH))
        return output_file_check(&(OutputFile){.path = path}, error);
    return !isatty(STDOUT_FILENO) ||
           fail(error, "stdout is a terminal, and the file is binary: redirect it, or give "
                       "--output a name");
}

static void write_pprof(FILE *out, const void *content)
{
    Recording *recording = (Recording *)content;
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    pprof_write(recording, (const Profile *const *)profiles->pdata, profiles->len, out);
}

static void write_jfr(FILE *out, const void *plan)
{
    jfr_write(plan, out);
}

static bool write_to(const char *path, FileWriter writer, const void *content, GError **error)
{
    if (!g_str_equal(path, STDOUT_PATH))
        return output_file_write(&(OutputFile){.path = path}, writer, content, error);
    return file_fill(dup(STDOUT_FILENO), writer, content) ||
           fail_errno(error, "cannot write to stdout");
}

bool single_file_write(const char *path, ReportFormat format, Recording *recording, GError **error)
{
    if (format == FORMAT_PPROF)
        return write_to(path, write_pprof, recording, error);
    JfrPlan plan;
    return jfr_plan(&plan, recording, error) && write_to(path, write_jfr, &plan, error);
}
