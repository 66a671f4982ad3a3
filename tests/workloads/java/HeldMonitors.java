import java.util.concurrent.locks.LockSupport;

/** A hundred monitors are held and waited for, while two threads keep waking each other. */
public final class HeldMonitors {
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 100; i++) {
            LockKinds.block("monitor", LockKinds.monitor(new LockKinds.Ledger()));
        }
        Thread main = Thread.currentThread();
        Thread partner = Stopwatch.start("partner", () -> {
            while (true) {
                LockSupport.park();
                LockSupport.unpark(main);
            }
        });
        Gate.await();
        Stopwatch.repeat(() -> {
            LockSupport.unpark(partner);
            LockSupport.park();
        });
        Stopwatch.finish();
    }
}
