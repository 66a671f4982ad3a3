import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Three threads take turns at one lock for ever, beside a pool of -Didle threads without work. */
public final class Tellers {
    private static final class Vault {}

    private static final Vault VAULT = new Vault();
    private static ThreadPoolExecutor pool;

    public static void main(String[] args) throws Exception {
        int idle = Integer.getInteger("idle", 20);
        pool = new ThreadPoolExecutor(idle, idle, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
        pool.prestartAllCoreThreads();
        for (int i = 0; i < 3; i++) {
            new Thread(Tellers::serve, "teller-" + i).start();
        }
        Gate.await();
    }

    static void serve() {
        try {
            while (true) {
                withdraw();
                Thread.sleep(5);
            }
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }

    static void withdraw() throws InterruptedException {
        synchronized (VAULT) {
            Thread.sleep(20);
        }
    }
}
