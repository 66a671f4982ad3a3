/** Compiles some code, and then has jvmti_spy.so write down all of it, or with -Dspin runs it. */
public final class Listed {
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20000; i++) {
            Work.sink = Work.spin(Work.sink, 10) + String.format("%d %s", i, "x").hashCode();
        }
        Gate.await();
        while (Boolean.getBoolean("spin")) Work.sink = Work.spin(Work.sink, 100000);
        listCode();
        System.out.println("listed");
        System.in.read();
    }

    static native void listCode();
}
