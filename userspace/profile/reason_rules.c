#include "profile/reason_rules.h"

#include <glib.h>

/* Sets of reasons. */
#define UNKNOWN REASON_BIT(UNKNOWN)
#define NATIVE_BLOCK                                                                               \
    (REASON_BIT(FUTEX) | REASON_BIT(NATIVE_LOCK) | REASON_BIT(NATIVE_WAIT) | REASON_BIT(LIBUV_WAIT))
#define NATIVE (UNKNOWN | NATIVE_BLOCK)
#define IN_JVM (NATIVE | REASON_BIT(IN_JVM))
#define WAIT REASON_BIT(WAIT)
#define TAKE REASON_BIT(TAKE)
#define ACQUIRE REASON_BIT(ACQUIRE)
#define SLEEP REASON_BIT(SLEEP)
#define POLL REASON_BIT(POLL)
#define EPOLL REASON_BIT(EPOLL)
#define NOT_FINAL (~FINAL_REASONS)
#define ANY (~0u)

/* clang-format off */
#define KERNEL(globs) .names = {LANGUAGE_KERNEL, globs}
#define C(globs)      .names = {LANGUAGE_NATIVE, globs}
#define JAVA(globs)   .names = {LANGUAGE_JAVA, globs}
/* These are named `FUNCTION PATH`, and `?` stands for the space. */
#define PYTHON(globs) .names = {LANGUAGE_PYTHON, globs}

#define JUC   "java.util.concurrent."
#define LOCKS "java.util.concurrent.locks."
/* Also AbstractQueuedLongSynchronizer. */
#define AQS   LOCKS "AbstractQueued*Synchronizer."
#define NIO   "sun.nio.ch."
#define KAFKA "org.apache.kafka."

