/** Splits its time 3:1 between two overloads, whose callees are small enough to be inlined. */
public final class Overloads {
    static volatile double value;
    static volatile double divisor = 1.0000001;

    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            visit(300);
            visit("", new long[100]);
        }
    }

    static void visit(int rounds) {
        for (long i = 0; i < rounds; i++) {
            step(divisor);
        }
    }

    static void visit(String text, long[] rounds) {
        for (long i = 0; i < rounds.length; i++) {
            step(divisor, false);
        }
    }

    static void step(double by) {
        value = by / by / by / by / by / by / by / by / by;
    }

    static void step(double by, boolean unused) {
        value = by / by / by / by / by / by / by / by / by;
    }
}
