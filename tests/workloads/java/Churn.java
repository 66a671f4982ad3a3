import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;

/** Loads, runs and unloads two classes of the same shape by turns, so that they share addresses. */
public final class Churn {
    private static final long LIFE_NANOS = 100_000_000;

    public static final class Even implements Runnable {
        long x = 1;

        public void run() {
            for (int i = 0; i < 100; i++) step();
        }

        void step() {
            for (long left = 100; left > 0; left -= 1 + (x & 1)) x = x * 31 + (x >>> 7);
        }
    }

    public static final class Odd implements Runnable {
        long x = 1;

        public void run() {
            for (int i = 0; i < 100; i++) step();
        }

        void step() {
            for (long left = 100; left > 0; left -= 1 + (x & 1)) x = x * 31 + (x >>> 7);
        }
    }

    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            runEven(load("Churn$Even"));
            System.gc();
            runOdd(load("Churn$Odd"));
            System.gc();
        }
    }

    static Runnable load(String name) throws Exception {
        URL[] path = {Paths.get(System.getProperty("java.class.path")).toUri().toURL()};
        return (Runnable) new URLClassLoader(path, null).loadClass(name).getConstructor().newInstance();
    }

    static void runEven(Runnable task) {
        for (long end = System.nanoTime() + LIFE_NANOS; System.nanoTime() < end; ) task.run();
    }

    static void runOdd(Runnable task) {
        for (long end = System.nanoTime() + LIFE_NANOS; System.nanoTime() < end; ) task.run();
    }
}
