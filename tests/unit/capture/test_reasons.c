/* The state that a blocked thread's stack gives, and which wakers release a lock. */
#include "capture/waits/reasons.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

/* Stacks are written root first. H is native code of libjvm.so. */
#define JUC "J:java.util.concurrent."
#define LOCKS JUC "locks."
#define AQS LOCKS "AbstractQueuedSynchronizer"
#define THREAD "N:start_thread|H:thread_native_entry|S:call_stub|J:java.lang.Thread.run|"
#define WORKER THREAD JUC "ThreadPoolExecutor.runWorker|"
#define GET_TASK WORKER JUC "ThreadPoolExecutor.getTask|"
#define REQUEST WORKER "J:shop.Api.pay|"
#define FUTEX "N:libc.so.6+0x85f16|K:__x64_sys_futex|K:futex_wait"
#define CONDITION "N:pthread_cond_wait@@GLIBC_2.3.2|" FUTEX
#define UNSAFE LOCKS "LockSupport.park|J:jdk.internal.misc.Unsafe.park|"
#define PARK UNSAFE "H:Unsafe_Park|H:Parker::park|" CONDITION
#define AWAIT AQS "$ConditionObject.await|" JUC "ForkJoinPool.managedBlock|" PARK
#define TAKE JUC "LinkedBlockingQueue.take|" AWAIT
#define LOCK LOCKS "ReentrantLock.lock|" AQS ".acquire|" PARK
#define SHARED AQS ".acquireSharedInterruptibly|" AQS ".acquire|" PARK
#define IN_WAIT "J:java.lang.Object.wait|H:JVM_MonitorWait|H:ObjectMonitor::wait|"
#define EVENT "H:os::PlatformEvent::park|" CONDITION
#define SLEEP "J:java.lang.Thread.sleep|H:JVM_Sleep|" EVENT
#define BLOCK "H:SafepointSynchronize::block|H:Monitor::lock_without_safepoint_check|" EVENT
#define SELECT                                                                                     \
    "J:sun.nio.ch.SelectorImpl.select|J:sun.nio.ch.EPoll.wait|N:epoll_wait|K:do_epoll_wait"
#define STRIPPED "H:libjvm.so+0xb12340|" CONDITION
#define SIGNAL "N:pthread_cond_signal|K:futex_wake|K:try_to_wake_up"
#define UNPARK LOCKS "LockSupport.unpark|J:jdk.internal.misc.Unsafe.unpark|H:Unsafe_Unpark|" SIGNAL

static Recording *recording;
static Reasons *reasons;
static Sample sample;
static struct sample_record record;

static void set_up(void)
{
    recording = recording_new();
    reasons = reasons_new(recording);
}

static void tear_down(void)
{
    reasons_free(reasons);
    recording_free(recording);
}

TestSuite(reasons, .init = set_up, .fini = tear_down);

static const Sample *named(const char *stack)
{
    static FrameId ids[64];
    g_auto(GStrv) texts = g_strsplit(stack, "|", 0);
    sample.frames = ids;
    sample.frame_count = g_strv_length(texts);
    for (size_t i = 0; i < sample.frame_count; i++) {
        Frame frame = {.name = texts[i] + strlen("H:")};
        if (texts[i][0] == 'H')
            frame.binary = "/jdk/lib/server/libjvm.so";
        else
            set_frame_letter(&frame, texts[i][0]);
        ids[i] = recording_intern_frame(recording, &frame);
    }
    return &sample;
}

static void expect(State expected, const char *stack)
{
    State state = reasons_state(reasons, named(stack), &record);
    cr_expect_eq(state, expected, "%s, not %s: %s", STATE_NAMES[state], STATE_NAMES[expected],
                 stack);
}

static void expect_release(bool expected, enum awaited_kind kind, const char *stack)
{
    cr_expect_eq(reasons_releases_lock(reasons, named(stack), &(struct awaited){.kind = kind}),
                 expected, "%s", stack);
}

