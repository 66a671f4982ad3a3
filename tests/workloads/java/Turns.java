/** Fifty equal jobs take turns by the clock. Job N is N + 1 frames deep, and C2 inlines half. */
public final class Turns {
    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            long number = jobThatIsDue();
            job(number, number);
        }
    }

    static long jobThatIsDue() {
        return System.nanoTime() / 1_000_003 % 50;
    }

    static void job(long number, long framesToGo) {
        if (framesToGo > 0) {
            job(number, framesToGo - 1);
            return;
        }
        while (jobThatIsDue() == number) {
            // The JIT records no position for the call that reads the clock.
        }
    }
}
