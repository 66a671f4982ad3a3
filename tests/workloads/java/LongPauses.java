import java.util.LinkedList;
import java.util.List;

/** A thread begins to wait for a monitor. Then one collection follows another for two seconds. */
public final class LongPauses {
    static final List<Object> LIVE = new LinkedList<>();

    public static void main(String[] args) throws Exception {
        Object ledger = new LockKinds.Ledger();
        Thread waiter = new Thread(() -> {
            synchronized (ledger) {
                LIVE.clear();
            }
        }, "waiter");
        System.gc(); // The waiter's object now lies first, and no later collection overwrites it.
        while (LIVE.size() < 500_000) {
            LIVE.add(ledger);
        }
        Gate.await();
        synchronized (ledger) {
            waiter.start();
            LockKinds.awaitStill(waiter);
            Thread.sleep(700); // Before JDK 24, it has looked at the monitor by then.
            long start = System.nanoTime();
            while (System.nanoTime() - start < 2_000_000_000L) {
                System.gc();
            }
            Stopwatch.finish();
        }
    }
}
