/** Works deep in Java, beside native code that keeps loading a library in another's place. */
public final class Reloads {
    public static void main(String[] args) throws Exception {
        System.load("/app/libreloader.so");
        Gate.await();
        for (int turn = 0; ; turn++) {
            reload(turn);
            descend(100);
        }
    }

    static native void reload(int turn);

    static long descend(int depth) {
        return depth == 0 ? Work.sink = Work.spin(Work.sink, 1_000_000) : descend(depth - 1) + 1;
    }
}
