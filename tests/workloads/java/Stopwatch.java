import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Lets a workload measure its own times, which a profile must then match under any load. */
final class Stopwatch {
    /** How long a workload runs. */
    static final long RUN_NANOS = Long.getLong("run.ms", 3000) * 1_000_000;

    private static final Map<String, AtomicLong> TOTALS = new ConcurrentHashMap<>();

    interface Step {
        void run() throws Exception;
    }

    /** Counts the step's time for `method`, which is the one that it calls. */
    static void time(String method, Step step) throws Exception {
        long start = System.nanoTime();
        step.run();
        long nanos = System.nanoTime() - start;
        TOTALS.computeIfAbsent(method, unused -> new AtomicLong()).addAndGet(nanos);
    }

    /** At least once, and then until the run's time is up. */
    static void repeat(Step step) throws Exception {
        long start = System.nanoTime();
        do {
            step.run();
        } while (System.nanoTime() - start < RUN_NANOS);
    }

    static Thread start(String name, Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Exception e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }, name);
        thread.start();
        return thread;
    }

    /** Prints "METHOD MICROSECONDS" for each, then "done", and stays to be looked at. */
    static void finish() throws InterruptedException {
        TOTALS.forEach((method, nanos) -> System.out.println(method + " " + nanos.get() / 1000));
        System.out.println("done");
        Thread.sleep(Long.MAX_VALUE);
    }
}
