#include "report/report.h"

#include "base/terminal_text.h"
#include "format/folded/writer.h"
#include "format/pprof/writer.h"
#include "report/file_jobs.h"
#include "report/memory_need.h"
#include "report/page.h"
#include "report/single_file.h"
#include "report/summary.h"
#include "report/table.h"

struct Report {
    Folder *folder; /* NULL if the format is one file */
    char *output;
    ReportOptions options;
    uint64_t max_memory;
    uint64_t (*measure_peak)(void);
    GPtrArray *left_out;  /* the names of files that did not fit in memory */
    MemoryLimit exceeded; /* by the last of them */
    char *table; /* made while writing, since the recording may be gone when it is printed */
};

/* What a file is made from. Only a page can have several entries, and several events. */
typedef struct {
    Recording *recording;
    const char *title;
    const ReportEntry *const *entries;
    size_t count;
    GPtrArray *profiles; /* of those entries */
    PageOptions options;
} Source;

Report *report_new(const char *output, const ReportOptions *options, GError **error)
{
    if (options->format != FORMAT_REPORT && !single_file_check(output, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    Folder *opened = options->format == FORMAT_REPORT ? folder_open(output, &cause) : NULL;
    if (cause) {
        fail(error, "%s; give --output a new or empty folder in a place you can write to",
             cause->message);
        return NULL;
    }
    Report *report = g_new(Report, 1);
    *report = (Report){
        .folder = opened,
        .output = g_strdup(output),
        .options = *options,
        .max_memory = NO_MEMORY_LIMIT,
        .left_out = g_ptr_array_new_with_free_func(g_free),
    };
    return report;
}

void report_free(Report *report)
{
    if (!report)
        return;
    g_clear_pointer(&report->folder, folder_close);
    g_free(report->output);
    g_ptr_array_unref(report->left_out);
    g_free(report->table);
    g_free(report);
}

void report_limit_memory(Report *report, uint64_t max_bytes, uint64_t (*measure_peak)(void))
{
    report->max_memory = max_bytes;
    report->measure_peak = measure_peak;
}

static GPtrArray *profiles_of(const Source *source, EventSet events)
{
    GPtrArray *profiles = g_ptr_array_new();
    for (size_t i = 0; i < source->count; i++) {
        for (Event event = 0; event < EVENT_COUNT; event++) {
            const Profile *profile = source->entries[i]->events[event].profile;
            if (profile && (events & EVENT_BIT(event)))
                g_ptr_array_add(profiles, (gpointer)profile);
        }
    }
    return profiles;
}

static void write_folded(FILE *out, const void *content)
{
    const Source *source = content;
    folded_write(source->profiles->pdata[0], source->options.threads, source->options.lines, out);
}

static void write_pprof(FILE *out, const void *content)
{
    const Source *source = content;
    pprof_write(source->recording, (const Profile *const *)source->profiles->pdata, 1, out);
}

static void write_flame_graph(FILE *out, const void *content)
{
    const Source *source = content;
    g_autofree char *summary = summary_format(source->recording, source->entries, source->count);
    PageSubject subject = {source->title, summary, (const Profile *const *)source->profiles->pdata,
                           source->profiles->len};
    page_write_profile(out, &subject, &source->options);
}

static void write_index(FILE *out, const void *summary)
{
    page_write_index(out, summary);
}

static void add_job(GArray *jobs, const char *name, FileWriter writer, Source source,
                    EventSet events)
{
    source.profiles = profiles_of(&source, events);
    bool is_pprof = writer == write_pprof;
    FileJob job = {
        .name = name,
        .writer = writer,
        .content = g_memdup2(&source, sizeof source),
        .most_memory = is_pprof ? memory_for_pprof(source.recording, source.profiles)
                                : most_memory_for_page(source.recording, source.profiles),
        .is_optional = !is_pprof,
    };
    g_array_append_val(jobs, job);
}

static void job_clear(gpointer job)
{
    Source *source = (Source *)((FileJob *)job)->content;
    g_ptr_array_unref(source->profiles);
    g_free(source);
}

static void add_merged_job(GArray *jobs, Source source, const MergedPage *page)
{
    source.title = page->name;
    source.entries = (const ReportEntry *const *)page->entries->pdata;
    source.count = page->entries->len;
    /* Replicas run the same code, so their stacks add up. Other profiles stand side by side. */
    source.options.profile_rows = page->kind == MERGED_ALL;
    add_job(jobs, page->html_file, write_flame_graph, source, ALL_EVENTS);
}

static void add_entry_jobs(GArray *pprof_files, GArray *other_files, Source source,
                           const ReportEntry *const *entry)
{
    source.title = ((*entry)->first)->identity.name;
    source.entries = entry;
    source.count = 1;
    add_job(other_files, (*entry)->html_file, write_flame_graph, source, ALL_EVENTS);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const EventEntry *part = &(*entry)->events[event];
        if (part->profile) {
            add_job(pprof_files, part->pprof_file, write_pprof, source, EVENT_BIT(event));
            add_job(other_files, part->folded_file, write_folded, source, EVENT_BIT(event));
        }
    }
}

static void note_left_out(Report *report, const GArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        const FileJob *job = &g_array_index(jobs, FileJob, i);
        if (job->is_left_out) {
            g_ptr_array_add(report->left_out, g_strdup(job->name));
            report->exceeded = job->limit;
        }
    }
}

/*
 * The pprof files are finished first, since `render` can make all others from them. Of the rest,
 * the slowest come first, so that the threads end together.
 */
