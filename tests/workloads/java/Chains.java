import java.io.FileInputStream;
import java.io.IOException;
import java.util.function.LongUnaryOperator;

/** Spends equal time in each kind of call chain that a profiler can get wrong. */
public final class Chains {
    static final int DEPTH = 1500;

    public static void main(String[] args) throws Exception {
        System.load("/app/libchains.so");
        Gate.await();
        inlining();
        inlinedLeaf();
        recursion();
        jni();
        systemCall();
        classInitialiser();
        lambda();
        outsideBmp();
        System.out.println("done");
        System.in.read();
    }

    static void inlining() {
        for (Budget budget = new Budget(); budget.remains(); ) {
            Work.sink = outer(Work.sink);
        }
    }

    // Both compilers inline methods as small as these three.
    static long outer(long x) {
        return middle(x) + 1;
    }

    static long middle(long x) {
        return inner(x) + 1;
    }

    static long inner(long x) {
        return Work.spin(x, 100) + 1;
    }

    static void inlinedLeaf() {
        for (Budget budget = new Budget(); budget.remains(); ) {
            Work.sink = divideOften(Work.sink);
        }
    }

    static long divideOften(long x) {
        for (int i = 1; i < 100; i++) {
            x = divide(x, i);
        }
        return x;
    }

    /** Inlined, with no call or safepoint in it that would make the JIT record its position. */
    static long divide(long x, long divisor) {
        return (x / divisor * 31 + 17) / divisor * 31 + 17;
    }

    static void recursion() {
        for (Budget budget = new Budget(); budget.remains(); ) {
            Work.sink = recurse(DEPTH);
        }
    }

    static long recurse(int depth) {
        return depth == 1 ? Work.spin(Work.sink, 2000) : recurse(depth - 1) + 1;
    }

    static void jni() {
        for (Budget budget = new Budget(); budget.remains(); ) {
            nativeMethod();
        }
    }

    static native void nativeMethod();

    static void systemCall() throws IOException {
        byte[] buffer = new byte[8192];
        try (FileInputStream random = new FileInputStream("/dev/urandom")) {
            for (Budget budget = new Budget(); budget.remains(); ) {
                random.read(buffer);
            }
        }
    }

    static void classInitialiser() {
        Work.sink = Initialised.value;
    }

    static final class Initialised {
        static long value = 1;

        static {
            for (Budget budget = new Budget(); budget.remains(); ) {
                value = Work.spin(value, 1000);
            }
        }
    }

    static void lambda() {
        LongUnaryOperator operator = x -> Work.spin(x, 100);
        for (Budget budget = new Budget(); budget.remains(); ) {
            Work.sink = operator.applyAsLong(Work.sink);
        }
    }

    static void outsideBmp() {
        for (Budget budget = new Budget(); budget.remains(); ) {
            Work.sink = 𠮷野家(Work.sink);
        }
    }

    /** The JVM stores the first letter, U+20BB7, as a pair of surrogates. */
    static long 𠮷野家(long x) {
        return Work.spin(x, 100);
    }
}