const WaitRule WAIT_RULES[] = {
    /* The kernel. Its system calls are named without the architecture: `sys_pause`. */
    {ANY, REASON_OTHER, KERNEL("do_signal_stop ptrace_stop do_freezer_trap refrigerator get_signal")},
    {UNKNOWN, REASON_INPUT, KERNEL("pipe_read anon_pipe_read fifo_pipe_read tty_read")},
    {UNKNOWN, REASON_OTHER, KERNEL("*pipe_write tty_write process_one_work process_scheduled_works")},
    {UNKNOWN, REASON_FUTEX, KERNEL("futex_wait* futex_do_wait do_futex sys_futex*")},
    {UNKNOWN, REASON_LOCK, KERNEL("futex_lock_pi sys_flock fcntl_setlk")},
    {UNKNOWN, REASON_SLEEP, KERNEL("hrtimer_nanosleep* common_nsleep* sys_nanosleep sys_clock_nanosleep")},
    {UNKNOWN, REASON_POLL, KERNEL("do_sys_poll do_select core_sys_select")},
    {UNKNOWN, REASON_EPOLL, KERNEL("ep_poll do_epoll_wait sys_epoll_wait sys_epoll_pwait*")},
    /* The kernel may count this one as iowait, whatever the ring is used for. */
    {UNKNOWN | REASON_BIT(DISK), REASON_POLL, KERNEL("io_cqring_wait*")},
    {UNKNOWN, REASON_CHILD, KERNEL("do_wait kernel_wait4 kernel_waitid")},
    {UNKNOWN | REASON_BIT(SOCKET), REASON_IDLE,
     KERNEL("inet_csk_accept unix_accept do_accept sys_accept* *sys_pause sigsuspend sys_rt_sigsuspend "
            "do_sigtimedwait sys_rt_sigtimedwait signalfd_read* inotify_read kthread kthreadd")},
    {UNKNOWN, REASON_SOCKET,
     KERNEL("sk_wait_data sk_stream_wait_* skb_wait_for_more_packets sock_alloc_send_pskb inet_stream_connect "
            "tcp_recvmsg* tcp_sendmsg* unix_stream_* unix_dgram_* unix_wait_for_peer sock_recvmsg sock_sendmsg "
            "sock_read_iter sock_write_iter sys_connect sys_recv* sys_sendto sys_sendmsg sys_sendmmsg")},
    {UNKNOWN, REASON_DISK,
     KERNEL("vfs_fsync* do_fsync sys_fsync sys_fdatasync sys_msync sys_sync* folio_wait_* wait_on_page_* filemap_* "
            "do_swap_page balance_dirty_pages* blkdev_* jbd2_* ext4_* xfs_* xlog_* btrfs_* f2fs_* zfs_* nfs_* "
            "nfs4_* fuse_simple_request")},

    /* The C library, for where the kernel's frames do not tell. */
    {NATIVE, REASON_NATIVE_LOCK,
     C("lll_lock_wait* pthread_mutex_lock* pthread_mutex_timedlock pthread_mutex_clocklock* pthread_rwlock_*dlock "
       "pthread_rwlock_*wrlock")},
    {NATIVE, REASON_NATIVE_WAIT,
     C("pthread_cond_*wait* pthread_*join pthread_*join_ex pthread_barrier_wait sem_wait sem_timedwait "
       "sem_clockwait new_sem_wait*")},
    {UNKNOWN | POLL, REASON_SLEEP, C("nanosleep clock_nanosleep time_sleep")},
    {UNKNOWN, REASON_POLL, C("poll ppoll select pselect")},
    {UNKNOWN, REASON_EPOLL, C("epoll_wait epoll_pwait epoll_pwait2")},
    {UNKNOWN, REASON_CHILD, C("wait4 waitpid waitid")},
    {UNKNOWN, REASON_IDLE, C("accept accept4 pause sigsuspend sigtimedwait")},
    {UNKNOWN, REASON_DISK, C("fsync fdatasync")},
    {UNKNOWN, REASON_SOCKET, C("recv recvfrom recvmsg send sendto sendmsg connect")},
    {POLL, REASON_SOCKET, C("getaddrinfo getnameinfo gethostby* sock_call_ex pqSocket* Curl_poll")},

    /* HotSpot. A thread that asked for a collection, or cannot allocate until one ends, is stopped by it too. */
    {IN_JVM, REASON_OTHER,
     C("JavaThread::java_suspend_self* HandshakeState::do_self_suspend SuspendResumeManager::do_owner_suspend")},
    {IN_JVM, REASON_SAFEPOINT, JAVA("SafepointBlob *safepoint_handler_blob java.lang.Runtime.gc")},
    {IN_JVM | SLEEP, REASON_SAFEPOINT,
     C("SafepointSynchronize::* SafepointMechanism::* ThreadSafepointState::* Handshake::execute HandshakeState::* "
       "JavaThread::check_safepoint_and_suspend* JavaThread::check_special_condition_for_native_trans* "
       "VMThread::execute VMThread::wait_until_executed VMThread::evaluate_operation SuspendibleThreadSet::* "
       "GCLocker::* GC_locker::* JVM_GC")},
    {NATIVE_BLOCK | SLEEP, REASON_SAFEPOINT,
     C("MemAllocator::* *::mem_allocate *::mem_allocate_work *::allocate_new_tlab G1CollectedHeap::attempt_allocation* "
       "*::satisfy_failed_metadata_allocation *PageAllocator::alloc_page* Shenandoah*::handle_alloc_failure")},
    {NATIVE, REASON_LOCK,
     C("ObjectMonitor::enter* ObjectMonitor::EnterI ObjectMonitor::reenter* ObjectMonitor::ReenterI")},
    {NATIVE, REASON_NATIVE_LOCK, C("Mutex::lock* Monitor::lock* Monitor::ILock")},
    {NATIVE, REASON_NATIVE_WAIT, C("*PlatformEvent::park* Parker::park *PlatformMonitor::wait Monitor::wait* Monitor::IWait")},
    {IN_JVM, REASON_SLEEP, C("JVM_Sleep*")},
    {NATIVE, REASON_IN_JVM, C("libjvm.so* [libjvm.so] [native?frames]")},

    /* Go, Node.js, CPython, Rust, GLib and Redis. */
    {NOT_FINAL, REASON_IDLE,
     C("runtime.stopm runtime.stoplockedm runtime.findRunnable runtime.findrunnable runtime.sysmon "
       "runtime.templateThread os/signal.signal_recv node::TaskQueue<*>::*BlockingPop "
       "node::inspector::*StartIoThreadMain"), .never_works = true},
    {NATIVE, REASON_NATIVE_LOCK, C("runtime.lock2 take_gil std::sys::*Mutex::lock_contended")},
    /* Python's queues, events and conditions are all made of its locks, so those count as waits. */
    {NATIVE, REASON_NATIVE_WAIT,
     C("runtime.notetsleepg std::thread::park* std::sys::*Condvar::wait* PyThread_acquire_lock* PySemaphore_Wait")},
    {REASON_BIT(NATIVE_WAIT), REASON_IDLE, C("bioProcessBackgroundJobs")},
    {NATIVE, REASON_LIBUV_WAIT, C("uv_cond_wait")},
    {REASON_BIT(LIBUV_WAIT), REASON_IDLE, C("worker node::*PlatformWorkerThread")},
    {EPOLL, REASON_CHILD, C("node::SyncProcessRunner::*")},
    {POLL, REASON_IDLE, C("g_main_context_iterate* g_main_context_iteration g_main_loop_run")},

    /* Python's functions, where it names them. A socket with a timeout waits in poll(). */
    {POLL, REASON_SOCKET, PYTHON("*?*/socket.py *?*/ssl.py")},
    {REASON_BIT(NATIVE_WAIT) | POLL, REASON_IDLE,
     PYTHON("worker?*/concurrent/futures/thread.py BaseServer.serve_forever?*/socketserver.py "
            "SyncWorker.wait?*/gunicorn/* Arbiter.sleep?*/gunicorn/* Arbiter.wait_for_signals?*/gunicorn/*")},
    {0, REASON_UNKNOWN, PYTHON("*Selector.select?*/selectors.py")},

    /* The JDK's ways to block. */
    {IN_JVM, REASON_WAIT, JAVA("jdk.internal.misc.Unsafe.park sun.misc.Unsafe.park java.lang.Object.wait*")},
    {IN_JVM | WAIT, REASON_SLEEP, JAVA("java.lang.Thread.sleep*")},
    {ACQUIRE, REASON_WAIT, JAVA(AQS "acquireShared* " AQS "tryAcquireSharedNanos")},
    {WAIT, REASON_ACQUIRE, JAVA(AQS "acquire* " AQS "doAcquireInterruptibly " AQS "doAcquireNanos")},
    {WAIT | ACQUIRE, REASON_LOCK,
     JAVA(LOCKS "ReentrantLock* " LOCKS "ReentrantReadWriteLock* " LOCKS "StampedLock* " JUC "Semaphore.*")},
    {WAIT, REASON_TAKE, JAVA(JUC "*Queue.take " JUC "*Queue.poll " JUC "*Deque.take* " JUC "*Deque.poll*")},
    {UNKNOWN, REASON_EPOLL, JAVA(NIO "EPoll.wait " NIO "EPoll.epollWait " NIO "EPollArrayWrapper.epollWait")},
    {UNKNOWN, REASON_LOCK, JAVA(NIO "*FileDispatcherImpl.lock0")},
    {UNKNOWN, REASON_DISK, JAVA(NIO "*FileDispatcherImpl.force0 java.io.FileDescriptor.sync* java.nio.Mapped*.force0")},
    {UNKNOWN | POLL, REASON_SOCKET,
     JAVA(NIO "Net.poll* " NIO "Net.connect0 " NIO "SocketDispatcher.* " NIO "DatagramChannelImpl.receive0 "
          "java.net.Socket*Stream.socket* java.net.PlainSocketImpl.socketConnect "
          "java.net.PlainDatagramSocketImpl.receive0 java.net.Inet?AddressImpl.*")},
    /* A virtual thread that cannot leave its carrier parks there until its socket is ready. */
    {WAIT, REASON_SOCKET, JAVA(NIO "Poller.poll")},

    /* Where threads wait for work. Libraries that are often shaded are named without their prefix. */
    {NOT_FINAL, REASON_IDLE,
     JAVA("*ThreadPoolExecutor.getTask " JUC "ForkJoinPool.awaitWork "
          "java.lang.ref.Reference.waitForReferencePendingList java.lang.ref.*ReferenceQueue.remove "
          "java.lang.VirtualThread.takeVirtualThreadListToUnblock java.lang.*.waitForProcessExit* "
          "java.net.ServerSocket.accept " NIO "ServerSocketChannelImpl.accept " NIO "ServerSocketAdaptor.accept "
          NIO "EPollPort$EventHandlerTask.poll " NIO "EPollPoller.poll sun.nio.fs.LinuxWatchService.poll "
          "sun.nio.fs.AbstractWatchService.take sun.nio.fs.AbstractWatchService.poll "
          "org.apache.catalina.core.StandardServer.await "
          "org.eclipse.jetty.util.thread.QueuedThreadPool*.idleJobPoll org.eclipse.jetty.util.thread.QueuedThreadPool.join "
          "org.eclipse.jetty.util.thread.ReservedThreadExecutor$ReservedThread.reservedWait "
          "org.eclipse.jetty.util.thread.ReservedThreadExecutor$ReservedThread.waitForTask "
          "org.eclipse.jetty.io.ManagedSelector*.select "
          "org.jboss.threads.EnhancedQueueExecutor$PoolThreadNode.park "
          "*.nio.NioEventLoop.select *.nio.NioIoHandler.select *.channel.epoll.Native.epollWait* "
          "*.uring.Native.ioUringEnter *EventExecutor.takeTask *.HashedWheelTimer$Worker.waitForNextTick "
          "kafka.network.RequestChannel.receiveRequest kafka.network.Processor.poll kafka.Kafka*.awaitShutdown "
          "kafka.server.Kafka*Server.awaitShutdown *.ShutdownableThread.pause "
          KAFKA "clients.consumer.*Consumer.pollForFetches " KAFKA "raft.internals.BlockingMessageQueue.poll "
          "*.LogDirFailureChannel.takeNextOfflineLogDir kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park "
          "okhttp3.internal.concurrent.TaskRunner.awaitTaskToRun okio.AsyncTimeout*.awaitTimeout* "
          "com.lmax.disruptor.*SequenceBarrier.waitFor"), .never_works = true},
    /* Loops that also do the work, so only a wait of their own is idle. */
    {WAIT | TAKE | SLEEP | EPOLL, REASON_IDLE,
     JAVA("java.util.TimerThread.mainLoop java.lang.ref.Reference.tryHandlePending "
          "java.lang.ref.Reference$ReferenceHandler.run " JUC "ForkJoinPool.runWorker " JUC "DelayScheduler.loop "
          NIO "EPollPort$EventHandlerTask.run " NIO "Poller.updateLoop sun.net.www.http.KeepAliveCache.run "
          "sun.misc.GC$Daemon.run sun.rmi.transport.GC$Daemon.run jdk.jfr.internal.PlatformRecorder.takeNap "
          "sun.net.httpserver.ServerImpl$Dispatcher.run jdk.internal.net.http.HttpClientImpl$SelectorManager.run "
          "org.apache.tomcat.util.net.Nio*Poller.run org.apache.catalina.core.ContainerBase$ContainerBackgroundProcessor.run "
          "org.apache.coyote.AbstractProtocol$AsyncTimeout.run org.apache.juli.AsyncFileHandler$LoggerThread.run "
          "org.xnio.nio.WorkerThread.run org.jboss.threads.EnhancedQueueExecutor$ThreadBody.run "
          "*.impl.nio.reactor.Abstract*IOReactor.execute *.core5.reactor.SingleCore*IOReactor.doExecute "
          "kafka.network.Acceptor.acceptNewConnections *.timer.SystemTimer.advanceClock "
          KAFKA "queue.KafkaEventQueue$EventHandler.handleEvents *$ThrottledChannelReaper.doWork "
          "*.InterBrokerSendThread.pollOnce " KAFKA "clients.producer.internals.Sender.runOnce "
          KAFKA "clients.admin.KafkaAdminClient$AdminClientRunnable.processRequests "
          KAFKA "clients.consumer.internals.AbstractCoordinator$HeartbeatThread.run "
          "org.quartz.simpl.SimpleThreadPool$WorkerThread.run org.quartz.core.QuartzSchedulerThread.run "
          "*.IdleConnectionEvictor.lambda$new$* *.IdleConnectionEvictor$1.run "
          "ch.qos.logback.core.AsyncAppenderBase$Worker.run org.apache.log4j.AsyncAppender$Dispatcher.run "
          "org.apache.logging.log4j.core.appender.AsyncAppenderEventDispatcher.dispatchAll")},

    /* What lies between a wait and its caller, and says nothing. */
    {0, REASON_UNKNOWN,
     JAVA(LOCKS "* " JUC "*Queue.* " JUC "*Queue$* " JUC "*Deque.* " JUC "ForkJoinPool.*Block " JUC "TimeUnit.* "
          NIO "* java.lang.VirtualThread.park* java.lang.VirtualThread.*leep* java.lang.System$?.parkVirtualThread "
          "jdk.internal.misc.VirtualThreads.park *.core5.util.TimeValue.sleep "
          KAFKA "common.network.Selector.* " KAFKA "clients.NetworkClient.poll")},
};
const size_t WAIT_RULE_COUNT = G_N_ELEMENTS(WAIT_RULES);

