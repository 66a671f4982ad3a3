import java.io.FileOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.util.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Has a thread in each state. All but `successor` and `brief` exist before it is released. Each
 * thread is named after the method that it spends its time in.
 */
public final class Waits {
    private static final int WAIT_MILLIS = 50;

    private static final CountDownLatch RELEASED = new CountDownLatch(1);
    private static final CountDownLatch CONTENDED = new CountDownLatch(3);
    private static final CountDownLatch COLLECTED = new CountDownLatch(1);
    private static final Semaphore FINISHED = new Semaphore(0);
    private static int workers;
    private static Timer timer; // Its thread would end once it is collected.

    private static final class Ledger {}

    private static final class Account {}

    public static void main(String[] args) throws Exception {
        startComputing();
        startWaiting();
        startContending();
        startDeadlock();
        startWaitingForEver();
        startIdling();
        workers++;
        Stopwatch.start("predecessor", Waits::handOver);
        Gate.await();
        RELEASED.countDown();
        FINISHED.acquire(workers);
        Stopwatch.finish();
    }

    /** Its thread does this once released, and then stays. */
    static void startWorker(String name, Stopwatch.Step work) {
        workers++;
        Stopwatch.start(name, () -> {
            RELEASED.await();
            work.run();
            FINISHED.release();
            Thread.sleep(Long.MAX_VALUE);
        });
    }

    static void startRepeating(String method, Stopwatch.Step step) throws Exception {
        step.run(); // Or threads would wait for each other to load classes while they are recorded.
        Stopwatch.Step timed = () -> Stopwatch.time("Waits." + method, step);
        startWorker(method, () -> {
            Stopwatch.repeat(timed);
            while (COLLECTED.getCount() > 0) {
                timed.run();
            }
        });
    }

    static void startComputing() throws Exception {
        startRepeating("busy", Waits::busy);
        startRepeating("halfBusy", Waits::halfBusy);
        startWorker("collect", () -> {
            CONTENDED.await(); // A short wait that ends in a collection has no class.
            Stopwatch.time("Waits.collect", Waits::collect);
            COLLECTED.countDown();
        });
    }

    static void busy() {
        Work.sink = Work.spin(Work.sink, 50_000);
    }

    static void halfBusy() throws InterruptedException {
        Work.sink = Work.spin(Work.sink, 50_000);
        Thread.sleep(2);
    }

    static void collect() {
        long start = System.nanoTime();
        do {
            System.gc();
        } while (System.nanoTime() - start < Stopwatch.RUN_NANOS / 10);
    }

    static void startWaiting() throws Exception {
        ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort());
        socket.setSoTimeout(WAIT_MILLIS);
        Stopwatch.start("readForEver", () -> readForEver(silent.accept()));
        Selector selector = Selector.open();
        FileOutputStream file = new FileOutputStream("/tmp/synced");

