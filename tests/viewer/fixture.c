/* Writes the report that the viewer's tests open: `fixture FOLDER`. They rely on its numbers. */
#include "report/diff/diff.h"
#include "report/page.h"
#include "report/report.h"
#include "report/summary.h"
#include "tests/unit/stack_notation.h"

#define NS_PER_SECOND UINT64_C(1000000000)
#define DEEP_STACK_FRAMES 10000

#define THREAD_START "N:start_thread|N:JavaThread::run|S:call_stub|T:java.lang.Thread.run|"
#define HANDLER THREAD_START "C:com.example.shop.Checkout.handle|"
#define HOSTILE_MARKUP "</script><img src=x onerror=\"document.title='owned'\"><!--"

#define CART HANDLER "2:com.example.shop.Cart.total"
#define RECEIPT HANDLER "1:com.example.shop.Receipt.print:7|"

typedef struct {
    const char *frames;
    const char *thread;
    unsigned count;
    unsigned first_second; /* of the five over which its samples are spread */
} Stack;

/* With the 20 truncated ones, 1,000 samples: 530 in the first five seconds, 470 in the next. */
static const Stack SHOP[] = {
    {CART ":20", "pool-1-thread-1", 100, 0},
    {CART ":21|I:java.util.HashMap.get:564", "pool-1-thread-2", 200, 0},
    {HANDLER "I:com.example.shop.Cart.total:21|I:java.util.HashMap.get:564", "pool-1-thread-1", 150,
     5},
    {HANDLER "T:com.example.shop.Cart.total:20", "main", 50, 0},
    {RECEIPT "2:java.util.HashMap.get:570", "main", 50, 5},
    {RECEIPT "N:write|K:ksys_write|K:vfs_write", "pool-10-thread-", 240, 5},
    {RECEIPT "C:" UNKNOWN_JAVA_NAME, "main", 10, 5},
    {"N:start_thread|N:WorkerThread::run|N:G1ParScanThreadState::trim_queue", "GC Thread#0", 180,
     0},
    {0},
};

/* 2,000 samples. Receipt.print is gone, Tax.apply is new, and Cart.total has grown. */
static const Stack NEXT_SHOP[] = {
    {HANDLER "1:com.example.shop.Cart.total:30", "pool-2-thread-1", 300, 0},
    {CART ":31|2:java.util.HashMap.get:564", "pool-2-thread-1", 1100, 5},
    {HANDLER "2:com.example.shop.Tax.apply", "main", 240, 5},
    {"N:start_thread|N:WorkerThread::run|N:G1ParScanThreadState::trim_queue", "GC Thread#0", 360,
     0},
    {0},
};

static void add_stack(Recording *recording, Profile *profile, const Stack *stack,
                      const char *truncation)
{
    Sample sample = {.process = "java", .thread = stack->thread, .truncation = truncation};
    for (unsigned i = 0; i < stack->count; i++) {
        sample.time_ns = stack->first_second * NS_PER_SECOND + 5 * NS_PER_SECOND * i / stack->count;
        add_samples(recording, profile, sample, stack->frames, 1);
    }
}

static Profile *add_stacks(Recording *recording, const char *name, const Stack *stacks)
{
    Profile *profile = add_named_profile(recording, name);
    for (; stacks->frames; stacks++)
        add_stack(recording, profile, stacks, NULL);
    return profile;
}

static const Profile *add_shop(Recording *recording)
{
    Profile *profile = add_stacks(recording, "shop/checkout", SHOP);
    add_stack(recording, profile, &(Stack){"N:libz.so.1+0x5a30", "main", 20, 5}, "no unwind table");
    profile_add_jvm(profile, &(JvmSummary){.pid = 7, .version = "17.0.15"});
    profile_add_jvm(profile, &(JvmSummary){.pid = 8, .version = "8u472"});
    return profile;
}