Test(reasons, locks)
{
    expect(STATE_LOCK, REQUEST LOCK);
    expect(STATE_LOCK, REQUEST "H:InterpreterRuntime::monitorenter|H:ObjectMonitor::EnterI|" EVENT);
    expect(STATE_LOCK, REQUEST "H:ObjectMonitor::enter_internal [clone .part.0]|" EVENT);
    expect(STATE_LOCK, REQUEST JUC "Semaphore.acquire|" SHARED);
    expect(STATE_LOCK, REQUEST LOCKS "ReentrantReadWriteLock$ReadLock.lock|" SHARED);
    expect(STATE_LOCK, REQUEST LOCKS "StampedLock.writeLock|" PARK);
    expect(STATE_LOCK, REQUEST JUC "ArrayBlockingQueue.take|" LOCK);
    expect(STATE_LOCK, "N:main|N:___pthread_mutex_lock|" FUTEX);
}

Test(reasons, taking_a_lock_back_after_a_wait_is_a_lock)
{
    expect(STATE_LOCK, REQUEST IN_WAIT "H:ObjectMonitor::ReenterI|" EVENT);
    expect(STATE_LOCK, REQUEST AQS "$ConditionObject.await|" AQS ".acquireQueued|" PARK);
}

Test(reasons, waits)
{
    expect(STATE_WAIT, REQUEST AWAIT);
    expect(STATE_WAIT, REQUEST TAKE);
    expect(STATE_WAIT, REQUEST IN_WAIT EVENT);
    expect(STATE_WAIT, REQUEST JUC "CountDownLatch.await|" SHARED);
    expect(STATE_WAIT, REQUEST JUC "FutureTask.get|" JUC "FutureTask.awaitDone|" PARK);
    expect(STATE_WAIT, REQUEST UNSAFE "H:Parker::park|N:pthread_mutex_lock|" FUTEX);
    expect(STATE_WAIT, "N:main|N:worker|" CONDITION);
}

Test(reasons, sleep_network_and_disk)
{
    expect(STATE_SLEEP, REQUEST SLEEP);
    expect(STATE_SLEEP, "N:main|N:libc.so.6+0x10|K:__arm64_sys_clock_nanosleep");
    expect(STATE_NETWORK, "N:main|N:read|K:sock_read_iter|K:sk_wait_data");
    expect(STATE_NETWORK, REQUEST "J:sun.nio.ch.Net.poll|N:__poll|K:do_sys_poll");
    expect(STATE_NETWORK, REQUEST SELECT);
    expect(STATE_DISK, REQUEST "N:write|K:ext4_file_write_iter|K:jbd2_log_wait_commit");
    record.wait.is_for_io = true;
    expect(STATE_DISK, REQUEST LOCKS "ReentrantLock.lock|K:asm_exc_page_fault");
    expect(STATE_OTHER, "N:main|K:io_cqring_wait");
}

Test(reasons, the_innermost_reason_wins)
{
    expect(STATE_SAFEPOINT, GET_TASK UNSAFE "H:Unsafe_Park|" BLOCK);
    expect(STATE_SAFEPOINT, REQUEST "H:MemAllocator::allocate|H:VMThread::execute|" EVENT);
    expect(STATE_SAFEPOINT,
           REQUEST "H:G1CollectedHeap::attempt_allocation_slow|H:Mutex::lock|" FUTEX);
    expect(STATE_SLEEP, REQUEST JUC "Semaphore.acquire|J:shop.Hook.call|" SLEEP);
    record.awaited.kind = AWAITS_MONITOR;
    expect(STATE_SAFEPOINT, REQUEST "H:ObjectMonitor::enter|" BLOCK);
    expect(STATE_OTHER,
           REQUEST "H:ObjectMonitor::enter|N:pthread_cond_wait|K:get_signal|K:do_signal_stop");
}

