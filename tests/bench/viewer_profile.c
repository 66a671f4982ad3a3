/*
 * Writes the report of a made-up profile: `viewer_profile FOLDER SAMPLES STACKS`.
 *
 * The shape is that of javac, a little worse. 300,000 real samples of it had 9,600 methods and
 * 91,000 distinct stacks, two thirds of them seen once, at a mean depth of 39 and with 2.6 nodes
 * of the call tree for each stack.
 */
#include "profile/recording.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>

#define SEED 1
#define METHODS 20000
#define CALLS_PER_METHOD 12
#define STACKS_PER_TRUNK 1000
#define MEAN_TRUNK_DEPTH 32
#define MEAN_TWIG_DEPTH 3
#define MAX_DEPTH 256
#define THREADS 64
#define CORES 16
#define FREQUENCY_HZ 99

typedef struct {
    GRand *random;
    Recording *recording;
    char *names[METHODS];
    char *files[METHODS];
    uint32_t callees[METHODS][CALLS_PER_METHOD];
    StackTree *tree; /* of methods */
    GArray *stacks;  /* the distinct StackIds that have samples */
} Program;

static uint32_t below(Program *program, uint32_t end)
{
    return (uint32_t)g_rand_int_range(program->random, 0, (gint32)end);
}

/* Zipf's law: a few low numbers are very common, and most others are rare. */
static uint32_t skewed_below(Program *program, uint32_t end)
{
    const double flat_head = 10;
    double scale = pow(1 + (end / flat_head), g_rand_double(program->random));
    return MIN((uint32_t)(flat_head * (scale - 1)), end - 1);
}

static uint32_t geometric(Program *program, double mean)
{
    return (uint32_t)(-mean * log(1 - g_rand_double(program->random)));
}

static const char *any_word(Program *program)
{
    static const char *const WORDS[] = {
        "Attr",   "Bound", "Check",  "Class",   "Code",  "Context", "Deferred", "Enter",
        "Flow",   "Infer", "Lambda", "Member",  "Name",  "Pool",    "Resolve",  "Scope",
        "Symbol", "Tree",  "Type",   "Visitor", "Write", "Scanner", "Method",   "Cache",
    };
    return WORDS[below(program, G_N_ELEMENTS(WORDS))];
}

static void make_methods(Program *program)
{
    static const char *const PACKAGES[] = {"code", "comp", "jvm", "parser", "tree", "util"};
    for (uint32_t method = 0; method < METHODS; method++) {
        const char *package = PACKAGES[below(program, G_N_ELEMENTS(PACKAGES))];
        const char *outer = any_word(program);
        const char *inner = any_word(program);
        program->names[method] =
            g_strdup_printf("com.example.tools.compiler.%s.%s$%sVisitor.visit%s%u", package, outer,
                            inner, any_word(program), method);
        program->files[method] = g_strconcat(outer, ".java", NULL);
        for (int call = 0; call < CALLS_PER_METHOD; call++) {
            program->callees[method][call] =
                call % 2 ? below(program, METHODS) : skewed_below(program, METHODS);
        }
    }
}

static StackId call_on(Program *program, StackId stack, uint32_t calls)
{
    for (; calls > 0; calls--) {
        uint32_t caller = stack == EMPTY_STACK ? 0 : stack_tree_top(program->tree, stack);
        uint32_t callee = program->callees[caller][below(program, CALLS_PER_METHOD)];
        stack = stack_tree_extend(program->tree, stack, &callee, 1);
    }
    return stack;
}

static StackId return_from(Program *program, StackId stack, uint32_t calls)
{
    for (; calls > 0 && stack != EMPTY_STACK; calls--)
        stack = stack_tree_parent(program->tree, stack);
    return stack;
}

static size_t depth_of(const Program *program, StackId stack)
{
    size_t depth = 0;
    for (; stack != EMPTY_STACK; stack = stack_tree_parent(program->tree, stack))
        depth++;
    return depth;
}

