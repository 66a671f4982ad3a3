import java.util.concurrent.locks.LockSupport;

/** One thread has waits of very different lengths, and another waits in step with the clock. */
public final class WaitSplits {
    public static void main(String[] args) throws Exception {
        Gate.await();
        Thread mixed = Stopwatch.start("mixed", () -> Stopwatch.repeat(WaitSplits::mix));
        Thread periodic = Stopwatch.start("periodic", () -> Stopwatch.repeat(WaitSplits::period));
        mixed.join();
        periodic.join();
        Stopwatch.finish();
    }

    static void mix() throws Exception {
        for (int i = 0; i < 50; i++) {
            Stopwatch.time("WaitSplits.shortWaits", WaitSplits::shortWaits);
            Stopwatch.time("WaitSplits.mediumWait", WaitSplits::mediumWait);
        }
        Stopwatch.time("WaitSplits.longWait", WaitSplits::longWait);
    }

    static void shortWaits() {
        for (int i = 0; i < 60; i++) {
            LockSupport.parkNanos(100_000);
        }
    }

    static void mediumWait() throws InterruptedException {
        Thread.sleep(5);
    }

    static void longWait() throws InterruptedException {
        Thread.sleep(400);
    }

    /** It lasts a power of two of nanoseconds, as the periods that waits are sampled with do. */
    static void period() throws Exception {
        Stopwatch.time("WaitSplits.firstQuarter", WaitSplits::firstQuarter);
        Stopwatch.time("WaitSplits.otherQuarters", WaitSplits::otherQuarters);
    }

    static void firstQuarter() {
        waitForPhase(1 << 20);
    }

    static void otherQuarters() {
        waitForPhase(0);
    }

    static void waitForPhase(long nanos) {
        LockSupport.parkNanos(Math.floorMod(nanos - System.nanoTime(), 1L << 22));
    }
}