Test(reasons, threads_that_wait_for_work_are_idle)
{
    expect(STATE_IDLE, GET_TASK TAKE);
    expect(STATE_IDLE, GET_TASK "J:shop.OwnQueue.take|" JUC "LinkedBlockingQueue.take|" LOCK);
    expect(STATE_IDLE, "J:java.util.TimerThread.mainLoop|" IN_WAIT EVENT);
    expect(STATE_IDLE, JUC "ForkJoinPool.runWorker|" PARK);
    expect(STATE_IDLE, WORKER "J:io.grpc.shaded.io.netty.channel.nio.NioEventLoop.select|" SELECT);
    expect(STATE_IDLE, REQUEST "J:java.net.ServerSocket.accept|J:sun.nio.ch.Net.poll|N:poll");
    expect(STATE_IDLE, "N:start_thread|H:WorkerThread::run|N:sem_wait|" FUTEX);
    expect(STATE_IDLE, "N:main|N:uv_run|N:epoll_pwait|K:do_epoll_wait");
    expect(STATE_IDLE, "N:start_thread|N:worker|N:uv_cond_wait|" CONDITION);
    expect(STATE_IDLE, "N:runtime.schedule|N:runtime.stopm|N:runtime.futex.abi0|K:futex_wait");
    expect(STATE_IDLE, "K:ret_from_fork|K:kthread|K:worker_thread");
    expect(STATE_IDLE, "N:main|K:__do_sys_pause");
}

Test(reasons, the_work_of_a_loop_is_not_idle)
{
    expect(STATE_WAIT, "J:java.util.TimerThread.mainLoop|J:shop.Task.run|" IN_WAIT EVENT);
    expect(STATE_WAIT, JUC "ForkJoinPool.runWorker|" JUC "ForkJoinTask.awaitDone|" PARK);
    expect(STATE_OTHER, "K:kthread|K:worker_thread|K:process_one_work|K:msleep");
}

Test(reasons, a_thread_whose_run_method_takes_or_selects_is_idle)
{
    expect(STATE_IDLE, THREAD "J:shop.Mailer.run|" TAKE);
    expect(STATE_IDLE, "S:call_stub|J:shop.Reactor.run|" SELECT);
    expect(STATE_WAIT, THREAD "J:shop.Mailer.run|" JUC "LinkedBlockingQueue.put|" AWAIT);
    expect(STATE_WAIT, THREAD "J:shop.Mailer.run|J:shop.Pool.borrow|" TAKE);
    expect(STATE_WAIT, WORKER "J:shop.Request.run|" TAKE);
    expect(STATE_WAIT, "S:call_stub|J:shop.Main.main|" TAKE);
    sample.truncation = "too deep";
    expect(STATE_WAIT, "J:shop.Request.run|" TAKE);
}

Test(reasons, only_a_shell_or_an_init_is_idle_while_its_child_runs)
{
    sample.process = "tini";
    expect(STATE_IDLE, "N:main|N:wait4|K:do_wait");
    sample.process = "python3";
    expect(STATE_WAIT, "N:main|N:wait4|K:do_wait");
}

Test(reasons, only_a_shell_or_a_runtime_is_idle_while_it_reads_a_pipe)
{
    const char *stack = "N:main|N:read|K:vfs_read|K:anon_pipe_read";
    sample.process = "runc";
    expect(STATE_IDLE, stack);
    expect(STATE_OTHER, "N:main|N:write|K:vfs_write|K:anon_pipe_write");
    sample.process = "java";
    expect(STATE_OTHER, stack);
}

Test(reasons, background_threads_of_redis_and_jemalloc)
{
    expect(STATE_IDLE, "N:start_thread|N:bioProcessBackgroundJobs|" CONDITION);
    expect(STATE_DISK, "N:start_thread|N:bioProcessBackgroundJobs|N:fdatasync");
    expect(STATE_WAIT, "N:start_thread|N:libjemalloc.so.2+0x39940|" CONDITION);
    sample.thread = "jemalloc_bg_thd";
    expect(STATE_IDLE, "N:start_thread|N:libjemalloc.so.2+0x39940|" CONDITION);
}

