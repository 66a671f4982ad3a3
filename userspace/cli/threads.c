#include "cli/commands.h"

#include "base/messages.h"
#include "capture/dump/dump.h"
#include "cli/sampling.h"
#include "format/dump/writers.h"
#include "system/host/checks.h"

static bool print_dump(const Sampling *sampling, bool as_json, GError **error)
{
    g_autoptr(ThreadDump) dump = dump_take(sampling->collector, error);
    if (!dump)
        return false;
    const Selection *selection = collector_selection(sampling->collector);
    g_autoptr(GPtrArray) misses = selection_explain_misses(selection);
    print_warnings(misses);
    if (dump->jvms->len == 0)
        return fail(error, "%s: jprof-bpf list shows the JVMs that run here",
                    selection->scan_found_some ? "no selected process is a JVM that can be read"
                                               : "no process matches the selectors");
    (as_json ? thread_dump_write_json : thread_dump_write_text)(dump, stdout);
    return true;
}

bool threads_command(const Options *options, GError **error)
{
    /* Without BTF, host_check() would advise --btf, which is of no use here. */
    if (!finding_passes(scheduler_check_listing(true, NULL), error) ||
        !host_check(options->assume_fixed_kernel, NULL, error))
        return false;
    Sampling sampling = {0};
    bool is_printed =
        sampling_open(&sampling, options, error) && print_dump(&sampling, options->json, error);
    g_clear_pointer(&sampling.collector, collector_free);
    sampling_print_warnings(&sampling);
    sampling_clear(&sampling);
    return is_printed;
}