        startRepeating("sleep", Waits::sleep);
        startRepeating("objectWait", Waits::objectWait);
        startRepeating("poll", Waits::poll);
        startRepeating("latch", Waits::latch);
        startRepeating("read", () -> read(socket));
        startRepeating("select", () -> select(selector));
        sync(file);
        startWorker("sync", () -> Stopwatch.repeat(() -> {
            sync(file);
            Thread.sleep(WAIT_MILLIS);
        }));
    }

    static void sleep() throws InterruptedException {
        Thread.sleep(WAIT_MILLIS);
    }

    static void objectWait() throws InterruptedException {
        Object object = new Object();
        synchronized (object) {
            object.wait(WAIT_MILLIS);
        }
    }

    static void poll() throws InterruptedException {
        new LinkedBlockingQueue<>().poll(WAIT_MILLIS, TimeUnit.MILLISECONDS);
    }

    static void latch() throws InterruptedException {
        new CountDownLatch(1).await(WAIT_MILLIS, TimeUnit.MILLISECONDS);
    }

    static void read(Socket socket) throws Exception {
        try {
            socket.getInputStream().read();
        } catch (SocketTimeoutException expected) {
            // Its peer never writes.
        }
    }

    static void select(Selector selector) throws Exception {
        selector.select(WAIT_MILLIS);
    }

    static void sync(FileOutputStream file) throws Exception {
        file.write(new byte[1 << 16]);
        file.getFD().sync();
    }

    static void startContending() {
        Ledger ledger = new Ledger();
        Phaser monitorIsHeld = new Phaser(2);
        startPair("enterMonitor", () -> enterMonitor(ledger), monitorIsHeld,
                "holdMonitor", () -> holdMonitor(ledger, monitorIsHeld));

        Lock lock = new ReentrantLock();
        Phaser lockIsHeld = new Phaser(2);
        startPair("takeLock", () -> takeLock(lock), lockIsHeld,
                "holdLock", () -> holdLock(lock, lockIsHeld));

        ReentrantReadWriteLock both = new ReentrantReadWriteLock();
        Phaser writeLockIsHeld = new Phaser(2);
        startPair("takeReadLock", () -> takeReadLock(both.readLock()), writeLockIsHeld,
                "holdWriteLock", () -> holdWriteLock(both.writeLock(), writeLockIsHeld));
    }

    /**
     * They meet at the barrier once the lock is held, and again once the waiter has had it. A
     * CyclicBarrier would have a ReentrantLock of its own to wait for.
     */
    static void startPair(String waiter, Stopwatch.Step take, Phaser barrier,
            String holder, Stopwatch.Step hold) {
        long rounds = Math.max(1, Stopwatch.RUN_NANOS / 1_000_000 / (2 * WAIT_MILLIS));
        startWorker(holder, () -> {
            for (int i = 0; i < rounds; i++) {
                hold.run();
                barrier.arriveAndAwaitAdvance();
            }
        });
        startWorker(waiter, () -> {
            for (int i = 0; i < rounds; i++) {
                barrier.arriveAndAwaitAdvance();
                Stopwatch.time("Waits." + waiter, take);
                barrier.arriveAndAwaitAdvance();
            }
            CONTENDED.countDown();
        });
    }

    static void enterMonitor(Ledger ledger) {
        synchronized (ledger) {
            Work.sink++;
        }
    }

    static void holdMonitor(Ledger ledger, Phaser isHeld) throws Exception {
        synchronized (ledger) {
            isHeld.arriveAndAwaitAdvance();
            Thread.sleep(WAIT_MILLIS);
        }
    }

    static void takeLock(Lock lock) {
        lock.lock();
        lock.unlock();
    }

    static void holdLock(Lock lock, Phaser isHeld) throws Exception {
        hold(lock, isHeld);
    }

    static void takeReadLock(Lock lock) {
        lock.lock();
        lock.unlock();
    }

    static void holdWriteLock(Lock lock, Phaser isHeld) throws Exception {
        hold(lock, isHeld);
    }

    static void hold(Lock lock, Phaser isHeld) throws Exception {
        lock.lock();
        isHeld.arriveAndAwaitAdvance();
        Thread.sleep(WAIT_MILLIS);
        lock.unlock();
    }

    static void startDeadlock() throws InterruptedException {
        Account account = new Account();
        ReentrantLock lock = new ReentrantLock(true);
        Phaser bothAreHeld = new Phaser(2);
        Thread first = Stopwatch.start("lockFirst", () -> lockFirst(lock, account, bothAreHeld));
        Stopwatch.start("monitorFirst", () -> monitorFirst(lock, account, bothAreHeld));
        while (first.getState() != Thread.State.BLOCKED || !lock.hasQueuedThreads()) {
            Thread.sleep(1);
        }
    }

    static void lockFirst(Lock lock, Account account, Phaser bothAreHeld) {
        lock.lock();
        bothAreHeld.arriveAndAwaitAdvance();
        synchronized (account) {
            Work.sink++;
        }
    }

    static void monitorFirst(Lock lock, Account account, Phaser bothAreHeld) {
        synchronized (account) {
            bothAreHeld.arriveAndAwaitAdvance();
            lock.lock();
        }
    }

    static void startWaitingForEver() throws Exception {
        Pipe pipe = Pipe.open();
        Stopwatch.start("sleepForEver", Waits::sleepForEver);
        Stopwatch.start("joinForEver", Waits::joinForEver);
        Stopwatch.start("readPipe", () -> readPipe(pipe));
    }

    static void sleepForEver() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    static void joinForEver() {
        new CompletableFuture<>().join();
    }

    static void readForEver(Socket socket) throws Exception {
        socket.getInputStream().read();
    }

    static void readPipe(Pipe pipe) throws Exception {
        pipe.source().read(ByteBuffer.allocate(1));
    }

    static void startIdling() throws Exception {
        timer = new Timer("timer");
        Executors.newFixedThreadPool(1, task -> new Thread(task, "pool")).submit(() -> {}).get();
        new ForkJoinPool(1).execute(() -> Thread.currentThread().setName("forkJoin"));
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Stopwatch.start("acceptor", server::accept);
    }

    /** It and its successor last as long as a thread that is always there. */
    static void handOver() throws Exception {
        RELEASED.await();
        Stopwatch.start("brief", () -> Stopwatch.time("Waits.brief", Waits::brief)).join();
        Stopwatch.start("successor", () -> Thread.sleep(Long.MAX_VALUE));
        FINISHED.release();
    }

    /** A collection that held up its thread's exit would make the thread outlast this method. */
    static void brief() throws InterruptedException {
        COLLECTED.await();
    }
}