Test(reasons, kafka_selects_both_for_work_and_for_an_answer)
{
#define KAFKA "J:org.apache.kafka."
#define CLIENT_POLL KAFKA "clients.NetworkClient.poll|" KAFKA "common.network.Selector.poll|" SELECT
#define SENDER THREAD KAFKA "clients.producer.internals.Sender.runOnce|"
    expect(STATE_IDLE, SENDER CLIENT_POLL);
    expect(STATE_IDLE, THREAD KAFKA "server.util.InterBrokerSendThread.pollOnce|" CLIENT_POLL);
    expect(STATE_NETWORK, SENDER KAFKA "clients.NetworkClientUtils.awaitReady|" CLIENT_POLL);
    expect(STATE_NETWORK, REQUEST CLIENT_POLL);
    expect(STATE_WAIT, SENDER KAFKA "clients.NetworkClient.poll|J:shop.Sent.onCompletion|" AWAIT);
}

Test(reasons, a_scheduler_is_idle_between_its_jobs_only)
{
#define QUARTZ "S:call_stub|J:org.quartz.simpl.SimpleThreadPool$WorkerThread.run|"
    expect(STATE_IDLE, QUARTZ IN_WAIT EVENT);
    expect(STATE_WAIT, QUARTZ "J:org.quartz.core.JobRunShell.run|" IN_WAIT EVENT);
    expect(STATE_IDLE, "J:kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park|" PARK);
}

Test(reasons, python)
{
#define LIB " /usr/lib/python3.13/"
#define POOL_WORKER "P:_worker" LIB "concurrent/futures/thread.py|"
#define PYTHON_POLL "N:poll|K:do_sys_poll"
#define SELECTOR "P:_PollLikeSelector.select" LIB "selectors.py|" PYTHON_POLL
    expect(STATE_WAIT, "N:main|N:PyThread_acquire_lock_timed|" FUTEX);
    expect(STATE_IDLE, POOL_WORKER "N:_PySemaphore_Wait|" FUTEX);
    expect(STATE_WAIT, POOL_WORKER "P:pay /shop.py|N:_PySemaphore_Wait|" FUTEX);
    expect(STATE_LOCK, POOL_WORKER "N:take_gil|" CONDITION);
    expect(STATE_NETWORK, "P:pay /shop.py|P:SocketIO.readinto" LIB "socket.py|" PYTHON_POLL);
    expect(STATE_IDLE, "P:BaseServer.serve_forever" LIB "socketserver.py|" SELECTOR);
    expect(STATE_OTHER, "P:Popen._communicate" LIB "subprocess.py|" SELECTOR);
}

Test(reasons, without_symbols)
{
    expect(STATE_OTHER, REQUEST STRIPPED);
    expect(STATE_OTHER, REQUEST LOCKS "ReentrantLock.unlock|" STRIPPED);
    expect(STATE_OTHER, REQUEST "J:java.io.FileInputStream.readBytes|N:read|K:[unknown]");
    expect(STATE_OTHER, "N:main|" FUTEX);
    expect(STATE_OTHER, THREAD "J:[unknown java]|" TAKE);
    expect(STATE_SAFEPOINT, REQUEST "S:SafepointBlob|" STRIPPED);
    expect(STATE_LOCK, REQUEST LOCKS "ReentrantLock.lock|" UNSAFE STRIPPED);
    expect(STATE_NETWORK, REQUEST "J:sun.nio.ch.SocketDispatcher.read0|N:libc.so.6+0x10");
    expect(STATE_IDLE, "N:libc.so.6+0x20|" STRIPPED);
    record.awaited.kind = AWAITS_MONITOR;
    expect(STATE_LOCK, REQUEST STRIPPED);
}

