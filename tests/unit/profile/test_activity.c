/* The stacks and thread names are as JDK 8 to 25 have them. */
#include "profile/activity.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

#define START "N:start_thread|N:thread_native_entry|N:Thread::call_run|"
#define START_8 "N:start_thread|N:java_start|"
#define STRIPPED "N:start_thread|N:libjvm.so+0xc1a0|N:libjvm.so+0xe7f0|"
#define JAVA_THREAD START "N:JavaThread::thread_main_inner|"
#define APPLICATION JAVA_THREAD "S:call_stub|T:java.lang.Thread.run|"
#define COMPILER JAVA_THREAD "N:CompileBroker::compiler_thread_loop|"
#define OPERATION START "N:VMThread::run|N:VM_Operation::evaluate|"

typedef struct {
    Activity expected;
    const char *thread;
    const char *frames;
} Case;

static void expect_all(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Recording) recording = recording_new();
        Profile *profile = add_named_profile(recording, "app");
        add_samples(recording, profile, (Sample){.thread = cases[i].thread}, cases[i].frames, 3);
        ActivitySplit expected = {0};
        expected.samples[cases[i].expected] = 3;
        cr_expect_arr_eq(activity_split(profile).samples, expected.samples, sizeof expected,
                         "%s in %s", cases[i].frames, cases[i].thread ?: "no thread");
    }
}

#define EXPECT_ALL(...)                                                                            \
    do {                                                                                           \
        const Case cases[] = {__VA_ARGS__};                                                        \
        expect_all(cases, G_N_ELEMENTS(cases));                                                    \
    } while (0)

Test(activity, an_application_thread_goes_by_its_topmost_frame)
{
    EXPECT_ALL({ACTIVITY_JAVA, "main", APPLICATION "I:A.f"},
               {ACTIVITY_JAVA, "main", APPLICATION "S:vtable chunks"},
               {ACTIVITY_NATIVE, "main", APPLICATION "N:deflate"},
               {ACTIVITY_NATIVE, "main", APPLICATION "N:G1CollectedHeap::allocate_new_tlab"},
               {ACTIVITY_KERNEL, "main", APPLICATION "N:write|K:vfs_write"},
               {ACTIVITY_NATIVE, NULL, ""});
}

Test(activity, frames_decide_where_threads_have_no_names)
{
    EXPECT_ALL({ACTIVITY_GC, "java", START_8 "N:GCTaskThread::run|N:StealTask::do_it"},
               {ACTIVITY_GC, "java", START_8 "N:GangWorker::loop|N:G1ParTask::work"},
               {ACTIVITY_GC, "java", START_8 "N:ConcurrentG1RefineThread::run"},
               {ACTIVITY_GC, "java", START_8 "N:ConcurrentMarkSweepThread::run"},
               {ACTIVITY_GC, NULL, START "N:WorkerThread::run|N:sched_yield|K:schedule"},
               {ACTIVITY_GC, NULL, START "N:ConcurrentGCThread::run|N:ZThread::run_service"},
               {ACTIVITY_GC, NULL, JAVA_THREAD "N:StringDedup::Processor::run"},
               {ACTIVITY_JIT, "java", COMPILER "N:Compile::Compile|K:asm_exc_page_fault"},
               {ACTIVITY_JIT, NULL, COMPILER "S:call_stub|C:org.graalvm.compiler.Phase.run"},
               {ACTIVITY_NATIVE, NULL, START "N:WatcherThread::run"});
}

Test(activity, the_vm_thread_goes_by_its_operation)
{
    EXPECT_ALL({ACTIVITY_GC, "java", OPERATION "N:VM_GenCollectForAllocation::doit|N:memcpy"},
               {ACTIVITY_GC, NULL, OPERATION "N:VM_SerialCollectForAllocation::doit"},
               {ACTIVITY_GC, NULL, OPERATION "N:VM_ParallelGCSystemGC::doit"},
               {ACTIVITY_GC, NULL, OPERATION "N:VM_CGC_Operation::doit"},
               {ACTIVITY_GC, NULL, OPERATION "N:VM_ZOperation::doit"},
               {ACTIVITY_GC, NULL, OPERATION "N:G1ConcurrentMark::remark"},
               {ACTIVITY_NATIVE, "VM Thread", OPERATION "N:VM_ThreadDump::doit"},
               {ACTIVITY_NATIVE, "VM Thread",
                OPERATION "N:VM_HeapDumper::doit|N:G1CollectedHeap::object_iterate"},
               {ACTIVITY_KERNEL, "VM Thread", START "N:VMThread::run|K:futex_wait"});
}