static bool write_profiles(Report *report, Recording *recording, const GPtrArray *entries,
                           const GPtrArray *merged, GError **error)
{
    g_autoptr(GArray) pprof_files = g_array_new(false, false, sizeof(FileJob));
    g_autoptr(GArray) other_files = g_array_new(false, false, sizeof(FileJob));
    g_array_set_clear_func(pprof_files, job_clear);
    g_array_set_clear_func(other_files, job_clear);
    Source common = {
        .recording = recording,
        .options = {.threads = report->options.threads, .lines = report->options.lines},
    };
    for (guint i = 0; i < merged->len; i++)
        add_merged_job(other_files, common, merged->pdata[i]);
    for (guint i = 0; i < entries->len; i++)
        add_entry_jobs(pprof_files, other_files, common, (const ReportEntry **)&entries->pdata[i]);

    /* The input of a render is still there, so no thread need wait for its pprof files. */
    if (!report->measure_peak) {
        gsize count;
        g_autofree FileJob *jobs = g_array_steal(pprof_files, &count);
        g_array_prepend_vals(other_files, jobs, count);
    }
    GError *first = NULL;
    file_jobs_run(report->folder, pprof_files, report->max_memory, &first);
    file_jobs_run(report->folder, other_files, report->max_memory, &first);
    note_left_out(report, other_files);
    if (!first)
        return true;
    g_propagate_error(error, first);
    return false;
}

/*
 * A folder can be removed during a recording, as by `mvn clean`. If its parent is gone too, the
 * current folder stands in, since a new parent would belong to root.
 */
static void replace_removed_folder(Report *report)
{
    const char *path = folder_path(report->folder);
    g_autofree char *in_current_folder = g_path_get_basename(path);
    Folder *another = folder_open(path, NULL) ?: folder_open(in_current_folder, NULL);
    if (another) {
        folder_close(report->folder);
        report->folder = another;
    }
}

static void append_facts(FILE *out, const void *recording)
{
    pprof_append_facts((Recording *)recording, out);
}

/* The pprof files were written before the peak was known, and must render to the same summary. */
static bool update_peak(Report *report, Recording *recording, const GPtrArray *entries,
                        GError **error)
{
    RecordingFacts *facts = &recording->facts;
    uint64_t peak = report->measure_peak ? report->measure_peak() : 0;
    if (peak <= facts->peak_memory_bytes)
        return true;
    facts->peak_memory_bytes = peak;
    for (guint i = 0; i < entries->len; i++) {
        const ReportEntry *entry = entries->pdata[i];
        for (Event event = 0; event < EVENT_COUNT; event++) {
            const char *file = entry->events[event].pprof_file;
            if (file && !folder_append(report->folder, file, append_facts, recording, error))
                return false;
        }
    }
    return true;
}

/* The index stands in for a page that was left out. */
static char *format_table(const Report *report, const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        ReportEntry *entry = entries->pdata[i];
        if (g_ptr_array_find_with_equal_func(report->left_out, entry->html_file, g_str_equal,
                                             NULL)) {
            g_free(entry->html_file);
            entry->html_file = g_strdup("index.html");
        }
    }
    return table_format(entries, folder_path(report->folder), report->options.idle);
}

static bool write_single_file(Report *report, Recording *recording, GError **error)
{
    if (!single_file_write(report->output, report->options.format, recording, error))
        return false;
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    g_autofree char *name = terminal_text_clean(report->output);
    GString *text = g_string_new(NULL);
    tables_append(text, entries, report->options.idle);
    if (!g_str_equal(report->output, STDOUT_PATH))
        g_string_append_printf(text, "Wrote %s\n", name);
    report->table = g_string_free(text, false);
    return true;
}

bool report_write(Report *report, Recording *recording, GError **error)
{
    recording_set_application(recording, report->options.application);
    if (!report->folder)
        return write_single_file(report, recording, error);
    if (folder_was_removed(report->folder))
        replace_removed_folder(report);
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    g_autoptr(GPtrArray) merged = merged_pages_new(entries);
    if (!write_profiles(report, recording, entries, merged, error) ||
        !update_peak(report, recording, entries, error))
        return false;

    /* summary.json comes last: whoever finds it can rely on the files that it names. */
    g_autofree char *for_index =
        summary_format_report(recording, entries, merged, report->left_out, true);
    g_autofree char *summary =
        summary_format_report(recording, entries, merged, report->left_out, false);
    if (!folder_write_file(report->folder, "index.html", write_index, for_index, error) ||
        !folder_write_file(report->folder, "summary.json", file_write_text, summary, error))
        return false;

    report->table = format_table(report, entries);
    return true;
}

bool report_check_complete(const Report *report, GError **error)
{
    const GPtrArray *names = report->left_out;
    if (names->len == 0)
        return true;
    g_autofree char *more = g_strdup_printf(" and %u more", names->len - 1);
    g_autofree char *folder = g_shell_quote(folder_path(report->folder));
    return fail(error,
                "out of memory under %s of %" PRIu64 " MB, so the report lacks %s%s; its pprof "
                "files have all samples: with more memory, run jprof-bpf render %s%s%s",
                report->exceeded.name, report->exceeded.bytes >> 20, (char *)names->pdata[0],
                names->len > 1 ? more : "", report->options.threads ? "--threads " : "",
                report->options.lines ? "--lines " : "", folder);
}

void report_discard(Report *report)
{
    if (report->folder)
        folder_remove_files(report->folder);
}

void report_print_table(const Report *report, FILE *out)
{
    g_return_if_fail(report->table != NULL);
    fputs(report->table, g_str_equal(report->output, STDOUT_PATH) ? stderr : out);
}