static void add_deep_recursion(Recording *recording)
{
    g_autoptr(GString) frames = g_string_new(NULL);
    for (int i = 0; i < DEEP_STACK_FRAMES; i++)
        g_string_append(frames, "C:Deep.recurse|");
    g_string_append(frames, "C:Deep.leaf");
    add_samples(recording, add_named_profile(recording, "deep"), (Sample){.process = "java"},
                frames->str, 250);
}

static void add_hostile_names(Recording *recording)
{
    Profile *profile = add_named_profile(recording, "../" HOSTILE_MARKUP);
    Sample sample = {
        .process = "<b>process</b>", .thread = "<b>&thread=#", .truncation = HOSTILE_MARKUP};
    add_samples(recording, profile, sample, "C:a.get(|C:𝒳.\xff|C:" HOSTILE_MARKUP, 60);
    sample.thread = "__proto__";
    /* NOLINTNEXTLINE(misc-misleading-bidirectional): that is the test */
    add_samples(recording, profile, sample,
                "C:a.get(|C:__proto__|C:a\xe2\x80\xae"
                "b\n",
                40);
    profile_add_jvm(profile, &(JvmSummary){.pid = 9, .version = "<i>17</i>"});
}

static Recording *ten_seconds(void)
{
    Recording *recording = recording_new();
    recording->facts = (RecordingFacts){
        .frequency_hz = 50,
        .start_unix_seconds = 1750000000,
        .duration_seconds = 10,
        .losses[EVENT_CPU].by_cause = {150},
    };
    return recording;
}

static char *summary_of(Recording *recording)
{
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    return summary_format(recording, (const ReportEntry *const *)entries->pdata, entries->len);
}

static FILE *create_page(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    FILE *page = fopen(path, "we");
    g_assert_nonnull(page);
    return page;
}

static void write_diff(const char *folder, const char *name, const char *title_after,
                       const Profile *before, const Profile *after)
{
    g_autofree char *before_summary = summary_of((Recording *)before->recording);
    g_autofree char *after_summary = summary_of((Recording *)after->recording);
    g_autoptr(Comparison) comparison = comparison_new(before, after, BASIS_BY_INPUT, false, NULL);
    g_autofree char *json = change_json_format(comparison, NULL, true);
    FILE *page = create_page(folder, name);
    page_write_diff(page, &(PageSubject){"old.pb.gz", before_summary, &before, 1},
                    &(PageSubject){title_after, after_summary, &after, 1}, json);
    fclose(page);
}

static void write_shop_diff(const char *folder)
{
    g_autoptr(Recording) before = ten_seconds();
    g_autoptr(Recording) after = ten_seconds();
    write_diff(folder, "diff.html", HOSTILE_MARKUP, add_shop(before),
               add_stacks(after, "next", NEXT_SHOP));
}

static void write_alone(const char *folder, const char *name, Recording *recording,
                        const Profile *profile, const PageOptions *options)
{
    g_autofree char *summary = summary_of(recording);
    FILE *page = create_page(folder, name);
    page_write_profile(page, &(PageSubject){name, summary, &profile, 1}, options);
    fclose(page);
}

/* As from a folded file: no rate, time, process, thread or Java, and the greatest total. */
static void write_bare(const char *folder)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "bare");
    Sample sample = {.time_ns = NO_TIME};
    add_samples(recording, profile, sample, "N:main|N:busy", MAX_SAMPLE_COUNT - 3);
    add_samples(recording, profile, sample, "N:main|N:rare|K:read", 2);
    add_samples(recording, profile, sample, "N:main|N:rare|N:read", 1);
    write_alone(folder, "bare.html", recording, profile, &(PageOptions){.threads = true});
}

/* Two recordings a day apart, in a page that opens with threads and lines. */
static void write_two_days(const char *folder)
{
    static const Stack STACKS[] = {
        {"C:Day.first:1", "main", 300, 0},
        {"C:Day.second:2", "main", 100, 86400},
        {0},
    };
    g_autoptr(Recording) recording = ten_seconds();
    write_alone(folder, "two_days.html", recording, add_stacks(recording, "days", STACKS),
                &(PageOptions){.threads = true, .lines = true});
}