Test(activity, thread_names_decide_where_libjvm_has_no_symbols)
{
    EXPECT_ALL({ACTIVITY_GC, "GC Thread#12", STRIPPED "N:memcpy"},
               {ACTIVITY_GC, "ParGC Thread#0", STRIPPED "K:schedule"},
               {ACTIVITY_GC, "G1 Refine#0", STRIPPED "N:f"},
               {ACTIVITY_GC, "G1 Young RemSet", STRIPPED "N:f"},
               {ACTIVITY_GC, "ZWorkerYoung#0", STRIPPED "N:f"},
               {ACTIVITY_GC, "XDriver", STRIPPED "N:f"},
               {ACTIVITY_GC, "Shenandoah GC T", STRIPPED "N:f"},
               {ACTIVITY_GC, "VM Thread", STRIPPED "N:f"},
               {ACTIVITY_JIT, "C1 CompilerThre", STRIPPED "N:f"},
               {ACTIVITY_JIT, "C2 CompilerThre", "N:[libjvm.so]"},
               {ACTIVITY_JIT, "C2 Comp..hread0", STRIPPED "N:f"},
               {ACTIVITY_GC, "G1 Refi..kers#0", STRIPPED "N:f"},
               {ACTIVITY_GC, "Shenand..eads#0", STRIPPED "N:f"},
               {ACTIVITY_GC, "ShenWorker#0", STRIPPED "N:f"},
               {ACTIVITY_NATIVE, "VM Periodic Tas", STRIPPED "N:f"},
               {ACTIVITY_NATIVE, "java", STRIPPED "N:f"});
}

Test(activity, whole_names_decide_as_cut_ones_do)
{
    EXPECT_ALL({ACTIVITY_JIT, "C2 CompilerThread0", STRIPPED "N:f"},
               {ACTIVITY_JIT, "C1 CompilerThread12", STRIPPED "N:f"},
               {ACTIVITY_JIT, "JVMCI-native CompilerThread0", STRIPPED "N:f"},
               {ACTIVITY_GC, "G1 Young RemSet Sampling", STRIPPED "N:f"},
               {ACTIVITY_GC, "G1 Refinement Workers#0", STRIPPED "N:f"},
               {ACTIVITY_GC, "Shenandoah GC Threads#3", STRIPPED "N:f"},
               {ACTIVITY_GC, "StringDedupThread", STRIPPED "N:f"},
               {ACTIVITY_GC, "GC task thread#0 (ParallelGC)", STRIPPED "N:f"},
               {ACTIVITY_GC, "Gang worker#0 (Parallel GC Threads)", STRIPPED "N:f"},
               {ACTIVITY_NATIVE, "VM Periodic Task Thread", STRIPPED "N:f"},
               {ACTIVITY_NATIVE, "main", STRIPPED "N:f"},
               {ACTIVITY_NATIVE, "注文-worker-1", STRIPPED "N:f"});
}

Test(activity, a_borrowed_name_counts_for_nothing)
{
    EXPECT_ALL({ACTIVITY_NATIVE, "GC Thread#0", "N:start_thread|N:collect"},
               {ACTIVITY_NATIVE, "worker", "N:start_thread|N:WorkerThread::run"},
               {ACTIVITY_JAVA, "C2 CompilerThre", APPLICATION "C:A.f"},
               {ACTIVITY_NATIVE, "C2 CompilerThre", JAVA_THREAD "N:thread_entry"},
               {ACTIVITY_NATIVE, "GC Thread#0", STRIPPED "S:call_stub|C:A.f|N:libjvm.so+0x10"},
               {ACTIVITY_JAVA, "main", APPLICATION "C:CompileBroker::compiler_thread_loop"});
}

Test(activity, a_truncated_stack_goes_by_its_thread_if_its_process_is_a_jvm)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "app");
    Sample sample = {.process = "java", .thread = "GC Thread#0", .truncation = "cut"};
    add_samples(recording, profile, sample, "K:do_exit", 1);
    sample.process = "mono";
    add_samples(recording, profile, sample, "K:do_exit", 2);

    Frame frame = {
        .name = "PhaseChaitin::Split", .language = LANGUAGE_NATIVE, .binary = "/l/libjvm.so"};
    FrameId id = recording_intern_frame(recording, &frame);
    sample = (Sample){.process = "java",
                      .thread = "C2 CompilerThre",
                      .truncation = "cut",
                      .frames = &id,
                      .frame_count = 1};
    profile_add_samples(profile, &sample, 4);

    ActivitySplit expected = {{[ACTIVITY_GC] = 1, [ACTIVITY_KERNEL] = 2, [ACTIVITY_JIT] = 4}};
    cr_assert_arr_eq(activity_split(profile).samples, expected.samples, sizeof expected);
}

Test(activity, scripts_are_not_native_code)
{
    EXPECT_ALL({ACTIVITY_JAVASCRIPT, NULL, "N:main|V:handle"},
               {ACTIVITY_NATIVE, NULL, "N:main|V:handle|N:memcpy"},
               {ACTIVITY_PYTHON, NULL, "N:main|P:work"});
}

Test(activity, cpython_runs_python_only_above_a_function_of_python)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "app");
    FrameId frames[] = {
        recording_intern_frame(recording, &(Frame){.name = "work", .language = LANGUAGE_PYTHON}),
        recording_intern_frame(recording, &(Frame){.name = "eval", .binary = "/bin/python3.12"}),
        recording_intern_frame(recording, &(Frame){.name = "deflate", .binary = "/lib/libz.so"}),
    };
    profile_add_samples(profile, &(Sample){.frames = frames, .frame_count = 2}, 1);
    profile_add_samples(profile, &(Sample){.frames = frames, .frame_count = 3}, 2);
    profile_add_samples(profile, &(Sample){.frames = frames + 1, .frame_count = 1}, 4);
    ActivitySplit expected = {{[ACTIVITY_PYTHON] = 1, [ACTIVITY_NATIVE] = 6}};
    cr_assert_arr_eq(activity_split(profile).samples, expected.samples, sizeof expected);
}
