import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Once released, virtual threads hold locks for which platform threads wait: two for ever, and two
 * in turn with their waiters. After a while it prints "done".
 */
public final class VirtualLocks {
    /** By reflection, as the workloads are compiled for Java 8. */
    static void startVirtual(LockKinds.Step step) throws Exception {
        Runnable task = () -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }

    static void keep(LockKinds.Guard guard, CountDownLatch held) throws Exception {
        guard.around(() -> {
            held.countDown();
            Thread.sleep(Long.MAX_VALUE);
        });
    }

    static void block(String kind, LockKinds.Guard guard) throws Exception {
        CountDownLatch held = new CountDownLatch(1);
        startVirtual(() -> keep(guard, held));
        held.await();
        LockKinds.start("waiter for the " + kind, () -> guard.around(() -> {}));
    }

    static void takeTurns(LockKinds.Guard guard) throws Exception {
        while (true) {
            guard.around(() -> Thread.sleep(5));
            Thread.sleep(1);
        }
    }

    static void contend(String kind, LockKinds.Guard guard) throws Exception {
        startVirtual(() -> takeTurns(guard));
        LockKinds.start("contender for the " + kind, () -> takeTurns(guard));
    }

    public static void main(String[] args) throws Exception {
        Gate.await();
        block("monitor", LockKinds.monitor(new LockKinds.Ledger()));
        // The JDK's scheduler of virtual threads has a plain ReentrantLock of its own.
        block("write lock", LockKinds.of(new ReentrantReadWriteLock().writeLock()));
        contend("monitor", LockKinds.monitor(new LockKinds.BusyLedger()));
        contend("lock", LockKinds.of(new ReentrantLock(true)));
        Thread.sleep(2000);
        System.out.println("done");
    }
}
