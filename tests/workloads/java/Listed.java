import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/**
 * Compiles new methods until it is released, so that some fall into the midst of an attach. Then
 * it has jvmti_spy.so write down all code, or with -Dspin runs a method that was compiled first.
 */
public final class Listed {
    static final List<Runnable> kept = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20000; i++) {
            Work.sink = Work.spin(Work.sink, 10) + String.format("%d %s", i, "x").hashCode();
        }
        String folder = System.getProperty("java.class.path");
        byte[] bytes = Files.readAllBytes(Paths.get(folder, "UnloadStorm$Victim.class"));
        for (int i = Integer.getInteger("classes", 0); i > 0; i--) compileClass(bytes);
        System.out.println("ready");
        while (System.in.available() == 0) {
            compileClass(bytes);
            Thread.sleep(5);
        }
        while (Boolean.getBoolean("spin")) Work.sink = Work.spin(Work.sink, 100000);
        listCode();
        System.out.println("listed");
        Thread.sleep(Long.MAX_VALUE);
    }

    /** It has nine methods. */
    static void compileClass(byte[] bytes) throws Exception {
        Runnable victim = new UnloadStorm.Loader().instantiate(bytes);
        for (int i = 0; i < 500; i++) victim.run();
        kept.add(victim);
    }

    static native void listCode();
}