Test(reasons, a_stack_that_is_cut_before_the_caller_is_other)
{
    sample.truncation = "no unwind table";
    expect(STATE_OTHER, "");
    expect(STATE_OTHER, EVENT);
    expect(STATE_OTHER, TAKE);
    expect(STATE_OTHER, AQS ".acquire|" PARK);
    expect(STATE_OTHER, "N:epoll_wait|K:do_epoll_wait");
    expect(STATE_WAIT, "J:shop.Pool.borrow|" TAKE);
    expect(STATE_LOCK, LOCK);
}

Test(reasons, forgets_what_ids_meant)
{
    expect(STATE_SLEEP, "N:nanosleep");
    Recording *next = recording_new(), first = *recording;
    *recording = *next;
    *next = first;
    recording_free(next);
    reasons_forget_ids(reasons);
    expect(STATE_DISK, "N:fsync");
}

Test(reasons, exits_of_a_monitor)
{
    expect_release(true, AWAITS_MONITOR, REQUEST "H:ObjectMonitor::ExitEpilog|" SIGNAL);
    expect_release(true, AWAITS_MONITOR,
                   REQUEST "H:Runtime1::monitorexit|H:PlatformEvent::unpark|" SIGNAL);
    expect_release(true, AWAITS_MONITOR, REQUEST IN_WAIT SIGNAL);
    expect_release(true, AWAITS_MONITOR, REQUEST SIGNAL);
    expect_release(true, AWAITS_MONITOR, REQUEST "H:libjvm.so+0xb12340|" SIGNAL);

    expect_release(false, AWAITS_MONITOR, REQUEST "J:java.lang.Thread.interrupt0|" SIGNAL);
    expect_release(false, AWAITS_MONITOR, REQUEST IN_WAIT "H:Monitor::unlock|" SIGNAL);
    expect_release(false, AWAITS_MONITOR, "N:start_thread|H:libjvm.so+0xb12340|" SIGNAL);
    expect_release(false, AWAITS_MONITOR, REQUEST "K:hrtimer_wakeup|K:try_to_wake_up");
    expect_release(false, AWAITS_MONITOR, REQUEST UNPARK);
    expect_release(false, AWAITS_UNKNOWN, REQUEST "H:ObjectMonitor::exit|" SIGNAL);
}

Test(reasons, releases_of_a_synchronizer)
{
#define RELEASE AQS ".release|" AQS ".signalNext|" UNPARK
#define RELEASE_SHARED AQS ".releaseShared|" AQS ".doReleaseShared|" AQS ".unparkSuccessor|" UNPARK
    enum awaited_kind kind = AWAITS_SYNCHRONIZER;
    expect_release(true, kind, REQUEST LOCKS "ReentrantLock.unlock|" RELEASE);
    expect_release(true, kind, REQUEST AQS "$ConditionObject.enableWait|" RELEASE);
    expect_release(true, kind, REQUEST JUC "Semaphore.release|" RELEASE_SHARED);
    expect_release(true, AWAITS_OTHER, REQUEST LOCKS "StampedLock.unlockWrite|" UNPARK);

    expect_release(false, kind, REQUEST JUC "CountDownLatch.countDown|" RELEASE_SHARED);
    expect_release(false, kind, REQUEST AQS ".cancelAcquire|" AQS ".unparkSuccessor|" UNPARK);
    expect_release(false, kind, REQUEST JUC "Semaphore.acquire|" AQS ".signalNextIfShared|" UNPARK);
    expect_release(false, kind, REQUEST AQS ".transferForSignal|" UNPARK);
    expect_release(false, kind, REQUEST "J:java.lang.Thread.interrupt0|" SIGNAL);
    expect_release(false, kind, GET_TASK RELEASE);
    /* One that was signalled has waited for the condition. */
    expect_release(false, AWAITS_OTHER, REQUEST LOCKS "ReentrantLock.unlock|" RELEASE);
}
