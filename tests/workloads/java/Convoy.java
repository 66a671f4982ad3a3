import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Quick threads queue behind a slow one, for a monitor and for two locks of one class. Each is woken
 * by the one ahead of it, so only the first is by the thread to blame.
 */
public final class Convoy {
    static final int QUICK_THREADS = 8;
    static final int ROUNDS = 40;

    static void start(String name, LockKinds.Guard guard, int slowMillis, CyclicBarrier done) {
        CyclicBarrier isHeld = new CyclicBarrier(QUICK_THREADS + 1);
        CyclicBarrier isFree = new CyclicBarrier(QUICK_THREADS + 1);
        LockKinds.start("slow in " + name, () -> {
            for (int i = 0; i < ROUNDS; i++) {
                guard.around(() -> {
                    isHeld.await();
                    Thread.sleep(slowMillis);
                });
                isFree.await();
            }
            done.await();
        });
        for (int i = 0; i < QUICK_THREADS; i++) {
            LockKinds.start("quick in " + name, () -> {
                while (true) {
                    isHeld.await();
                    guard.around(() -> {});
                    isFree.await();
                }
            });
        }
    }

    public static void main(String[] args) throws Exception {
        Gate.await();
        CyclicBarrier done = new CyclicBarrier(4);
        start("monitor", LockKinds.monitor(new Convoy()), 50, done);
        start("first", LockKinds.of(new ReentrantLock(true)), 50, done);
        start("second", LockKinds.of(new ReentrantLock(true)), 37, done);
        done.await();
        Stopwatch.finish();
    }
}
