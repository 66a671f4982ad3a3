/** Computation for workloads to spend their time in. */
final class Work {
    /** Results end here, so that the JIT cannot drop the code that makes them. */
    static volatile long sink = 1;

    /**
     * Always a frame of its own: HotSpot inlines no method of more than 325 bytecodes, which is why
     * the steps are written out. A round takes about 40 ns.
     */
    static long spin(long x, int rounds) {
        for (int i = 0; i < rounds; i++) {
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
            x ^= x << 13; x ^= x >>> 7; x ^= x << 17; x ^= x << 13; x ^= x >>> 7; x ^= x << 17;
        }
        return x;
    }
}
