#include "report/report.h"

#include "format/folded/writer.h"
#include "format/pprof/writer.h"
#include "report/file_jobs.h"
#include "report/memory_need.h"
#include "report/page.h"
#include "report/summary.h"
#include "report/table.h"

struct Report {
    Folder *folder;
    ReportOptions options;
    uint64_t max_memory;
    uint64_t (*measure_peak)(void);
    GPtrArray *left_out;  /* the names of files that did not fit in memory */
    MemoryLimit exceeded; /* by the last of them */
    char *table; /* made while writing, since the recording may be gone when it is printed */
};

/* What a page, a folded file or a pprof file is made from. Only a page can have several entries. */
typedef struct {
    Recording *recording;
    const char *title;
    const ReportEntry *const *entries;
    size_t count;
    PageOptions options;
} Source;

Report *report_new(const char *folder, const ReportOptions *options, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Folder *opened = folder_open(folder, &cause);
    if (!opened) {
        fail(error, "%s; give --output a new or empty folder in a place you can write to",
             cause->message);
        return NULL;
    }
    Report *report = g_new(Report, 1);
    *report = (Report){
        .folder = opened,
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
    folder_close(report->folder);
    g_ptr_array_unref(report->left_out);
    g_free(report->table);
    g_free(report);
}

void report_limit_memory(Report *report, uint64_t max_bytes, uint64_t (*measure_peak)(void))
{
    report->max_memory = max_bytes;
    report->measure_peak = measure_peak;
}

static void write_folded(FILE *out, const void *content)
{
    const Source *source = content;
    folded_write(source->entries[0]->profile, source->options.threads, source->options.lines, out);
}

static void write_pprof(FILE *out, const void *content)
{
    const Source *source = content;
    pprof_write(source->recording, &source->entries[0]->profile, 1, out);
}

static void write_flame_graph(FILE *out, const void *content)
{
    const Source *source = content;
    g_autofree const Profile **profiles = g_new(const Profile *, source->count);
    for (size_t i = 0; i < source->count; i++)
        profiles[i] = source->entries[i]->profile;
    g_autofree char *summary = summary_format(source->recording, source->entries, source->count);
    PageSubject subject = {
        .title = source->title,
        .summary = summary,
        .profiles = profiles,
        .profile_count = source->count,
    };
    page_write_profile(out, &subject, &source->options);
}

static void write_summary(FILE *out, const void *summary)
{
    fputs(summary, out);
}

static void write_index(FILE *out, const void *summary)
{
    page_write_index(out, summary);
}

static Source source_of(const Report *report, Recording *recording, const ReportEntry *const *entry)
{
    return (Source){
        .recording = recording,
        .title = profile_identity((*entry)->profile)->name,
        .entries = entry,
        .count = 1,
        .options = {.threads = report->options.threads, .lines = report->options.lines},
    };
}

/* Replicas run the same code, so their stacks add up. Other profiles stand side by side. */
static Source merged_source_of(const Report *report, Recording *recording, const MergedPage *page)
{
    return (Source){
        .recording = recording,
        .title = page->name,
        .entries = (const ReportEntry *const *)page->entries->pdata,
        .count = page->entries->len,
        .options = {.profile_rows = page->kind == MERGED_ALL,
                    .threads = report->options.threads,
                    .lines = report->options.lines},
    };
}

static void add_job(GArray *jobs, const char *name, FileWriter writer, const Source *source)
{
    ProfileSize size = {0};
    for (size_t i = 0; i < source->count; i++)
        profile_size_add(&size, source->entries[i]->profile);
    bool is_pprof = writer == write_pprof;
    FileJob job = {
        .name = name,
        .writer = writer,
        .content = source,
        .most_memory = is_pprof ? memory_for_pprof(source->recording, size)
                                : most_memory_for_page(source->recording, size),
        .is_optional = !is_pprof,
    };
    g_array_append_val(jobs, job);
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
    g_autofree Source *sources = g_new(Source, entries->len + merged->len);
    g_autoptr(GArray) pprof_files = g_array_new(false, false, sizeof(FileJob));
    g_autoptr(GArray) other_files = g_array_new(false, false, sizeof(FileJob));
    Source *source = sources;
    for (guint i = 0; i < merged->len; i++, source++) {
        const MergedPage *page = merged->pdata[i];
        *source = merged_source_of(report, recording, page);
        add_job(other_files, page->html_file, write_flame_graph, source);
    }
    const ReportEntry *const *list = (const ReportEntry *const *)entries->pdata;
    for (guint i = 0; i < entries->len; i++, source++) {
        *source = source_of(report, recording, &list[i]);
        add_job(pprof_files, list[i]->pprof_file, write_pprof, source);
        add_job(other_files, list[i]->html_file, write_flame_graph, source);
        add_job(other_files, list[i]->folded_file, write_folded, source);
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

/* As `mvn clean` does to one in target/. A parent is not made anew, since it would be root's. */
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
    RecordingFacts *facts = recording_facts(recording);
    uint64_t peak = report->measure_peak ? report->measure_peak() : 0;
    if (peak <= facts->peak_memory_bytes)
        return true;
    facts->peak_memory_bytes = peak;
    for (guint i = 0; i < entries->len; i++) {
        const ReportEntry *entry = entries->pdata[i];
        if (!folder_append(report->folder, entry->pprof_file, append_facts, recording, error))
            return false;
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
    return table_format(entries, folder_path(report->folder));
}

bool report_write(Report *report, Recording *recording, GError **error)
{
    if (folder_was_removed(report->folder))
        replace_removed_folder(report);
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    g_autoptr(GPtrArray) merged = merged_pages_new(entries);
    if (!write_profiles(report, recording, entries, merged, error) ||
        !update_peak(report, recording, entries, error))
        return false;

    /* summary.json comes last: whoever finds it can rely on the files that it names. */
    g_autofree char *summary = summary_format_report(recording, entries, merged, report->left_out);
    if (!folder_write_file(report->folder, "index.html", write_index, summary, error) ||
        !folder_write_file(report->folder, "summary.json", write_summary, summary, error))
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
    folder_remove_files(report->folder);
}

void report_print_table(const Report *report, FILE *out)
{
    g_return_if_fail(report->table != NULL);
    fputs(report->table, out);
}