const WakeRule WAKE_RULES[] = {
    /* An interrupt or a signal. */
    {WAKE_RELEASES_NOTHING, KERNEL("hrtimer_wakeup signal_wake_up* complete_signal")},
    {WAKE_RELEASES_NOTHING, JAVA("java.lang.Thread.interrupt*")},
    {WAKE_EXITS_MONITOR,
     C("ObjectMonitor::exit* ObjectMonitor::ExitEpilog ObjectMonitor::complete_exit ObjectMonitor::wait "
       "*Synchronizer::*exit *Synchronizer::exit_legacy InterpreterRuntime::monitorexit Runtime1::monitorexit "
       "JVMCIRuntime::monitorexit SharedRuntime::complete_monitor_unlocking_C SharedRuntime::monitor_exit_helper "
       "JVM_MonitorWait")},
    {WAKE_PASSES, C("*PlatformEvent::unpark Parker::unpark Unsafe_Unpark libjvm.so* [libjvm.so]")},
    /* A latch also releases in shared mode, so there the caller decides. */
    {WAKE_RELEASES_SYNCHRONIZER,
     JAVA(AQS "release " LOCKS "ReentrantReadWriteLock$ReadLock.unlock " JUC "Semaphore.release")},
    {WAKE_RELEASES_STAMPED_LOCK,
     JAVA(LOCKS "StampedLock.unlock* " LOCKS "StampedLock.unstampedUnlock* " LOCKS "StampedLock.tryUnlock* "
          LOCKS "StampedLock.tryConvertTo*")},
    {WAKE_PASSES,
     JAVA("jdk.internal.misc.Unsafe.unpark sun.misc.Unsafe.unpark " LOCKS "LockSupport.unpark " AQS "unparkSuccessor "
          AQS "signalNext " AQS "doReleaseShared " AQS "releaseShared " LOCKS "StampedLock.release* "
          LOCKS "StampedLock.signalNext")},
};
const size_t WAKE_RULE_COUNT = G_N_ELEMENTS(WAKE_RULES);

const char *const SUPERVISORS[] = {
    "sh", "ash", "bash", "dash", "zsh", "busybox", "init", "tini", "tini-static", "docker-init", "dumb-init",
    "catatonit", "runsv", "su", "runuser", "timeout", "runc", "crun", "conmon", "containerd-shim", NULL,
};

const char *const BACKGROUND_THREADS[] = {"jemalloc_bg_thd", NULL};
/* clang-format on */
