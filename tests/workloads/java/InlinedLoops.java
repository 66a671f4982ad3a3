/** Splits its time 3:1 between the loops of two methods that end up inlined into a third. */
public final class InlinedLoops {
    static volatile int rounds = 100;

    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            Work.sink = both(Work.sink, rounds);
        }
    }

    static long both(long x, long rounds) {
        return oneQuarter(threeQuarters(x, 3 * rounds), rounds);
    }

    // These count in longs by a step that is no constant, so each JIT and GC leaves a poll in them.
    static long threeQuarters(long x, long rounds) {
        for (long left = rounds; left > 0; left -= 1 + (x & 1)) {
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
        }
        return x;
    }

    static long oneQuarter(long x, long rounds) {
        for (long left = rounds; left > 0; left -= 1 + (x & 1)) {
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
        }
        return x;
    }
}
