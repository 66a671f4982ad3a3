import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A service that is slow though it hardly computes. A payment waits for a fraud check, for one of
 * too few connections, and for the ledger, whose lock is held during a call to another service.
 */
public final class Payments {
    private static final int WORKERS = 40;
    private static final int CUSTOMERS = 16;

    private final RemoteService fraudCheck = new RemoteService(20);
    private final ConnectionPool pool = new ConnectionPool(4);
    private final Ledger ledger = new Ledger();

    public static void main(String[] args) throws IOException {
        Payments payments = new Payments();
        ExecutorService workers = Executors.newFixedThreadPool(WORKERS);
        Gate.await();
        for (int i = 0; i < CUSTOMERS; i++) {
            payments.serveCustomer(workers);
        }
    }

    /** Each customer pays again as soon as a payment is done. */
    private void serveCustomer(ExecutorService workers) {
        workers.submit(() -> {
            pay();
            serveCustomer(workers);
            return null;
        });
    }

    void pay() throws IOException, InterruptedException {
        checkForFraud();
        Object connection = pool.borrow();
        try {
            ledger.post();
        } finally {
            pool.giveBack(connection);
        }
    }

    private void checkForFraud() throws IOException {
        fraudCheck.call();
    }

    static final class ConnectionPool {
        private final BlockingQueue<Object> free;

        ConnectionPool(int size) {
            free = new ArrayBlockingQueue<>(size, true);
            while (free.offer(new Object())) {}
        }

        Object borrow() throws InterruptedException {
            return free.take();
        }

        void giveBack(Object connection) {
            free.add(connection);
        }
    }

    static final class Ledger {
        private final RemoteService auditLog = new RemoteService(5);

        synchronized void post() throws IOException {
            writeAuditRecord();
        }

        private void writeAuditRecord() throws IOException {
            auditLog.call();
        }
    }

    /** Stands in for another machine: it ends each connection on loopback after a delay. */
    static final class RemoteService {
        private final ScheduledExecutorService replies = Executors.newScheduledThreadPool(1);
        private final ServerSocket server;

        RemoteService(int delayMillis) {
            try {
                server = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            Executors.newSingleThreadExecutor().submit(() -> {
                while (true) {
                    Socket client = server.accept();
                    replies.schedule(() -> reply(client), delayMillis, TimeUnit.MILLISECONDS);
                }
            });
        }

        private static Void reply(Socket client) throws IOException {
            client.close();
            return null;
        }

        void call() throws IOException {
            try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
                socket.getInputStream().read();
            }
        }
    }
}
