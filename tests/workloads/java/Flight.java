import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.Selector;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A little of all that a JFR file records, beside a thread that idles in epoll. Then it exits. */
public final class Flight {
    private static final int ROUNDS = 5;
    private static final long CPU_NANOS_PER_SPIN = 50_000_000;
    private static final int DEEPER_THAN_JFR_GOES = 70;

    private static final class Guard {}

    private static final Guard GUARD = new Guard();
    private static final ReentrantLock LOCK = new ReentrantLock();
    static volatile Object kept;

    public static void main(String[] arguments) throws Exception {
        Thread idler = new Thread(Flight::idle, "idler");
        idler.setDaemon(true);
        idler.start();
        for (int round = 0; round < ROUNDS; round++) {
            ((Runnable) Flight::compute).run();
            compute(round == 0 ? DEEPER_THAN_JFR_GOES : 0);
            allocate();
            contend();
        }
    }

    private static void idle() {
        try (Selector selector = Selector.open()) {
            while (true) selector.select();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    private static long cpuNanos() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    private static void compute() {
        for (long end = cpuNanos() + CPU_NANOS_PER_SPIN; cpuNanos() < end; )
            Work.sink = Work.spin(Work.sink, 50_000);
    }

    private static void compute(int depth) {
        if (depth > 0) compute(depth - 1);
        else compute();
    }

    private static void allocate() {
        for (int i = 0; i < 1000; i++) kept = new long[1000];
        kept = new String[1 << 20];
    }

    /** The waiter parks on a latch, which is no lock, and then waits for one of each kind. */
    private static void contend() throws InterruptedException {
        CountDownLatch latch = new CountDownLatch(1);
        Thread waiter = new Thread(() -> await(latch), "w\u00e4iter");
        LOCK.lock();
        synchronized (GUARD) {
            waiter.start();
            while (LockSupport.getBlocker(waiter) == null) Thread.sleep(1);
            latch.countDown();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            Thread.sleep(10);
        }
        while (LockSupport.getBlocker(waiter) == null) Thread.sleep(1);
        Thread.sleep(10);
        LOCK.unlock();
        waiter.join();
    }

    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        synchronized (GUARD) {
            Work.sink++;
        }
        LOCK.lock();
        LOCK.unlock();
    }
}
