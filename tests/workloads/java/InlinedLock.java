/** Threads take turns at a monitor, in a method that is inlined. Later it prints "done". */
public final class InlinedLock {
    static final Object LEDGER = new LockKinds.Ledger();

    static void post(int rounds) {
        synchronized (LEDGER) {
            Work.sink = Work.spin(Work.sink, rounds);
            if (rounds > 1) {
                pause();
            }
        }
    }

    static void pause() {
        java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
    }

    static void pay(int rounds) {
        Work.sink = Work.spin(Work.sink, 1);
        post(rounds);
        if (rounds > 1) {
            pause();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50_000; i++) {
            pay(i % 1000 == 0 ? 2 : 1);
        }
        Gate.await();
        for (int i = 0; i < 3; i++) {
            LockKinds.start("payer", () -> {
                while (true) {
                    pay(2);
                }
            });
        }
        Thread.sleep(1000);
        System.out.println("done");
    }
}
