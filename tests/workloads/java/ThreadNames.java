import java.util.concurrent.CountDownLatch;

/**
 * Threads with names that the kernel cannot hold. Each runs a method of its own, and one that is
 * renamed runs another under each name. Once released they work for a while, and it prints "done".
 */
public final class ThreadNames {
    static final String TASK = "worker of the executor, at task ";
    static final int ROUNDS = 400;
    static final CountDownLatch RELEASED = new CountDownLatch(1);

    static void work(int rounds) throws InterruptedException {
        for (int i = 0; i < rounds; i++) {
            Work.sink = Work.spin(Work.sink, 10_000);
            Thread.sleep(5);
        }
    }

    static void first() throws InterruptedException { work(ROUNDS); }
    static void second() throws InterruptedException { work(ROUNDS); }
    static void unicode() throws InterruptedException { work(ROUNDS); }
    static void hostile() throws InterruptedException { work(ROUNDS); }
    static void endless() throws InterruptedException { work(ROUNDS); }
    static void inMain() throws InterruptedException { work(ROUNDS); }
    static void brief() throws InterruptedException { work(ROUNDS / 2); }
    static void before() throws InterruptedException { work(ROUNDS / 2); }
    static void after() throws InterruptedException { work(ROUNDS / 2); }
    static void even() throws InterruptedException { work(3); }
    static void odd() throws InterruptedException { work(3); }
    static void lent() throws InterruptedException { work(1); }
    static void asleep() throws InterruptedException { Thread.sleep(Long.MAX_VALUE); }

    static void renamed() throws InterruptedException {
        before();
        Thread.currentThread().setName("a thread that is renamed: after");
        after();
    }

    static void restless() throws InterruptedException {
        for (int i = 0; i < ROUNDS / 6; i++) {
            Thread.currentThread().setName(TASK + "even " + i);
            even();
            Thread.currentThread().setName(TASK + "odd " + i);
            odd();
        }
    }

    /** As a server does that names a thread after its request. */
    static void renamedAndBack() throws InterruptedException {
        Thread thread = Thread.currentThread();
        String own = thread.getName();
        work(ROUNDS / 2);
        for (int i = 0; i < ROUNDS / 20; i++) {
            thread.setName("request");
            lent();
            thread.setName(own);
            work(9);
        }
    }

    /** It goes on to sleep, so that its last samples can be confirmed. */
    static void start(String name, LockKinds.Step step, CountDownLatch done) {
        LockKinds.start(name, () -> {
            RELEASED.await();
            step.run();
            done.countDown();
            Thread.sleep(Long.MAX_VALUE);
        });
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch done = new CountDownLatch(8);
        start("data-plane-kafka-request-handler-1", ThreadNames::first, done);
        start("data-plane-kafka-request-handler-2", ThreadNames::second, done);
        start("Gr\u00fc\u00dfe \u7ebf\u7a0b \ud83e\uddf5 of a thread", ThreadNames::unicode, done);
        start("a;b\nc\u001b[2J\0<i>\ud800 of a thread", ThreadNames::hostile, done);
        start(new String(new char[100_000]).replace('\0', 'x'), ThreadNames::endless, done);
        start("a thread that is renamed: before", ThreadNames::renamed, done);
        start("a thread that gets its name back", ThreadNames::renamedAndBack, done);
        start(TASK + "none", ThreadNames::restless, done);
        LockKinds.start("a thread that never wakes", ThreadNames::asleep);
        Gate.await();
        RELEASED.countDown();
        LockKinds.start("a thread that starts and ends", ThreadNames::brief);
        inMain();
        done.await();
        System.out.println("done");
        Thread.sleep(Long.MAX_VALUE);
    }
}
