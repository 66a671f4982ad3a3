import java.io.File;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Random;

/** Compresses with the snappy-java in /opt/snappy, for ever. */
public final class Compressor {
    public static void main(String[] args) throws Throwable {
        URL[] jar = {new File("/opt/snappy/snappy-java.jar").toURI().toURL()};
        Class<?> snappy = new URLClassLoader(jar).loadClass("org.xerial.snappy.Snappy");
        MethodType type = MethodType.methodType(byte[].class, byte[].class);
        MethodHandle compress = MethodHandles.publicLookup().findStatic(snappy, "compress", type);

        byte[] text = new byte[1 << 18];
        Random random = new Random(1);
        for (int i = 0; i < text.length; i++) text[i] = (byte) random.nextInt(8);
        /* After 127 calls, the JVM gives a method handle other frames. */
        for (int i = 0; i < 200; i++) Work.sink = ((byte[]) compress.invokeExact(new byte[1])).length;
        Gate.await();
        while (true) Work.sink = ((byte[]) compress.invokeExact(text)).length;
    }
}
