import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;

/** A pool of 2,000 threads that never get work. */
public final class Sleepers {
    public static void main(String[] args) throws Exception {
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(2000)).prestartAllCoreThreads();
        Gate.await();
    }
}
