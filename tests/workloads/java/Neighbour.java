/** Runs for ever in methods that no other workload has. */
public final class Neighbour {
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            sink += collatzSteps(27 + sink % 1000);
        }
    }

    static int collatzSteps(long n) {
        int steps = 0;
        for (; n != 1; steps++) {
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        }
        return steps;
    }
}
