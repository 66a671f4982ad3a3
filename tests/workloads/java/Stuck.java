import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Its threads never get any further, so that all dumps of it agree. Once released, one more thread
 * spins with a lock, in a loop that C2 can compile without a safepoint poll. With -Dcollect=true,
 * a collection then waits for that loop.
 */
public final class Stuck {
    static final class Ledger {}

    static final class Account {}

    static final class Bell {}

    static final class Wheel {}

    static final class Settings {
        static {
            LockSupport.park();
        }

        static void load() {}
    }

    interface Step {
        void run() throws Exception;
    }

    static volatile long sink = 3;
    static volatile boolean hasWheel;
    static volatile int rounds = 10;
    static Socket silentPeer;

    public static void main(String[] args) throws Exception {
        startDeadlock();
        startContention();
        startWaits();
        Gate.await();
        Wheel wheel = new Wheel();
        start("spinner", () -> spinWith(wheel));
        while (!hasWheel) {
            Thread.sleep(1);
        }
        await(Thread.State.BLOCKED, start("behind the spinner", () -> enter(wheel)));
        System.out.println("spinning");
        rounds = Integer.MAX_VALUE - 1;
        while (Boolean.getBoolean("collect")) {
            Thread.sleep(Integer.getInteger("rest", 100));
            System.gc();
        }
    }

    static Thread start(String name, Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.start();
        return thread;
    }

    static void await(Thread.State state, Thread thread) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            sink++;
        }
    }

    static void startDeadlock() throws InterruptedException {
        Account account = new Account();
        ReentrantLock lock = new ReentrantLock(true);
        CyclicBarrier bothAreHeld = new CyclicBarrier(2);
        Thread first = start("lock first", () -> {
            lock.lock();
            bothAreHeld.await();
            enter(account);
        });
        Thread second = start("monitor first", () -> {
            synchronized (account) {
                bothAreHeld.await();
                lock.lock();
            }
        });
        while (!lock.hasQueuedThreads()) {
            Thread.sleep(1);
        }
        await(Thread.State.BLOCKED, first);
        await(Thread.State.WAITING, second);
    }

    static void startContention() throws InterruptedException {
        Ledger ledger = new Ledger();
        await(Thread.State.TIMED_WAITING, start("holder of the ledger", () -> {
            synchronized (ledger) {
                Thread.sleep(Long.MAX_VALUE);
            }
        }));
        await(Thread.State.BLOCKED, start("waiter for the ledger", () -> enter(ledger)));
    }

    static void startWaits() throws Exception {
        Bell bell = new Bell();
        await(Thread.State.WAITING, start("listener for the bell", () -> {
            synchronized (bell) {
                bell.wait();
            }
        }));
        await(Thread.State.WAITING, start("Zo\u00eb's \u7ebf\u7a0b", new CountDownLatch(1)::await));
        Executors.newFixedThreadPool(1).submit(() -> {}).get();
        await(Thread.State.WAITING, start("initialiser", () -> Settings.load()));
        start("behind the initialiser", () -> Settings.load());

        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        silentPeer = server.accept();
        Thread reader = start("reader", () -> socket.getInputStream().read());
        while (reader.getStackTrace().length < 5 || !reader.getStackTrace()[0].isNativeMethod()) {
            Thread.sleep(1);
        }
    }

    static void spinWith(Wheel wheel) {
        for (int i = 0; i < 20_000; i++) {
            sink = spin(sink, rounds);
        }
        synchronized (wheel) {
            hasWheel = true;
            while (true) {
                sink = spin(sink, rounds);
            }
        }
    }

    /** Its divisions make one call last for minutes. */
    static long spin(long x, int count) {
        for (int i = 0; i < count; i++) {
            x = Long.MAX_VALUE / (Long.MAX_VALUE / (Long.MAX_VALUE / (x | 1) | 1) | 1) + i;
            x = Long.MAX_VALUE / (Long.MAX_VALUE / (Long.MAX_VALUE / (x | 1) | 1) | 1) + i;
            x = Long.MAX_VALUE / (Long.MAX_VALUE / (Long.MAX_VALUE / (x | 1) | 1) | 1) + i;
            x = Long.MAX_VALUE / (Long.MAX_VALUE / (Long.MAX_VALUE / (x | 1) | 1) | 1) + i;
        }
        return x;
    }
}