/* Of 100 equal samples, spread over the ten seconds. */
static void add_weight(Profile *profile, const char *thread, const char *frames, uint64_t weight)
{
    Sample sample = {.process = "java", .thread = thread, .weight = weight / 100};
    for (unsigned i = 0; i < 100; i++) {
        sample.time_ns = i * NS_PER_SECOND / 10;
        add_samples((Recording *)profile->recording, profile, sample, frames, 1);
    }
}

static Profile *add_event(Recording *recording, const char *name, Measure measure)
{
    return recording_add_profile(recording, &(ProfileIdentity){.name = name}, measure);
}

/* 8 MiB, and `more` in carts. */
static const Profile *add_allocations(Recording *recording, uint64_t more)
{
    const uint64_t mib = 100 * 10486; /* the nearest that 100 samples can share */
    Profile *profile = add_event(recording, "shop/checkout", measure_of(EVENT_ALLOC));
    add_weight(profile, "pool-1-thread-1", CART ":20|O:byte[]", 5 * mib);
    add_weight(profile, "pool-1-thread-1", CART ":21|O:com.example.shop.Cart", (1 + more) * mib);
    add_weight(profile, "main", RECEIPT "O:byte[]", 2 * mib);
    return profile;
}

static void add_scripts(Recording *recording)
{
    Profile *profile = add_named_profile(recording, "scripts");
    add_weight(profile, "python", "N:main|P:<module>:20|P:read:10", 0);
    add_weight(profile, "python", "N:main|P:<module>:20|P:read:11|N:read", 0);
    add_weight(profile, "node", "N:main|V:handle", 0);
    add_weight(profile, "node", "N:main|V:handle|K:vfs_read", 0);
}

static bool write_report(const char *folder, Recording *recording)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = report_new(folder, &(ReportOptions){0}, &error);
    if (!report || !report_write(report, recording, &error)) {
        fprintf(stderr, "fixture: %s\n", error->message);
        return false;
    }
    report_print_table(report, stdout);
    return true;
}

/* A report in the folder `events`, with an event of each unit and one that is only counted. */
static bool write_events(const char *parent)
{
    g_autoptr(Recording) recording = ten_seconds();
    ((Profile *)add_shop(recording))->throttling = (Throttling){2.5, 1};
    add_scripts(recording);
    add_allocations(recording, 0);
    Profile *wall = add_event(recording, "shop/checkout", measure_of(EVENT_WALL));
    add_weight(wall, "pool-1-thread-1", CART "|O:[lock com.example.shop.Ledger]", 7500000);
    add_weight(wall, "pool-1-thread-1", CART "|O:[running]", 2500000);
    add_weight(wall, "main", RECEIPT "N:write|O:[disk]", 10000000);
    add_weight(add_event(recording, "proxy", measure_of(EVENT_WALL)), "main",
               "N:main|N:poll|O:[idle]", 60000000);
    add_weight(add_event(recording, "proxy", (Measure){EVENT_LOCK, UNIT_SAMPLES}), "main",
               "N:main|N:pthread_mutex_lock", 0);
    g_autofree char *folder = g_build_filename(parent, "events", NULL);
    return write_report(folder, recording);
}

#define PARK "C:java.util.concurrent.locks.LockSupport.park|C:jdk.internal.misc.Unsafe.park|" BLOCK
#define BLOCK "N:pthread_cond_wait|K:futex_wait|K:schedule|"
#define TAKE_WORK THREAD_START "C:java.util.concurrent.ThreadPoolExecutor.getTask|" PARK "O:[idle]"
#define LEDGER "O:[lock com.example.shop.Ledger]"
#define SYNC "O:[lock java.util.concurrent.locks.ReentrantLock$NonfairSync]"
#define PAY HANDLER "2:com.example.shop.Ledger.pay:41|N:ObjectMonitor::enter|" BLOCK LEDGER
#define RESERVE HANDLER "2:com.example.shop.Stock.reserve:9|" PARK SYNC
#define POOL_SIZE 10

