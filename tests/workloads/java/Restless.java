import java.util.concurrent.locks.LockSupport;

/**
 * Its threads never stay for long. Some take two monitors in turn, but never both at once, so a
 * careless dump would find them in a deadlock. Others start and end all the time. With
 * -Dvirtual=true, a virtual thread stays on its carrier.
 */
public final class Restless {
    static final Object[] MONITORS = {new Object(), new Object()};
    static volatile boolean isMounted;

    public static void main(String[] args) throws Exception {
        if (Boolean.getBoolean("virtual")) {
            // By reflection, as the workloads are compiled for Java 8.
            Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, (Runnable) Restless::stayMounted);
            while (!isMounted) {
                Thread.sleep(1);
            }
        }
        Gate.await();
        for (int i = 0; i < 8; i++) {
            new Thread(Restless::swap, "swapper " + i).start();
        }
        while (true) {
            Thread brief = new Thread(() -> LockSupport.parkNanos(1_000_000), "brief");
            brief.start();
            brief.join();
        }
    }

    static void swap() {
        for (int turn = 0; ; turn ^= 1) {
            synchronized (MONITORS[turn]) {
                LockSupport.parkNanos(20_000);
            }
        }
    }

    static void stayMounted() {
        while (true) {
            isMounted = true;
        }
    }
}