/* Each stack branches off an earlier one: the first few far down, all others near the top. */
static void make_stacks(Program *program, uint32_t count)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    GArray *stacks = program->stacks;
    while (stacks->len < count) {
        double reach = stacks->len <= count / STACKS_PER_TRUNK ? MEAN_TRUNK_DEPTH : MEAN_TWIG_DEPTH;
        StackId stack = EMPTY_STACK;
        if (stacks->len > 0)
            stack = g_array_index(stacks, StackId, below(program, stacks->len));
        stack = return_from(program, stack, geometric(program, reach * 1.5));
        stack = call_on(program, stack, 1 + geometric(program, reach));
        if (depth_of(program, stack) <= MAX_DEPTH &&
            g_hash_table_add(known, GUINT_TO_POINTER(stack)))
            g_array_append_val(stacks, stack);
    }
}

static FrameId frame_of(Program *program, uint32_t method, uint32_t line, bool is_cold)
{
    Tier warm = method % 3 ? TIER_INLINED : TIER_C2;
    Tier cold = method % 3 ? TIER_C1 : TIER_INTERPRETED;
    Frame frame = {
        .name = program->names[method],
        .language = LANGUAGE_JAVA,
        .tier = is_cold ? cold : warm,
        .line = 40 + (method % 2000) + line,
        .source_file = program->files[method],
    };
    return recording_intern_frame(program->recording, &frame);
}

/* Samples of one stack differ in their topmost line, and a tenth also in the tiers at the top. */
static size_t make_frames(Program *program, StackId stack, FrameId *frames)
{
    size_t depth = depth_of(program, stack);
    uint32_t cold_frames = below(program, 10) ? 0 : 1 + geometric(program, MEAN_TWIG_DEPTH);
    uint32_t line = geometric(program, 1);
    for (size_t above = 0; above < depth; above++) {
        uint32_t method = stack_tree_top(program->tree, stack);
        frames[depth - 1 - above] = frame_of(program, method, line, above < cold_frames);
        line = method % 30;
        stack = stack_tree_parent(program->tree, stack);
    }
    return depth;
}

/* Threads and times are random, which is the worst case for the page's size. */
static void add_samples(Program *program, Profile *profile, uint32_t count)
{
    static const char *const POOLS[] = {"http-exec-", "pool-1-thread-", "worker-", "kafka-poll-"};
    GArray *stacks = program->stacks;
    uint32_t stride = count / stacks->len;
    double depth_sum = 0;
    size_t max_depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = i % stride ? skewed_below(program, stacks->len) : i / stride % stacks->len;
        uint32_t thread = below(program, THREADS);
        g_autofree char *thread_name =
            g_strdup_printf("%s%u", POOLS[thread % G_N_ELEMENTS(POOLS)], thread);
        FrameId frames[MAX_DEPTH];
        Sample sample = {
            .time_ns = (uint64_t)(i * 1e9 / FREQUENCY_HZ / CORES),
            .process = "java",
            .thread = thread_name,
            .frames = frames,
            .frame_count = make_frames(program, g_array_index(stacks, StackId, index), frames),
        };
        profile_add_samples(profile, &sample, 1);
        depth_sum += (double)sample.frame_count;
        max_depth = MAX(max_depth, sample.frame_count);
    }
    printf("%u samples, %u distinct stacks, %u nodes (%u with lines and tiers), "
           "depth %.0f on average and %zu at most\n",
           count, stacks->len, stack_tree_size(program->tree), stack_tree_size(profile->stacks),
           depth_sum / count, max_depth);
}

int main(int argc, char **argv)
{
    uint32_t samples = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    uint32_t stacks = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
    if (stacks == 0 || samples < stacks) {
        fputs("usage: viewer_profile FOLDER SAMPLES STACKS\n", stderr);
        return 2;
    }
    static Program program;
    program.random = g_rand_new_with_seed(SEED);
    program.recording = recording_new();
    program.tree = stack_tree_new();
    program.stacks = g_array_new(FALSE, FALSE, sizeof(StackId));
    program.recording->facts = (RecordingFacts){
        .frequency_hz = FREQUENCY_HZ,
        .start_unix_seconds = 1750000000,
        .duration_seconds = (double)samples / FREQUENCY_HZ / CORES,
    };
    make_methods(&program);
    make_stacks(&program, stacks);
    Profile *profile = recording_add_profile(program.recording, &(ProfileIdentity){.name = "java"},
                                             measure_of(EVENT_CPU));
    add_samples(&program, profile, samples);

    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = report_new(argv[1], &(ReportOptions){0}, &error);
    if (!report || !report_write(report, program.recording, &error)) {
        fprintf(stderr, "viewer_profile: %s\n", error->message);
        return 1;
    }
    return 0;
}
