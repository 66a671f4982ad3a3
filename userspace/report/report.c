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

/* What a page is made from: all events of its entries. */
typedef struct {
    Recording *recording;
    const char *title;
    const ReportEntry *const *entries;
    size_t count;
    PageOptions options;
} PageSource;

/* What a folded file or a pprof file is made from. */
typedef struct {
    Recording *recording;
    const Profile *profile;
    ReportOptions options;
} FileSource;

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
    const FileSource *source = content;
    folded_write(source->profile, source->options.threads, source->options.lines, out);
}

static void write_pprof(FILE *out, const void *content)
{
    const FileSource *source = content;
    pprof_write(source->recording, &source->profile, 1, out);
}

static GPtrArray *profiles_of(const PageSource *source)
{
    GPtrArray *profiles = g_ptr_array_new();
    for (size_t i = 0; i < source->count; i++) {
        for (Event event = 0; event < EVENT_COUNT; event++) {
            if (source->entries[i]->events[event].profile)
                g_ptr_array_add(profiles, (gpointer)source->entries[i]->events[event].profile);
        }
    }
    return profiles;
}

static void write_flame_graph(FILE *out, const void *content)
{
    const PageSource *source = content;
    g_autoptr(GPtrArray) profiles = profiles_of(source);
    g_autofree char *summary = summary_format(source->recording, source->entries, source->count);
    PageSubject subject = {
        .title = source->title,
        .summary = summary,
        .profiles = (const Profile *const *)profiles->pdata,
        .profile_count = profiles->len,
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

/* The files of a report's profiles. Both arrays are of FileJob. */
typedef struct {
    Recording *recording;
    ReportOptions options;
    GArray *pprof_files;
    GArray *other_files;
    GPtrArray *sources; /* owns the jobs' contents */
} Plan;

static void plan_optional_file(Plan *plan, const char *name, FileWriter writer, const void *source,
                               ProfileSize size)
{
    FileJob job = {
        .name = name,
        .writer = writer,
        .content = source,
        .most_memory = most_memory_for_page(plan->recording, size),
        .is_optional = true,
    };
    g_array_append_val(plan->other_files, job);
}

static void plan_page(Plan *plan, const char *name, PageSource page)
{
    page.recording = plan->recording;
    page.options.threads = plan->options.threads;
    page.options.lines = plan->options.lines;
    PageSource *source = g_memdup2(&page, sizeof page);
    g_ptr_array_add(plan->sources, source);
    g_autoptr(GPtrArray) profiles = profiles_of(source);
    ProfileSize size = {0};
    for (guint i = 0; i < profiles->len; i++)
        profile_size_add(&size, profiles->pdata[i]);
    plan_optional_file(plan, name, write_flame_graph, source, size);
}

static void plan_event_files(Plan *plan, const EventEntry *part)
{
    FileSource *source = g_new(FileSource, 1);
    *source = (FileSource){plan->recording, part->profile, plan->options};
    g_ptr_array_add(plan->sources, source);
    ProfileSize size = {0};
    profile_size_add(&size, part->profile);
    FileJob job = {
        .name = part->pprof_file,
        .writer = write_pprof,
        .content = source,
        .most_memory = memory_for_pprof(plan->recording, size),
    };
    g_array_append_val(plan->pprof_files, job);
    plan_optional_file(plan, part->folded_file, write_folded, source, size);
}

/* The slowest files come first, so that the threads end together. */
static void plan_files(Plan *plan, const GPtrArray *entries, const GPtrArray *merged)
{
    for (guint i = 0; i < merged->len; i++) {
        const MergedPage *page = merged->pdata[i];
        PageSource source = {
            .title = page->name,
            .entries = (const ReportEntry *const *)page->entries->pdata,
            .count = page->entries->len,
            /* Replicas run the same code, so their stacks add up. Others stand side by side. */
            .options.profile_rows = page->kind == MERGED_ALL,
        };
        plan_page(plan, page->html_file, source);
    }
    const ReportEntry *const *list = (const ReportEntry *const *)entries->pdata;
    for (guint i = 0; i < entries->len; i++) {
        plan_page(plan, list[i]->html_file,
                  (PageSource){.title = profile_identity(list[i]->first)->name,
                               .entries = &list[i],
                               .count = 1});
        for (Event event = 0; event < EVENT_COUNT; event++) {
            if (list[i]->events[event].profile)
                plan_event_files(plan, &list[i]->events[event]);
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

/* The pprof files are finished first, since `render` can make all others from them. */
static bool write_profiles(Report *report, Recording *recording, const GPtrArray *entries,
                           const GPtrArray *merged, GError **error)
{
    g_autoptr(GArray) pprof_files = g_array_new(false, false, sizeof(FileJob));
    g_autoptr(GArray) other_files = g_array_new(false, false, sizeof(FileJob));
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    plan_files(&(Plan){recording, report->options, pprof_files, other_files, sources}, entries,
               merged);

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
    RecordingFacts *facts = recording_facts(recording);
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
    g_autofree char *for_index = summary_format_index(recording, entries, merged, report->left_out);
    g_autofree char *summary = summary_format_file(recording, entries, merged, report->left_out);
    if (!folder_write_file(report->folder, "index.html", write_index, for_index, error) ||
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
