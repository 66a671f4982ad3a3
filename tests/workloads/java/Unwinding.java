/** Throws an exception that was made before through many frames, as parsers and coroutines do. */
public final class Unwinding {
    static final IllegalStateException STOP = new IllegalStateException();

    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            try {
                Work.sink = outer(8);
            } catch (IllegalStateException expected) {
                Work.sink++;
            }
        }
    }

    /** The two take turns, so a stack that skips a frame shows it. */
    static int outer(int depth) {
        return inner(depth) + 1;
    }

    static int inner(int depth) {
        if (depth == 0) {
            throw STOP;
        }
        try {
            return outer(depth - 1) + 1;
        } finally {
            Work.sink = depth;
        }
    }
}
