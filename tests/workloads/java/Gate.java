import java.io.IOException;

/** Holds a workload back until its profiler is in place. */
final class Gate {
    /** Prints "ready", then waits for a line of input or the end of it. */
    static void await() throws IOException {
        System.out.println("ready");
        System.in.read();
    }
}
