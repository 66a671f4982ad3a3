import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;

/** Runs a class and a method whose names are far longer than a file's name or a source line. */
public final class LongNames extends ClassLoader {
    public static final class Template implements Runnable {
        @Override
        public void run() {
            placeholder();
        }

        static void placeholder() {
            inner();
        }
    }

    public static void inner() {
        Work.sink = Work.spin(Work.sink, 300);
    }

    static void outer(Runnable task) {
        task.run();
    }

    /** A text as the constant pool holds it, with one char for each byte. */
    static String constant(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString("ISO-8859-1");
    }

    static String repeated(String text, int count) {
        return String.join("", Collections.nCopies(count, text));
    }

    public static void main(String[] args) throws Exception {
        byte[] template = Files.readAllBytes(Paths.get("/app/classes/LongNames$Template.class"));
        byte[] renamed = new String(template, StandardCharsets.ISO_8859_1)
                .replace(constant("LongNames$Template"), constant(repeated("C", 60000)))
                .replace(constant("placeholder"), constant(repeated("店", 500)))
                .getBytes(StandardCharsets.ISO_8859_1);
        Class<?> type = new LongNames().defineClass(null, renamed, 0, renamed.length);
        Runnable task = (Runnable) type.getConstructor().newInstance();
        for (int i = 0; i < Integer.getInteger("warm.up", 0); i++) outer(task);
        Gate.await();
        while (true) outer(task);
    }
}
