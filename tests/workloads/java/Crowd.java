import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;

/** Allocates, has a thread wait a second for a lock, and ends. */
public final class Crowd {
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile byte[] sink = new byte[1];

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 32; i++) {
            sink = new byte[1 << 20];
            sink = Arrays.copyOf(sink, 1 << 20);
        }
        Thread waiter = new Thread(LOCK::lock);
        LOCK.lock();
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        Thread.sleep(1100);
        LOCK.unlock();
        waiter.join();
    }
}
