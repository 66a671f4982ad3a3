import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * A thread named "holder of the KIND" keeps each kind of lock for ever, and one named "waiter for
 * the KIND" waits for it. Once released, pairs of threads also pass two locks back and forth, and
 * the collector moves objects all the time. After twenty full collections it prints "done".
 */
public final class LockKinds {
    static final class Ledger {}

    static final class BusyLedger {}

    interface Step {
        void run() throws Exception;
    }

    interface Guard {
        void around(Step step) throws Exception;
    }

    static final int ROUNDS = 80;
    static final Object[] GARBAGE = new Object[1024];

    static Guard monitor(Object lock) {
        return step -> {
            synchronized (lock) {
                step.run();
            }
        };
    }

    static Guard of(Lock lock) {
        return step -> {
            lock.lock();
            step.run();
            lock.unlock();
        };
    }

    static Thread start(String name, Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.start();
        return thread;
    }

    static void awaitStill(Thread thread) throws InterruptedException {
        while (thread.getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
    }

    static void block(String kind, Guard guard) throws InterruptedException {
        CountDownLatch held = new CountDownLatch(1);
        start("holder of the " + kind, () -> guard.around(() -> {
            held.countDown();
            Thread.sleep(Long.MAX_VALUE);
        }));
        held.await();
        awaitStill(start("waiter for the " + kind, () -> guard.around(() -> {})));
    }

    static void contend(String kind, Guard guard) {
        for (int i = 0; i < 2; i++) {
            start("contender for the " + kind, () -> {
                while (true) {
                    guard.around(() -> Thread.sleep(3));
                    Thread.sleep(1);
                }
            });
        }
    }

    public static void main(String[] args) throws Exception {
        block("monitor", monitor(new Ledger()));
        block("class", monitor(Ledger.class));
        block("array", monitor(new int[0][]));
        block("lock", of(new ReentrantLock()));
        block("write lock", of(new ReentrantReadWriteLock().writeLock()));
        block("stamped lock", of(new StampedLock().asWriteLock()));
        awaitStill(start("waiter for the semaphore", new Semaphore(0)::acquire));
        Lock lock = new ReentrantLock();
        Condition never = lock.newCondition();
        awaitStill(start("waiter for the condition", () -> of(lock).around(never::await)));
        Object bell = new Object();
        awaitStill(start("waiter for the bell", () -> monitor(bell).around(bell::wait)));

        Gate.await();
        contend("monitor", monitor(new BusyLedger()));
        contend("lock", of(new ReentrantLock(true)));
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < 20_000; i++) {
                GARBAGE[i % GARBAGE.length] = new byte[256];
            }
            if (round % 4 == 0) {
                System.gc();
            }
            Thread.sleep(10);
        }
        System.out.println("done");
    }
}
