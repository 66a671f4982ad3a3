import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

/** A small service whose graph has streams, lambdas, JNI into zlib, and system calls. */
public final class Shop {
    private static final Random RANDOM = new Random(1);
    private static final List<String> CATALOGUE = IntStream.range(0, 2000)
            .mapToObj(i -> "article-" + Long.toHexString(RANDOM.nextLong()))
            .collect(Collectors.toList());

    public static void main(String[] args) throws IOException {
        Gate.await();
        while (true) {
            checkout(search(Integer.toHexString(RANDOM.nextInt(256))));
        }
    }

    static List<String> search(String query) {
        return CATALOGUE.stream()
                .filter(Pattern.compile("-.*" + query).asPredicate())
                .sorted(Comparator.comparing(String::toUpperCase))
                .collect(Collectors.toList());
    }

    static void checkout(List<String> basket) throws IOException {
        StringBuilder receipt = new StringBuilder();
        for (String article : basket) {
            receipt.append(String.format("%-30s %8.2f%n", article, RANDOM.nextDouble() * 100));
        }
        archive(receipt.toString());
    }

    static void archive(String receipt) throws IOException {
        try (OutputStream out = new GZIPOutputStream(new FileOutputStream("/dev/null"))) {
            out.write(receipt.getBytes(StandardCharsets.UTF_8));
        }
    }
}
