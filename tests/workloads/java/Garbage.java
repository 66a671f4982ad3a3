import java.util.LinkedList;
import java.util.List;

/** Keeps the garbage collector busy for ever. */
public final class Garbage {
    static final List<Object> LIVE = new LinkedList<>();

    public static void main(String[] args) throws Exception {
        Gate.await();
        while (LIVE.size() < 500_000) {
            LIVE.add(new Object());
        }
        while (true) {
            System.gc();
        }
    }
}
