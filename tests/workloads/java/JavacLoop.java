import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Runs javac on the main thread for ever, in memory, and prints "round N" after each round. */
public final class JavacLoop {
    private static final int CLASSES = 20;

    /** Generics, lambdas and inference give javac its deepest and most varied stacks. */
    private static final String TEMPLATE = String.join("\n",
        "import java.util.*;",
        "import java.util.function.*;",
        "import java.util.stream.*;",
        "class Self<K extends Comparable<K>, V> implements Iterable<V> {",
        "  enum State { NEW, OPEN, CLOSED }",
        "  private final Map<K, List<V>> index = new TreeMap<>();",
        "  Next<String, Self<K, V>> next;",
        "  void add(K key, V value) {",
        "    index.computeIfAbsent(key, k -> new ArrayList<>()).add(value);",
        "  }",
        "  <R> Map<R, Long> count(Function<? super V, ? extends R> by) {",
        "    return index.values().stream().flatMap(List::stream).filter(Objects::nonNull)",
        "        .collect(Collectors.groupingBy(by, Collectors.counting()));",
        "  }",
        "  String describe(State state, int limit) {",
        "    switch (state) {",
        "      case NEW: return \"new \" + limit;",
        "      case OPEN: return index.keySet().stream().limit(limit).map(k -> k + \"!\")",
        "          .sorted(Comparator.comparing(String::length)).collect(Collectors.joining());",
        "      default: return next == null ? \"\" : next.describe(Next.State.NEW, limit - 1);",
        "    }",
        "  }",
        "  int checksum(String text) throws java.io.IOException {",
        "    int sum = 0;",
        "    try (java.io.Reader reader = new java.io.StringReader(text)) {",
        "      for (int c; (c = reader.read()) >= 0; ) sum = c % 2 == 0 ? sum * 31 + c : sum ^ c;",
        "    } finally { index.clear(); }",
        "    return sum;",
        "  }",
        "  public Iterator<V> iterator() {",
        "    Deque<V> all = new ArrayDeque<>();",
        "    for (List<V> values : index.values()) all.addAll(values);",
        "    return new Iterator<V>() {",
        "      public boolean hasNext() { return !all.isEmpty(); }",
        "      public V next() { return all.pop(); }",
        "    };",
        "  }",
        "}");

    public static void main(String[] args) throws IOException {
        Gate.await();
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        JavaFileManager files = discardingOutput(javac.getStandardFileManager(null, null, null));
        List<JavaFileObject> sources = new ArrayList<>();
        for (int i = 0; i < CLASSES; i++) {
            sources.add(source("Unit" + i, "Unit" + (i + 1) % CLASSES));
        }
        for (int round = 1; ; round++) {
            if (!javac.getTask(null, files, null, Arrays.asList("-proc:none"), null, sources).call()) {
                throw new IllegalStateException("the generated sources do not compile");
            }
            System.out.println("round " + round);
        }
    }

    private static JavaFileObject source(String name, String nextName) {
        URI uri = URI.create("memory:///" + name + ".java");
        return new SimpleJavaFileObject(uri, JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return TEMPLATE.replace("Self", name).replace("Next<", nextName + "<")
                        .replace("Next.", nextName + ".");
            }
        };
    }

    private static JavaFileManager discardingOutput(JavaFileManager files) {
        return new ForwardingJavaFileManager<JavaFileManager>(files) {
            @Override
            public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return new SimpleJavaFileObject(URI.create("memory:///" + name), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        return new ByteArrayOutputStream();
                    }
                };
            }
        };
    }
}