/* `seconds` in all, of a pool's threads, evenly over five seconds of the recording. */
static void add_time(Profile *profile, const char *pool, const char *frames, unsigned seconds,
                     unsigned first_second)
{
    const unsigned count = 50 * POOL_SIZE;
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *thread = g_strdup_printf("%s-%u", pool, i % POOL_SIZE + 1);
        Sample sample = {
            .process = "java",
            .thread = thread,
            .time_ns = first_second * NS_PER_SECOND + i / POOL_SIZE * NS_PER_SECOND / 10,
            .weight = seconds * UINT64_C(1000000) / count,
        };
        add_samples(profile->recording, profile, sample, frames, 1);
    }
}

/* 100 s that are not idle, 50 in each half, and `idle_seconds` more. */
static const Profile *add_checkout(Recording *recording, unsigned pool_seconds,
                                   unsigned idle_seconds)
{
    const char *http = "http-nio-8080-exec";
    Profile *wall = add_event(recording, "shop/checkout", measure_of(EVENT_WALL));
    add_time(wall, http, HANDLER "C:com.example.db.Pool.getConnection:77|" PARK "O:[wait]",
             pool_seconds, 0);
    add_time(wall, http, CART ":20|O:[running]", 6, 0);
    add_time(wall, http, CART ":20|O:[throttled]", 3, 0);
    add_time(wall, http, RECEIPT "O:[throttled]", 2, 0);
    add_time(wall, http, PAY, 28, 5);
    add_time(wall, http, RESERVE, 4, 5);
    add_time(wall, "rates",
             HANDLER "C:com.example.shop.Rates.fetch:5|C:java.io.BufferedReader.readLine|C:sun.nio."
                     "ch.Net.poll|N:poll|K:schedule|O:[network]",
             57 - pool_seconds, 5);
    add_time(wall, "spare", TAKE_WORK, idle_seconds, 0);
    return wall;
}

/* The holders of 21 s of the 28 s that the ledger was waited for are known, and no others. */
static void add_locks(Recording *recording)
{
    Profile *lock = add_event(recording, "shop/checkout", measure_of(EVENT_LOCK));
    add_time(lock, "http-nio-8080-exec", PAY, 28, 5);
    add_time(lock, "http-nio-8080-exec", RESERVE, 4, 5);
    Profile *holder = add_event(recording, "shop/checkout", measure_of(EVENT_HOLDER));
    add_time(holder, "audit",
             THREAD_START "C:com.example.shop.Audit.write:3|C:java.lang.Thread.sleep|" BLOCK LEDGER,
             14, 5);
    add_time(holder, "http-nio-8080-exec", HANDLER "2:com.example.shop.Ledger.pay:44|" LEDGER, 7,
             5);
}

/* A report in the folder `waits`, as of `-e wall` alone. */
static bool write_waits(const char *parent)
{
    g_autoptr(Recording) recording = ten_seconds();
    recording->facts.losses[EVENT_CPU] = (Losses){0};
    add_checkout(recording, 39, 300);
    add_locks(recording);
    add_time(add_event(recording, "resting", measure_of(EVENT_WALL)), "spare", TAKE_WORK, 900, 0);
    Profile *batch = add_event(recording, "batch", measure_of(EVENT_WALL));
    profile_add_jvm(batch, &(JvmSummary){.pid = 7, .version = "25", .has_virtual_threads = true});
    add_time(batch, "writer", RECEIPT "N:fsync|K:io_schedule|O:[disk]", 15, 0);
    add_time(batch, "<b>", "C:" HOSTILE_MARKUP "|O:[lock " HOSTILE_MARKUP "]", 5, 5);
    g_autofree char *folder = g_build_filename(parent, "waits", NULL);
    return write_report(folder, recording);
}

