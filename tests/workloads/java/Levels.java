import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.zip.CRC32;

/**
 * Each method's name has its depth below main, so a stack that skips one shows it. The capture's
 * flags keep them from being inlined, and those that end in "Interpreted" from being compiled.
 */
public final class Levels {
    interface Shape {
        long level3(long x);
    }

    /** Both classes are loaded, so a call must check its receiver. Only one is ever called. */
    static class Leaf {
        long level4Checked(long x) {
            return x + 1;
        }
    }

    static final class OtherLeaf extends Leaf {
        long level4Checked(long x) {
            return x + 2;
        }
    }

    static final class Plain implements Shape {
        final Leaf[] leaves = {new Leaf(), new OtherLeaf()};

        public long level3(long x) {
            return level4Interpreted(x, 1, 2, 3, 4, 5, 6, 7) + leaves[0].level4Checked(x);
        }
    }

    static final class Locking implements Shape {
        public synchronized long level3(long x) {
            System.arraycopy(from, 0, to, 0, (int) (x & 15) + 20);
            return x + to[1].hashCode();
        }
    }

    static final class Throwing implements Shape {
        public long level3(long x) {
            try {
                return level4(x);
            } catch (IllegalStateException expected) {
                x++;
            }
            try {
                return level4ThrowingInterpreted(x);
            } catch (IllegalStateException expected) {
                return x + 1;
            }
        }
    }

    static final class Indirect implements Shape {
        public long level3(long x) {
            try {
                return (long) handle.invokeExact(x) + 1;
            } catch (Throwable unexpected) {
                throw new AssertionError(unexpected);
            }
        }
    }

    /** Most of this becomes intrinsics and calls to stubs. */
    static final class Computing implements Shape {
        final byte[] bytes = new byte[64];
        final CRC32 checksum = new CRC32();
        final BigInteger large = BigInteger.ONE.shiftLeft(200).negate();
        String text = "a needle in a haystack";

        public long level3(long x) {
            double small = 1.5 + (x & 1);
            Arrays.fill(bytes, (byte) x);
            checksum.update(bytes, 0, bytes.length);
            return x + (long) (Math.exp(small) + Math.sin(small) + Math.pow(small, 0.3) + small % 0.7)
                    + text.indexOf("hay") + text.compareTo("a needle") + Arrays.hashCode(bytes)
                    + large.multiply(large.not()).signum() + Thread.currentThread().getPriority()
                    + (Thread.holdsLock(this) ? 1 : 0) + (from[0] instanceof Comparable ? 1 : 0);
        }
    }

    static final Shape[] SHAPES = {
        new Plain(), new Locking(), new Throwing(), new Indirect(), new Computing()
    };
    static final IllegalStateException FAILURE = new IllegalStateException();
    static Object[] from = Collections.nCopies(40, "text").toArray();
    static Object[] to = new Object[40];
    static MethodHandle handle;

    public static void main(String[] args) throws Exception {
        MethodType type = MethodType.methodType(long.class, long.class);
        handle = MethodHandles.lookup().findStatic(Levels.class, "level4ByHandle", type);
        Gate.await();
        while (true) {
            Work.sink = level1Interpreted(Work.sink);
        }
    }

    static long level1Interpreted(long x) {
        for (Shape shape : SHAPES) {
            x = level2(shape, x);
        }
        return x;
    }

    static long level2(Shape shape, long x) {
        return shape.level3(x) + 1;
    }

    static long level4(long x) {
        throw FAILURE;
    }

    static long level4ThrowingInterpreted(long x) {
        throw FAILURE;
    }

    static long level4ByHandle(long x) {
        return x * 3;
    }

    static long level4Interpreted(long x, int a, int b, int c, int d, int e, int f, int g) {
        return level5(x, a, b, c, d, e, f, g) + 1;
    }

    static long level5(long x, int a, int b, int c, int d, int e, int f, int g) {
        return x + a + b + c + d + e + f + g;
    }
}