static void write_wall_diff(const char *folder)
{
    g_autoptr(Recording) before = ten_seconds();
    g_autoptr(Recording) after = ten_seconds();
    write_diff(folder, "wall_diff.html", "new.pb.gz", add_checkout(before, 39, 300),
               add_checkout(after, 9, 100));
}

/* 5,000 threads with long names, each of which is sampled twice and waits throughout. */
static void write_crowd(const char *folder)
{
    g_autoptr(Recording) recording = ten_seconds();
    Profile *wall = add_event(recording, "crowd", measure_of(EVENT_WALL));
    for (unsigned i = 0; i < 10000; i++) {
        g_autofree char *thread = g_strdup_printf("data-plane-kafka-network-thread-%u", i % 5000);
        Sample sample = {.thread = thread, .time_ns = i * NS_PER_SECOND / 1000, .weight = 5000000};
        add_samples(recording, wall, sample, i % 5 ? TAKE_WORK : PAY, 1);
    }
    write_alone(folder, "crowd.html", recording, wall, &(PageOptions){0});
}

/* Each sample has a time of its own, as in a recording. */
static Profile *add_load(Recording *recording, const char *name, const char *frames, unsigned count,
                         unsigned first_second, unsigned seconds)
{
    Profile *profile = add_named_profile(recording, name);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t time_ns = first_second * NS_PER_SECOND + seconds * NS_PER_SECOND / count * i;
        add_samples(recording, profile, (Sample){.time_ns = time_ns + i % 7}, frames, 1);
    }
    return profile;
}

static void make_coarse(Profile *profile, uint64_t count, const char *reason)
{
    Frame coarse = {.name = "shop.Coarse.run", .language = LANGUAGE_JAVA, .is_coarse = true};
    FrameId frame = recording_intern_frame(profile->recording, &coarse);
    for (uint64_t i = 0; i < count; i++) {
        Sample sample = {.time_ns = i * 60 * NS_PER_SECOND + 9, .frames = &frame, .frame_count = 1};
        profile_add_samples(profile, &sample, 1);
    }
    profile_add_jvm(profile, &(JvmSummary){7, "21", HELPER_SKIPPED, .reason = reason});
}

/* The folder `night`: four hours from 22:30 UTC, in which Europe's summer time ends. */
static bool write_night(const char *parent)
{
    g_autoptr(Recording) recording = recording_new();
    recording->facts = (RecordingFacts){
        .frequency_hz = 20, .start_unix_seconds = 1761431400, .duration_seconds = 4 * 3600};
    make_coarse(add_load(recording, "steady", CART, 2880, 0, 4 * 3600), 120, "4% are coarse");
    make_coarse(add_load(recording, "inlining", CART, 190, 0, 3800), 10, "5% are coarse");
    make_coarse(add_load(recording, "chosen", CART, 50, 0, 1000), 50,
                "--helper never is in effect");
    add_load(recording, "burst", HANDLER "2:com.example.shop.Tax.apply", 29, 7210, 5);
    g_autofree char *folder = g_build_filename(parent, "night", NULL);
    return write_report(folder, recording);
}

static void write_allocation_diff(const char *folder)
{
    g_autoptr(Recording) before = ten_seconds();
    g_autoptr(Recording) after = ten_seconds();
    write_diff(folder, "alloc_diff.html", "new.pb.gz", add_allocations(before, 0),
               add_allocations(after, 2));
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: fixture FOLDER\n", stderr);
        return 2;
    }
    g_autoptr(Recording) recording = ten_seconds();
    add_hostile_names(recording);
    add_deep_recursion(recording);
    add_shop(recording);

    if (!write_report(argv[1], recording) || !write_events(argv[1]) || !write_waits(argv[1]) ||
        !write_night(argv[1]))
        return 1;
    write_shop_diff(argv[1]);
    write_allocation_diff(argv[1]);
    write_wall_diff(argv[1]);
    write_crowd(argv[1]);
    write_bare(argv[1]);
    write_two_days(argv[1]);
    return 0;
}
